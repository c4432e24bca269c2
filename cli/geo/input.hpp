#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <yoke/geo/data.hpp>
#include <yoke/io/sheet.hpp>

#include "../common/job.hpp"
#include "flags.hpp"

/// From a table to observations and places.
namespace yoke::cli {

/// Reads a table as a part of the job's loading, and passes on the reader's warnings.
io::Sheet load_sheet(Job& job, const std::filesystem::path& path, const ColumnNames& columns,
                     const std::vector<std::string>& missing_markers);

/// All rows of a sheet, with NaN for what is missing. Without a name for the value, it is empty.
geo::Observations load_rows(Job& job, const io::Sheet& sheet, const ColumnNames& columns);

/// Those that lack no number.
geo::Observations complete_rows(const geo::Observations& rows);

/// The same rows, with whatever looks like a mark of a missing value taken for one.
geo::Observations without_likely_markers(geo::Observations rows);
void warn_of_likely_markers(const geo::Observations& rows);

/// Tells the user and the report how many of `rows` are not among the `complete` ones. Throws
/// InputError if that is all.
void account_for_rows(const geo::Observations& rows, const geo::Observations& complete,
                      Report& report);

}  // namespace yoke::cli
