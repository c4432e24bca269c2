#pragma once

#include <yoke/spgemm/cuda/rows.cuh>

namespace yoke::spgemm::detail::gpu {

inline constexpr unsigned digits = 256;

/// One step of a radix selection, by a warp. From the count of keys with each digit, it finds the
/// digit of the `wanted`-th greatest, and takes those with greater digits off `wanted`.
__device__ inline unsigned pick_digit(const Index* counts, Index& wanted) {
  constexpr unsigned each = digits / warp_size;
  unsigned digit = digits - 1 - each * lane();  // The first lane has the highest digits.
  Index mine = 0;
  for (unsigned i = 0; i < each; ++i) mine += counts[digit - i];
  Index above = inclusive_sum(mine) - mine;
  const unsigned holder = __ffs(ballot(above + mine >= wanted)) - 1;
  while (lane() == holder && above + counts[digit] < wanted) above += counts[digit--];
  wanted -= shuffle(above, holder);
  return shuffle(digit, holder);
}

}  // namespace yoke::spgemm::detail::gpu
