#include <algorithm>
#include <cmath>

#include <yoke/geo/gaussian_mixture.hpp>

namespace yoke::geo::detail {
namespace {

/// exp(-this) is far below the rounding error of 1.
constexpr double negligible = 44;

}  // namespace

GaussianMixture::GaussianMixture(double smoothness, double least_square) {
  // The weights have a peak at t = S, which is 1/√S wide in log t.
  const long double step = 0.45 / std::sqrt(smoothness + 4);
  const long double order = smoothness;
  const long double log_gamma = std::lgamma(order);
  const long double highest = std::log(2 * order + 2 * negligible);
  for (int i = 0;; ++i) {
    const long double log_t = highest - i * step;
    const long double t = std::exp(log_t);
    const long double log_weight = order * log_t - t - log_gamma;
    if (least_square / (4 * t) > negligible || (t < order && log_weight < -negligible)) break;
    if (log_weight < -negligible) continue;
    terms_.push_back(
        {static_cast<double>(step * std::exp(log_weight)), static_cast<double>(1 / (4 * t))});
  }
}

long double GaussianMixture::operator()(double square) const {
  long double sum = 0;
  for (const auto& [weight, rate] : terms_) {
    const double exponent = rate * square;
    if (exponent > negligible) break;
    sum += weight * (exponent < 1e-9 ? 1 - exponent : std::exp(-exponent));
  }
  return std::min(sum, 1.0L);
}

}  // namespace yoke::geo::detail
