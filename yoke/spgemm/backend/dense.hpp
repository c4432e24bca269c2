#pragma once

#include <cstdint>

#include <yoke/spgemm/backend/row_loop.hpp>

namespace yoke::spgemm::detail {

/// Copies offsets to the 32 bits that cuSPARSE needs beside our columns. Its "rows" are runs.
struct NarrowOffsets {
  static constexpr Offset run = 1024;

  const Offset* from;
  std::int32_t* to;
  Offset count;

  template <class Lanes>
  YOKE_FN void operator()(Index row, Lanes lanes) const {
    for (Offset i = row * run + lanes.rank(); i < count && i < (row + 1) * run; i += Lanes::size) {
      to[i] = static_cast<std::int32_t>(from[i]);
    }
  }
};

/// Sets `out` to A B, where both are by rows of `width` values, and A has entries.
template <class Value>
void multiply_dense_on_cuda(const Device& device, CsrPattern a, OperandValues<Value> values,
                            Index width, Value* out);

}  // namespace yoke::spgemm::detail
