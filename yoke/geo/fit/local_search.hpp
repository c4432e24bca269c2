#pragma once

#include <cstdint>
#include <optional>

#include <yoke/geo/fit/hessian_scaling.hpp>
#include <yoke/geo/fit/objective.hpp>
#include <yoke/geo/fit/search_space.hpp>

namespace yoke::geo::detail::fitting {

/// A local maximum of the likelihood, or the best point so far of a search for one.
struct Optimum {
  Trial trial;
  /// That of the fit, except that a local search raises the lower bound of the ratio if the matrix
  /// is singular below it.
  SearchSpace space;
  Convergence convergence = Convergence::unfinished;
  /// Around the trial's candidate, if its curvature is known.
  std::optional<HessianScaling> scaling;
};

/// Moves close to a local maximum from any starting point, with long steps.
void coarse_search(Objective& objective, Optimum& optimum);

/// Goes from near the maximum to within about `tolerance` of its log-likelihood, and sets the
/// outcome.
void local_search(Objective& objective, Optimum& optimum, double tolerance);

}  // namespace yoke::geo::detail::fitting
