#include "targets.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/error.hpp>

#include "../common/terminal.hpp"

namespace yoke::cli {
namespace {

using Columns = std::vector<io::NumberColumn>;

/// The user's columns keep their names, so the results all get a suffix if one is taken.
void make_names_new(Columns& results, const std::vector<std::string>& taken) {
  std::string suffix;
  const auto clashes = [&](const io::NumberColumn& result) {
    return std::ranges::count(taken, result.name + suffix) > 0;
  };
  for (int i = 2; std::ranges::any_of(results, clashes); ++i) suffix = fmt::format("_{}", i);
  if (suffix.empty()) return;
  for (io::NumberColumn& result : results) result.name += suffix;
  note(fmt::format("the table has such names already, so the results are in {}",
                   in_words({results[0].name, results[1].name, results[2].name}, "and")));
}

}  // namespace

Targets load_targets(Job& job, const std::filesystem::path& path, const geo::Table& data,
                     geo::ReadTableOptions options) {
  auto [sheet, rows] = job.load([&](const ProgressCallback& progress) {
    options.progress = progress;
    return geo::read_places(path, data, job.device().host(), options);
  });
  for (const std::string& warning : sheet.warnings()) note(warning);
  return {std::move(rows.places), sheet.rows(), sheet, std::move(rows.value.values)};
}

Targets gaps_in(const geo::Table& table) {
  auto [places, count] = geo::find_gaps(table);
  return {.places = std::move(places),
          .wanted = count,
          .sheet = table.sheet,
          .column_to_fill = table.sheet.column(table.rows.value.name)};
}

void write_predictions(io::OutputFile& file, const Targets& targets,
                       const geo::Prediction& prediction, const Device& host) {
  Columns results{{"prediction", prediction.mean},
                  {"variance", prediction.variance},
                  {"field_variance", prediction.field_variance}};
  if (!targets.sheet) {
    Columns columns;
    std::vector<std::string> taken;
    for (const geo::Column& axis : targets.places.coordinates) {
      columns.push_back({axis.name, axis.values});
      taken.push_back(axis.name);
    }
    make_names_new(results, taken);
    columns.insert(columns.end(), results.begin(), results.end());
    return io::write_sheet(file, columns, host);
  }

  make_names_new(results, targets.sheet->column_names());
  std::optional<io::Filling> filling;
  if (targets.column_to_fill) filling = {*targets.column_to_fill, prediction.mean};
  if (const std::uint64_t disarmed = io::write_sheet(file, *targets.sheet, results, filling)) {
    note(
        fmt::format("{} that a spreadsheet would run as a formula got an apostrophe; name the "
                    "output .tsv to keep all text as it is",
                    counted(disarmed, "cell")));
  }
}

}  // namespace yoke::cli
