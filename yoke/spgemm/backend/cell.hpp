#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include <yoke/core/portable.hpp>

namespace yoke::spgemm::detail {

template <class Value>
using BitsOf = std::conditional_t<sizeof(Value) == 4, std::uint32_t, std::uint64_t>;

template <class Value>
YOKE_FN BitsOf<Value> bits_of(Value value) {
  BitsOf<Value> bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

template <class Value>
YOKE_FN Value from_bits(BitsOf<Value> bits) {
  Value value = 0;
  memcpy(&value, &bits, sizeof bits);
  return value;
}

/// One sum in an accumulator that has no symbolic phase to say which entries exist. A cell that no
/// scalar product has reached holds bits that no sum has.
template <class Semiring>
struct Cell {
  using Value = typename Semiring::Value;
  static constexpr bool adds_plainly = requires { requires Semiring::adds_plainly; };

  /// Minus zero, which is the identity of `+`, or else a signalling NaN.
  YOKE_FN static Value empty() {
    constexpr BitsOf<Value> sign = BitsOf<Value>{1} << (8 * sizeof(Value) - 1);
    constexpr BitsOf<Value> quiet = BitsOf<Value>{1} << (sizeof(Value) == 4 ? 22 : 51);
    return from_bits<Value>(adds_plainly ? sign : ~quiet);
  }

  YOKE_FN static bool is_empty(Value cell) { return bits_of(cell) == bits_of(empty()); }

  /// Adding 0 turns a product of minus zero into zero. It also keeps a GPU from fusing the product
  /// with the sum, so that every processor rounds alike.
  YOKE_FN static Value plus_product(Value cell, Value a, Value b) {
    if constexpr (adds_plainly) {
      return cell + (Semiring::multiply(a, b) + Value{0});
    } else {
      return Semiring::add(is_empty(cell) ? Semiring::zero() : cell, Semiring::multiply(a, b));
    }
  }
};

}  // namespace yoke::spgemm::detail
