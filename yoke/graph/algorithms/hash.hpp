#pragma once

#include <cstdint>

#include <yoke/core/portable.hpp>

namespace yoke::graph::detail {

/// A permutation of the 32-bit numbers in which every bit depends on every other.
YOKE_FN inline std::uint32_t scramble(std::uint32_t x) {
  x = (x ^ (x >> 16)) * 0x7FEB352DU;
  x = (x ^ (x >> 15)) * 0x846CA68BU;
  return x ^ (x >> 16);
}

}  // namespace yoke::graph::detail
