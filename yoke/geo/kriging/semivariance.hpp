#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/data.hpp>
#include <yoke/geo/geometry/sites.hpp>
#include <yoke/geo/variogram.hpp>

namespace yoke::geo::detail {

/// One of the variables of data that have been checked, in the rows that have it.
Observations variable_alone(const Observations& data, std::size_t variable);

/// For each site of one variable, what an ordinary least squares fit of the trend and the
/// covariates leaves of its value, after any transform, whose power is `lambda`. Throws InputError
/// if the data cannot tell the terms apart.
std::vector<double> residuals_of(const Observations& data, const Sites& sites, const Form& form,
                                 double lambda = 0);

/// As VariogramOptions::time_step describes it.
double usual_time_step(const Sites& sites);

/// Up to this many sites, every pair is used. Of more, each pair in a sample stands for several.
inline constexpr std::size_t max_sites_unsampled = 4096;

/// As in VariogramOptions.
struct Binning {
  double cutoff = 0;
  double width = 0;
  std::vector<double> azimuths;
  std::optional<double> tolerance;
  Distance distance = Distance::euclidean;
  double time_step = 0;  ///< Only for sites with times.
  std::size_t time_lags = 0;
  /// If there is one, a model's semivariance between two sites.
  std::function<double(std::size_t, std::size_t)> model;
};

struct Bin {
  Lag lag;
  double expected = 0;  ///< The mean of the model's semivariance over the same pairs.
};

/// Matheron's estimate, in the bins that have pairs. It takes at most n log n time, and is the same
/// with any number of threads.
std::vector<Bin> binned_semivariance(const Sites& sites, std::span<const double> residuals,
                                     const Binning& binning, const Device& host);

}  // namespace yoke::geo::detail
