#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/kriging/transform.hpp>
#include <yoke/geo/predict.hpp>

namespace yoke::geo {
namespace {

/// The continuous ranked probability score of a normal forecast (Gneiting and Raftery, 2007).
double crps(double error, double deviation) {
  using std::numbers::inv_sqrtpi;
  using std::numbers::sqrt2;
  if (deviation == 0) return std::abs(error);
  const double z = error / deviation;
  return error * std::erf(z / sqrt2) + deviation * inv_sqrtpi * (sqrt2 * std::exp(-z * z / 2) - 1);
}

/// The same for one that is transformed back, as twice the mean loss of its quantiles. That has a
/// kink at the value's own standard score, so Simpson's rule takes each side by itself.
double crps(double value, detail::BoxCox transform, double mean, double deviation) {
  using std::numbers::sqrt2;
  const auto loss = [&](double z) {
    const double excess = transform.back(mean + deviation * z) - value;
    const double share = std::erfc((excess > 0 ? z : -z) / sqrt2) / 2;
    return std::abs(excess) * share * std::exp(-z * z / 2) * std::numbers::inv_sqrtpi * sqrt2;
  };
  const auto integral = [&](double from, double to) {
    constexpr int steps = 64;
    const double step = (to - from) / steps;
    double sum = loss(from) + loss(to);
    for (int i = 1; i < steps; ++i) sum += (i % 2 == 1 ? 4 : 2) * loss(from + i * step);
    return sum * step / 3;
  };
  constexpr double reach = 7;
  const double kink =
      std::fmin(std::fmax((transform.forward(value) - mean) / deviation, -reach), reach);
  return integral(-reach, kink) + integral(kink, reach + std::min(deviation, reach));
}

std::string warning_for(std::uint64_t observed, std::uint64_t count) {
  if (observed == 0) return "";
  return fmt::format(
      "{} among the data, so predicting {} is no test of the model; `yoke geo validate` leaves "
      "each "
      "value out of its own prediction",
      observed == count ? "the scored places are"
                        : fmt::format("{} of the {} scored places are", observed, count),
      observed == count ? "them" : "those");
}

}  // namespace

std::vector<double> standardised_errors(const Prediction& prediction,
                                        std::span<const double> values) {
  if (values.size() != prediction.mean.size()) {
    throw InputError(fmt::format("there are {} values for {} predictions", values.size(),
                                 prediction.mean.size()));
  }
  const auto& gaussian = prediction.gaussian;
  std::vector<double> errors(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double error =
        gaussian ? detail::BoxCox{gaussian->lambda}.forward(values[i]) - gaussian->mean[i]
                 : values[i] - prediction.mean[i];
    const double variance = gaussian ? gaussian->variance[i] : prediction.variance[i];
    errors[i] = error == 0 ? 0 : error / std::sqrt(variance);
  }
  return errors;
}

Scores score(const Prediction& prediction, std::span<const double> values) {
  const std::vector<double> standardised = standardised_errors(prediction, values);
  const auto& gaussian = prediction.gaussian;
  Scores sums;
  std::uint64_t observed = 0;
  double standardised_count = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double error = values[i] - prediction.mean[i];
    if (std::isnan(error)) continue;
    ++sums.count;
    sums.mae += std::abs(error);
    sums.rmse += error * error;
    sums.crps += gaussian ? crps(values[i], {gaussian->lambda}, gaussian->mean[i],
                                 std::sqrt(gaussian->variance[i]))
                          : crps(error, std::sqrt(prediction.variance[i]));
    sums.coverage += std::abs(standardised[i]) <= detail::normal_quantile_975 ? 1 : 0;
    if (i < prediction.is_observed.size()) observed += prediction.is_observed[i];
    if (std::isnan(standardised[i])) continue;
    sums.msdr += standardised[i] * standardised[i];
    ++standardised_count;
  }
  const auto count = static_cast<double>(sums.count);
  return {sums.count,
          sums.mae / count,
          std::sqrt(sums.rmse / count),
          sums.crps / count,
          sums.coverage / count,
          sums.msdr / standardised_count,
          warning_for(observed, sums.count)};
}

}  // namespace yoke::geo
