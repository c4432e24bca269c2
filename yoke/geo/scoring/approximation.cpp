#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <yoke/geo/fit/subset.hpp>
#include <yoke/geo/scoring/approximation.hpp>
#include <yoke/geo/scoring/starts.hpp>

namespace yoke::geo::detail::fitting {
namespace {

constexpr std::size_t first_neighbors = 11;
constexpr std::size_t most_automatic_neighbors = 120;

std::size_t twice(std::size_t neighbors) { return std::min(2 * neighbors, max_neighbors); }

/// Of the likelihood of the regression's last solution.
double exact_less_approximate(const Regression& regression, const Regression::Solution& approximate,
                              bool reml) {
  const Sites& sites = regression.sites();
  const CovarianceTable& covariance = regression.covariance();
  Triangular factor(sites.size());
  for (std::size_t i = 0; i < sites.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) factor(i, j) = covariance.between(sites[i], sites[j]);
    factor(i, i) = covariance.variance_of(sites[i]);
  }
  if (!factor.factorise()) throw NotPositiveDefinite("the subset is singular");
  Matrix columns(regression.basis().size() + 1, Vector(sites.size()));
  double log_determinant = 0;
  for (std::size_t i = 0; i < sites.size(); ++i) {
    log_determinant += 2 * std::log(factor(i, i));
    for (std::size_t j = 0; j < columns.size(); ++j)
      columns[j][i] = regression.basis().design_at(i)[j];
  }
  for (Vector& column : columns) factor.solve(column);
  std::vector<double> gram;
  for (const Vector& a : columns) {
    for (const Vector& b : columns) gram.push_back(dot(a, b));
  }
  const auto deviance_of = [&](const Regression::Solution& solution) {
    return solution.log_determinant + solution.trend.quadratic_form() / covariance.unit() +
           (reml ? solution.trend.log_determinant() : 0);
  };
  return (deviance_of(approximate) - deviance_of({log_determinant, {regression.basis(), gram}})) /
         2;
}

/// The subset is one compact region, so its points are as close together as the data's are. The
/// check keeps no subset if that cannot be fitted, or is singular.
void compare_on_subset(ApproximationCheck& check, const Observations& data, const Sites& sites,
                       const Form& form, const Parameters& parameters, std::size_t neighbors,
                       const Device& host) {
  const std::size_t size = std::min<std::size_t>(sites.size(), 1500);
  const auto first = sites.rows.begin() + static_cast<std::ptrdiff_t>((sites.size() - size) / 2);
  std::vector<std::size_t> rows(first, first + static_cast<std::ptrdiff_t>(size));
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  const std::optional<Observations> subset = subset_of(data, rows, form, host);
  if (!subset) return;
  try {
    const std::unique_ptr<Regression> regression = approximation_on_host(*subset, form, host);
    regression->vecchia()->set_neighbors(neighbors);
    check.subset_difference =
        exact_less_approximate(*regression, regression->solve(parameters), form.reml);
    check.subset_points = subset->size();
  } catch (const NotPositiveDefinite&) {
    check.subset_points = 0;
  }
}

/// The most that one step of scoring moves a parameter, in its standard errors.
double largest_shift(const Slope& slope, const SearchCoordinates& coordinates,
                     const Vector& point) {
  const Vector step = step_up(slope, coordinates.box(), point, 3);
  Matrix information = slope.information;
  // A parameter that the data leave open cannot be said to move.
  for (std::size_t i = 0; i < point.size(); ++i)
    information[i][i] = (1 + 1e-9) * information[i][i] + 0.01;
  const Vector end = moved(point, 1, step);
  const Matrix axes = error_axes(information, coordinates, end).value_or(Matrix());
  double largest = 0;
  for (std::size_t i = 0; i < point.size(); ++i) {
    double variance = 1 / information[i][i];
    if (!coordinates.is_at_bound(end, i) && !axes.empty()) variance = 0;
    for (const Vector& axis : axes) variance += axis[i] * axis[i];
    largest = std::max(largest, std::abs(step[i]) / std::sqrt(variance));
  }
  return largest;
}

/// Passes with few neighbours are cheap, and bring the search near, and with it the order.
Vector approach(LikelihoodSurface& surface, const std::vector<Vector>& starts,
                std::size_t neighbors) {
  std::optional<Ascent> best;
  for (const Vector& start : starts) {
    surface.approximate(std::min(first_neighbors, neighbors), start);
    const Ascent maximum = ascend(surface, start, 0.5);
    if (!best || maximum.loglik() > best->loglik()) best = maximum;
  }
  return best->point;
}

}  // namespace

ApproximateMaximum maximise_approximation(LikelihoodSurface& surface, const Observations& data,
                                          const std::vector<Vector>& starts) {
  constexpr double tolerance = 1e-3;
  const ScoringContext& context = surface.context();
  const std::size_t given = context.options.execution.neighbors;
  std::size_t neighbors = given > 0 ? given : likelihood_neighbors;
  // The steps with the final neighbours come first if the evaluations may run out.
  const bool has_room = context.options.max_evaluations >= 100;
  const Vector start = has_room ? approach(surface, starts, neighbors) : starts.front();
  surface.approximate(neighbors, start);
  ApproximateMaximum result{ascend(surface, start, tolerance)};
  Ascent& ascent = result.ascent;
  for (;; neighbors = twice(neighbors)) {
    surface.allow_more(3);
    // Whoever evaluates the model again orders it at these parameters.
    if (surface.approximate(neighbors, ascent.point))
      ascent.evaluation = surface.at_or_throw(ascent.point, true);
    surface.set_neighbors(twice(neighbors));
    result.check = {.neighbors = surface.neighbors()};
    const std::optional<Evaluation> finer = surface.at(ascent.point, true);
    if (!finer) {
      result.check.neighbors = 0;
      break;
    }
    result.check.loglik_difference = *finer->loglik - ascent.loglik();
    result.check.largest_shift =
        largest_shift({finer->gradient, finer->information}, context.coordinates, ascent.point);
    if (*result.check.largest_shift < 1 || given > 0 || neighbors >= most_automatic_neighbors ||
        ascent.convergence != Convergence::converged) {
      break;
    }
    ascent = ascend(surface, ascent.point, tolerance);
  }
  compare_on_subset(result.check, data, surface.regression().sites(), context.options.form,
                    ascent.evaluation.parameters, neighbors, context.device.host());
  return result;
}

void check_held_model(Fit& fit, const Observations& data, Regression& regression, const Form& form,
                      const Device& device) {
  Model& model = fit.model;
  ApproximationCheck& check = model.check.emplace();
  regression.vecchia()->set_neighbors(twice(model.neighbors));
  try {
    const Likelihood finer = regression.likelihood(model.parameters);
    check = {finer.effort.neighbors, finer.loglik - model.loglik};
  } catch (const NotPositiveDefinite&) {
    check.neighbors = 0;
  }
  compare_on_subset(check, data, regression.sites(), form, model.parameters, model.neighbors,
                    device.host());
  if (const auto warning = warning_about(check, model.neighbors)) fit.warnings.push_back(*warning);
}

std::optional<std::string> warning_about(const ApproximationCheck& check, std::size_t neighbors) {
  if (check.neighbors == 0 && neighbors > 0) {
    return fmt::format(
        "the approximation could not be checked, as the covariance of {} neighbours is "
        "singular; a larger nugget would allow it",
        twice(neighbors));
  }
  if (check.largest_shift.value_or(0) < 1) return std::nullopt;
  return fmt::format(
      "the estimates depend on the approximation: with {} neighbours in place of {}, one would "
      "move "
      "by {:.2g} standard errors; give more with --neighbors",
      check.neighbors, neighbors, *check.largest_shift);
}

}  // namespace yoke::geo::detail::fitting
