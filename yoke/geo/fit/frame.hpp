#pragma once

#include <cstddef>
#include <vector>

#include <yoke/geo/fit/chart.hpp>
#include <yoke/geo/fit/objective.hpp>
#include <yoke/geo/fit/vectors.hpp>

namespace yoke::geo::detail::fitting {

/// Axes at a chart's origin in which the likelihood falls alike in every direction. BOBYQA's first
/// model has no cross terms and its trust region is a ball, so this is where it is quickest.
struct Frame {
  Chart chart;
  /// One for each coordinate, about a standard error long. Axis i moves coordinate i and perhaps
  /// later ones, but no other that is close to a bound.
  Matrix axes;
  /// The coordinates that the likelihood presses firmly against a bound.
  std::vector<bool> pinned;
  /// Of the data whose standard errors these are.
  std::size_t points = 0;

  /// Whether the coordinate moves with its own axis only, so that its bounds are the axis's too.
  [[nodiscard]] bool is_independent(std::size_t coordinate) const;
};

/// The chart's own axes, for where nothing is known yet. It takes no evaluation.
Frame plain_frame(const Objective& objective, const Domain& domain, const Shape& shape);

/// From the curvature near a maximum. For d coordinates it takes d(d + 1) evaluations, and a
/// few more to find the size of the differences.
Frame measured_frame(Objective& objective, const Domain& domain, const Shape& shape);

}  // namespace yoke::geo::detail::fitting
