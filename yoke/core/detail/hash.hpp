#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include <yoke/core/portable.hpp>
#include <yoke/core/types.hpp>

namespace yoke::detail {

/// SplitMix64's finaliser: a permutation in which each bit depends on every bit of `x`.
YOKE_FN inline std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

/// Another such permutation for each `salt`.
YOKE_FN inline std::uint64_t mix(std::uint64_t x, std::uint64_t salt) {
  return mix(x + 0x9E3779B97F4A7C15 * (salt + 1));
}

YOKE_FN inline std::uint64_t bits_of(double value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

/// A hash of an entry that cancels its mirror image's, and is 0 on the diagonal. Summed over a
/// matrix, it finds asymmetry without a search for every entry.
YOKE_FN inline std::uint64_t signed_hash(Index row, Index column, double value) {
  const std::uint64_t side = std::uint64_t{row < column} - std::uint64_t{row > column};
  const std::uint64_t pair = std::uint64_t{std::min(row, column)} << 32 | std::max(row, column);
  return side * mix(mix(pair) + bits_of(value + 0.0));  // -0 becomes 0.
}

}  // namespace yoke::detail
