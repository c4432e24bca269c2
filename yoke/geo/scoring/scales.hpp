#pragma once

#include <vector>

#include <yoke/geo/fit/common.hpp>

namespace yoke::geo::detail::fitting {

/// The extent of the data along one direction, and their spacing as a share of it.
struct AxisScale {
  double extent = 1;
  double fineness = 1;
  Bounds range;
};

/// The sizes in the data that a search's starts and bounds are taken from.
struct DataScales {
  /// For each variable, the variance that a trend by ordinary least squares leaves, after the
  /// transform. A power that is to be fitted counts as 0.
  std::vector<double> spreads;
  std::vector<double> mean_logs;  ///< Of each variable whose power is to be fitted; else 0.
  std::vector<AxisScale> space;   ///< One, or one for each axis that has a range of its own.
  AxisScale time;
  double vertical_ratio = 1;
  bool has_repeats = false;
  double safe_ratio = 0;
};

/// Throws NothingToFit.
DataScales scales_of(const Observations& data, Regression& regression, const SomeParameters& fixed);

}  // namespace yoke::geo::detail::fitting
