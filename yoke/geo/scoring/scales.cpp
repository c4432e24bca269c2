#include <algorithm>
#include <cmath>

#include <yoke/geo/scoring/scales.hpp>

namespace yoke::geo::detail::fitting {
namespace {

void measure_values(const Observations& data, Regression& regression, const SomeParameters& fixed,
                    DataScales& scales) {
  const ParameterLayout& layout = regression.layout();
  std::vector<double> powers;
  std::vector<bool> is_free(data.variables());
  for (const std::size_t position : layout.lambdas) {
    const std::optional<double> given = fixed.find(layout.infos()[position].name);
    is_free[powers.size()] = !given;
    powers.push_back(given.value_or(0));
  }
  regression.transform_values(powers);

  std::vector<double> counts(data.variables());
  std::vector<double> squares = scales.spreads = scales.mean_logs = counts;
  for (std::size_t site = 0; site < regression.size(); ++site) {
    const std::size_t i = regression.sites().variable_of(site);
    const std::optional<BoxCox> transform = regression.transform_of(i);
    const double value =
        transform ? transform->forward(regression.values()[site]) : regression.values()[site];
    const double residual = regression.basis().design_at(site).back();
    ++counts[i];
    squares[i] += value * value;
    scales.spreads[i] += residual * residual;
    if (is_free[i]) scales.mean_logs[i] += value;
  }
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (scales.spreads[i] <= 1e-28 * squares[i]) throw NothingToFit(data.variable(i).name);
    // Rounded, so that the order of the rows cannot steer the search.
    scales.spreads[i] = std::exp2(std::round(32 * std::log2(scales.spreads[i] / counts[i])) / 32);
    scales.mean_logs[i] = std::round(32 * scales.mean_logs[i] / counts[i]) / 32;
  }
}

void measure_space(const Sites& sites, const ParameterLayout& layout, DataScales& scales) {
  double places = 1;
  for (std::size_t i = 1; i < sites.size(); ++i) {
    places += sites.points[i] != sites.points[i - 1] ? 1 : 0;
    scales.has_repeats |=
        sites.coincide(i - 1, i) && sites.variable_of(i - 1) == sites.variable_of(i);
  }
  if (places == 1) return;
  const double extent = extent_of(sites);
  const auto side = [&](std::size_t axis) {
    const auto [low, high] =
        std::ranges::minmax(sites.points, {}, [axis](const Point& point) { return point[axis]; });
    return high[axis] > low[axis] ? high[axis] - low[axis] : extent;
  };
  const double fineness = std::pow(places, -1 / static_cast<double>(layout.domain.coordinates));
  if (layout.vertical_ratio) scales.vertical_ratio = side(2) / std::max(side(0), side(1));
  const std::size_t ranges = layout.structures.front().ranges.size();
  for (std::size_t axis = 0; axis < ranges && ranges > 1; ++axis) {
    scales.space[axis] = {side(axis), fineness,
                          length_bounds({.least = 1e-3 * fineness * side(axis)}, side(axis))};
  }
  if (ranges > 1) return;
  const Spacing gaps = spacing_of(sites);
  const double length = layout.vertical_ratio ? std::hypot(side(0), side(1)) : extent;
  scales.space[0] = {length, fineness, length_bounds(gaps, length)};
}

AxisScale scale_of_time(std::vector<double> times) {
  std::ranges::sort(times);
  const Spacing gaps =
      spacing_of(times.size(), [&](std::size_t i) { return times[i] - times[i - 1]; });
  if (gaps.median == 0) return {1, 1, {1e-3, 1e3}};
  const double extent = times.back() - times.front();
  return {extent, gaps.median / extent, length_bounds(gaps, extent)};
}

}  // namespace

DataScales scales_of(const Observations& data, Regression& regression,
                     const SomeParameters& fixed) {
  const ParameterLayout& layout = regression.layout();
  DataScales scales{
      .space = {layout.structures.front().ranges.size(), AxisScale{1, 1, {1e-3, 1e3}}},
      .safe_ratio = safe_ratio_for(regression.size())};
  measure_values(data, regression, fixed, scales);
  measure_space(regression.sites(), layout, scales);
  if (layout.domain.has_time) scales.time = scale_of_time(regression.sites().times);
  return scales;
}

}  // namespace yoke::geo::detail::fitting
