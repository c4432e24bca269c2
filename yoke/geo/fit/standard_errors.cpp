#include <algorithm>
#include <cmath>

#include <yoke/geo/fit/hessian_scaling.hpp>
#include <yoke/geo/fit/standard_errors.hpp>

// The differences are taken along a scaling's axes. Along the parameters themselves, the variance
// and the range are so nearly confounded that the small eigenvalue would be lost in the large one's
// error. The delta method then leads back to the parameters.
namespace yoke::geo::detail::fitting {
namespace {

/// The trials on either side of the maximum.
struct CentralDifference {
  Trial ahead;
  Trial behind;
};

/// Short steps along the axes of the coordinates that are not at a bound. Any two stay in the box.
Matrix steps_in(const HessianScaling& scaling) {
  const SearchBox& box = scaling.coordinates.box();
  const auto room = [&](std::size_t i) { return std::min(-box.lower[i], box.upper[i]); };
  Matrix steps;
  for (std::size_t i = 0; i < scaling.axes.size(); ++i) {
    if (room(i) == 0) continue;
    const Vector& axis = scaling.axes[i];
    double length = 0.1;
    for (std::size_t j = 0; j < axis.size(); ++j) {
      if (axis[j] != 0) length = std::min(length, room(j) / (2 * std::abs(axis[j])));
    }
    steps.push_back(moved(Vector(axis.size()), length, axis));
  }
  return steps;
}

std::optional<SomeParameters> from_differences(Objective& objective, const Optimum& optimum) {
  const SearchSpace& space = optimum.space;
  const HessianScaling scaling = measured_scaling(objective, space, optimum.trial.candidate);
  const double maximum = objective.evaluate_or_throw(optimum.trial.candidate).loglik;
  const auto difference_along = [&](const Vector& step) {
    return CentralDifference{objective.evaluate_or_throw(scaling.coordinates.candidate_at(step)),
                             objective.evaluate_or_throw(scaling.coordinates.candidate_at(
                                 moved(Vector(step.size()), -1, step)))};
  };
  const Matrix steps = steps_in(scaling);
  const std::optional<Matrix> axes =
      unit_axes(information_from_bends(steps, [&](const Vector& step) {
        const auto [ahead, behind] = difference_along(step);
        return 2 * maximum - ahead.loglik - behind.loglik;
      }));
  std::vector<CentralDifference> differences;
  for (const Vector& step : steps) differences.push_back(difference_along(step));
  if (!axes) return std::nullopt;

  const std::vector<std::string> at_bound = space.at_bound(optimum.trial.candidate);
  SomeParameters errors;
  for (const auto& [name, value] : space.layout.named(optimum.trial.parameters)) {
    if (space.fixed.find(name) || std::ranges::count(at_bound, name) > 0) continue;
    Vector slopes;  // Relative to the value, whose square may overflow.
    for (const auto& [ahead, behind] : differences) {
      slopes.push_back((*ahead.parameters.find(name) - *behind.parameters.find(name)) / 2 / value);
    }
    // For a given candidate, the logarithm of a profiled factor has the variance 2 / n.
    const bool scales = name == "variance" || name == "nugget";
    double variance = scales && space.is_profiled()
                          ? 2 / objective.degrees_of_freedom(optimum.trial.coefficients)
                          : 0;
    for (const Vector& axis : *axes) variance += std::pow(dot(slopes, axis), 2);
    errors.set(name, value * std::sqrt(variance));
  }
  return errors;
}

}  // namespace

std::optional<SomeParameters> standard_errors(Objective& objective, const Optimum& optimum) {
  objective.make_exact();
  try {
    return from_differences(objective, optimum);
  } catch (const NotPositiveDefinite&) {
    return std::nullopt;
  }
}

}  // namespace yoke::geo::detail::fitting
