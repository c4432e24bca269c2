#pragma once

#include <memory>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/core/error.hpp>
#include <yoke/geo/data.hpp>
#include <yoke/geo/execution.hpp>
#include <yoke/geo/model.hpp>

namespace yoke::geo {

/// The covariance matrix is singular, or too nearly so for double precision. The message names the
/// rows that are to blame, and the way out.
class NotPositiveDefinite : public InputError {
 public:
  using InputError::InputError;
};

struct LikelihoodOptions {
  Form form;
  Execution execution;
  /// For Vecchia's approximation with sets of your own, in place of the nearest earlier points: for
  /// each row, the rows that it is conditioned on. They must all come before it.
  std::vector<std::vector<std::size_t>> conditioning_sets;
};

struct Likelihood {
  /// log_jacobian - (degrees_of_freedom log 2π + log_determinant + quadratic_form) / 2
  double loglik = 0;
  /// Of Σ. The restricted likelihood adds that of X' Σ⁻¹ X, for the trend's terms X.
  double log_determinant = 0;
  /// r' Σ⁻¹ r, where r is what the trend leaves of the values.
  double quadratic_form = 0;
  std::vector<Coefficient> coefficients;
  Effort effort;
  /// The number of values, less that of the trend's terms if the likelihood is restricted.
  std::size_t degrees_of_freedom = 0;
  /// Of the transform, so that the likelihood is that of the values as they were given.
  double log_jacobian = 0;
};

/// A likelihood with its derivatives, by the parameters in the order of `Parameterisation::list`.
struct LikelihoodDerivatives {
  Likelihood likelihood;
  std::vector<double> gradient;
  std::vector<std::vector<double>> information;  ///< Fisher's expected information.
};

/// Evaluates the Gaussian likelihood of one set of observations, with the trend at its generalised
/// least squares estimate. It keeps its tiles from one evaluation to the next, so it suits a search
/// or a sampler of your own. Vecchia's approximation keeps its order and its neighbours, which are
/// found in the scaled distance of the first evaluation.
///
/// ```cpp
/// geo::LikelihoodFunction likelihood(data, device);
/// const double loglik = likelihood({.variance = 2, .range = 0.1, .nugget = 0.05}).loglik;
/// ```
class LikelihoodFunction {
 public:
  /// Copies what it needs of `data`. Throws InputError for data that cannot be fitted, and
  /// OutOfMemory, at once, if the exact method was asked for and its matrix would not fit.
  LikelihoodFunction(const Observations& data, const Device& device,
                     const LikelihoodOptions& options = {});
  LikelihoodFunction(LikelihoodFunction&&) noexcept;
  LikelihoodFunction& operator=(LikelihoodFunction&&) noexcept;
  ~LikelihoodFunction();

  /// Throws NotPositiveDefinite or Cancelled, after either of which it can be called again.
  Likelihood operator()(const Parameters& parameters);
  /// All in one pass. It takes Vecchia's approximation, and throws InputError for the exact method.
  LikelihoodDerivatives derivatives(const Parameters& parameters);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace yoke::geo
