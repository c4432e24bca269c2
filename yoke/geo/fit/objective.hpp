#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/fit.hpp>
#include <yoke/geo/fit/checkpoint.hpp>
#include <yoke/geo/fit/common.hpp>
#include <yoke/geo/fit/reparameterisation.hpp>
#include <yoke/geo/fit/search_space.hpp>
#include <yoke/geo/geometry/sites.hpp>
#include <yoke/geo/likelihood.hpp>

namespace yoke::geo::detail::fitting {

/// What all the stages of one fit share.
struct FitContext {
  const FitOptions& options;
  const Device& device;
  SearchSpace space;
  Checkpoint checkpoint;
  Effort effort;
};

/// The best model of one candidate.
struct Trial {
  Candidate candidate;
  Parameters parameters;
  double loglik = 0;
  std::vector<Coefficient> coefficients;
};

/// The likelihood of one set of observations as a function of the candidate. It evaluates no
/// candidate twice, goes through the checkpoint, and tells the caller of the fit about each step.
class Objective {
 public:
  /// `data` must outlive it.
  Objective(FitContext& context, const Observations& data, std::uint64_t max_evaluations);

  /// None if the matrix is not positive definite.
  std::optional<Trial> operator()(const Candidate& candidate);
  /// Throws NotPositiveDefinite instead.
  Trial evaluate_or_throw(const Candidate& candidate);
  /// The best so far. Throws the last NotPositiveDefinite if there has been nothing else.
  [[nodiscard]] const Trial& best() const;

  /// From now on, evaluations are in double precision, and there is no limit to their number.
  void make_exact();

  [[nodiscard]] Reparameterisation coordinates_around(const Candidate& candidate,
                                                      const SearchSpace& space) const {
    return {space, candidate, sites_, context_.device.host()};
  }
  [[nodiscard]] std::size_t points() const { return data_.size(); }
  [[nodiscard]] double degrees_of_freedom(const std::vector<Coefficient>& trend) const {
    return static_cast<double>(points() - (context_.options.form.reml ? trend.size() : 0));
  }
  [[nodiscard]] std::uint64_t evaluations() const { return evaluations_; }
  /// How many calls have met a matrix that is not positive definite.
  [[nodiscard]] std::uint64_t failures() const { return failures_; }

 private:
  Evaluation evaluate(const Parameters& parameters);
  const Evaluation& look_up(const Candidate& candidate);
  [[nodiscard]] std::optional<Trial> trial_of(const Candidate& candidate,
                                              const Evaluation& evaluation) const;

  FitContext& context_;
  const Observations& data_;
  Sites sites_;
  Execution execution_;
  std::optional<LikelihoodFunction> likelihood_;  ///< Made at first use, which a replay spares.
  std::vector<Evaluation> known_;
  std::optional<Trial> best_;
  std::string last_failure_;
  std::uint64_t max_evaluations_;
  std::uint64_t evaluations_ = 0;
  std::uint64_t failures_ = 0;
};

}  // namespace yoke::geo::detail::fitting
