#include <algorithm>
#include <cmath>
#include <utility>

#include <yoke/geo/scoring/ascent.hpp>

namespace yoke::geo::detail::fitting {
namespace {

double longest_move(const Vector& step) {
  double longest = 0;
  for (const double move : step) longest = std::max(longest, std::abs(move));
  return longest;
}

double predicted_gain(const Slope& slope, const Vector& step) {
  return dot(slope.gradient, step) - dot(step, times(slope.information, step)) / 2;
}

/// Holds at its bound each coordinate that would cross it, the worst first, and solves for the
/// rest.
std::optional<Vector> damped_step(const Slope& slope, const SearchBox& box, const Vector& point,
                                  double damping) {
  const std::size_t size = point.size();
  Vector step(size);
  std::vector<std::size_t> moving;
  for (std::size_t i = 0; i < size; ++i) {
    if (slope.gradient[i] < 0 ? point[i] > box.lower[i] : point[i] < box.upper[i])
      moving.push_back(i);
  }
  for (;;) {
    Triangular factor(moving.size());
    Vector solved(moving.size());
    for (std::size_t i = 0; i < moving.size(); ++i) {
      const Vector& row = slope.information[moving[i]];
      for (std::size_t j = 0; j <= i; ++j) factor(i, j) = row[moving[j]];
      factor(i, i) += damping;
      solved[i] = slope.gradient[moving[i]] - dot(row, step);
    }
    if (!factor.factorise()) return std::nullopt;
    factor.solve(solved);
    factor.solve_transposed(solved);
    std::size_t worst = moving.size();
    double least_share = 1;
    for (std::size_t i = 0; i < moving.size(); ++i) {
      const std::size_t k = moving[i];
      const double room = (solved[i] < 0 ? box.lower[k] : box.upper[k]) - point[k];
      if (solved[i] == 0 || room / solved[i] >= least_share) continue;
      least_share = room / solved[i];
      worst = i;
    }
    if (worst == moving.size()) {
      for (std::size_t i = 0; i < moving.size(); ++i) step[moving[i]] = solved[i];
      return step;
    }
    step[moving[worst]] = least_share * solved[worst];
    moving.erase(moving.begin() + static_cast<std::ptrdiff_t>(worst));
  }
}

/// A step that only rounding keeps from a bound ends on it.
Vector end_of(const Vector& step, const SearchBox& box, Vector point) {
  for (std::size_t i = 0; i < point.size(); ++i) {
    const double rounding = 1e-12 * (std::abs(point[i]) + std::abs(step[i]));
    point[i] += step[i];
    if (point[i] <= box.lower[i] + rounding) point[i] = box.lower[i];
    if (point[i] >= box.upper[i] - rounding) point[i] = box.upper[i];
  }
  return point;
}

struct Secant {
  Vector step;
  Vector fall;  ///< Of the gradient.
};

/// With Powell's damping, which keeps the matrix positive definite.
Slope corrected(Slope slope, const std::vector<Secant>& secants) {
  for (const auto& [step, fall] : secants) {
    const Vector expected = times(slope.information, step);
    const double curvature = dot(step, expected);
    if (!(curvature > 0)) continue;
    const double observed = dot(step, fall);
    const double trust = observed >= 0.2 * curvature ? 1 : 0.8 * curvature / (curvature - observed);
    const Vector blend = moved(expected, trust, moved(fall, -1, expected));
    for (std::size_t i = 0; i < step.size(); ++i) {
      Vector& row = slope.information[i];
      row =
          moved(moved(row, blend[i] / dot(step, blend), blend), -expected[i] / curvature, expected);
    }
  }
  return slope;
}

Ascent first_valid(LikelihoodSurface& surface, Vector point) {
  constexpr int max_retreats = 8;
  SearchCoordinates& coordinates = surface.context().coordinates;
  for (int retreat = 0; retreat < max_retreats && !surface.at(point, true); ++retreat) {
    if (!coordinates.make_safe()) point = coordinates.further_from_singular(point);
  }
  Evaluation evaluation = surface.at_or_throw(point, true);
  return {std::move(point), std::move(evaluation)};
}

/// Keeps the best point in `ascent`, and returns how it ended.
Convergence climb(LikelihoodSurface& surface, Ascent& ascent, double tolerance) {
  constexpr int max_steps = 200;
  constexpr int max_failures = 6;
  constexpr double near_maximum = 2;
  SearchCoordinates& coordinates = surface.context().coordinates;
  Slope slope = surface.slope_at(ascent.point);
  std::vector<Secant> secants;
  double radius = 1;
  int failures = 0;
  bool is_blocked = false;
  for (int steps = 0; steps < max_steps; ++steps) {
    const Slope model = corrected(slope, secants);
    const Vector step = step_up(model, coordinates.box(), ascent.point, radius);
    const double predicted = predicted_gain(model, step);
    if (predicted < tolerance) return is_blocked ? Convergence::singular : Convergence::converged;
    const Vector next = end_of(step, coordinates.box(), ascent.point);
    const std::optional<Evaluation> trial = surface.at(next, true);
    is_blocked = !trial && coordinates.layout().has_valid_correlations(coordinates.values_at(next));
    if (is_blocked && (coordinates.make_safe() || ++failures == max_failures))
      return Convergence::singular;
    const double gain = trial ? *trial->loglik - ascent.loglik() : -1;
    if (gain < predicted / 4) radius = longest_move(step) / (gain > 0 ? 2 : 4);
    if (gain > predicted / 2) radius = std::min(std::max(radius, 3 * longest_move(step)), 3.0);
    if (gain <= 0) continue;
    ascent = {next, *trial};
    // The exact slope is dear, and a step that went as predicted leaves a small share of its gain.
    if (surface.neighbors() == 0 && gain < 10 * tolerance &&
        std::abs(gain - predicted) < predicted / 4 && longest_move(step) < radius / 4) {
      return Convergence::converged;
    }
    const Slope before = std::exchange(slope, surface.slope_at(next));
    if (gain > near_maximum || longest_move(step) > 0.5) {
      secants.clear();
    } else {
      secants.push_back({step, moved(before.gradient, -1, slope.gradient)});
      if (secants.size() > step.size()) secants.erase(secants.begin());
    }
  }
  return Convergence::unfinished;
}

}  // namespace

Vector step_up(const Slope& slope, const SearchBox& box, const Vector& point, double radius) {
  for (int doublings = 0; doublings < 123; ++doublings) {  // Up to a damping of 1e30.
    const std::optional<Vector> step = damped_step(slope, box, point, std::ldexp(1e-7, doublings));
    if (step && longest_move(*step) <= radius && predicted_gain(slope, *step) >= 0) return *step;
  }
  return Vector(point.size());
}

Ascent ascend(LikelihoodSurface& surface, Vector start, double tolerance) {
  Ascent ascent = first_valid(surface, std::move(start));
  SearchCoordinates& coordinates = surface.context().coordinates;
  const bool was_safe = coordinates.is_safe();
  Convergence convergence = Convergence::unfinished;
  try {
    try {
      convergence = climb(surface, ascent, tolerance);
    } catch (const NotPositiveDefinite&) {
      coordinates.make_safe();
      convergence = Convergence::singular;
    }
    if (coordinates.is_safe() != was_safe) return ascend(surface, ascent.point, tolerance);
  } catch (const OutOfEvaluations&) {
    convergence = Convergence::unfinished;
  }
  ascent.convergence = convergence;
  return ascent;
}

std::optional<Matrix> error_axes(const Matrix& information, const SearchCoordinates& coordinates,
                                 const Vector& point) {
  Matrix matrix = information;
  for (std::size_t i = 0; i < point.size(); ++i) {
    if (!coordinates.is_at_bound(point, i)) continue;
    for (std::size_t j = 0; j < point.size(); ++j) matrix[i][j] = matrix[j][i] = i == j ? 1 : 0;
  }
  const std::optional<Matrix> all = unit_axes(matrix);
  if (!all) return std::nullopt;
  Matrix axes;
  for (std::size_t i = 0; i < point.size(); ++i) {
    if (!coordinates.is_at_bound(point, i)) axes.push_back((*all)[i]);
  }
  return axes;
}

}  // namespace yoke::geo::detail::fitting
