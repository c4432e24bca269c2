#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include <fmt/format.h>

#include <yoke/geo/covariance/fields.hpp>
#include <yoke/geo/fit/objective.hpp>
#include <yoke/geo/fit/subset.hpp>

namespace yoke::geo::detail::fitting {

Objective::Objective(FitContext& context, const Observations& data, std::uint64_t max_evaluations)
    : context_(context),
      data_(data),
      sites_(sites_of(data.places, context.options.form.distance, context.device.host())),
      execution_(execution_for(context.options.execution, data.size())),
      max_evaluations_(max_evaluations) {}

std::optional<Trial> Objective::operator()(const Candidate& candidate) {
  const Evaluation& evaluation = look_up(candidate);
  std::optional<Trial> trial = trial_of(candidate, evaluation);
  if (!trial) {
    ++failures_;
    last_failure_ = *evaluation.failure;
  } else if (!best_ || trial->loglik > best_->loglik) {
    best_ = trial;
  }
  return trial;
}

Trial Objective::evaluate_or_throw(const Candidate& candidate) {
  const std::optional<Trial> trial = (*this)(candidate);
  if (!trial) throw NotPositiveDefinite(last_failure_);
  return *trial;
}

const Trial& Objective::best() const {
  if (!best_) throw NotPositiveDefinite(last_failure_);
  return *best_;
}

void Objective::make_exact() {
  max_evaluations_ = std::numeric_limits<std::uint64_t>::max();
  if (execution_.precision == Precision::full) return;
  execution_.precision = Precision::full;
  likelihood_.reset();
  known_.clear();
}

Evaluation Objective::evaluate(const Parameters& parameters) {
  if (!likelihood_) {
    likelihood_.emplace(data_, context_.device,
                        LikelihoodOptions{context_.options.form, execution_});
  }
  Evaluation evaluation{.points = points(), .parameters = parameters};
  try {
    const Likelihood likelihood = (*likelihood_)(parameters);
    context_.effort += likelihood.effort;
    if (!std::isfinite(likelihood.loglik)) {
      throw NotPositiveDefinite(fmt::format(
          "the likelihood overflows, as a variance of {:.3g} is far too small for the values of {}",
          parameters.variance, data_.value.name));
    }
    evaluation.log_determinant = likelihood.log_determinant - 2 * likelihood.log_jacobian;
    evaluation.quadratic_form = likelihood.quadratic_form;
    evaluation.coefficients = likelihood.coefficients;
  } catch (const NotPositiveDefinite& error) {
    evaluation.failure = error.what();
  }
  return evaluation;
}

const Evaluation& Objective::look_up(const Candidate& candidate) {
  const Parameters parameters = context_.space.parameters_of(candidate);
  const auto known = std::ranges::find_if(
      known_, [&](const Evaluation& earlier) { return alike(earlier.parameters, parameters); });
  if (known != known_.end()) return *known;

  if (evaluations_ == max_evaluations_) throw OutOfEvaluations();
  ++evaluations_;
  if (const auto replayed =
          context_.checkpoint.replay({.points = points(), .parameters = parameters})) {
    return known_.emplace_back(*replayed);
  }
  const Evaluation& evaluation = known_.emplace_back(evaluate(parameters));
  context_.checkpoint.add(evaluation);

  FitStep step{evaluations_, points(), parameters, std::nullopt};
  if (const std::optional<Trial> trial = trial_of(candidate, evaluation)) {
    step.parameters = trial->parameters;
    step.loglik = trial->loglik;
  }
  if (context_.options.on_step && !context_.options.on_step(step)) throw Cancelled();
  return evaluation;
}

std::optional<Trial> Objective::trial_of(const Candidate& candidate,
                                         const Evaluation& evaluation) const {
  if (evaluation.failure) return std::nullopt;
  const SearchSpace& space = context_.space;
  const auto n = degrees_of_freedom(evaluation.coefficients);
  Trial trial{candidate, evaluation.parameters, 0, evaluation.coefficients};

  // Multiplying the matrix by a factor changes both terms in closed form.
  const double factor = space.is_profiled() ? evaluation.quadratic_form / n : 1;
  trial.parameters.variance *= factor;
  trial.parameters.nugget *= factor;
  constexpr double rounding = 1e-28;
  if (space.is_profiled() &&
      trial.parameters.variance + trial.parameters.nugget <= rounding * space.mean_square) {
    throw NothingToFit(data_.value.name);
  }
  for (Coefficient& coefficient : trial.coefficients) {
    coefficient.standard_error *= std::sqrt(factor);
  }
  trial.loglik = -(n * std::log(2 * std::numbers::pi * factor) + evaluation.log_determinant +
                   evaluation.quadratic_form / factor) /
                 2;
  return trial;
}

}  // namespace yoke::geo::detail::fitting
