#pragma once

#include <cstdint>

#include <yoke/core/buffer.hpp>
#include <yoke/spgemm/cuda/rows.cuh>

/// A row is *shifted* if it is the row before it with 1 added to each column, as most rows of a
/// stencil or a band are. If a row of A is shifted, and so are all the rows of B that it names,
/// then so is that row of C, and it need not be counted again.
namespace yoke::spgemm::detail::gpu {

/// Whether this lane's row is shifted, and `test(column)` holds for all its columns. The whole warp
/// must call this, and a lane without a row gives row 0.
template <class Test>
__device__ bool is_shifted(const CsrPattern& pattern, Index row, Test test) {
  const EntrySpan span = row > 0 ? row_of(pattern.offsets, row) : EntrySpan{};
  const auto fails = [&](Offset e, EntrySpan its_row) {
    const Index column = __ldg(pattern.columns + e);
    return column != __ldg(pattern.columns + e - its_row.size()) + 1 || !test(column);
  };
  const bool may_be = row > 0 && row_of(pattern.offsets, row - 1).size() == span.size() &&
                      (span.size() == 0 || !fails(span.begin, span));
  return sum_over<Index>(may_be ? span : EntrySpan{}, fails) == 0 && may_be;
}

/// The lane in the middle of this one's series of rows, all but the first of which are shifted.
/// Where a grid's side is a power of 2, that row's runs of columns cross the fewest tiles.
__device__ inline unsigned middle_of_series(bool shifted) {
  const unsigned firsts = ballot(!shifted) | 1;
  const unsigned up_to_mine = all_lanes >> (warp_size - 1 - lane());
  const unsigned later = firsts & ~up_to_mine;
  const unsigned first = warp_size - 1 - __clz(firsts & up_to_mine);
  return (first + (later != 0 ? __ffs(later) - 1 : warp_size)) / 2;
}

/// For each row of B, whether it is shifted. Empty if that is not worth finding out.
Buffer<std::uint8_t> shifted_rows(const Device& device, const OperandPatterns& operands);

}  // namespace yoke::spgemm::detail::gpu
