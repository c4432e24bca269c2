#pragma once

#include <algorithm>
#include <span>
#include <type_traits>
#include <vector>

#include <yoke/spgemm/cpu/bitmap.hpp>
#include <yoke/spgemm/cpu/row_store.hpp>
#include <yoke/spgemm/cpu/short_rows.hpp>

/// Ordinary products without a symbolic phase. Their entries are numbers, or dense blocks of them.
namespace yoke::spgemm::detail::cpu {

template <Index Height, Index Width>
struct DenseBlock {
  double at[Height][Width];
};

template <class Value>
[[gnu::always_inline]] inline void add_product(Value& sum, Value a, Value b)
  requires std::is_arithmetic_v<Value>
{
  sum += a * b;
}

/// Each number gets its terms in the order that it would have if the blocks were expanded.
template <Index Height, Index Inner, Index Width>
[[gnu::always_inline]] inline void add_product(DenseBlock<Height, Width>& sum,
                                               const DenseBlock<Height, Inner>& a,
                                               const DenseBlock<Inner, Width>& b) {
  for (Index i = 0; i < Height; ++i) {
    for (Index k = 0; k < Inner; ++k) {
      for (Index j = 0; j < Width; ++j) sum.at[i][j] += a.at[i][k] * b.at[k][j];
    }
  }
}

template <class Value>
struct Operand {
  CsrPattern pattern;
  const Value* values;
};

/// Computes rows in a single pass. Each thread has its own. The right operand's entries come in
/// runs of Width, each of which takes one slot.
template <class Value, Index Width>
class alignas(64) OnePassAccumulator {
 public:
  using Writer = RowStore<Value>::Writer;

  /// Adjacent rows with the same columns, as a node's unknowns have, are computed together.
  static constexpr Index most_alike = std::is_arithmetic_v<Value> ? 3 : 1;

  OnePassAccumulator(const Device& host, Index cols)
      : slots_(host, cols),
        met_(host, cols),
        sums_(host, std::size_t{cols} * most_alike),
        sorter_(host, cols) {}

  /// `row_of(k)` gives a row of the right operand, which has at most `longest` entries.
  template <bool Sorts, class Left, class RowOf>
  void compute(const Operand<Left>& left, RowOf row_of, Offset longest, RowRange rows,
               Writer& out) {
    const Offset* const starts = left.pattern.offsets;
    const Index* const all_inners = left.pattern.columns;
    for (Index row = rows.begin, alike = 1; row < rows.end; row += alike) {
      const std::span inners(all_inners + starts[row], starts[row + 1] - starts[row]);
      const auto is_like_first = [&](Index other) {
        return other < rows.end && !inners.empty() &&
               starts[other + 1] - starts[other] == inners.size() &&
               all_inners[starts[other]] == inners.front() &&
               std::equal(inners.begin(), inners.end(), all_inners + starts[other]);
      };
      for (alike = 1; alike < most_alike && is_like_first(row + alike);) ++alike;
      const Left* const scales = left.values + starts[row];
      // An unsorted row is summed in its final place, if its bound wastes little of a block.
      constexpr Offset small_bound = (32 << 10) / sizeof(Value);
      if (const Offset bound = inners.size() * longest;
          !Sorts && Width == 1 && alike == 1 && bound <= small_bound) {
        const RowView<Value> room = out.room(static_cast<Index>(bound));
        out.add(row, sum<1>(inners, scales, row_of, room.columns, room.values).size);
      } else if (alike == 1) {
        sum_and_write<1, Sorts>(inners, scales, row_of, row, out);
      } else if constexpr (most_alike > 1) {
        alike == 2 ? sum_and_write<2, Sorts>(inners, scales, row_of, row, out)
                   : sum_and_write<3, Sorts>(inners, scales, row_of, row, out);
      }
    }
  }

 private:
  /// Lists the first column of each run in `met`, and puts its Rows by Width sums in `sums`. As a
  /// function of its own, it has all the registers for its loops.
  template <Index Rows, class Left, class RowOf>
  [[gnu::noinline]] ColumnSlots::Row sum(std::span<const Index> inners, const Left* left_values,
                                         const RowOf& rows_of_right, Index* met, Value* sums) {
    const RowOf row_of = rows_of_right;
    ColumnSlots::Row slots = slots_.start();
    for (std::size_t e = 0; e < inners.size(); ++e) {
      Left scales[Rows];
      for (Index r = 0; r < Rows; ++r) scales[r] = left_values[r * inners.size() + e];
      const auto right = row_of(inners[e]);
      const Index* const columns = right.columns;
      const auto* const values = right.values;
      for (std::size_t i = 0, size = right.size; i < size; i += Width) {
        const Index column = columns[i];
        const auto add = [&](std::size_t slot, bool is_new) __attribute__((always_inline)) {
          Value* const own = sums + slot * Rows * Width;
          Value added[Rows * Width];
          for (Index k = 0; k < Rows * Width; ++k) {
            added[k] = is_new ? Value{} : own[k];
            add_product(added[k], scales[k / Width], values[i + k % Width]);
          }
          for (Index k = 0; k < Rows * Width; ++k) own[k] = added[k];
        };
        slots.visit(
            column,
            [&](std::size_t slot) {
              met[slot] = column;
              add(slot, true);
            },
            [&](std::size_t slot) { add(slot, false); });
      }
    }
    slots_.finish(slots);
    return slots;
  }

  template <Index Rows, bool Sorts, class Left, class RowOf>
  void sum_and_write(std::span<const Index> inners, const Left* left_values, RowOf row_of,
                     Index first_row, Writer& out) {
    const Index* const met = met_.data();
    const Value* const sums = sums_.data();
    const ColumnSlots::Row slots =
        sum<Rows>(inners, left_values, row_of, met_.data(), sums_.data());
    const auto write = [&](auto slot_at) {
      for (Index r = 0; r < Rows; ++r) {
        const RowView<Value> row = out.room(slots.size * Width);
        for (std::size_t i = 0; i < slots.size; ++i) {
          const std::size_t slot = slot_at(i);
          for (Index k = 0; k < Width; ++k) {
            row.columns[i * Width + k] = met[slot] + k;
            row.values[i * Width + k] = sums[(slot * Rows + r) * Width + k];
          }
        }
        out.add(first_row + r, row.size);
      }
    };
    if constexpr (!Sorts) {
      write([](std::size_t i) { return i; });
    } else if (slots.size <= ShortSorter::most) {
      write([order = short_sorter_.order_of(met, slots.size)](std::size_t i) { return order[i]; });
    } else {
      sorted_.resize(slots.size);
      sorter_.sort({met, slots.size}, sorted_.data());
      write([&, this](std::size_t i) { return slots.marks[sorted_[i]] - slots.first; });
    }
  }

  ColumnSlots slots_;
  Buffer<Index> met_;
  Buffer<Value> sums_;
  std::vector<Index> sorted_;
  Bitmap sorter_;
  ShortSorter short_sorter_;
};

}  // namespace yoke::spgemm::detail::cpu
