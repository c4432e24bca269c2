#include <algorithm>
#include <cmath>

#include <yoke/geo/cholesky/precision_diagonal.hpp>
#include <yoke/geo/covariance/covariance_table.hpp>
#include <yoke/geo/fit/reparameterisation.hpp>

namespace yoke::geo::detail::fitting {
namespace {

/// The logarithm of the share of a plane field's variance that lies above a frequency.
double log_share_above(const SearchSpace& space, double frequency, const Candidate& candidate) {
  return space.family().log_share_above(frequency * candidate.range, candidate.shape);
}

/// That of the spacing, or a lower one if noise drowns the field there. Noise is averaged away
/// over the points within a wavelength.
double finest_frequency(const SearchSpace& space, const Candidate& candidate) {
  double frequency = 2.5 / space.spacing;
  double noise = candidate.ratio;
  constexpr double step = 1.25;
  while (frequency * space.extent > 1 &&
         log_share_above(space, frequency, candidate) < std::log(noise)) {
    frequency /= step;
    noise /= step * step;
  }
  return frequency;
}

double noise_unit(const SearchSpace& space, const Candidate& candidate, const Sites& sites,
                  const Device& host) {
  // With a tenth of the nugget, the unit is never so far below it that 0 is out of reach.
  const Parameters quieter = space.family().with_shape(
      {.variance = 1, .range = candidate.range, .nugget = candidate.ratio / 10}, candidate.shape);
  const std::vector<double> precision_diagonal =
      precision_diagonal_of(sites.all(), CovarianceTable(space.layout, quieter), host);
  // The information about a nugget is about half the sum of their squares.
  const double typical = std::sqrt(dot(precision_diagonal, precision_diagonal) /
                                   static_cast<double>(precision_diagonal.size()));
  // A power of two is the same on any processor, as a resumed search needs it to be.
  return std::exp2(std::round(std::log2(0.3 * (1 + quieter.nugget) / typical)));
}

}  // namespace

Reparameterisation::Reparameterisation(const SearchSpace& space, const Candidate& origin,
                                       const Sites& sites, const Device& host)
    : space_(space), origin_(origin) {
  const auto add_logarithm = [this](double value, Bounds bounds) {
    add_coordinate(std::log(bounds.least / value), std::log(bounds.most / value));
  };
  // A fixed variance leaves no ridge to straighten.
  if (!space.fixed.variance) frequency_ = finest_frequency(space, origin);
  if (!space.fixed.nugget) {
    noise_unit_ = noise_unit(space, origin, sites, host);
    origin_noise_ = std::asinh((origin.ratio - space.ratio.least) / noise_unit_);
    add_coordinate(-origin_noise_, std::asinh(space.ratio.most / noise_unit_) - origin_noise_);
  } else if (space.has_free_ratio()) {
    add_logarithm(origin.ratio, space.ratio);
  }
  const CovarianceFamily& family = space.family();
  for (const std::size_t i : space.free_shape) {
    const Bounds bounds = family.info().shape[i].fitted;
    const double here = family.to_coordinate(i, origin.shape[i]);
    add_coordinate(family.to_coordinate(i, bounds.least) - here,
                   family.to_coordinate(i, bounds.most) - here);
  }
  if (!space.fixed.range) add_logarithm(space.length_of(origin), space.length);
}

void Reparameterisation::add_coordinate(double lower, double upper) {
  // An origin that only rounding keeps from a bound is on it.
  constexpr double rounding = 1e-10;
  box_.lower.push_back(lower < -rounding ? lower : 0);
  box_.upper.push_back(upper > rounding ? upper : 0);
}

double Reparameterisation::ratio_at(double coordinate, const Candidate& candidate) const {
  const Bounds bounds = space_.ratio;
  const double fine_variance = std::exp(std::min(
      log_share_above(space_, frequency_, candidate) - log_share_above(space_, frequency_, origin_),
      300.0));
  if (space_.fixed.nugget) {
    const double ratio = origin_.ratio * fine_variance * std::exp(coordinate);
    return std::clamp(ratio, bounds.least, bounds.most);
  }
  const double noise = origin_noise_ + coordinate;
  if (noise <= 1e-12 * origin_noise_) return bounds.least;
  return std::min(bounds.least + noise_unit_ * fine_variance * std::sinh(noise), bounds.most);
}

double Reparameterisation::shape_at(std::size_t parameter, double coordinate) const {
  const CovarianceFamily& family = space_.family();
  const Bounds bounds = family.info().shape[parameter].fitted;
  const double sum = family.to_coordinate(parameter, origin_.shape[parameter]) + coordinate;
  if (sum >= family.to_coordinate(parameter, bounds.most)) return bounds.most;
  return std::max(family.from_coordinate(parameter, sum), bounds.least);
}

Candidate Reparameterisation::candidate_at(const Vector& point) const {
  const bool has_noise = space_.has_free_ratio();
  Candidate candidate = origin_;
  std::size_t next = has_noise ? 1 : 0;
  for (const std::size_t i : space_.free_shape) candidate.shape[i] = shape_at(i, point[next++]);
  if (!space_.fixed.range) {
    const double length = space_.length_of(origin_) * std::exp(point.back());
    space_.set_length(candidate, std::clamp(length, space_.length.least, space_.length.most));
  }
  if (has_noise) candidate.ratio = ratio_at(point.front(), candidate);
  return candidate;
}

}  // namespace yoke::geo::detail::fitting
