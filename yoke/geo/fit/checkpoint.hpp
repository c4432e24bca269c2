#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <yoke/geo/fit.hpp>
#include <yoke/geo/model.hpp>

namespace yoke::geo::detail::fitting {

/// The parameters and the result of one evaluation of the likelihood.
struct Evaluation {
  std::uint64_t points = 0;
  Parameters parameters;

  /// Why the matrix was not positive definite, in which case the rest is empty.
  std::optional<std::string> failure;
  double log_determinant = 0;
  double quadratic_form = 0;
  std::vector<Coefficient> coefficients;

  // The search by scoring keeps these in place of the two numbers above.
  std::uint64_t neighbors = 0;  ///< 0 for the exact likelihood.
  std::optional<double> loglik;
  /// By the search's coordinates; empty if they were not asked for.
  std::vector<double> gradient;
  std::vector<std::vector<double>> information;
};

/// Thrown in place of an evaluation that would go over the limit.
struct OutOfEvaluations : std::exception {};

/// The options' form, as the checkpoint that is to be resumed meant it.
Form form_to_resume(const FitOptions& options);

/// The log of a fit's evaluations, kept in a file. The search is deterministic, so it needs no
/// other state: it starts again, and results come from the log for as long as it asks for the same
/// parameters.
class Checkpoint {
 public:
  /// Throws InputError if the file cannot be written, if it is to be resumed and cannot be, or if
  /// it holds something that the options do not say to resume or to discard.
  Checkpoint(const FitOptions& options, const Domain& domain, Method method,
             std::uint64_t fingerprint);

  /// The next evaluation of the earlier run, if its points, neighbours and parameters are these.
  std::optional<Evaluation> replay(const Evaluation& wanted);
  /// Saves an evaluation after those so far. Any that were still to be replayed are dropped.
  void add(const Evaluation& evaluation);

  [[nodiscard]] std::uint64_t replayed() const { return replayed_; }

 private:
  const FitOptions& options_;
  Parameterisation parameterisation_;
  Method method_;
  std::uint64_t fingerprint_;
  std::vector<Evaluation> log_;
  std::size_t next_ = 0;
  std::uint64_t replayed_ = 0;
};

}  // namespace yoke::geo::detail::fitting
