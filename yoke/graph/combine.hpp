#pragma once

#include <limits>

#include <yoke/core/portable.hpp>

/// Rules that make one value of two, for gathers, scalars and the ghosts of a vertex array.
///
/// Your own rule is a type with the same two members. The engine applies it in any order.
namespace yoke::graph::combine {

/// For any type with `+` whose default value is zero.
struct Sum {
  template <class T>
  YOKE_FN static T identity() {
    return T{};
  }
  template <class T>
  YOKE_FN T operator()(const T& a, const T& b) const {
    return a + b;
  }
};

struct Min {
  template <class T>
  YOKE_FN static T identity() {
    using Limits = std::numeric_limits<T>;
    return Limits::has_infinity ? Limits::infinity() : Limits::max();
  }
  template <class T>
  YOKE_FN T operator()(const T& a, const T& b) const {
    return b < a ? b : a;
  }
};

struct Max {
  template <class T>
  YOKE_FN static T identity() {
    using Limits = std::numeric_limits<T>;
    return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  }
  template <class T>
  YOKE_FN T operator()(const T& a, const T& b) const {
    return a < b ? b : a;
  }
};

inline constexpr Sum sum;
inline constexpr Min min;
inline constexpr Max max;

}  // namespace yoke::graph::combine
