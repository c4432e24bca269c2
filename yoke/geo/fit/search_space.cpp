#include <algorithm>
#include <cmath>
#include <numeric>

#include <yoke/geo/covariance/fields.hpp>
#include <yoke/geo/fit/common.hpp>
#include <yoke/geo/fit/search_space.hpp>

namespace yoke::geo::detail::fitting {
namespace {

/// Here the field adds nothing to the likelihood of a million points.
constexpr double max_ratio = 1e10;

void measure_values(const std::vector<double>& values, SearchSpace& space) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double variance = 0;
  for (const double value : values) variance += (value - mean) * (value - mean) / count;
  space.mean_square = variance + mean * mean;
  // Rounded, so that the order of the rows cannot steer the search.
  space.spread = std::exp2(std::round(32 * std::log2(variance)) / 32);
}

void measure_places(const Sites& sites, SearchSpace& space) {
  const Spacing gaps = spacing_of(sites);
  space.has_repeats = gaps.has_repeats;
  space.spacing = gaps.median;
  space.extent = extent_of(sites);
  space.length = length_bounds(gaps, space.extent);
}

Bounds ratio_bounds(const SearchSpace& space) {
  const SomeParameters& fixed = space.fixed;
  if (space.has_fixed_noise()) {
    const double typical = *fixed.nugget / space.spread;
    return {std::min(typical, 1.0) * 1e-14, std::max(typical, 1.0) * max_ratio};
  }
  const double typical = fixed.variance ? space.spread / *fixed.variance : 1;
  return {space.has_repeats ? space.safe_ratio : 0, std::max(typical, 1.0) * max_ratio};
}

bool is_at(double value, double bound) { return std::abs(value - bound) <= 1e-9 * bound; }
bool is_at_end(double value, Bounds bounds) {
  return is_at(value, bounds.least) || is_at(value, bounds.most);
}

}  // namespace

double SearchSpace::length_of(const Candidate& candidate) const {
  return candidate.range * family().length_factor(candidate.shape);
}

void SearchSpace::set_length(Candidate& candidate, double value) const {
  candidate.range = value / family().length_factor(candidate.shape);
}

std::vector<double> SearchSpace::starting_shape(std::size_t start) const {
  std::vector<double> shape;
  for (const ShapeParameter& parameter : family().info().shape) {
    shape.push_back(fixed.find(parameter.info.name).value_or(parameter.starts.at(start)));
  }
  return shape;
}

Candidate SearchSpace::candidate_of(const Parameters& guess, std::size_t start) const {
  const Parameters given = overridden(guess, fixed);
  Candidate candidate{given.range, starting_shape(start), given.nugget / given.variance};
  if (!fixed.range) {
    set_length(candidate, std::clamp(length_of(candidate), length.least, length.most));
  }
  if (has_free_ratio()) candidate.ratio = std::clamp(candidate.ratio, ratio.least, ratio.most);
  return candidate;
}

Parameters SearchSpace::parameters_of(const Candidate& candidate) const {
  const double variance =
      fixed.variance.value_or(has_fixed_noise() ? *fixed.nugget / candidate.ratio : spread);
  const Parameters common{
      .variance = variance, .range = candidate.range, .nugget = variance * candidate.ratio};
  return overridden(family().with_shape(common, candidate.shape), fixed);
}

std::vector<std::string> SearchSpace::at_bound(const Candidate& candidate) const {
  const bool has_least_ratio = has_free_ratio() && is_at(candidate.ratio, ratio.least);
  const bool has_most_ratio = has_free_ratio() && is_at(candidate.ratio, ratio.most);
  std::vector<std::string> names;
  if (!fixed.variance && (has_most_ratio || (has_least_ratio && fixed.nugget))) {
    names.emplace_back("variance");
  }
  if (!fixed.range && is_at_end(length_of(candidate), length)) names.emplace_back("range");
  for (const std::size_t i : free_shape) {
    const ShapeParameter& parameter = family().info().shape[i];
    if (is_at_end(candidate.shape[i], parameter.fitted)) names.emplace_back(parameter.info.name);
  }
  if (!fixed.nugget && has_least_ratio) names.emplace_back("nugget");
  return names;
}

SearchSpace search_space_of(const Regression& regression, const SomeParameters& fixed) {
  SearchSpace space{.layout = regression.layout(), .fixed = fixed};
  const std::vector<ShapeParameter>& shape = space.family().info().shape;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (!fixed.find(shape[i].info.name)) space.free_shape.push_back(i);
  }
  std::vector<double> values = regression.values();
  if (const std::optional<BoxCox> transform = regression.transform_of(0)) {
    for (double& value : values) value = transform->forward(value);
  }
  measure_values(values, space);
  measure_places(regression.sites(), space);
  space.safe_ratio = safe_ratio_for(regression.size());
  space.ratio = ratio_bounds(space);
  return space;
}

}  // namespace yoke::geo::detail::fitting
