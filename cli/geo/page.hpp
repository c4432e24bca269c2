#pragma once

#include <yoke/geo/report.hpp>
#include <yoke/geo/table.hpp>

#include "geo_job.hpp"

namespace yoke::cli {

/// Writes the page of --report, with its title and the names of the table's rows. If the work for
/// it runs out of memory, the job's summary is printed before the error.
void write_page(io::OutputFile& page, const geo::Table& table, geo::ReportContents contents,
                GeoJob& job);

}  // namespace yoke::cli
