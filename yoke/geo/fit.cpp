#include <algorithm>
#include <cmath>

#include <yoke/core/error.hpp>
#include <yoke/geo/fit.hpp>
#include <yoke/geo/fit/checkpoint.hpp>
#include <yoke/geo/fit/common.hpp>
#include <yoke/geo/fit/profile_fit.hpp>
#include <yoke/geo/kriging/method.hpp>
#include <yoke/geo/scoring/approximation.hpp>
#include <yoke/geo/scoring/scoring_fit.hpp>

namespace yoke::geo {
namespace {

namespace fitting = detail::fitting;

/// Adds to what the search found all that it was given.
void describe(Model& model, const Observations& data, const FitOptions& options,
              std::size_t values) {
  model.form = options.form;
  model.coordinates = names_of(data.places.coordinates);
  model.covariates = names_of(data.places.covariates);
  model.value = data.value.name;
  model.points = data.size();
  model.fingerprint = fingerprint(data);
  if (data.places.has_time())
    model.time = data.places.time.name.empty() ? "time" : data.places.time.name;
  model.time_is_date = data.places.time.is_date;
  model.secondary = names_of(data.secondary);
  model.error_variances = names_of(data.error_variances);
  for (const Column& covariate : data.places.covariates) {
    if (!covariate.levels.empty()) model.factors.push_back(covariate.name);
  }
  model.crs = data.crs;

  const std::size_t terms = model.coefficients.size();
  auto fitted = static_cast<double>(terms);
  for (const auto& [name, value] : named_parameters(model)) {
    if (options.fixed.find(name)) {
      model.held.push_back(name);
    } else {
      ++fitted;
    }
  }
  const auto count =
      static_cast<double>(std::max<std::size_t>(values - (options.form.reml ? terms : 0), 1));
  model.aic = -2 * model.loglik + 2 * fitted;
  model.bic = -2 * model.loglik + std::log(count) * fitted;
}

/// With nothing to search for, none of the search's preparation is needed.
Fit evaluate_once(const Observations& data, std::unique_ptr<detail::Regression> regression,
                  const FitOptions& options, const Device& device) {
  const Parameters parameters = regression->layout().complete(options.fixed);
  Likelihood result = regression->likelihood(parameters);
  if (!std::isfinite(result.loglik)) {
    throw InputError(
        "the log-likelihood overflows: the variance is far too small for these values");
  }
  // Mixed precision's error grows with the values' size beside that which the model expects.
  if (result.effort.reduced_products > 0 &&
      result.quadratic_form > 100 * static_cast<double>(regression->size())) {
    regression.reset();
    Execution exact = options.execution;
    exact.precision = Precision::full;
    Effort effort = result.effort;
    ++effort.precision_raised;
    result =
        LikelihoodFunction(data, device, {.form = options.form, .execution = exact})(parameters);
    result.effort = effort += result.effort;
  }
  if (options.on_step &&
      !options.on_step({1, data.size(), parameters, result.loglik, result.effort.neighbors})) {
    throw Cancelled();
  }
  Fit fit{.model = {.parameters = parameters,
                    .loglik = result.loglik,
                    .coefficients = std::move(result.coefficients),
                    .evaluations = 1,
                    .converged = true,
                    .method = result.effort.method,
                    .neighbors = result.effort.neighbors},
          .effort = result.effort};
  if (fit.model.method == Method::vecchia)
    fitting::check_held_model(fit, data, *regression, options.form, device);
  return fit;
}

/// Whether the search that profiles out the scale can take the model.
bool can_profile(const Observations& data, detail::Regression& regression,
                 const FitOptions& options) {
  const detail::ParameterLayout& layout = regression.layout();
  return regression.vecchia() == nullptr && layout.is_isotropic_field() &&
         !layout.structures.front().family->info().is_multimodal && data.error_variances.empty() &&
         (layout.lambdas.empty() || options.fixed.find("box_cox_lambda"));
}

Fit search(const Observations& data, std::unique_ptr<detail::Regression> regression,
           FitOptions options, const Device& device) {
  fitting::require_enough(data, *regression, options.fixed);
  const detail::ParameterLayout& layout = regression->layout();
  const auto free = static_cast<double>(layout.size() - options.fixed.named().size());
  const double evaluations = 6 * free + (options.standard_errors ? free * free + free : 0);
  detail::warn_if_slow(evaluations * regression->exact_seconds(), options.execution);
  options.execution.on_note = nullptr;
  options.execution.method = regression->vecchia() == nullptr ? Method::exact : Method::vecchia;
  if (!can_profile(data, *regression, options)) {
    return fitting::fit_by_scoring(data, std::move(regression), options, device);
  }
  regression->transform_values(
      detail::values_at(layout.lambdas, layout.values_of(layout.complete(options.fixed))));
  const fitting::SearchSpace space = fitting::search_space_of(*regression, options.fixed);
  regression.reset();  // The subsets come first, and need its memory.
  return fitting::fit_by_profile(data, space, options, device);
}

}  // namespace

bool needs_search(const FitOptions& options, const Domain& domain) {
  Form form = options.form;
  form.anisotropy = anisotropy_for(form.anisotropy, options.fixed);
  const detail::ParameterLayout layout(form, domain);
  layout.check(options.fixed);
  return options.fixed.named().size() < layout.size();
}

Fit fit(const Observations& data, const Device& device, const FitOptions& options) {
  if (options.max_evaluations == 0) throw InputError("a fit needs at least one evaluation");
  detail::check_shape(data.places, options.form.distance);
  const bool is_search = needs_search(options, domain_of(data));
  FitOptions resolved = options;
  resolved.form = is_search ? fitting::form_to_resume(options) : options.form;
  const bool is_as_asked = resolved.form == options.form;
  resolved.form.anisotropy = anisotropy_for(options.form.anisotropy, options.fixed);

  // Bad data, and a matrix that is too large, are refused before any other work.
  auto regression =
      std::make_unique<detail::Regression>(data, resolved.form, 0, options.execution, device);
  if (!options.has_one_unit && resolved.form.anisotropy == Anisotropy::none) {
    detail::require_one_unit(data.places, options.form.distance);
  }
  const std::size_t values = regression->size();
  Fit result = is_search ? search(data, std::move(regression), resolved, device)
                         : evaluate_once(data, std::move(regression), resolved, device);
  describe(result.model, data, resolved, values);
  if (is_as_asked) return result;
  result.warnings.emplace_back(
      "the checkpoint is of the cartesian trend, so the fit went on with that; give --restart in "
      "place of --resume for a plane");
  return result;
}

}  // namespace yoke::geo
