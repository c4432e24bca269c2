#include <algorithm>
#include <cmath>
#include <limits>

#include <yoke/geo/fit/bobyqa.hpp>
#include <yoke/geo/fit/climb.hpp>

namespace yoke::geo::detail::fitting {
namespace {

/// One run of BOBYQA in one frame. It keeps the best trial in the peak.
class Ascent {
 public:
  Ascent(Objective& objective, const Frame& frame, Peak& peak)
      : objective_(objective),
        frame_(frame),
        peak_(peak),
        start_(peak.trial.loglik),
        lowest_(start_),
        best_(frame.chart.size()) {}

  /// Leaves the pinned coordinates alone, unless a step off the bound then proves better. Returns
  /// whether the frame suited the place where it ended, so that the end can be taken for the top.
  bool run(const Radii& radii) {
    std::vector<std::size_t> moving;
    std::vector<std::size_t> pinned;
    for (std::size_t i = 0; i < best_.size(); ++i)
      (frame_.pinned[i] ? pinned : moving).push_back(i);

    const bool finished = maximize(
        [&](const Vector& steps) {
          Vector point(best_.size());
          for (std::size_t k = 0; k < steps.size(); ++k) {
            point = moved(point, steps[k], frame_.axes[moving[k]]);
          }
          return height_at(point);
        },
        box_of(moving), radii);
    return finished && suits_frame() && std::ranges::all_of(pinned, [&](std::size_t i) {
             return stays_pinned(i, 2 * radii.last);
           });
  }

 private:
  double height_at(const Vector& point) {
    const std::optional<Trial> trial = objective_(frame_.chart.shape_at(point));
    // A bad step is a little worse than any other: a huge value would wreck the quadratic model.
    if (!trial) return lowest_ - start_ - 1;
    if (trial->loglik > peak_.trial.loglik) {
      peak_.trial = *trial;
      best_ = point;
    }
    // So would a huge drop, which is flattened.
    constexpr double deep = 100;
    const double drop = start_ - trial->loglik;
    const double height = drop > deep ? -deep * (1 + std::log(drop / deep)) : -drop;
    lowest_ = std::min(lowest_, start_ + height);
    return height;
  }

  [[nodiscard]] Box box_of(const std::vector<std::size_t>& axes) const {
    constexpr double open = std::numeric_limits<double>::infinity();
    Box box;
    for (const std::size_t i : axes) {
      const bool is_bounded = frame_.is_independent(i);
      box.lower.push_back(is_bounded ? frame_.chart.box().lower[i] / frame_.axes[i][i] : -open);
      box.upper.push_back(is_bounded ? frame_.chart.box().upper[i] / frame_.axes[i][i] : open);
    }
    return box;
  }

  [[nodiscard]] bool suits_frame() const {
    const Box& box = frame_.chart.box();
    for (std::size_t i = 0; i < best_.size(); ++i) {
      // Past a factor of 4 in a parameter, the curvature may be quite another.
      if (std::abs(best_[i]) > std::log(4)) return false;
      const bool is_inside = box.lower[i] < best_[i] && best_[i] < box.upper[i];
      if (!is_inside && !frame_.is_independent(i)) return false;
    }
    return true;
  }

  bool stays_pinned(std::size_t i, double step) {
    const double before = peak_.trial.loglik;
    height_at(moved(best_, frame_.chart.box().lower[i] == 0 ? step : -step, frame_.axes[i]));
    return peak_.trial.loglik == before;
  }

  Objective& objective_;
  const Frame& frame_;
  Peak& peak_;
  double start_;
  double lowest_;
  Vector best_;
};

Radii radii_for(const Frame& frame, std::size_t points, double tolerance) {
  // At r standard errors from its top, the log-likelihood is r^2 / 2 lower.
  const double last = std::sqrt(2 * tolerance);
  if (frame.points == points) return {std::max(0.3, 2 * last), last};
  // A subset's maximum is off by about its own standard error, which is larger than the data's.
  return {1, last * std::sqrt(static_cast<double>(frame.points) / static_cast<double>(points))};
}

/// Keeps the nugget from now on large enough for any matrix, if it is free and is not yet.
bool make_safe(Objective& objective, Peak& peak) {
  Domain& domain = peak.domain;
  if (domain.fixed.nugget || domain.ratio.least > 0) return false;
  Shape shape = peak.trial.shape;
  shape.ratio = std::max(shape.ratio, domain.safe_ratio);
  const std::optional<Trial> trial = objective(shape);
  if (!trial) return false;
  peak.trial = *trial;
  domain.ratio.least = domain.safe_ratio;
  approach(objective, peak);
  return true;
}

}  // namespace

void approach(Objective& objective, Peak& peak) {
  const Frame frame = plain_frame(objective, peak.domain, peak.trial.shape);
  Ascent(objective, frame, peak).run({1, 0.1});
  peak.frame.reset();
}

void climb(Objective& objective, Peak& peak, double tolerance) {
  constexpr int max_rounds = 12;
  bool was_blocked = false;
  peak.outcome = Outcome::unfinished;
  for (int round = 0; round < max_rounds; ++round) {
    const double before = peak.trial.loglik;
    const std::uint64_t failures = objective.failures();
    const Frame frame =
        peak.frame ? *peak.frame : measured_frame(objective, peak.domain, peak.trial.shape);
    peak.frame.reset();
    const bool is_top =
        Ascent(objective, frame, peak).run(radii_for(frame, objective.points(), tolerance));

    const double gain = peak.trial.loglik - before;
    const bool has_gained = gain > tolerance;
    // A subset's frame was measured at a top. One that was measured well below it may mislead.
    const bool is_trusted = frame.points < objective.points() || gain < 100 * tolerance;
    const bool is_blocked = objective.failures() > failures;
    if (!is_blocked && (!has_gained || (is_top && is_trusted))) {
      peak.outcome = Outcome::converged;
      return;
    }
    if (is_blocked && (was_blocked || !has_gained) && !make_safe(objective, peak)) {
      peak.outcome = Outcome::singular;
      return;
    }
    was_blocked = is_blocked;
  }
}

}  // namespace yoke::geo::detail::fitting
