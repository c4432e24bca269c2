#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <yoke/geo/scoring/approximation.hpp>
#include <yoke/geo/scoring/scoring_fit.hpp>
#include <yoke/geo/scoring/starts.hpp>

namespace yoke::geo::detail::fitting {
namespace {

/// By the delta method.
SomeParameters errors_along(const Matrix& axes, const SearchCoordinates& coordinates,
                            const Vector& point) {
  const ParameterLayout& layout = coordinates.layout();
  std::vector<double> errors(layout.size());
  for (const Vector& axis : axes) {
    const double step = 1e-6 / std::max(std::sqrt(dot(axis, axis)), 1e-2);
    const std::vector<double> ahead = coordinates.values_at(moved(point, step, axis));
    const std::vector<double> behind = coordinates.values_at(moved(point, -step, axis));
    for (std::size_t i = 0; i < errors.size(); ++i) {
      const double change = ahead[i] - behind[i];
      errors[i] = std::hypot(
          errors[i], (i == layout.azimuth ? std::remainder(change, 180) : change) / (2 * step));
    }
  }
  SomeParameters named;
  for (std::size_t i = 0; i < point.size(); ++i) {
    const std::size_t position = coordinates.position_of(i);
    if (!coordinates.is_at_bound(point, i))
      named.set(layout.infos()[position].name, errors[position]);
  }
  return named;
}

/// As `error_axes`, from the observed information. Its differences are along the expected one's
/// axes.
std::optional<Matrix> observed_axes(LikelihoodSurface& surface, const Matrix& expected,
                                    const Vector& point) {
  const SearchCoordinates& coordinates = surface.context().coordinates;
  const SearchBox& box = coordinates.box();
  constexpr double length = 0.05;
  const Matrix axes = axes_within(box, point, expected, 0.3, 2 * length);
  Matrix steps;
  for (std::size_t i = 0; i < point.size(); ++i) {
    if (coordinates.is_at_bound(point, i)) continue;
    const double room = std::min(point[i] - box.lower[i], box.upper[i] - point[i]);
    steps.push_back(
        moved(Vector(point.size()), std::min(length, room / (2 * std::abs(axes[i][i]))), axes[i]));
  }
  const double maximum = *surface.at_or_throw(point).loglik;
  const std::optional<Matrix> in_steps =
      unit_axes(information_from_bends(steps, [&](const Vector& step) {
        return 2 * maximum - *surface.at_or_throw(moved(point, 1, step)).loglik -
               *surface.at_or_throw(moved(point, -1, step)).loglik;
      }));
  if (!in_steps) return std::nullopt;
  Matrix result;
  for (const Vector& weights : *in_steps) {
    Vector& axis = result.emplace_back(point.size());
    for (std::size_t i = 0; i < steps.size(); ++i) axis = moved(axis, weights[i], steps[i]);
  }
  return result;
}

Fit fit_at(const Ascent& maximum, const LikelihoodSurface& surface) {
  const SearchCoordinates& coordinates = surface.context().coordinates;
  const ParameterLayout& layout = coordinates.layout();
  Fit fit{.model = {.parameters = maximum.evaluation.parameters,
                    .loglik = maximum.loglik(),
                    .coefficients = maximum.evaluation.coefficients,
                    .evaluations = surface.evaluations(),
                    .converged = maximum.convergence == Convergence::converged,
                    .method = maximum.evaluation.neighbors > 0 ? Method::vecchia : Method::exact,
                    .neighbors = maximum.evaluation.neighbors},
          .warnings = warnings_for(maximum.convergence, surface.evaluations(),
                                   *layout.structures.front().family)};
  for (std::size_t i = 0; i < coordinates.size(); ++i) {
    if (!coordinates.is_at_bound(maximum.point, i)) continue;
    const std::string& name = layout.infos()[coordinates.position_at_bound(i)].name;
    if (std::ranges::count(fit.model.at_bound, name) > 0) continue;
    fit.model.at_bound.push_back(name);
    if (const auto warning = coordinates.warning_at_bound(maximum.point, i))
      fit.warnings.push_back(*warning);
  }
  return fit;
}

Fit fit_approximately(ScoringContext& context, const Observations& data,
                      std::unique_ptr<Regression> regression, const std::vector<Vector>& starts) {
  LikelihoodSurface surface(context, std::move(regression), data.size(),
                            context.options.max_evaluations);
  const auto [maximum, check] = maximise_approximation(surface, data, starts);
  Fit fit = fit_at(maximum, surface);
  fit.model.check = check;
  if (const auto warning = warning_about(check, fit.model.neighbors))
    fit.warnings.push_back(*warning);
  const auto axes = error_axes(maximum.evaluation.information, context.coordinates, maximum.point);
  if (axes && fit.model.converged) {
    fit.model.standard_errors = errors_along(*axes, context.coordinates, maximum.point);
  } else if (context.options.standard_errors) {
    fit.warnings.push_back(no_errors_warning(fit.model.converged ? undetermined : not_at_maximum));
  }
  return fit;
}

/// Those that might lead to the highest of the exact likelihood, the best first.
std::vector<Ascent> approximate_maxima(LikelihoodSurface& surface, const Observations& data,
                                       const std::vector<Vector>& starts) {
  std::vector<Ascent> maxima;
  for (const Vector& start : starts) {
    // Few points afford more neighbours, which save exact evaluations where the nugget is large.
    surface.approximate(data.size() < 2000 ? 47 : likelihood_neighbors, start);
    maxima.push_back(ascend(surface, start, 0.005));
  }
  std::ranges::stable_sort(maxima, std::greater{}, &Ascent::loglik);
  constexpr double margin = 3;
  std::erase_if(maxima, [best = maxima.front().loglik()](const Ascent& each) {
    return each.loglik() < best - margin;
  });
  maxima.resize(std::min<std::size_t>(maxima.size(), data.size() < 2000 ? 4 : 2));
  return maxima;
}

void add_exact_errors(Fit& fit, std::optional<LikelihoodSurface>& surface, const Observations& data,
                      LikelihoodSurface& guide, const Vector& point) {
  if (!fit.model.converged) return fit.warnings.push_back(no_errors_warning(not_at_maximum));
  ScoringContext& context = surface->context();
  std::optional<Matrix> axes;
  try {
    if (Execution execution = context.options.execution; execution.precision == Precision::mixed) {
      execution.precision = Precision::full;
      surface.reset();
      surface.emplace(
          context,
          std::make_unique<Regression>(data, context.options.form, 0, execution, context.device),
          data.size(), 0);
    }
    surface->allow_more(UINT32_MAX);
    axes = observed_axes(*surface, guide.information_at(point), point);
  } catch (const NotPositiveDefinite&) {
    axes.reset();
  } catch (const OutOfMemory& error) {
    return fit.warnings.push_back(
        no_errors_warning(fmt::format("they take double precision: {}", error.what())));
  }
  if (!axes) return fit.warnings.push_back(no_errors_warning(undetermined));
  fit.model.standard_errors = errors_along(*axes, context.coordinates, point);
}

Fit fit_exactly(ScoringContext& context, const Observations& data,
                std::unique_ptr<Regression> regression, const std::vector<Vector>& starts) {
  const FitOptions& options = context.options;
  std::optional<LikelihoodSurface> surface(std::in_place, context, std::move(regression),
                                           data.size(), options.max_evaluations);
  Observations screened = data;
  screened.is_screened = true;
  LikelihoodSurface guide(context,
                          approximation_on_host(screened, options.form, context.device.host()),
                          data.size(), UINT64_MAX);
  surface->steer_by(guide);
  std::optional<Ascent> best;
  for (const Ascent& near : approximate_maxima(guide, data, starts)) {
    try {
      const Ascent maximum = ascend(*surface, near.point, tolerance_of(options.execution) / 2);
      if (!best || maximum.loglik() > best->loglik()) best = maximum;
    } catch (const OutOfEvaluations&) {
      if (!best)
        throw InputError("the evaluations ran out before one had a valid covariance; allow more");
    }
  }
  Fit fit = fit_at(*best, *surface);
  if (options.standard_errors) add_exact_errors(fit, surface, data, guide, best->point);
  context.subset_evaluations += guide.evaluations();
  return fit;
}

}  // namespace

Fit fit_by_scoring(const Observations& data, std::unique_ptr<Regression> regression,
                   const FitOptions& options, const Device& device) {
  const Method method = options.execution.method;
  ScoringContext context{options, device,
                         SearchCoordinates(regression->layout(), options.fixed,
                                           scales_of(data, *regression, options.fixed)),
                         Checkpoint(options, domain_of(data), method, fingerprint(data))};
  const std::vector<Vector> starts = scoring_starts(context, data, regression->sites());
  Fit fit = (method == Method::exact ? fit_exactly : fit_approximately)(
      context, data, std::move(regression), starts);
  fit.subset_evaluations = context.subset_evaluations;
  fit.resumed_evaluations = context.checkpoint.replayed();
  fit.effort = context.effort;
  fit.effort.method = fit.model.method;
  fit.effort.neighbors = fit.model.neighbors;
  return fit;
}

}  // namespace yoke::geo::detail::fitting
