#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/data.hpp>
#include <yoke/geo/model.hpp>

/// Finds the rows that may not be observations, among those that lack no number.
namespace yoke::geo::detail {

/// The coordinates, and then the other columns that are not empty. They are constant if the rows
/// are.
template <class Rows>
auto columns_of(Rows& rows) {
  std::vector<decltype(&rows.value)> columns;
  const auto add = [&](auto& column) {
    if (!column.values.empty()) columns.push_back(&column);
  };
  for (auto& column : rows.places.coordinates) columns.push_back(&column);
  std::ranges::for_each(rows.places.covariates, add);
  add(rows.places.time);
  add(rows.value);
  std::ranges::for_each(rows.secondary, add);
  std::ranges::for_each(rows.error_variances, add);
  return columns;
}

inline bool has_all_numbers(const std::vector<Column>& columns, std::size_t row) {
  return std::ranges::none_of(columns, [=](const Column& c) { return std::isnan(c.values[row]); });
}

/// Whether a row has all of its place, some variable, and any error variance of those that it has.
inline bool is_usable(const Observations& rows, std::size_t row) {
  const Places& places = rows.places;
  if (!has_all_numbers(places.coordinates, row) || !has_all_numbers(places.covariates, row) ||
      (places.has_time() && std::isnan(places.time.values[row]))) {
    return false;
  }
  bool has_value = false;
  for (std::size_t i = 0; i < rows.variables(); ++i) {
    if (std::isnan(rows.variable(i).values[row])) continue;
    if (!rows.error_variances.empty() && std::isnan(rows.error_variances[i].values[row])) {
      return false;
    }
    has_value = true;
  }
  return has_value;
}

bool is_named_as_time(const std::string& name);

/// Ends a refusal that names flags.
inline std::string in_other_front_ends(std::string_view options) {
  return " (in Python and C++: " + std::string(options) + ")";
}

/// Ends the refusal of a covariate that may be a factor.
std::string or_as_factor(const std::string& column);

struct Repeat {
  std::size_t row;
  std::size_t original;
};

/// The rows that copy an earlier one, in order, unless they are ties among replicates. `hashes` is
/// as in RowLabels.
std::vector<Repeat> repeats_in(const Observations& rows, Distance distance,
                               std::span<const std::uint64_t> hashes, const Device& host);

/// The rows whose numbers are the sums or the means of those above or below them. The `known`
/// ones are no part of any sum. Both lists ascend.
std::vector<std::size_t> totals_in(const Observations& rows, std::span<const std::size_t> known,
                                   const Device& host);

/// Screens observations by the default rules, unless they have been screened.
void require_screened(const Observations& data, Distance distance, const Device& host);

}  // namespace yoke::geo::detail
