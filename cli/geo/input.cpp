#include "input.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/io/sheet/missing.hpp>

#include "../common/terminal.hpp"
#include "columns.hpp"

namespace yoke::cli {
namespace {

/// The coordinates, the covariates and the value, which are constant if the rows are.
template <class Rows>
auto columns_of(Rows& rows) {
  std::vector<decltype(&rows.value)> columns;
  columns.reserve(rows.places.coordinates.size() + rows.places.covariates.size() + 1);
  for (auto& column : rows.places.coordinates) columns.push_back(&column);
  for (auto& column : rows.places.covariates) columns.push_back(&column);
  columns.push_back(&rows.value);
  return columns;
}

/// Keeps the values of those rows whose lines are listed. Both lists of lines ascend.
void keep_lines(std::vector<double>& values, const std::vector<std::uint64_t>& lines,
                const std::vector<std::uint64_t>& kept) {
  for (std::size_t from = 0, to = 0; to < kept.size(); ++from) {
    if (lines[from] == kept[to]) values[to++] = values[from];
  }
  values.resize(kept.size());
}

/// Such as "'zinc' in 3, 'x' in 1".
std::string gaps_in_words(const geo::Observations& rows) {
  std::vector<std::string> gaps;
  for (const geo::Column* column : columns_of(rows)) {
    const auto count =
        std::ranges::count_if(column->values, [](double v) { return std::isnan(v); });
    if (count > 0) gaps.push_back(fmt::format("'{}' in {}", column->name, count));
  }
  return fmt::format("{}", fmt::join(gaps, ", "));
}

}  // namespace

io::Sheet load_sheet(Job& job, const std::filesystem::path& path, const ColumnNames& columns,
                     const std::vector<std::string>& missing_markers) {
  io::Sheet sheet = job.load([&](const ProgressCallback& progress) {
    return io::Sheet(path, job.device().host(), {likely_names(columns), missing_markers, progress});
  });
  for (const std::string& warning : sheet.warnings()) note(warning);
  return sheet;
}

geo::Observations load_rows(Job& job, const io::Sheet& sheet, const ColumnNames& columns) {
  std::set<std::size_t> used;
  for (const std::string& name : columns.all()) {
    if (used.insert(sheet.column(name)).second) continue;
    throw InputError(fmt::format(
        "the column '{}' is named twice among the coordinates, the covariates and the value",
        name));
  }
  const auto read = [&](const std::string& name) {
    const std::size_t column = sheet.column(name);
    return geo::Column{sheet.column_names()[column], sheet.numbers(column)};
  };
  return job.load([&](const ProgressCallback&) {
    geo::Observations rows{.file = sheet.name(), .lines = sheet.lines()};
    for (const auto& name : columns.coordinates) rows.places.coordinates.push_back(read(name));
    for (const auto& name : columns.covariates) rows.places.covariates.push_back(read(name));
    if (!columns.value.empty()) rows.value = read(columns.value);
    return rows;
  });
}

geo::Observations complete_rows(const geo::Observations& rows) {
  geo::Observations complete = rows;
  const std::vector<geo::Column*> columns = columns_of(complete);
  complete.lines.clear();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto is_missing = [i](const geo::Column* c) { return std::isnan(c->values[i]); };
    if (std::ranges::none_of(columns, is_missing)) complete.lines.push_back(rows.lines[i]);
  }
  for (geo::Column* column : columns) keep_lines(column->values, rows.lines, complete.lines);
  return complete;
}

geo::Observations without_likely_markers(geo::Observations rows) {
  for (geo::Column* column : columns_of(rows)) {
    for (const double marker : io::detail::likely_markers(column->values)) {
      std::ranges::replace(column->values, marker, double{NAN});
    }
  }
  return rows;
}

void warn_of_likely_markers(const geo::Observations& rows) {
  for (const geo::Column* column : columns_of(rows)) {
    const std::vector<double>& values = column->values;
    for (const double marker : io::detail::likely_markers(values)) {
      warn(fmt::format(
          "{0}:{1}: '{2}' is {3} in {4}, far from its other values; if that means missing, give "
          "--na {3}",
          rows.file, rows.lines[std::ranges::find(values, marker) - values.begin()], column->name,
          marker, counted(std::ranges::count(values, marker), "row")));
    }
  }
}

void account_for_rows(const geo::Observations& rows, const geo::Observations& complete,
                      Report& report) {
  if (rows.size() == 0) throw InputError(rows.file, "there are no rows below the header");
  if (complete.size() == 0) {
    throw InputError(rows.file, "every row lacks a number: " + gaps_in_words(rows));
  }
  const std::uint64_t left_out = rows.size() - complete.size();
  report.record("points", std::uint64_t{complete.size()});
  report.record("rows_left_out", left_out);
  if (left_out == 0) return;
  warn(fmt::format("{}: left out {} of {} for a missing number ({}); the first is on line {}",
                   rows.file, counted(left_out, "row"), rows.size(), gaps_in_words(rows),
                   *std::ranges::mismatch(rows.lines, complete.lines).in1));
}

}  // namespace yoke::cli
