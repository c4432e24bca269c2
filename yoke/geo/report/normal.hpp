#pragma once

#include <cmath>
#include <numbers>

namespace yoke::geo::detail::report {

/// The standard normal number that has this probability below it.
inline double normal_quantile(double probability) {
  double z = 0;
  for (int halvings = 0; halvings < 48; ++halvings) {
    const double step = std::ldexp(8, -halvings);
    z += std::erfc(-z / std::numbers::sqrt2) / 2 < probability ? step : -step;
  }
  return z;
}

/// The size that any of so many standard normal numbers passes in one set out of twenty.
inline double outlier_threshold(double count) { return -normal_quantile(0.025 / count); }

}  // namespace yoke::geo::detail::report
