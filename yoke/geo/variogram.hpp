#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/data.hpp>
#include <yoke/geo/model.hpp>

namespace yoke::geo {

/// One bin of an empirical variogram, with means over the pairs of observations in it.
struct Lag {
  double distance = 0;
  double semivariance = 0;
  double pairs = 0;  ///< How many there are. It is an estimate if the pairs were sampled.
  std::optional<double> azimuth;   ///< Of its direction, if there are directions.
  std::optional<double> time_lag;  ///< The middle of its class, if the data have a time.
};

struct VariogramOptions {
  /// The distance to use, and the transform to make and the trend to remove first.
  Form form;
  /// Pairs that are further apart are left out. The default is half the diagonal of the box around
  /// the data.
  std::optional<double> cutoff;
  /// How many bins of equal width lie between 0 and the cutoff, from 1 to 1,000. A pair at the edge
  /// between two is in the lower.
  std::size_t bins = 15;
  /// In place of `bins`, the width of each. The last one ends at the cutoff.
  std::optional<double> width;

  /// For a variogram in each of up to 36 directions, in degrees clockwise from north.
  std::vector<double> azimuths;
  /// How many degrees a pair may be off a direction. The default is 90 over their number.
  std::optional<double> tolerance;

  /// With a time, pairs are also classed by the nearest whole number of these steps between them.
  /// By default it is the usual gap between the times or, if few repeat, a fiftieth of their span.
  std::optional<double> time_step;
  std::size_t time_lags = 3;  ///< The most steps, up to 100.

  std::size_t variable = 0;              ///< Which of several, as `Observations::variable` counts.
  std::optional<double> box_cox_lambda;  ///< Needed with that transform.
};

/// Computes the empirical variogram of the residuals from an ordinary least squares fit of the
/// trend and the covariates, with Matheron's estimator. The bins are in order of time lag,
/// direction and distance, and empty ones are left out. With a time, the pairs at one place have a
/// bin of their own. It uses all pairs of up to 4,096 observations, and a repeatable sample of the
/// pairs of more. Throws InputError for data that `screen` refuses, unless they have come from it.
///
/// ```cpp
/// for (const geo::Lag& lag : geo::empirical_variogram(data, Device::cpu(), {.cutoff = 500})) {
///   std::cout << lag.distance << ' ' << lag.semivariance << '\n';
/// }
/// ```
std::vector<Lag> empirical_variogram(const Observations& data, const Device& host,
                                     const VariogramOptions& options = {});

/// A variogram as a table: `time_lag` and `azimuth` if it has them, then `pairs`, `distance` and
/// `semivariance`.
std::vector<Column> columns_of_variogram(const std::vector<Lag>& lags);

}  // namespace yoke::geo
