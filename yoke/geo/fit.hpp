#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/data.hpp>
#include <yoke/geo/execution.hpp>
#include <yoke/geo/model.hpp>
#include <yoke/geo/parameterisation.hpp>

namespace yoke::geo {

/// One evaluation of the likelihood within a fit.
struct FitStep {
  std::uint64_t evaluation = 0;  ///< From 1, among those on this many points.
  std::uint64_t points = 0;      ///< Fewer than the data while a subset is fitted for a start.
  Parameters parameters;
  std::optional<double> loglik;  ///< None if the matrix was not positive definite.
  std::uint64_t neighbors = 0;   ///< Of Vecchia's approximation; 0 for the exact likelihood.
};

struct FitOptions {
  Form form;
  /// These are held, and the rest are fitted. With all of them, the likelihood is evaluated once.
  SomeParameters fixed;
  /// From the observed information, at the cost of some more evaluations in double precision.
  /// Vecchia's approximation always gives them, from the expected information.
  bool standard_errors = false;
  /// Of all the data. A fit that uses them up returns the best so far, as not converged.
  std::uint64_t max_evaluations = 500;

  /// Saved after each evaluation, unless empty. The caller removes it once the model is safe.
  std::filesystem::path checkpoint;
  /// Takes from the checkpoint, if there is one, the evaluations that it holds. Throws InputError
  /// if it is of other data or another model.
  bool resume = false;
  /// Discards the checkpoint of an earlier fit. Without this or `resume`, one that is there is
  /// refused.
  bool restart = false;
  /// Called after each evaluation, once it is saved. Returning false makes the fit throw Cancelled.
  std::function<bool(const FitStep&)> on_step;

  Execution execution;
  /// Says that the coordinates are in one unit. Otherwise, an isotropic fit refuses coordinates
  /// whose spreads or names suggest that they are not.
  bool has_one_unit = false;
};

/// Whether any parameter is left to fit. Throws InputError for a fixed parameter that is outside
/// its limits, or that the model does not have.
bool needs_search(const FitOptions& options, const Domain& domain = {});

struct Fit {
  Model model;
  /// What the user should be told, a sentence each: that the search did not converge, say.
  std::vector<std::string> warnings;
  std::uint64_t subset_evaluations = 0;
  std::uint64_t resumed_evaluations = 0;  ///< Those, of either kind, that the checkpoint spared.
  Effort effort;
};

/// Estimates the covariance parameters and the trend by maximum likelihood. The starting
/// values and the bounds are taken from the data. Throws InputError for data that `screen` refuses,
/// unless they have come from it.
///
/// ```cpp
/// const geo::Observations data{.places = {.coordinates = {{"x", xs}, {"y", ys}}},
///                              .value = {"z", zs}};
/// const geo::Fit result = geo::fit(data, device, {.fixed = {.smoothness = 1.5}});
/// const double range = result.model.parameters.range;
/// ```
Fit fit(const Observations& data, const Device& device, const FitOptions& options = {});

}  // namespace yoke::geo
