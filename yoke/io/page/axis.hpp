#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace yoke::io::detail::page {

/// A range of numbers, empty at first. It works in halves, so that nothing overflows.
struct Interval {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  /// Grows to hold `value`, if that is finite.
  void include(double value);

  [[nodiscard]] double middle() const { return low / 2 + high / 2; }
  [[nodiscard]] double radius() const { return high / 2 - low / 2; }
  /// 0 at `low` and 1 at `high`.
  [[nodiscard]] double share(double value) const { return (value / 2 - low / 2) / radius(); }

  /// With the same middle, as far as doubles reach.
  [[nodiscard]] Interval with_radius(double radius) const;
  /// Whether it is wider than the rounding errors of its ends.
  [[nodiscard]] bool has_width() const;
  /// An interval that has width: this one, made longer by a share of itself, or else one around it.
  [[nodiscard]] Interval padded(double share = 0) const;
  /// From 0 to a little past `high`, or to 1 if that would have no width.
  [[nodiscard]] Interval from_zero() const;
};

/// How an axis picks and writes its ticks. A longitude may run past 180 degrees. The values on a
/// logarithmic axis are the logarithms, to base 10, of counts.
enum class Notation : std::uint8_t { plain, longitude, latitude, logarithmic };

struct Axis {
  std::string title;
  Interval span;  ///< It must have width.
  Notation notation = Notation::plain;
};

struct Tick {
  double value;
  std::string label;
};

/// The round values on an axis, by the finest step that cuts it into at most `max_steps`.
std::vector<Tick> ticks_of(const Axis& axis, double max_steps);

}  // namespace yoke::io::detail::page
