#pragma once

#include <yoke/spgemm/backend/cell.hpp>
#include <yoke/spgemm/cpu/rows.hpp>

namespace yoke::spgemm::detail::cpu {

/// Adds a row's scalar products to an array with a cell for each column. With Lists, it appends the
/// column of each cell that was empty to `touched`, and returns how many those are.
template <class Semiring, bool Lists, class Value>
Index add_to_cells(CsrPattern a, CsrPattern b, OperandValues<Value> values, Index row, Value* cells,
                   Index* touched) {
  // A row of B has no column twice, so several cells can be read before any is written.
  constexpr Offset at_once = 4;
  std::size_t count = 0;
  for (Offset entry = a.offsets[row], last = a.offsets[row + 1]; entry < last; ++entry) {
    prefetch_rows(a, entry, b.offsets, b.columns);
    prefetch_rows(a, entry, b.offsets, values.b);
    const Value scale = values.a[entry];
    const auto add = [&](Index column, Value cell, Value value) {
      if constexpr (Lists) {
        touched[count] = column;  // Kept only if the cell is new: a branch could not be predicted.
        count += static_cast<std::size_t>(Cell<Semiring>::is_empty(cell));
      }
      cells[column] = Cell<Semiring>::plus_product(cell, scale, value);
    };
    Offset i = b.offsets[a.columns[entry]];
    const Offset end = b.offsets[a.columns[entry] + 1];
    for (; i + at_once <= end; i += at_once) {
      const Index columns[at_once]{b.columns[i], b.columns[i + 1], b.columns[i + 2],
                                   b.columns[i + 3]};
      const Value before[at_once]{cells[columns[0]], cells[columns[1]], cells[columns[2]],
                                  cells[columns[3]]};
      for (Offset k = 0; k < at_once; ++k) add(columns[k], before[k], values.b[i + k]);
    }
    for (; i < end; ++i) add(b.columns[i], cells[b.columns[i]], values.b[i]);
  }
  return static_cast<Index>(count);
}

template <class Semiring, class Value = Semiring::Value>
Index accumulate(const OperandPatterns& operands, OperandValues<Value> values, Index row,
                 Value* cells, Index* touched) {
  return touched != nullptr
             ? add_to_cells<Semiring, true>(operands.a, operands.b, values, row, cells, touched)
             : add_to_cells<Semiring, false>(operands.a, operands.b, values, row, cells, touched);
}

}  // namespace yoke::spgemm::detail::cpu
