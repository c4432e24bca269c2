#pragma once

#include <optional>
#include <span>

#include <yoke/core/csr.hpp>

/// Matrices in the form that products take. `Value` is double, float or Complex.
namespace yoke::spgemm {

/// Returns the transpose of a matrix, on its device.
template <class Value>
Csr<Value> transposed(const Csr<Value>& matrix);

/// A matrix in block compressed rows (BSR), as SciPy has it, in host memory. With blocks of 1 by 1
/// it is a CSR matrix whose rows need not be sorted.
template <class Value>
struct BlockRows {
  Index rows;  ///< Of the whole matrix, and a multiple of the height.
  Index cols;
  Index height;  ///< Of a block.
  Index width;
  std::span<const Offset> offsets;  ///< Of each row of blocks.
  std::span<const Index> columns;   ///< Of each block, counted in blocks, in any order.
  std::span<const Value> values;    ///< Block by block, and each row by row.
};

/// Returns the same matrix with an entry for each value of each block. Returns nothing if a block
/// is listed twice. Throws InputError if the arrays do not agree.
template <class Value>
std::optional<Csr<Value>> expand_blocks(const BlockRows<Value>& blocks, const Device& host);

}  // namespace yoke::spgemm
