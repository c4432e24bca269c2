#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/input/suspects.hpp>
#include <yoke/geo/kriging/observed.hpp>
#include <yoke/geo/names.hpp>

namespace yoke::geo::detail {
namespace {

/// Sums of squares of such numbers do not overflow.
constexpr double largest_number = 1e140;

void check_columns(const Observations& data, Distance distance) {
  if (!data.error_variances.empty() && data.error_variances.size() != data.variables()) {
    throw InputError(fmt::format("give an error variance for each variable: there are {}, not {}",
                                 data.variables(), data.error_variances.size()));
  }
  const auto check_length = [&](const Column& column) {
    if (column.values.size() == data.places.size()) return;
    throw InputError(
        fmt::format("there are {} values for {} places", column.values.size(), data.places.size()));
  };
  check_length(data.value);
  std::ranges::for_each(data.secondary, check_length);
  std::ranges::for_each(data.error_variances, check_length);
  check_shape(data.places, distance);
}

/// One of several variables may be missing, and then its error variance does not count.
void require_at_most(const Observations& data, const RowNames& names, double most,
                     std::string_view advice) {
  const auto check = [&](const Column& column, const Column* optional = nullptr) {
    for (std::size_t row = 0; row < column.values.size(); ++row) {
      if (std::abs(column.values[row]) <= most) continue;
      if (optional != nullptr && std::isnan(optional->values[row])) continue;
      throw InputError(fmt::format("{}: '{}' is {}; {}", names.of(row), column.name,
                                   column.values[row], advice));
    }
  };
  for (const Column& column : data.places.coordinates) check(column);
  for (const Column& column : data.places.covariates) check(column);
  check(data.places.time);
  for (std::size_t i = 0; i < data.variables(); ++i) {
    const Column* const optional = data.variables() > 1 ? &data.variable(i) : nullptr;
    check(data.variable(i), optional);
    if (!data.error_variances.empty()) check(data.error_variances[i], optional);
  }
}

double deviation_of(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  for (const double value : values) mean += (value - values.front()) / count;
  double variance = 0;
  for (const double value : values) variance += std::pow(value - values.front() - mean, 2) / count;
  return std::sqrt(variance);
}

}  // namespace

Sites checked_sites(const Observations& data, const RowNames& names, Distance distance,
                    const Device& host) {
  check_columns(data, distance);
  require_at_most(data, names, std::numeric_limits<double>::max(),
                  "leave out the rows that lack a number");
  require_screened(data, distance, host);
  require_at_most(data, names, largest_number, "that is too large, so change its unit");

  Sites sites = sites_of(data, distance, host, names);
  if (sites.size() == 0) throw InputError("there are no observations");
  for (std::size_t i = 0; i < data.variables() && data.variables() > 1; ++i) {
    if (std::ranges::find(sites.variables, static_cast<std::int32_t>(i)) != sites.variables.end())
      continue;
    throw InputError(fmt::format("no row has a value of '{}'", data.variable(i).name));
  }
  for (std::size_t site = 0; site < sites.error_variances.size(); ++site) {
    if (sites.error_variances[site] >= 0) continue;
    throw InputError(fmt::format(
        "{}: '{}' is {}, but a variance cannot be negative", names.of(sites.rows[site]),
        data.error_variances[sites.variable_of(site)].name, sites.error_variances[site]));
  }
  return sites;
}

std::vector<double> values_at(const Sites& sites, const Observations& data, Transform transform) {
  for (std::size_t i = 0; i < data.variables() && transform != Transform::none; ++i) {
    const std::vector<double>& column = data.variable(i).values;
    const auto is_too_low = [](double value) { return value <= 0; };
    const auto first = std::ranges::find_if(column, is_too_low);
    if (first == column.end()) continue;
    throw InputError(fmt::format(
        "{}: '{}' is {}, but the {} transform takes only values above 0, and {} of them {} not; "
        "replace or leave out such values, or add a constant to all",
        RowNames{data.file, data.lines}.of(first - column.begin()), data.variable(i).name, *first,
        name_of(transform), std::ranges::count_if(column, is_too_low),
        std::ranges::count_if(column, is_too_low) == 1 ? "is" : "are"));
  }
  std::vector<double> values(sites.size());
  for (std::size_t site = 0; site < sites.size(); ++site) {
    values[site] = data.variable(sites.variable_of(site)).values[sites.rows[site]];
  }
  return values;
}

void require_one_unit(const Places& places, Distance distance) {
  const std::vector<Column>& axes = places.coordinates;
  if (distance == Distance::great_circle || axes.size() < 2 || places.size() < 2) return;
  const auto refuse = [](const std::string& cause) {
    throw InputError(fmt::format(
        "{}; give a time with --time, or --anisotropy axes for a range on each coordinate, or "
        "--anisotropy none if they are in one unit{}",
        cause, in_other_front_ends("time, anisotropy")));
  };
  // A transect is narrow, but a third coordinate that is so thin is nearly always of another kind.
  const double most = axes.size() == 2 ? 100 : 20;
  std::vector<std::pair<double, const Column*>> spreads;
  for (const Column& axis : axes) {
    if (const double spread = deviation_of(axis.values); spread > 0)
      spreads.emplace_back(spread, &axis);
  }
  if (spreads.size() < 2) return;
  const auto [narrow, wide] = std::ranges::minmax(spreads);
  if (wide.first > most * narrow.first) {
    refuse(
        fmt::format("the coordinates seem to be in different units, as '{}' spreads {:.3g} times "
                    "as far as '{}'",
                    wide.second->name, wide.first / narrow.first, narrow.second->name));
  }
  for (const auto& [spread, axis] : spreads) {
    if (!is_named_as_time(axis->name)) continue;
    refuse(fmt::format("the coordinate '{}' seems to be a time, which is in another unit",
                       axis->name));
  }
}

}  // namespace yoke::geo::detail
