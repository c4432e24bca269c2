#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <yoke/geo/cholesky/factor.hpp>
#include <yoke/geo/kriging/observed.hpp>
#include <yoke/geo/kriging/transform.hpp>
#include <yoke/geo/kriging/trend.hpp>
#include <yoke/geo/likelihood.hpp>
#include <yoke/geo/vecchia/vecchia_solver.hpp>

namespace yoke::geo::detail {

/// Observations with their trend and their solver: what the likelihood and kriging share.
class Regression {
 public:
  /// Chooses the method, and holds memory for predictions at `places` too.
  Regression(const Observations& data, const Form& form, std::size_t places,
             const Execution& execution, const Device& device);

  struct Solution {
    double log_determinant;  ///< Of the covariance matrix, in the table's unit.
    TrendEstimate trend;
  };

  // These throw NotPositiveDefinite.

  Solution solve(const Parameters& parameters);
  Likelihood likelihood(const Parameters& parameters);
  /// Along the directions. It takes Vecchia's approximation.
  LikelihoodDerivatives derivatives(const Parameters& parameters,
                                    std::span<const CovarianceTable::Direction> directions);
  /// These two follow `solve`.
  void krige(const Targets& targets, const Solver::TargetReader& read);
  void leave_one_out(const Solver::InnovationReader& read);

  [[nodiscard]] std::size_t size() const { return sites_.size(); }
  [[nodiscard]] const Sites& sites() const { return sites_; }
  [[nodiscard]] const ParameterLayout& layout() const { return layout_; }
  [[nodiscard]] const TrendBasis& basis() const { return basis_; }
  /// By site, as they were given.
  [[nodiscard]] const std::vector<double>& values() const { return values_; }
  /// Of the last solution.
  [[nodiscard]] const CovarianceTable& covariance() const { return *covariance_; }
  [[nodiscard]] std::optional<BoxCox> transform_of(std::size_t variable) const;
  [[nodiscard]] double known_mean_of(std::size_t variable) const {
    return form_.mean.empty() ? 0 : form_.mean[variable];
  }
  /// Puts the transformed values in the basis. Without the Box–Cox transform, there are no powers.
  void transform_values(const std::vector<double>& lambdas);

  [[nodiscard]] Solver& solver() { return *solver_; }
  /// Null for the exact method.
  [[nodiscard]] VecchiaSolver* vecchia() { return dynamic_cast<VecchiaSolver*>(solver_.get()); }
  /// A rough time for one exact factorisation; 0 for the approximation.
  [[nodiscard]] double exact_seconds() const { return exact_seconds_; }

 private:
  /// For each variable, the share of its values that the likelihood counts.
  [[nodiscard]] std::vector<double> shares_of_values() const;
  void use(const Parameters& parameters);
  Solution solution_of(const Solver::Factorisation& factorisation) const;
  Likelihood likelihood_of(const Solution& solution);

  Form form_;
  RowNames names_;
  ParameterLayout layout_;
  Sites sites_;
  std::vector<double> values_;
  TrendBasis basis_;
  std::unique_ptr<Solver> solver_;
  double exact_seconds_ = 0;
  std::optional<CovarianceTable> covariance_;
  std::optional<std::vector<double>> lambdas_;
  double log_jacobian_ = 0;
};

}  // namespace yoke::geo::detail
