#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <yoke/geo/algebra/triangular.hpp>
#include <yoke/geo/data.hpp>
#include <yoke/geo/geometry/sites.hpp>
#include <yoke/geo/model.hpp>

namespace yoke::geo::detail {

/// The terms of the mean, as the user sees them: for each variable the intercept, the slopes and
/// the covariates, with a term for each level of a factor but its base.
class TrendTerms {
 public:
  /// `sites` were made from the observations.
  TrendTerms(const Observations& data, const Sites& sites, const Form& form);

  [[nodiscard]] std::size_t size() const { return terms_.size(); }
  [[nodiscard]] std::size_t count_for(std::size_t variable) const {
    return std::ranges::count(terms_, variable, &Term::variable);
  }
  [[nodiscard]] const std::string& name(std::size_t j) const { return terms_[j].name; }
  [[nodiscard]] bool is_covariate(std::size_t j) const { return terms_[j].covariate.has_value(); }
  /// At one of any `sites`, which were made from `places`, whose factors have the data's levels.
  [[nodiscard]] double at(std::size_t j, const Places& places, const Sites& sites,
                          std::size_t site) const;
  /// The size of the numbers that the term is a difference of, which sets its rounding error.
  [[nodiscard]] double cancelled(std::size_t j) const {
    return terms_[j].axis && is_tangent_ ? earth_radius_km : 0;
  }

 private:
  /// With none of the optional members, an intercept.
  struct Term {
    std::string name;
    std::size_t variable = 0;
    std::optional<Point> axis;  ///< The direction of a slope.
    std::optional<std::size_t> covariate;
    std::optional<double> level;
  };

  std::vector<Term> spatial_terms(const Places& places, const Sites& sites, const Form& form);

  std::vector<Term> terms_;
  bool is_tangent_ = false;
};

/// Which levels of a factor the observations of a variable have.
std::vector<bool> levels_in_use(const Column& factor, const Column& variable);

/// The terms of the mean, recombined so that they are orthonormal over the observations, and the
/// values less their ordinary least squares fit. Large offsets in coordinates, covariates or values
/// are gone before any of them meets the covariance matrix.
class TrendBasis {
 public:
  /// With the values as the data have them. Throws InputError if a term is a combination of others.
  TrendBasis(const Observations& data, const Sites& sites, const Form& form);

  /// Replaces the values, by site.
  void set_values(std::span<const double> values);

  [[nodiscard]] std::size_t size() const { return terms_.size(); }
  [[nodiscard]] const TrendTerms& terms() const { return terms_; }
  /// The basis at one of `sites`, which were made from `places`.
  void at(const Places& places, const Sites& sites, std::size_t site,
          std::span<double> basis) const;
  /// For each site in turn, the basis and then the residual.
  [[nodiscard]] const std::vector<double>& design() const { return design_; }
  [[nodiscard]] std::span<const double> design_at(std::size_t site) const {
    return std::span(design_).subspan(site * (size() + 1), size() + 1);
  }

 private:
  friend class TrendEstimate;

  void orthonormalise(const Places& places, const Sites& sites);

  TrendTerms terms_;
  Triangular mixing_;  ///< Times the basis, it gives the terms.
  std::vector<double> ordinary_fit_;
  std::vector<double> design_;
};

/// Generalised least squares, under a covariance matrix R.
class TrendEstimate {
 public:
  /// `gram` is D' R⁻¹ D for the basis's design D. The basis must outlive this.
  TrendEstimate(const TrendBasis& basis, std::span<const double> gram);

  /// r' R⁻¹ r for the residuals r.
  [[nodiscard]] double quadratic_form() const { return quadratic_form_; }
  /// Of X' R⁻¹ X, for the terms X.
  [[nodiscard]] double log_determinant() const;
  /// The derivatives of those two, given that of the Gram matrix.
  [[nodiscard]] double change_of_quadratic_form(std::span<const double> gram_change) const;
  [[nodiscard]] double change_of_log_determinant(std::span<const double> gram_change) const;
  /// If the covariance is `variance` times R.
  [[nodiscard]] std::vector<Coefficient> coefficients(double variance) const;

  struct Kriged {
    double mean;
    double trend_variance;  ///< What the trend's uncertainty adds, in the units of R.
  };
  /// For a place with this basis and covariances k with the sites, given k' R⁻¹ D. The basis
  /// becomes the weights with which independent standard normal numbers give the trend's part of
  /// the error.
  [[nodiscard]] Kriged krige(std::span<double> basis, std::span<const double> weighted) const;

  struct LeftOut {
    double error;  ///< The value less its prediction.
    double variance;
  };
  /// From what Solver::leave_one_out gives. NaN if the trend needs this site.
  [[nodiscard]] LeftOut leave_out(std::size_t site, std::span<const double> innovation,
                                  double variance) const;

 private:
  const TrendBasis* basis_;
  Triangular information_;          ///< Its Cholesky factor.
  std::vector<double> correction_;  ///< To the ordinary fit.
  double quadratic_form_;
};

}  // namespace yoke::geo::detail
