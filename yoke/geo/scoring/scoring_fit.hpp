#pragma once

#include <memory>

#include <yoke/geo/fit.hpp>
#include <yoke/geo/kriging/regression.hpp>

namespace yoke::geo::detail::fitting {

/// The fit of any model, by the regression's method. It fills in what the search finds, and leaves
/// the rest of the model to the caller.
///
/// Vecchia's approximation gives a gradient and an information matrix in one cheap pass, so Fisher
/// scoring finds its maximum in a few. An exact fit starts from there, and steers by the same
/// information, with gradients of the exact likelihood from differences.
Fit fit_by_scoring(const Observations& data, std::unique_ptr<Regression> regression,
                   const FitOptions& options, const Device& device);

}  // namespace yoke::geo::detail::fitting
