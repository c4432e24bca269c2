#include <algorithm>
#include <cmath>

#include <yoke/geo/covariance/fields.hpp>
#include <yoke/geo/scoring/surface.hpp>

namespace yoke::geo::detail::fitting {
namespace {

/// A shape's coordinate also moves the ranges. Its direction does not, which saves the kernels a
/// table, so a coordinate's derivative is a mixture of those along the directions.
struct Tangents {
  std::vector<CovarianceTable::Direction> directions;
  Matrix mixing;
};

Tangents tangents_at(const SearchCoordinates& coordinates, const Vector& point) {
  constexpr double step = 1e-4;
  const std::vector<double> values = coordinates.values_at(point);
  Tangents tangents;
  for (std::size_t i = 0; i < point.size(); ++i) {
    const Vector axis = along(i, 1, point.size());
    Vector& mixture = tangents.mixing.emplace_back(axis);
    Positions held;
    for (std::size_t j = 0; j < point.size() && coordinates.is_shape(i); ++j) {
      if (!coordinates.is_range(j)) continue;
      const std::size_t range = held.emplace_back(coordinates.position_of(j));
      mixture[j] = std::log(coordinates.values_at(moved(point, step, axis))[range] /
                            coordinates.values_at(moved(point, -step, axis))[range]) /
                   (2 * step);
    }
    const auto values_at = [=, &coordinates](double length) {
      std::vector<double> others = coordinates.values_at(moved(point, length, axis));
      for (const std::size_t range : held) others[range] = values[range];
      return others;
    };
    const bool is_at_top = point[i] + step > coordinates.box().upper[i];
    tangents.directions.push_back({values_at, is_at_top ? -step : step,
                                   is_at_top || point[i] - step < coordinates.box().lower[i]});
  }
  return tangents;
}

}  // namespace

Matrix axes_within(const SearchBox& box, const Vector& point, const Matrix& information,
                   double longest, double reach) {
  const std::size_t size = point.size();
  Matrix matrix = information;
  for (std::size_t i = 0; i < size; ++i)
    matrix[i][i] = (1 + 1e-9) * matrix[i][i] + 1 / (longest * longest);
  std::vector<bool> is_alone(size);
  for (;;) {
    const std::optional<Matrix> found = unit_axes(matrix);
    Matrix axes = found.value_or(Matrix());
    bool has_changed = false;
    for (std::size_t i = 0; i < size; ++i) {
      const double room = std::min(point[i] - box.lower[i], box.upper[i] - point[i]);
      const auto comes_near = [&](const Vector& axis) { return reach * std::abs(axis[i]) >= room; };
      if (is_alone[i] || (found && std::ranges::none_of(axes, comes_near))) continue;
      has_changed = true;
      is_alone[i] = true;
      for (std::size_t j = 0; j < size; ++j) {
        if (j != i) matrix[i][j] = matrix[j][i] = 0;
      }
    }
    if (has_changed) continue;
    if (!found)
      throw NotPositiveDefinite("the likelihood's curvature is not finite; rescale the values");
    for (std::size_t i = 0; i < size; ++i) {
      if (is_alone[i] && box.upper[i] - point[i] < point[i] - box.lower[i]) axes[i][i] *= -1;
    }
    return axes;
  }
}

LikelihoodSurface::LikelihoodSurface(ScoringContext& context,
                                     std::unique_ptr<Regression> regression, std::size_t points,
                                     std::uint64_t max_evaluations)
    : context_(context),
      regression_(std::move(regression)),
      points_(points),
      max_evaluations_(max_evaluations) {}

void LikelihoodSurface::set_neighbors(std::size_t neighbors) {
  neighbors_ = std::min(neighbors, regression_->size() - 1);
  regression_->vecchia()->set_neighbors(neighbors_);
}

bool LikelihoodSurface::approximate(std::size_t neighbors, const Vector& point) {
  const std::size_t before = neighbors_;
  set_neighbors(neighbors);
  const table::Metric metric =
      normalised(main_metric_of(regression_->layout(), context_.coordinates.values_at(point)));
  if (metric_ == metric) return neighbors_ != before;
  metric_ = metric;
  known_.clear();
  regression_->vecchia()->set_metric(metric);
  return true;
}

Evaluation LikelihoodSurface::evaluate(const Vector& point, Evaluation evaluation,
                                       bool wants_slope) {
  const Tangents tangents = wants_slope ? tangents_at(context_.coordinates, point) : Tangents();
  try {
    LikelihoodDerivatives result =
        wants_slope ? regression_->derivatives(evaluation.parameters, tangents.directions)
                    : LikelihoodDerivatives{regression_->likelihood(evaluation.parameters)};
    context_.effort += result.likelihood.effort;
    const auto is_finite = [](const Vector& row) { return std::isfinite(dot(row, row)); };
    if (!std::isfinite(result.likelihood.loglik) || !is_finite(result.gradient) ||
        !std::ranges::all_of(result.information, is_finite)) {
      throw NotPositiveDefinite(
          "the likelihood overflows, as a variance is far too small for the values");
    }
    evaluation.loglik = result.likelihood.loglik;
    evaluation.coefficients = std::move(result.likelihood.coefficients);
    evaluation.gradient = times(tangents.mixing, result.gradient);
    for (const Vector& row : tangents.mixing) {
      evaluation.information.push_back(times(tangents.mixing, times(result.information, row)));
    }
  } catch (const NotPositiveDefinite& error) {
    evaluation.failure = error.what();
  }
  return evaluation;
}

std::optional<Evaluation> LikelihoodSurface::at(const Vector& point, bool wants_slope) {
  wants_slope = wants_slope && neighbors_ > 0;
  const ParameterLayout& layout = regression_->layout();
  const std::vector<double> values = context_.coordinates.values_at(point);
  if (!layout.has_valid_correlations(values)) {
    last_failure_ = "the correlations that are held leave no valid ones for the others; hold fewer";
    return std::nullopt;
  }
  const Evaluation wanted{
      .points = points_, .parameters = layout.parameters_of(values), .neighbors = neighbors_};
  const auto will_do = [&](const Evaluation& earlier) {
    return earlier.neighbors == neighbors_ && alike(earlier.parameters, wanted.parameters) &&
           (earlier.failure ||
            (earlier.loglik && (!wants_slope || earlier.gradient.size() == point.size())));
  };
  auto found = std::ranges::find_if(known_, will_do);
  if (found == known_.end()) {
    if (evaluations_ >= max_evaluations_) throw OutOfEvaluations();
    ++evaluations_;
    const std::optional<Evaluation> replayed = context_.checkpoint.replay(wanted);
    const bool is_new = !replayed || !will_do(*replayed);
    found = known_.insert(known_.end(), is_new ? evaluate(point, wanted, wants_slope) : *replayed);
    if (is_new) context_.checkpoint.add(*found);
    const auto& on_step = context_.options.on_step;
    if (is_new && on_step &&
        !on_step({evaluations_, points_, wanted.parameters, found->loglik, neighbors_})) {
      throw Cancelled();
    }
  }
  if (!found->failure) return *found;
  last_failure_ = *found->failure;
  return std::nullopt;
}

Evaluation LikelihoodSurface::at_or_throw(const Vector& point, bool wants_slope) {
  std::optional<Evaluation> evaluation = at(point, wants_slope);
  if (!evaluation) throw NotPositiveDefinite(last_failure_);
  return std::move(*evaluation);
}

Slope LikelihoodSurface::slope_at(const Vector& point) {
  if (neighbors_ == 0) return slope_by_differences(point);
  Evaluation evaluation = at_or_throw(point, true);
  return {std::move(evaluation.gradient), std::move(evaluation.information)};
}

Matrix LikelihoodSurface::information_at(const Vector& point) {
  return (neighbors_ > 0 ? this : guide_)->at_or_throw(point, true).information;
}

/// The steps are along axes in which the errors of the estimates are independent, so no narrow
/// ridge magnifies the error of a difference. The information accounts for the curvature within a
/// step.
Slope LikelihoodSurface::slope_by_differences(const Vector& point) {
  const Execution& execution = context_.options.execution;
  const Matrix information = information_at(point);
  // In standard errors, and well above the noise of the evaluations.
  const double length = execution.precision == Precision::full
                            ? 0.005
                            : std::min(1.5 * std::sqrt(execution.accuracy), 1.0);
  const Matrix axes = axes_within(context_.coordinates.box(), point, information,
                                  std::min(0.1 / length, 2.0), length);
  const double here = *at_or_throw(point).loglik;
  // Axis i leaves the coordinates before i alone, so the gradient follows from the last one back.
  Vector gradient(point.size());
  for (std::size_t i = axes.size(); i-- > 0;) {
    const double rise = *at_or_throw(moved(point, length, axes[i])).loglik - here;
    const double slope = rise / length + length * dot(axes[i], times(information, axes[i])) / 2;
    gradient[i] = (slope - dot(gradient, axes[i])) / axes[i][i];
  }
  return {gradient, information};
}

}  // namespace yoke::geo::detail::fitting
