#include <algorithm>
#include <cmath>
#include <numbers>

#include <yoke/geo/kriging/method.hpp>
#include <yoke/geo/kriging/regression.hpp>
#include <yoke/geo/solver/singular.hpp>

namespace yoke::geo::detail {
namespace {

ParameterLayout layout_for(const Observations& data, const Form& form) {
  check_shape(data.places, form.distance);
  return {form, domain_of(data)};
}

/// As ProblemSize::entry_cost. An entry's time goes into reading tables: one for each structure,
/// and two more for the time lag in Gneiting's family.
double entry_cost_of(const ParameterLayout& layout) {
  double tables = 0;
  for (const StructureLayout& structure : layout.structures) {
    tables += structure.family->info().kind == FamilyKind::gneiting ? 3 : 1;
  }
  return tables;
}

}  // namespace

Regression::Regression(const Observations& data, const Form& form, std::size_t places,
                       const Execution& execution, const Device& device)
    : form_(form),
      names_{data.file, data.lines},
      layout_(layout_for(data, form)),
      sites_(checked_sites(data, names_, form.distance, device.host())),
      values_(values_at(sites_, data, form.transform)),
      basis_(data, sites_, form) {
  const std::size_t columns = basis_.size() + 1;
  const bool is_exact = try_exact(size(), execution, [&] {
    auto exact = std::make_unique<CholeskySolver>([&] { return sites_.all(); },
                                                  ProblemSize{.sites = size(),
                                                              .thin_rows = columns,
                                                              .places = places,
                                                              .entry_cost = entry_cost_of(layout_)},
                                                  execution, device);
    exact_seconds_ = exact->expected_seconds();
    solver_ = std::move(exact);
  });
  if (is_exact) return;
  check_vecchia_size(size(), columns,
                     execution.neighbors > 0 ? execution.neighbors : likelihood_neighbors, device);
  solver_ = std::make_unique<VecchiaSolver>(sites_.all(), execution, device);
}

std::optional<BoxCox> Regression::transform_of(std::size_t variable) const {
  if (form_.transform == Transform::none) return std::nullopt;
  return BoxCox{lambdas_->empty() ? 0 : lambdas_->at(variable)};
}

/// The restricted likelihood is of fewer contrasts than there are values. With the Jacobian of all
/// the values, the best power would depend on their unit.
std::vector<double> Regression::shares_of_values() const {
  std::vector<double> shares(layout_.domain.variables, 1);
  for (std::size_t i = 0; i < shares.size() && form_.reml; ++i) {
    const auto values = shares.size() == 1
                            ? std::ssize(values_)
                            : std::ranges::count(sites_.variables, static_cast<std::int32_t>(i));
    shares[i] -= static_cast<double>(basis_.terms().count_for(i)) / static_cast<double>(values);
  }
  return shares;
}

void Regression::transform_values(const std::vector<double>& lambdas) {
  if (lambdas == lambdas_) return;
  lambdas_ = lambdas;
  if (form_.transform != Transform::none || !form_.mean.empty()) {
    std::vector<double> values = values_;
    const std::vector<double> shares = shares_of_values();
    log_jacobian_ = 0;
    for (std::size_t site = 0; site < size(); ++site) {
      const std::size_t variable = sites_.variable_of(site);
      if (const std::optional<BoxCox> transform = transform_of(variable)) {
        log_jacobian_ += shares[variable] * (transform->lambda - 1) * std::log(values[site]);
        values[site] = transform->forward(values[site]);
      }
      values[site] -= known_mean_of(variable);
    }
    basis_.set_values(values);
  }
  solver_->set_design(basis_.design());
}

void Regression::use(const Parameters& parameters) {
  if (covariance_) {
    covariance_->change(parameters);
  } else {
    covariance_.emplace(layout_, parameters);
  }
  transform_values(values_at(layout_.lambdas, covariance_->values()));
}

Regression::Solution Regression::solution_of(const Solver::Factorisation& factorisation) const {
  if (factorisation.singular_at)
    throw_singular(sites_, *factorisation.singular_at, *covariance_, names_);
  return {factorisation.log_determinant, TrendEstimate(basis_, factorisation.gram)};
}

Regression::Solution Regression::solve(const Parameters& parameters) {
  use(parameters);
  return solution_of(solver_->factorise(*covariance_));
}

Likelihood Regression::likelihood_of(const Solution& solution) {
  const double unit = covariance_->unit();
  const std::size_t degrees = size() - (form_.reml ? basis_.size() : 0);
  const auto n = static_cast<double>(degrees);
  Likelihood result{.log_determinant = solution.log_determinant + n * std::log(unit) +
                                       (form_.reml ? solution.trend.log_determinant() : 0),
                    .quadratic_form = solution.trend.quadratic_form() / unit,
                    .coefficients = solution.trend.coefficients(unit),
                    .effort = solver_->take_effort(),
                    .degrees_of_freedom = degrees,
                    .log_jacobian = log_jacobian_};
  result.loglik =
      log_jacobian_ -
      (n * std::log(2 * std::numbers::pi) + result.log_determinant + result.quadratic_form) / 2;
  return result;
}

Likelihood Regression::likelihood(const Parameters& parameters) {
  return likelihood_of(solve(parameters));
}

LikelihoodDerivatives Regression::derivatives(
    const Parameters& parameters, std::span<const CovarianceTable::Direction> directions) {
  if (vecchia() == nullptr) {
    throw InputError("the likelihood's derivatives take Vecchia's approximation as the method");
  }
  use(parameters);
  auto [factorisation, log_determinants, grams, information] =
      vecchia()->differentiate(*covariance_, directions);
  const Solution solution = solution_of(factorisation);
  LikelihoodDerivatives result{.likelihood = likelihood_of(solution),
                               .information = std::move(information)};
  for (std::size_t p = 0; p < directions.size(); ++p) {
    const double restriction = form_.reml ? solution.trend.change_of_log_determinant(grams[p]) : 0;
    const double quadratic =
        solution.trend.change_of_quadratic_form(grams[p]) / covariance_->unit();
    result.gradient.push_back(-(log_determinants[p] + restriction + quadratic) / 2);
  }

  // A transform's power changes the values and not only the matrix, so it takes differences.
  const std::vector<double> values = covariance_->values();
  const auto powers_in = [&](const auto& all) { return values_at(layout_.lambdas, all); };
  for (std::size_t p = 0; p < directions.size(); ++p) {
    const double step = 10 * directions[p].step;
    if (powers_in(directions[p].values_at(directions[p].step)) == powers_in(values)) continue;
    const auto loglik_at = [&](double length) {
      const std::vector<double> moved = directions[p].values_at(length);
      transform_values(powers_in(moved));
      const CovarianceTable table = covariance_->unchecked_at(moved);
      const Solution other = solution_of(solver_->factorise(table));
      return likelihood_of(other).loglik - result.likelihood.loglik;
    };
    const double ahead = loglik_at(step);
    const double behind = loglik_at(-step);
    result.gradient[p] = (ahead - behind) / (2 * step);
    for (std::size_t q = 0; q < directions.size(); ++q) {
      result.information[p][q] = result.information[q][p] = 0;
    }
    result.information[p][p] = std::abs(ahead + behind) / (step * step);
  }
  return result;
}

void Regression::krige(const Targets& targets, const Solver::TargetReader& read) try {
  solver_->krige(*covariance_, targets, read);
} catch (const SingularNeighbors& singular) {
  throw_singular(sites_, singular.site, *covariance_, names_);
}

void Regression::leave_one_out(const Solver::InnovationReader& read) try {
  solver_->leave_one_out(*covariance_, read);
} catch (const SingularNeighbors& singular) {
  throw_singular(sites_, singular.site, *covariance_, names_);
}

}  // namespace yoke::geo::detail
