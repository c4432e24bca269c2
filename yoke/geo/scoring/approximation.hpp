#pragma once

#include <vector>

#include <yoke/geo/scoring/ascent.hpp>

/// The fit by Vecchia's approximation, and its checks of itself.
namespace yoke::geo::detail::fitting {

struct ApproximateMaximum {
  Ascent ascent;
  ApproximationCheck check;
};

/// Unless the execution says how many neighbours to take, it doubles them until the estimates would
/// move by less than their standard errors with twice as many.
ApproximateMaximum maximise_approximation(LikelihoodSurface& surface, const Observations& data,
                                          const std::vector<Vector>& starts);

/// Adds the check to a model whose parameters were all held.
void check_held_model(Fit& fit, const Observations& data, Regression& regression, const Form& form,
                      const Device& device);

/// None if the check finds the estimates settled.
std::optional<std::string> warning_about(const ApproximationCheck& check, std::size_t neighbors);

}  // namespace yoke::geo::detail::fitting
