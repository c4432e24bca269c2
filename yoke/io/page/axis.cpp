#include <algorithm>
#include <cmath>

#include <yoke/io/page/axis.hpp>
#include <yoke/io/page/numbers.hpp>

namespace yoke::io::detail::page {
namespace {

constexpr double largest = std::numeric_limits<double>::max();
/// A tenth of this is still a normal number.
constexpr double least_radius = 1e-305;
/// Of a step: how far rounding may have moved a value that is meant to be round.
constexpr double slack = 1e-9;

struct Step {
  double size;
  int place;  ///< Of its last digit.
};

Step step_of_at_least(double least, Notation notation) {
  if (notation != Notation::plain && least > 10) {  // These divide 180, so ticks pass it in step.
    for (const double degrees : {15, 20, 30, 60}) {
      if (degrees >= least) return {degrees, 0};
    }
    return {90, 0};
  }
  const int place = static_cast<int>(std::floor(std::log10(least)));
  const double unit = std::pow(10.0, place);
  for (const double digit : {1, 2, 5}) {
    if (digit * unit >= least * (1 - slack)) return {digit * unit, place};
  }
  return {10 * unit, place + 1};
}

std::string label_of(double value, int place, Notation notation) {
  if (notation == Notation::plain) return to_place(value, place);
  const double degrees = std::remainder(value, 360);
  std::string label = to_place(std::abs(degrees), place) + "°";
  if (degrees == 0 || std::abs(degrees) == 180) return label;
  const char* const mirroring = notation == Notation::longitude ? "WE" : "SN";
  return label + mirroring[degrees > 0];
}

/// Powers of ten, and their doubles and halves where there is room.
std::vector<Tick> logarithmic_ticks(const Interval& span, double max_steps) {
  const double decades_a_step = 2 * span.radius() / max_steps;
  std::vector<Tick> ticks;
  for (int place = 0; place <= span.high; place += static_cast<int>(std::ceil(decades_a_step))) {
    for (const double digit : {1, 2, 5}) {
      const double value = place + std::log10(digit);
      if (value < span.low || value > span.high || (digit > 1 && decades_a_step > 1.0 / 3))
        continue;
      ticks.push_back({value, to_place(digit * std::pow(10.0, place), 0)});
    }
  }
  return ticks;
}

}  // namespace

void Interval::include(double value) {
  if (!std::isfinite(value)) return;
  low = std::min(low, value);
  high = std::max(high, value);
}

Interval Interval::with_radius(double radius) const {
  return {std::max(middle() - radius, -largest), std::min(middle() + radius, largest)};
}

bool Interval::has_width() const {
  return radius() > std::max(1e-13 * std::abs(middle()), least_radius);
}

Interval Interval::padded(double share) const {
  if (has_width()) return share == 0 ? *this : with_radius(radius() * (1 + share));
  const Interval around = with_radius(std::abs(middle()) / 10);
  return around.has_width() ? around : Interval{-1, 1};
}

Interval Interval::from_zero() const {
  const Interval span{0, std::min(1.08 * high, largest)};
  return span.has_width() ? span : Interval{0, 1};
}

std::vector<Tick> ticks_of(const Axis& axis, double max_steps) {
  if (axis.notation == Notation::logarithmic) return logarithmic_ticks(axis.span, max_steps);
  const double least = std::min(axis.span.radius() / max_steps * 2, 1e308);
  const Step step = step_of_at_least(least, axis.notation);
  const auto first = static_cast<std::int64_t>(std::ceil(axis.span.low / step.size - slack));
  const auto last = static_cast<std::int64_t>(std::floor(axis.span.high / step.size + slack));

  std::vector<Tick> ticks;
  for (std::int64_t steps = first; steps <= last; ++steps) {
    const double value = static_cast<double>(steps) * step.size;
    if (axis.notation == Notation::latitude && std::abs(value) > 90) continue;
    ticks.push_back({value, label_of(value, step.place, axis.notation)});
  }
  return ticks;
}

}  // namespace yoke::io::detail::page
