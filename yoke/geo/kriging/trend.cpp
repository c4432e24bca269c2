#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/kriging/trend.hpp>
#include <yoke/geo/likelihood.hpp>

namespace yoke::geo::detail {
namespace {

using Vectors = std::vector<std::vector<double>>;

/// Takes from `vector` its parts along the orthonormal `basis`, and returns their sizes. The second
/// pass removes what rounding left in the first.
std::vector<double> project_out(const Vectors& basis, std::vector<double>& vector) {
  std::vector<double> parts(basis.size());
  for (int pass = 0; pass < 2; ++pass) {
    for (std::size_t j = 0; j < basis.size(); ++j) {
      const double part = dot(basis[j], vector);
      for (std::size_t i = 0; i < vector.size(); ++i) vector[i] -= part * basis[j][i];
      parts[j] += part;
    }
  }
  return parts;
}

/// The directions east and north at the centre of sites on the sphere. None if they are spread too
/// widely for a plane, on which those far from the centre would crowd together and then fold back.
std::vector<Point> tangent_axes(const Sites& sites) {
  constexpr double least_cosine = 0.5;
  Point centre{};
  for (const Point& point : sites.points) {
    for (std::size_t axis = 0; axis < centre.size(); ++axis) centre[axis] += point[axis];
  }
  const double least = least_cosine * earth_radius_km * std::sqrt(dot(centre, centre));
  const auto is_near = [&](const Point& point) { return dot(point, centre) > least; };
  if (!std::ranges::all_of(sites.points, is_near)) return {};
  const double east = std::atan2(centre[1], centre[0]);
  const double north = std::atan2(centre[2], std::hypot(centre[0], centre[1]));
  return {{-std::sin(east), std::cos(east), 0},
          {-std::sin(north) * std::cos(east), -std::sin(north) * std::sin(east), std::cos(north)}};
}

}  // namespace

std::vector<bool> levels_in_use(const Column& factor, const Column& variable) {
  std::vector<bool> is_used(factor.levels.size());
  for (std::size_t row = 0; row < factor.values.size(); ++row) {
    const double code = factor.values[row];
    if (!(code >= 0 && code < static_cast<double>(is_used.size()) && code == std::floor(code))) {
      throw InputError(fmt::format("the factor '{}' has {} levels, so {} is the position of none",
                                   factor.name, is_used.size(), code));
    }
    if (!std::isnan(variable.values[row])) is_used[static_cast<std::size_t>(code)] = true;
  }
  return is_used;
}

std::vector<TrendTerms::Term> TrendTerms::spatial_terms(const Places& places, const Sites& sites,
                                                        const Form& form) {
  if (form.trend == Trend::none || !form.mean.empty()) return {};
  if (form.trend == Trend::constant) return {{"intercept"}};
  std::vector<std::string> names = names_of(places.coordinates);
  std::vector<Point> axes{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  if (form.distance == Distance::great_circle) {
    names = {"km towards 0E 0N", "km towards 90E 0N", "km towards 90N"};
    const std::vector<Point> plane =
        form.trend == Trend::linear ? tangent_axes(sites) : std::vector<Point>();
    is_tangent_ = !plane.empty();
    if (is_tangent_) {
      names = {"km east", "km north"};
      axes = plane;
    }
  }
  std::vector<Term> terms{{"intercept"}};
  for (std::size_t i = 0; i < names.size(); ++i)
    terms.push_back({.name = names[i], .axis = axes[i]});
  return terms;
}

TrendTerms::TrendTerms(const Observations& data, const Sites& sites, const Form& form) {
  const std::vector<Column>& covariates = data.places.covariates;
  const bool has_slopes = form.trend == Trend::linear || form.trend == Trend::cartesian;
  if (!form.mean.empty() && (has_slopes || !covariates.empty())) {
    throw InputError("a known mean is the whole trend, so there can be no slopes or covariates");
  }
  const std::vector<Term> spatial = spatial_terms(data.places, sites, form);
  for (std::size_t variable = 0; variable < data.variables(); ++variable) {
    std::vector<Term> terms = spatial;
    bool has_intercept = !spatial.empty();
    for (std::size_t i = 0; i < covariates.size(); ++i) {
      const Column& covariate = covariates[i];
      if (covariate.levels.empty()) {
        terms.push_back({.name = covariate.name, .covariate = i});
        continue;
      }
      // Without an intercept, the first factor has a term for its base too.
      bool is_base = std::exchange(has_intercept, true);
      const std::vector<bool> is_used = levels_in_use(covariate, data.variable(variable));
      for (std::size_t level = 0; level < is_used.size(); ++level) {
        if (!is_used[level] || std::exchange(is_base, false)) continue;
        terms.push_back({.name = covariate.name + "=" + covariate.levels[level],
                         .covariate = i,
                         .level = static_cast<double>(level)});
      }
    }
    for (Term& term : terms) {
      if (data.variables() > 1) term.name = data.variable(variable).name + ": " + term.name;
      term.variable = variable;
      terms_.push_back(std::move(term));
    }
  }
}

double TrendTerms::at(std::size_t j, const Places& places, const Sites& sites,
                      std::size_t site) const {
  const Term& term = terms_[j];
  if (term.variable != sites.variable_of(site)) return 0;
  if (term.axis) return dot(sites.points[site], *term.axis);
  if (!term.covariate) return 1;
  const double value = places.covariates[*term.covariate].values[sites.rows[site]];
  return term.level ? static_cast<double>(value == *term.level) : value;
}

TrendBasis::TrendBasis(const Observations& data, const Sites& sites, const Form& form)
    : terms_(data, sites, form) {
  constexpr std::size_t max_terms = 500;
  if (size() > sites.size()) {
    throw InputError(fmt::format("the trend has {} terms, but there are only {} observations",
                                 size(), sites.size()));
  }
  if (size() > max_terms) {
    throw InputError(
        fmt::format("the trend has {} terms, and can have {}; a factor has a term for each level, "
                    "so merge some",
                    size(), max_terms));
  }

  orthonormalise(data.places, sites);
  design_.resize(sites.size() * (size() + 1));
  std::vector<double> values(sites.size());
  for (std::size_t site = 0; site < sites.size(); ++site) {
    at(data.places, sites, site, {&design_[site * (size() + 1)], size()});
    values[site] = data.variable(sites.variable_of(site)).values[sites.rows[site]];
  }
  set_values(values);
}

/// The second pass removes what rounding left in the first.
void TrendBasis::set_values(std::span<const double> values) {
  const std::size_t columns = size() + 1;
  ordinary_fit_.assign(size(), 0);
  for (int pass = 0; pass <= 2; ++pass) {
    std::vector<double> parts(size());
    for (std::size_t site = 0; site < values.size(); ++site) {
      const std::span row(&design_[site * columns], columns);
      row.back() = values[site] - dot(ordinary_fit_, row);
      for (std::size_t j = 0; j < size(); ++j) parts[j] += row[j] * row.back();
    }
    for (std::size_t j = 0; j < size() && pass < 2; ++j) ordinary_fit_[j] += parts[j];
  }
}

void TrendBasis::orthonormalise(const Places& places, const Sites& sites) {
  mixing_ = Triangular(size());
  Vectors basis;
  for (std::size_t j = 0; j < size(); ++j) {
    std::vector<double> column(sites.size());
    for (std::size_t site = 0; site < sites.size(); ++site) {
      column[site] = terms_.at(j, places, sites, site);
    }
    const double whole =
        std::max(std::sqrt(dot(column, column)),
                 terms_.cancelled(j) * std::sqrt(static_cast<double>(sites.size())));
    const std::vector<double> parts = project_out(basis, column);
    const double rest = std::sqrt(dot(column, column));
    if (!(rest > 1e-13 * whole)) {
      throw InputError(fmt::format(
          "the trend's term '{}' is constant, or follows from those before it; {}", terms_.name(j),
          terms_.is_covariate(j) ? "leave that covariate out" : "use a constant trend"));
    }
    for (std::size_t k = 0; k < j; ++k) mixing_(j, k) = parts[k];
    mixing_(j, j) = rest;
    for (double& entry : column) entry /= rest;
    basis.push_back(std::move(column));
  }
}

void TrendBasis::at(const Places& places, const Sites& sites, std::size_t site,
                    std::span<double> basis) const {
  for (std::size_t j = 0; j < size(); ++j) basis[j] = terms_.at(j, places, sites, site);
  mixing_.solve(basis);
}

TrendEstimate::TrendEstimate(const TrendBasis& basis, std::span<const double> gram)
    : basis_(&basis), information_(basis.size()), correction_(basis.size()) {
  const std::size_t terms = basis.size();
  for (std::size_t i = 0; i < terms; ++i) {
    for (std::size_t j = 0; j <= i; ++j) information_(i, j) = gram[i * (terms + 1) + j];
    correction_[i] = gram[i * (terms + 1) + terms];
  }
  if (!information_.factorise()) {
    throw NotPositiveDefinite(
        "the trend cannot be told apart from a field this smooth and wide; use a nugget, a shorter "
        "range or a simpler trend");
  }
  information_.solve(correction_);
  quadratic_form_ = std::max(gram.back() - dot(correction_, correction_), 0.0);
  information_.solve_transposed(correction_);
}

double TrendEstimate::log_determinant() const {
  double sum = 0;
  for (std::size_t j = 0; j < basis_->size(); ++j) {
    sum += 2 * (std::log(information_(j, j)) + std::log(basis_->mixing_(j, j)));
  }
  return sum;
}

/// The coefficients minimise it, so their own change does not count.
double TrendEstimate::change_of_quadratic_form(std::span<const double> gram_change) const {
  std::vector<double> weights = correction_;
  weights.push_back(-1);
  double sum = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    sum += weights[i] * dot(weights, gram_change.subspan(i * weights.size()));
  }
  return sum;
}

double TrendEstimate::change_of_log_determinant(std::span<const double> gram_change) const {
  const std::size_t terms = basis_->size();
  double trace = 0;
  for (std::size_t j = 0; j < terms; ++j) {
    std::vector<double> column(terms);
    std::copy_n(&gram_change[j * (terms + 1)], terms, column.begin());
    information_.solve(column);
    information_.solve_transposed(column);
    trace += column[j];
  }
  return trace;
}

std::vector<Coefficient> TrendEstimate::coefficients(double variance) const {
  std::vector<double> estimates = basis_->ordinary_fit_;
  for (std::size_t j = 0; j < estimates.size(); ++j) estimates[j] += correction_[j];
  basis_->mixing_.solve_transposed(estimates);

  std::vector<Coefficient> coefficients;
  for (std::size_t j = 0; j < estimates.size(); ++j) {
    std::vector<double> spread(estimates.size());
    spread[j] = 1;
    basis_->mixing_.solve(spread);
    information_.solve(spread);
    coefficients.push_back(
        {basis_->terms_.name(j), estimates[j], std::sqrt(variance * dot(spread, spread))});
  }
  return coefficients;
}

TrendEstimate::Kriged TrendEstimate::krige(std::span<double> basis,
                                           std::span<const double> weighted) const {
  const double plain = dot(basis, basis_->ordinary_fit_) + weighted[basis.size()];
  // What is left is the part of the basis that the neighbours' values do not carry over.
  for (std::size_t j = 0; j < basis.size(); ++j) basis[j] -= weighted[j];
  const double mean = plain + dot(basis, correction_);
  information_.solve(basis);
  return {mean, dot(basis, basis)};
}

/// Without the site, the Gram matrix loses the square of its innovation over its variance.
TrendEstimate::LeftOut TrendEstimate::leave_out(std::size_t site,
                                                std::span<const double> innovation,
                                                double variance) const {
  std::vector<double> basis(innovation.begin(), innovation.end() - 1);
  const double residual = innovation.back() - dot(basis, correction_);
  information_.solve(basis);
  const double share_left = 1 - dot(basis, basis) / variance;
  const std::span own = basis_->design_at(site).first(basis.size());
  if (dot(own, own) > 1 - 1e-9 || !(variance > 0 && share_left > 0)) return {NAN, NAN};
  return {residual / share_left, variance / share_left};
}

}  // namespace yoke::geo::detail
