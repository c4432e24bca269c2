#include "page.hpp"

#include <utility>

#include <fmt/format.h>

#include <yoke/core/error.hpp>

#include "../common/terminal.hpp"
#include "summary.hpp"

namespace yoke::cli {

void write_page(io::OutputFile& page, const geo::Table& table, geo::ReportContents contents,
                GeoJob& job) {
  contents.title = page_title(table.data, contents.variable);
  contents.name_of_row = [&](std::size_t row) { return geo::name_of_row(table, row); };
  try {
    job.under_the_cap([&] {
      ProgressBar bar("report");
      geo::Execution execution = job.execution(bar.callback(), false);
      execution.trace = false;
      geo::write_full_report(page, std::move(contents), job.device(), execution);
    });
  } catch (const OutOfMemory& error) {
    job.finish();
    throw Error(fmt::format("the work is done, but not its report: {}", error.what()));
  }
}

}  // namespace yoke::cli
