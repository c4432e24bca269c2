#include "targets.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/text_columns.hpp>

#include "../common/terminal.hpp"

namespace yoke::cli {
namespace {

using Columns = std::vector<io::NumberColumn>;

/// Reads "200x100".
geo::GridShape parse_grid(const std::string& text) try {
  geo::GridShape shape;
  for (const std::string& count : split(text, 'x')) {
    shape.push_back(parse_whole_number(count, 1, std::numeric_limits<std::uint64_t>::max()));
  }
  return shape;
} catch (const InputError&) {
  throw InputError("'" + text + "' is not a number of nodes for each coordinate, such as 200x100");
}

/// The user's columns keep their names, so the results all get a suffix if one is taken.
void make_names_new(Columns& results, const std::vector<std::string>& taken) {
  std::string suffix;
  const auto clashes = [&](const io::NumberColumn& result) {
    return std::ranges::count(taken, result.name + suffix) > 0;
  };
  for (int i = 2; std::ranges::any_of(results, clashes); ++i) suffix = fmt::format("_{}", i);
  if (suffix.empty()) return;
  constexpr std::size_t max_named = 6;
  std::vector<std::string_view> named;
  for (io::NumberColumn& result : results) {
    result.name += suffix;
    if (named.size() < max_named) named.emplace_back(result.name);
  }
  if (results.size() > max_named) named.emplace_back("so on");
  note("the table has such names already, so the results are in " + in_words(named, "and"));
}

Targets load_targets(const PlaceFlags& flags, geo::ReadTableOptions options, const geo::Table& data,
                     std::size_t variable, Job& job) {
  options.columns.coordinates = flags.at_coordinates;
  options.time_of_places = flags.time;
  auto [sheet, rows, warnings] = job.load([&](const ProgressCallback& progress) {
    options.progress = progress;
    return geo::read_places(flags.at, data, job.device().host(), options, variable);
  });
  for (const std::string& warning : sheet.warnings()) note(warning);
  for (const std::string& warning : warnings) warn(warning);
  return {std::move(rows.places), sheet.rows(), sheet, std::move(rows.variable(variable).values)};
}

Targets gaps_in(const geo::Table& table, std::size_t variable) {
  auto [places, count] = geo::find_gaps(table, variable);
  return {.places = std::move(places),
          .wanted = count,
          .sheet = table.sheet,
          .column_to_fill = table.sheet.column(table.rows.variable(variable).name)};
}

}  // namespace

void PlaceFlags::check() const {
  if (int{!at.empty()} + int{!grid.empty()} + int{fill} > 1) {
    throw InputError("give only one of --at, --grid and --fill");
  }
  if (at.empty() && !at_coordinates.empty()) {
    throw InputError("--at-coords", "there are no places; give them with --at FILE");
  }
}

void add_place_flags(const Command& command, PlaceFlags& flags) {
  const Value grid{"NXxNY", [&flags](const std::string& text) { flags.grid = parse_grid(text); }};
  command.option("--at", text(flags.at, "PLACES"), "A table, whose rows and columns are all kept");
  command.option("--at-coords", names(flags.at_coordinates, "X[,Y[,Z]]"),
                 "Its coordinates, if they are not named as the data's are");
  command.option("--grid", grid, "A grid over the data, such as 200x100");
  command.option("--at-time", text(flags.time, "TIME"),
                 "For places that have no time of their own: a number or an ISO date");
  command.flag("--fill", flags.fill, "The rows of DATA that lack their value; the default");
}

Targets choose_targets(const PlaceFlags& flags, const DataFlags& data, const geo::Table& table,
                       const geo::Model& model, std::size_t variable, Job& job) {
  if (!flags.at.empty()) return load_targets(flags, data.table, table, variable, job);
  if (!flags.grid.empty()) {
    const geo::Places& known = table.data.places;
    Targets nodes{geo::at_time(geo::prediction_grid(known, model, flags.grid, job.device().host()),
                               flags.time, known)};
    nodes.wanted = nodes.places.size();
    return nodes;
  }
  if (!flags.time.empty()) {
    throw InputError("--at-time", "there are no places; give them with --at FILE or --grid");
  }
  Targets gaps = gaps_in(table, variable);
  if (gaps.wanted == 0 && !flags.fill) {
    throw InputError(table.sheet.name(),
                     "no row lacks its value, so there is nothing to fill in; say where to "
                     "predict with --at PLACES, --grid 200x100 or --cell SIZE");
  }
  return gaps;
}

std::vector<double> count_results(const Targets& targets, std::vector<double> values,
                                  const std::vector<std::string>& warnings, Report& report) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  report.record("places", std::uint64_t{targets.wanted});
  report.record("predicted", std::uint64_t{values.size()});
  if (targets.sheet && values.size() < targets.wanted) {
    warn(fmt::format("{}: no prediction for {} of {}, for lack of a coordinate{} or a {}covariate",
                     targets.sheet->name(), counted(targets.wanted - values.size(), "row"),
                     targets.wanted, targets.places.has_time() ? ", a time" : "",
                     warnings.empty() ? "" : "usable "));
  }
  for (const std::string& warning : warnings) warn(warning);
  return values;
}

Columns columns_of(const geo::Prediction& prediction) {
  Columns columns{{"prediction", prediction.mean}, {"variance", prediction.variance}};
  if (!prediction.field_variance.empty()) {
    columns.push_back({"field_variance", prediction.field_variance});
  }
  if (!prediction.lower.empty()) {
    columns.insert(columns.end(), {{"lower", prediction.lower}, {"upper", prediction.upper}});
  }
  return columns;
}

void write_results(io::OutputFile& file, const Targets& targets, Columns results,
                   const Device& host) {
  if (!targets.sheet) {
    Columns columns;
    for (const geo::Column& axis : targets.places.coordinates) {
      columns.push_back({axis.name, axis.values});
    }
    make_names_new(results, geo::names_of(targets.places.coordinates));
    columns.insert(columns.end(), results.begin(), results.end());
    return io::write_sheet(file, columns, host);
  }

  make_names_new(results, targets.sheet->column_names());
  std::optional<io::Filling> filling;
  if (targets.column_to_fill) filling = {*targets.column_to_fill, results.front().values};
  if (const std::uint64_t disarmed = io::write_sheet(file, *targets.sheet, results, filling)) {
    note(
        fmt::format("{} that a spreadsheet would run as a formula got an apostrophe; name the "
                    "output .tsv to keep all text as it is",
                    counted(disarmed, "cell")));
  }
}

}  // namespace yoke::cli
