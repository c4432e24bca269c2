#pragma once

#include <cstdint>
#include <optional>

#include <yoke/geo/fit/domain.hpp>
#include <yoke/geo/fit/frame.hpp>
#include <yoke/geo/fit/objective.hpp>

namespace yoke::geo::detail::fitting {

enum class Outcome : std::uint8_t {
  converged,
  unfinished,  ///< The likelihood was still rising when the search had to stop.
  singular,    ///< It rises towards matrices that cannot be factorised.
};

/// A local maximum, or the way to one.
struct Peak {
  Trial trial;
  /// The fit's, but that a climb raises the least ratio if the matrix is singular without.
  Domain domain;
  Outcome outcome = Outcome::unfinished;
  /// Around the trial's shape, if its curvature is known.
  std::optional<Frame> frame;
};

/// Goes most of the way up from anywhere, with long steps.
void approach(Objective& objective, Peak& peak);

/// Goes from near the top to within about `tolerance` of its log-likelihood, and sets the outcome.
void climb(Objective& objective, Peak& peak, double tolerance);

}  // namespace yoke::geo::detail::fitting
