#include <algorithm>
#include <array>
#include <cmath>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/geo/input/suspects.hpp>

namespace yoke::geo::detail {
namespace {

/// A sum of fewer rows is too often met by a regular series, as in 1, 2, 3.
constexpr double least_summed = 5;
/// The chance of a false alarm that a whole table may have.
constexpr double false_alarm = 1e-4;

/// Welford's running moments.
struct Moments {
  double count = 0;
  double mean = 0;
  double squares = 0;

  void add(double value) {
    if (std::isnan(value)) return;
    const double step = value - mean;
    mean += step / ++count;
    squares += step * (value - mean);
  }
};

/// The unit of a number's last decimal, to which it may have been rounded; 0 if that is too small
/// for rounding to explain `miss`. Most rows are turned away by their first decimal.
double unit_explaining(double miss, double value) {
  const double least_unit = 1e-9 * std::abs(value);
  for (double scale = 1;; scale *= 10) {
    const double unit = std::max(1 / scale, least_unit);
    if (miss > 0.501 * unit) return 0;
    if (scale >= 1e15 || std::round(value * scale) / scale == value) return unit;
  }
}

/// The columns that could be summed. A time or the code of a level is no quantity.
struct Quantities {
  explicit Quantities(const Observations& rows) {
    for (const auto* some : {&rows.places.coordinates, &rows.places.covariates}) {
      for (const Column& column : *some) {
        if (column.levels.empty()) columns.push_back(column.values.data());
      }
    }
    first_variable = columns.size();
    for (std::size_t i = 0; i < rows.variables(); ++i) {
      columns.push_back(rows.variable(i).values.data());
    }
  }

  std::vector<const double*> columns;
  std::size_t first_variable;
};

/// The chance that an ordinary row would be as near as this one to the sum or the mean of every
/// column. It is 1 if the row is not within rounding of them.
double chance_of_match(const Quantities& quantities, std::size_t row,
                       const std::vector<Moments>& above) {
  double chance = 1;
  bool has_value = false;
  for (std::size_t i = 0; i < above.size(); ++i) {
    const auto& [count, mean, squares] = above[i];
    const double value = quantities.columns[i][row];
    if (i >= quantities.first_variable && std::isnan(value)) continue;
    has_value = i >= quantities.first_variable;
    const double miss = std::min(std::abs(value - mean), std::abs(value - mean * count));
    if (count < least_summed || !std::isfinite(miss)) return 1;
    const double unit = unit_explaining(miss, value);
    if (unit == 0) return 1;
    chance *= unit / std::max({unit, std::sqrt(squares / count), std::abs(value - mean)});
  }
  return has_value ? chance : 1;
}

/// Marks the rows that sum up all before them, or all since the last such row. Returns whether
/// there were any that had no mark.
bool mark_totals(const Quantities& quantities, bool downwards, std::vector<bool>& is_total) {
  const std::size_t rows = is_total.size();
  std::vector<Moments> all(quantities.columns.size());
  std::vector<Moments> group;  // Empty until there is a total.
  const auto add = [&](std::size_t row, std::vector<Moments>& moments) {
    for (std::size_t i = 0; i < moments.size(); ++i) moments[i].add(quantities.columns[i][row]);
  };
  bool has_marked = false;
  bool follows_total = false;
  for (std::size_t step = 0; step < rows; ++step) {
    const std::size_t row = downwards ? step : rows - 1 - step;
    const double chance =
        std::min(chance_of_match(quantities, row, all), chance_of_match(quantities, row, group));
    if (!is_total[row] && chance * static_cast<double>(rows) < false_alarm) {
      is_total[row] = has_marked = true;
    }
    if (!is_total[row]) {
      if (follows_total) group.assign(all.size(), {});
      add(row, all);
      add(row, group);
    }
    follows_total = is_total[row];
  }
  return has_marked;
}

}  // namespace

std::vector<std::size_t> totals_in(const Observations& rows, std::span<const std::size_t> known,
                                   const Device& host) {
  const Quantities quantities(rows);
  std::vector<bool> is_total(rows.size());
  for (const std::size_t row : known) is_total[row] = true;
  // The upward pass depends on what the downward one finds, which is nearly always nothing.
  std::array marks{is_total, is_total};
  std::array<bool, 2> has_marked{};
  yoke::detail::for_each_task(host, 2, [&](std::size_t pass) {
    has_marked[pass] = mark_totals(quantities, pass == 0, marks[pass]);
  });
  if (!has_marked[0] && !has_marked[1]) return {};
  if (has_marked[0]) mark_totals(quantities, false, marks[0]);
  std::vector<std::size_t> found;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (marks[has_marked[0] ? 0 : 1][row] && !is_total[row]) found.push_back(row);
  }
  return found;
}

}  // namespace yoke::geo::detail
