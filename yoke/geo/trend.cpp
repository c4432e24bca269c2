#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/likelihood.hpp>
#include <yoke/geo/trend.hpp>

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

}  // namespace

TrendBasis::TrendBasis(const Observations& data, const Sites& sites, const Form& form) {
  if (form.trend != Trend::none) names_.emplace_back("intercept");
  if (form.trend == Trend::linear && form.distance == Distance::great_circle) {
    names_.insert(names_.end(), {"km towards 0E 0N", "km towards 90E 0N", "km towards 90N"});
  } else if (form.trend == Trend::linear) {
    for (const Column& coordinate : data.places.coordinates) names_.push_back(coordinate.name);
  }
  for (const Column& covariate : data.places.covariates) names_.push_back(covariate.name);
  if (size() > sites.size()) {
    throw InputError(fmt::format("the trend has {} terms, but there are only {} observations",
                                 size(), sites.size()));
  }

  orthonormalise(data, sites);
  design_.resize(sites.size() * (size() + 1));
  for (std::size_t site = 0; site < sites.size(); ++site) {
    const std::span row(&design_[site * (size() + 1)], size() + 1);
    at(data.places, sites, site, row);
    row.back() = data.value.values[sites.rows[site]] - dot(ordinary_fit_, row);
  }
}

void TrendBasis::orthonormalise(const Observations& data, const Sites& sites) {
  Vectors terms(size(), std::vector<double>(sites.size()));
  std::vector<double> values(sites.size());
  for (std::size_t site = 0; site < sites.size(); ++site) {
    for (std::size_t j = 0; j < size(); ++j) terms[j][site] = term(j, data.places, sites, site);
    values[site] = data.value.values[sites.rows[site]];
  }

  mixing_ = Triangular(size());
  Vectors basis;
  for (std::size_t j = 0; j < size(); ++j) {
    std::vector<double>& column = terms[j];
    const double whole = std::sqrt(dot(column, column));
    const std::vector<double> parts = project_out(basis, column);
    const double rest = std::sqrt(dot(column, column));
    if (!(rest > 1e-13 * whole)) {
      throw InputError(fmt::format(
          "the trend's term '{}' is constant, or follows from those before it; {}", names_[j],
          j + data.places.covariates.size() < size() ? "use a constant trend"
                                                     : "leave that covariate out"));
    }
    for (std::size_t k = 0; k < j; ++k) mixing_(j, k) = parts[k];
    mixing_(j, j) = rest;
    for (double& entry : column) entry /= rest;
    basis.push_back(std::move(column));
  }
  ordinary_fit_ = project_out(basis, values);
}

double TrendBasis::term(std::size_t j, const Places& places, const Sites& sites,
                        std::size_t site) const {
  const std::size_t first_covariate = size() - places.covariates.size();
  if (j >= first_covariate) return places.covariates[j - first_covariate].values[sites.rows[site]];
  return j == 0 ? 1 : sites.points[site][j - 1];
}

void TrendBasis::at(const Places& places, const Sites& sites, std::size_t site,
                    std::span<double> basis) const {
  for (std::size_t j = 0; j < size(); ++j) basis[j] = term(j, places, sites, site);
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
        {basis_->names_[j], estimates[j], std::sqrt(variance * dot(spread, spread))});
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

}  // namespace yoke::geo::detail
