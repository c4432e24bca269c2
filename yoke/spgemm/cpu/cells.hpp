#pragma once

#include <yoke/spgemm/backend/cell.hpp>
#include <yoke/spgemm/cpu/rows.hpp>

namespace yoke::spgemm::detail::cpu {

/// This many adjacent columns are added as vectors.
inline constexpr Offset run_of_cells = 16;

/// Returns false, and does nothing, if Lists and one of the cells is empty.
template <class Semiring, bool Lists, class Value>
bool add_run(Value* __restrict cells, Value scale, const Value* __restrict values) {
  if constexpr (Lists) {
    unsigned empty = 0;
    for (Offset k = 0; k < run_of_cells; ++k) empty += Cell<Semiring>::is_empty(cells[k]) ? 1 : 0;
    if (empty > 0) return false;
  }
  for (Offset k = 0; k < run_of_cells; ++k) {
    cells[k] = Cell<Semiring>::plus_product(cells[k], scale, values[k]);
  }
  return true;
}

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
    const auto add_several = [&](Offset first) {
      const Index* const from = b.columns + first;
      const Index columns[at_once]{from[0], from[1], from[2], from[3]};
      const Value before[at_once]{cells[columns[0]], cells[columns[1]], cells[columns[2]],
                                  cells[columns[3]]};
      for (Offset k = 0; k < at_once; ++k) add(columns[k], before[k], values.b[first + k]);
    };
    Offset i = b.offsets[a.columns[entry]];
    const Offset end = b.offsets[a.columns[entry] + 1];
    for (; i + run_of_cells <= end; i += run_of_cells) {
      if (b.columns[i + run_of_cells - 1] - b.columns[i] == run_of_cells - 1 &&
          add_run<Semiring, Lists>(cells + b.columns[i], scale, values.b + i)) {
        continue;
      }
      for (Offset k = 0; k < run_of_cells; k += at_once) add_several(i + k);
    }
    for (; i + at_once <= end; i += at_once) add_several(i);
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
