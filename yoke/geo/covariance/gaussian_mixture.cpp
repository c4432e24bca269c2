#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include <yoke/geo/covariance/gaussian_mixture.hpp>

namespace yoke::geo::detail {
namespace {

/// exp(-this) is far below the rounding error of 1.
constexpr double negligible = 44;

}  // namespace

GaussianMixture::GaussianMixture(double smoothness, double least_square)
    // The weights have a peak at t = S, which is 1/√S wide in log t.
    : rates_(static_cast<std::size_t>(std::ceil(1.6 * std::sqrt(smoothness + 4)))) {
  const long double step = std::numbers::ln2_v<long double> / rates_.size();
  const long double order = smoothness;
  const long double log_gamma = std::lgamma(order);
  const long double highest = std::log(order + 10 * std::sqrt(order) + negligible);
  for (std::size_t i = 0; i < rates_.size(); ++i) {
    rates_[i] = static_cast<double>(std::exp(i * step - highest) / 4);
  }
  for (int i = 0;; ++i) {
    const long double log_t = highest - i * step;
    const long double t = std::exp(log_t);
    const long double log_weight = order * log_t - t - log_gamma;
    if (least_square / (4 * t) > negligible || (t < order && log_weight < -negligible)) break;
    weights_.push_back(static_cast<double>(step * std::exp(log_weight)));
  }
}

std::vector<double> GaussianMixture::doublings(double square, std::size_t count) const {
  // Doubling the square is the same as moving this far along the rates.
  const std::size_t shift = rates_.size();
  std::vector<double> gaussians;
  for (std::size_t i = 0; i + shift < weights_.size() + count * shift; ++i) {
    if (i > 0 && i % shift == 0) square *= 2;
    const double exponent = rates_[i % shift] * square;
    if (exponent > negligible) break;
    gaussians.push_back(std::exp(-exponent));
  }
  std::vector<double> values(count);
  for (std::size_t k = 0; k < count && k * shift < gaussians.size(); ++k) {
    const std::size_t terms = std::min(weights_.size(), gaussians.size() - k * shift);
    // Short sums side by side are quicker than one long one, and gather less rounding error.
    constexpr std::size_t parts = 8;
    std::array<double, parts> sums{};
    const double* const gaussian = &gaussians[k * shift];
    std::size_t i = 0;
    for (; i + parts <= terms; i += parts) {
      for (std::size_t j = 0; j < parts; ++j) sums[j] += weights_[i + j] * gaussian[i + j];
    }
    for (; i < terms; ++i) sums[i % parts] += weights_[i] * gaussian[i];
    values[k] = std::min(static_cast<double>(std::accumulate(sums.begin(), sums.end(), 0.0L)), 1.0);
  }
  return values;
}

}  // namespace yoke::geo::detail
