#pragma once

#include <optional>

#include <yoke/geo/scoring/surface.hpp>

namespace yoke::geo::detail::fitting {

/// A local maximum of a surface, or the best point so far of a search for one.
struct Ascent {
  Vector point;
  Evaluation evaluation;
  Convergence convergence = Convergence::unfinished;

  [[nodiscard]] double loglik() const { return *evaluation.loglik; }
};

/// The step towards the maximum of a slope's quadratic that stays in the box, and moves no
/// coordinate by more than `radius`.
Vector step_up(const Slope& slope, const SearchBox& box, const Vector& point, double radius);

/// Fisher scoring in a trust region, to within about `tolerance` of the maximum. Near there, the
/// information is corrected by the change in the gradient, as in the BFGS method. If the start is
/// singular it retreats, and throws NotPositiveDefinite if that does not help.
Ascent ascend(LikelihoodSurface& surface, Vector start, double tolerance);

/// Directions that are one standard error long, with independent errors, among the coordinates that
/// are not at a bound. None unless the information is positive definite there.
std::optional<Matrix> error_axes(const Matrix& information, const SearchCoordinates& coordinates,
                                 const Vector& point);

}  // namespace yoke::geo::detail::fitting
