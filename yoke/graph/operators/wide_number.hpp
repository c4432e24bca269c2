#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <yoke/core/portable.hpp>

namespace yoke::graph::detail {

/// A number that is not negative, as `fraction` times 2 to the power of 512 × `scale`: a double's
/// precision with no limit of range. A 600 by 600 lattice has more shortest paths than a double
/// holds.
struct alignas(16) WideNumber {
  static constexpr int scale_bits = 512;
  static constexpr double scale_down = 0x1p-512;

  double fraction = 0;
  std::int64_t scale = -(std::int64_t{1} << 40);

  YOKE_FN static WideNumber one() { return {1, 0}; }

  YOKE_FN WideNumber operator+(const WideNumber& other) const {
    const std::int64_t larger = std::max(scale, other.scale);
    return {fraction_at(larger) + other.fraction_at(larger), larger};
  }

  /// The same number, with a fraction small enough for 2^32 such numbers to be added.
  [[nodiscard]] YOKE_FN WideNumber normalised() const {
    return fraction * scale_down < 1 ? *this : WideNumber{fraction * scale_down, scale + 1};
  }

  /// `numerator` divided by this.
  [[nodiscard]] YOKE_FN WideNumber dividing(double numerator) const {
    return {numerator / fraction, -scale};
  }

  /// The product with `other`, which must not be too large for a double.
  [[nodiscard]] YOKE_FN double times(const WideNumber& other) const {
    if (scale + other.scale == 0) return fraction * other.fraction;
    const auto steps = static_cast<int>(std::max<std::int64_t>(scale + other.scale, -4));
    return std::ldexp(fraction * other.fraction, scale_bits * steps);
  }

 private:
  /// Two scales down, a number is too small to change a sum.
  [[nodiscard]] YOKE_FN double fraction_at(std::int64_t larger) const {
    if (scale == larger) return fraction;
    return scale + 1 == larger ? fraction * scale_down : 0;
  }
};

/// The same calls for a count of paths that is a double, which is quicker while it stays in range.
struct NarrowNumber {
  double fraction = 0;

  YOKE_FN static NarrowNumber one() { return {1}; }
  YOKE_FN NarrowNumber operator+(const NarrowNumber& other) const {
    return {fraction + other.fraction};
  }
  [[nodiscard]] YOKE_FN NarrowNumber normalised() const { return *this; }
  [[nodiscard]] YOKE_FN NarrowNumber dividing(double numerator) const {
    return {numerator / fraction};
  }
  [[nodiscard]] YOKE_FN double times(const NarrowNumber& other) const {
    return fraction * other.fraction;
  }
};

/// Whether a normalised count has grown too large for its type, which a WideNumber never does.
template <class Count>
YOKE_FN bool is_out_of_range(const Count& count) {
  return !(count.fraction * WideNumber::scale_down < 1);
}

}  // namespace yoke::graph::detail
