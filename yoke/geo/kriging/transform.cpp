#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/geo/kriging/transform.hpp>

namespace yoke::geo::detail {

double BoxCox::forward(double value) const {
  if (!(value > 0)) return NAN;
  return lambda == 0 ? std::log(value) : std::expm1(lambda * std::log(value)) / lambda;
}

double BoxCox::back(double transformed) const {
  if (lambda == 0) return std::exp(transformed);
  return lambda * transformed <= -1 ? 0 : std::exp(std::log1p(lambda * transformed) / lambda);
}

BackTransformed::BackTransformed(BoxCox transform, double mean, double variance)
    : is_log_(transform.lambda == 0), deviation_(std::sqrt(variance)) {
  if (is_log_) {
    terms_[0] = std::exp(mean + variance / 2);
    return;
  }
  // The trapezoid rule, which converges very quickly under a normal density. Nothing grows faster
  // than the logarithm's inverse, which moves the mass up by the deviation.
  constexpr double step = 0.25;
  constexpr double reach = 10;
  const double centre = transform.back(mean);
  const auto nodes = static_cast<int>((2 * reach + std::fmin(deviation_, reach)) / step);
  for (int node = 0; node <= nodes; ++node) {
    const double z = node * step - reach;
    const double density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    const double weighted = step * density * (transform.back(mean + deviation_ * z) - centre);
    double previous = 0;
    double polynomial = 1;
    for (std::size_t k = 0; k < terms_.size(); ++k) {
      terms_[k] += weighted * polynomial;
      previous = std::exchange(polynomial, z * polynomial - static_cast<double>(k) * previous);
    }
  }
  double factorial = 1;
  for (std::size_t k = 1; k < terms_.size(); ++k) {
    terms_[k] /= std::sqrt(factorial *= static_cast<double>(k));
  }
  terms_[0] += centre;
}

double BackTransformed::covariance_with(const BackTransformed& other, double covariance) const {
  if (is_log_) return mean() * other.mean() * std::expm1(covariance);
  if (covariance == 0) return 0;
  const double correlation = std::clamp(covariance / (deviation_ * other.deviation_), -1.0, 1.0);
  double sum = 0;
  for (std::size_t k = terms_.size(); k-- > 1;)
    sum = (sum + terms_[k] * other.terms_[k]) * correlation;
  return sum;
}

/// The field's variance is the covariance of two observations that differ only in their noise.
void transform_back(Prediction& prediction, BoxCox transform, const Device& host) {
  prediction.gaussian = {transform.lambda, prediction.mean, prediction.variance};
  prediction.lower = prediction.upper = prediction.mean;
  yoke::detail::for_each_index(host, prediction.mean.size(), [&](std::size_t i) {
    const double mean = prediction.mean[i];
    const double variance = prediction.variance[i];
    if (std::isnan(mean)) return;
    const BackTransformed value(transform, mean, variance);
    prediction.mean[i] = value.mean();
    prediction.variance[i] = value.covariance_with(value, variance);
    prediction.field_variance[i] = value.covariance_with(value, prediction.field_variance[i]);
    prediction.lower[i] = transform.back(mean - normal_quantile_975 * std::sqrt(variance));
    prediction.upper[i] = transform.back(mean + normal_quantile_975 * std::sqrt(variance));
  });
}

}  // namespace yoke::geo::detail
