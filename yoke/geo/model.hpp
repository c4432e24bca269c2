#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <yoke/geo/covariance.hpp>
#include <yoke/geo/parameters.hpp>

namespace yoke::geo {

enum class Distance : std::uint8_t {
  euclidean,
  /// For longitude and latitude in degrees: the chord in km, on a sphere of radius 6,371. A Matérn
  /// of the arc would be no covariance for a smoothness over 0.5.
  great_circle,
};

/// The mean's terms, beside one for each covariate.
enum class Trend : std::uint8_t {
  none,
  constant,
  /// On the sphere, a plane that touches it at the centre of the observations, in km east and
  /// north. If some are over 60 degrees from that centre, it is `cartesian`.
  linear,
  /// On the sphere, linear in the three Cartesian coordinates. Elsewhere, the same as `linear`.
  cartesian,
};

enum class Anisotropy : std::uint8_t {
  none,
  /// The range holds along `azimuth`, in degrees clockwise from north, and is `ratio` times as long
  /// across it. A third coordinate has `vertical_ratio` times the range.
  geometric,
  axes,  ///< Each coordinate has a range of its own.
};

/// What makes the values Gaussian. They must all be above 0.
enum class Transform : std::uint8_t {
  none,
  log,
  box_cox,  ///< (y^L - 1) / L, where L is the parameter `box_cox_lambda`; at 0, the logarithm.
};

enum class Method : std::uint8_t {
  /// Exact if the matrix fits in memory, and otherwise Vecchia's. A prediction from a model that
  /// was fitted by Vecchia's approximation uses that too.
  automatic,
  exact,
  /// Each point is conditioned only on its nearest earlier ones, in a maximin order.
  vecchia,
};

/// What is chosen about a model, and not estimated.
struct Form {
  Distance distance = Distance::euclidean;
  Trend trend = Trend::constant;
  Covariance covariance;
  Anisotropy anisotropy = Anisotropy::none;
  Transform transform = Transform::none;
  bool reml = false;  ///< Whether the likelihood is the restricted one.
  /// For simple kriging, the known mean of each variable after any transform. It replaces the
  /// constant trend, and there can be no other term.
  std::vector<double> mean;

  bool operator==(const Form&) const = default;
};

/// The generalised least squares estimate of one term of the trend.
struct Coefficient {
  std::string term;
  double estimate = 0;
  double standard_error = 0;
};

/// How near a fit by Vecchia's approximation is to an exact one.
struct ApproximationCheck {
  std::uint64_t neighbors = 0;   ///< The larger number, with which the fit was compared.
  double loglik_difference = 0;  ///< With those, less with the fit's.
  /// The most that an estimate would move with those, in standard errors. None if all were held.
  std::optional<double> largest_shift;
  std::uint64_t subset_points = 0;
  double subset_difference = 0;  ///< The exact log-likelihood of a subset, less the approximate.
};

/// The result of a fit. Kriging needs only `parameters` and `form`.
struct Model {
  Parameters parameters;
  Form form;

  // The data that were fitted: their columns' names, their size and their fingerprint.
  std::vector<std::string> coordinates;
  std::vector<std::string> covariates;
  std::string value;
  std::uint64_t points = 0;
  std::uint64_t fingerprint = 0;

  double loglik = 0;
  std::vector<Coefficient> coefficients;
  /// Of those parameters that were fitted and lie within their bounds. An exact fit has them only
  /// if they were asked for.
  SomeParameters standard_errors;
  std::uint64_t evaluations = 0;  ///< Of the likelihood of all the data, in the search.
  bool converged = false;
  std::vector<std::string> at_bound;  ///< The names of the parameters that stopped at a bound.

  // The further columns of the data, as Observations and Places have them.
  std::string time;
  bool time_is_date = false;
  std::vector<std::string> secondary;
  std::vector<std::string> error_variances;
  std::vector<std::string> factors;  ///< Those of the covariates that are factors.
  std::string crs;

  std::vector<std::string> held;  ///< The names of the parameters that were given.
  /// Akaike's and Schwarz's criteria, which count the fitted parameters and the trend's terms.
  std::optional<double> aic;
  std::optional<double> bic;
  Method method = Method::exact;
  std::uint64_t neighbors = 0;  ///< Of Vecchia's approximation.
  std::optional<ApproximationCheck> check;
};

}  // namespace yoke::geo
