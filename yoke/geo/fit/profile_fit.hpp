#pragma once

#include <yoke/geo/fit.hpp>
#include <yoke/geo/fit/search_space.hpp>

namespace yoke::geo::detail::fitting {

/// The exact fit of one isotropic field, whose scale is profiled out. It fills in what the search
/// finds, and leaves the rest of the model to the caller.
Fit fit_by_profile(const Observations& data, const SearchSpace& space, const FitOptions& options,
                   const Device& device);

}  // namespace yoke::geo::detail::fitting
