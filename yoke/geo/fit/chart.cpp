#include <algorithm>
#include <cmath>

#include <yoke/geo/correlation_table.hpp>
#include <yoke/geo/fit/chart.hpp>
#include <yoke/geo/stiffness.hpp>

namespace yoke::geo::detail::fitting {
namespace {

/// The smoothness's coordinate is its logarithm well below this, and linear in its inverse well
/// above, as the covariance is on its way to the Gaussian.
constexpr double smoothness_knee = 5;

double smoothness_coordinate(double smoothness) {
  return -std::log1p(smoothness_knee / smoothness);
}

/// The logarithm of the share of a plane field's variance that lies above a frequency.
double log_share_above(double frequency, const Shape& shape) {
  const double x = frequency * shape.range;
  return -shape.smoothness * std::log1p(x * x);
}

/// That of the spacing, or a lower one if noise drowns the field there. Noise is averaged away
/// over the points within a wavelength.
double finest_frequency(const Domain& domain, const Shape& shape) {
  double frequency = 2.5 / domain.spacing;
  double noise = shape.ratio;
  constexpr double step = 1.25;
  while (frequency * domain.extent > 1 && log_share_above(frequency, shape) < std::log(noise)) {
    frequency /= step;
    noise /= step * step;
  }
  return frequency;
}

double noise_unit(const Shape& shape, const Sites& sites, const Device& host) {
  // With a tenth of the nugget, the unit is never so far below it that 0 is out of reach.
  const Parameters quieter{1, shape.range, shape.smoothness, shape.ratio / 10};
  const std::vector<double> stiffness = stiffness_of(sites, Correlation(quieter), host);
  // The information about a nugget is about half the sum of their squares.
  const double typical =
      std::sqrt(dot(stiffness, stiffness) / static_cast<double>(stiffness.size()));
  // A power of two is the same on any processor, as a resumed search needs it to be.
  return std::exp2(std::round(std::log2(0.3 * (1 + quieter.nugget) / typical)));
}

}  // namespace

Chart::Chart(const Domain& domain, const Shape& origin, const Sites& sites, const Device& host)
    : domain_(domain), origin_(origin) {
  const auto add_logarithm = [this](double value, Interval bounds) {
    add_coordinate(std::log(bounds.least / value), std::log(bounds.most / value));
  };
  // A fixed variance leaves no ridge to straighten.
  if (!domain.fixed.variance) frequency_ = finest_frequency(domain, origin);
  if (!domain.fixed.nugget) {
    noise_unit_ = noise_unit(origin, sites, host);
    origin_noise_ = std::asinh((origin.ratio - domain.ratio.least) / noise_unit_);
    add_coordinate(-origin_noise_, std::asinh(domain.ratio.most / noise_unit_) - origin_noise_);
  } else if (domain.has_free_ratio()) {
    add_logarithm(origin.ratio, domain.ratio);
  }
  if (!domain.fixed.smoothness) {
    const double here = smoothness_coordinate(origin.smoothness);
    add_coordinate(smoothness_coordinate(domain.smoothness.least) - here,
                   smoothness_coordinate(domain.smoothness.most) - here);
  }
  if (!domain.fixed.range) add_logarithm(origin.length(), domain.length);
}

void Chart::add_coordinate(double lower, double upper) {
  // An origin that only rounding keeps from a bound is on it.
  constexpr double rounding = 1e-10;
  box_.lower.push_back(lower < -rounding ? lower : 0);
  box_.upper.push_back(upper > rounding ? upper : 0);
}

double Chart::ratio_at(double coordinate, const Shape& shape) const {
  const Interval bounds = domain_.ratio;
  const double fine_variance = std::exp(
      std::min(log_share_above(frequency_, shape) - log_share_above(frequency_, origin_), 300.0));
  if (domain_.fixed.nugget) {
    const double ratio = origin_.ratio * fine_variance * std::exp(coordinate);
    return std::clamp(ratio, bounds.least, bounds.most);
  }
  const double noise = origin_noise_ + coordinate;
  if (noise <= 1e-12 * origin_noise_) return bounds.least;
  return std::min(bounds.least + noise_unit_ * fine_variance * std::sinh(noise), bounds.most);
}

double Chart::smoothness_at(double coordinate) const {
  const Interval bounds = domain_.smoothness;
  const double sum = smoothness_coordinate(origin_.smoothness) + coordinate;
  if (sum >= smoothness_coordinate(bounds.most)) return bounds.most;
  return std::max(smoothness_knee / std::expm1(-sum), bounds.least);
}

Shape Chart::shape_at(const Vector& point) const {
  const bool has_noise = domain_.has_free_ratio();
  Shape shape = origin_;
  if (!domain_.fixed.smoothness) shape.smoothness = smoothness_at(point[has_noise ? 1 : 0]);
  if (!domain_.fixed.range) {
    shape.set_length(std::clamp(origin_.length() * std::exp(point.back()), domain_.length.least,
                                domain_.length.most));
  }
  if (has_noise) shape.ratio = ratio_at(point.front(), shape);
  return shape;
}

}  // namespace yoke::geo::detail::fitting
