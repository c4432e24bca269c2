#pragma once

#include <vector>

#include <yoke/geo/scoring/ascent.hpp>

namespace yoke::geo::detail::fitting {

/// The data with Vecchia's approximation, on the cores of this process. `data` must be screened.
std::unique_ptr<Regression> approximation_on_host(const Observations& data, const Form& form,
                                                  const Device& host);

/// The maxima of a subset's approximate likelihood that might be the highest of all the data, the
/// best first. If the subset gives none, it is one guess.
std::vector<Vector> scoring_starts(ScoringContext& context, const Observations& data,
                                   const Sites& sites);

}  // namespace yoke::geo::detail::fitting
