#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include <yoke/geo/fit/profile_fit.hpp>
#include <yoke/geo/fit/search.hpp>
#include <yoke/geo/fit/standard_errors.hpp>

namespace yoke::geo::detail::fitting {
namespace {

/// What it means that a parameter stopped at a bound; nothing for a nugget of 0, which is as good
/// an estimate as any.
std::optional<std::string> warning_at_bound(const std::string& name, const Optimum& optimum) {
  const Parameters& fitted = optimum.trial.parameters;
  const double value = *fitted.find(name);
  const CovarianceFamily& family = optimum.space.family();
  if (name == "variance") {
    if (value < fitted.nugget) return bound_warning(name, true, value, no_correlation);
    return bound_warning(name, false, value,
                         "try a shorter range" + family.each_shape_name(" or a lower "));
  }
  if (name == "range") {
    const bool is_lower = optimum.space.length_of(optimum.trial.candidate) < optimum.space.extent;
    return bound_warning(name, is_lower, value, is_lower ? no_correlation : drifting);
  }
  for (const ShapeParameter& parameter : family.info().shape) {
    if (name != parameter.info.name) continue;
    const bool is_lower = value < std::midpoint(parameter.fitted.least, parameter.fitted.most);
    return bound_warning(name, is_lower, value,
                         is_lower ? parameter.at_lower_bound : parameter.at_upper_bound);
  }
  if (value == 0) return std::nullopt;
  return bound_warning(name, true, value, least_nugget);
}

void add_standard_errors(Fit& result, Objective& objective, const Optimum& optimum) {
  const auto give_none = [&](const std::string& cause) {
    result.warnings.push_back(no_errors_warning(cause));
  };
  if (optimum.convergence != Convergence::converged) return give_none(not_at_maximum);
  if (std::ranges::count(result.model.at_bound, "variance") > 0) {
    return give_none("the variance is at a bound");
  }
  try {
    const std::optional<SomeParameters> errors = standard_errors(objective, optimum);
    if (!errors) return give_none(undetermined);
    result.model.standard_errors = *errors;
  } catch (const OutOfMemory& error) {
    // Only after a search in mixed precision, whose result is worth more than the error.
    give_none(fmt::format("they take double precision: {}", error.what()));
  }
}

}  // namespace

Fit fit_by_profile(const Observations& data, const SearchSpace& space, const FitOptions& options,
                   const Device& device) {
  FitContext context{options, device, space,
                     Checkpoint(options, domain_of(data), Method::exact, fingerprint(data))};
  Objective objective(context, data, options.max_evaluations);
  Starts starts;
  Optimum optimum{.space = space, .convergence = Convergence::converged};
  const Candidate any_candidate = space.candidate_of({.range = space.spacing});
  if (space.needs_search()) {
    // No search can mend this, and the evaluation's error names the rows.
    if (space.has_repeats && options.fixed.nugget == 0.0)
      objective.evaluate_or_throw(any_candidate);
    starts =
        find_starts(context, data, sites_of(data.places, options.form.distance, device.host()));
    optimum = search(context, objective, starts.optima);
  } else {
    optimum.trial = objective.evaluate_or_throw(any_candidate);
  }

  Fit result{.model = {.parameters = optimum.trial.parameters,
                       .loglik = optimum.trial.loglik,
                       .coefficients = optimum.trial.coefficients,
                       .evaluations = objective.evaluations(),
                       .converged = optimum.convergence == Convergence::converged,
                       .at_bound = optimum.space.at_bound(optimum.trial.candidate)},
             .warnings = warnings_for(optimum.convergence, objective.evaluations(), space.family()),
             .subset_evaluations = starts.evaluations};
  for (const std::string& name : result.model.at_bound) {
    if (const auto warning = warning_at_bound(name, optimum)) result.warnings.push_back(*warning);
  }
  if (options.standard_errors) add_standard_errors(result, objective, optimum);
  result.resumed_evaluations = context.checkpoint.replayed();
  result.effort = context.effort;
  return result;
}

}  // namespace yoke::geo::detail::fitting
