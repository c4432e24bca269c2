#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include <yoke/spgemm/cpu/short_rows.hpp>
#include <yoke/spgemm/cpu/slot_table.hpp>

namespace yoke::spgemm::detail::cpu {

/// Computes a row's values once its columns are known. Each thread has its own. Every method adds
/// an entry's products in the order of A's columns, so all give the same bits.
template <class Semiring>
class alignas(64) Accumulator {
 public:
  using Value = Semiring::Value;

  /// A row that spans more than `widest` columns gets no dense array.
  Accumulator(const Device& host, const OperandPatterns& operands,
              OperandValues<Value> operand_values, std::size_t widest)
      : host_(host),
        operands_(operands),
        operand_values_(operand_values),
        widest_(widest),
        table_(host) {}

  void compute(Index row, std::span<const Index> columns, Value* values) {
    const bool masked = operands_.masking != Masking::none;
    if (!masked && operands_.a.length(row) == 1) return scaled(row, columns.size(), values);
    const auto excluded = masked ? columns_of(operands_.mask, row) : std::span<const Index>();
    if (operands_.masking == Masking::plain || excluded.size() > columns.size()) {
      return hashed(row, columns, values);
    }
    // If a mask excludes few columns, clearing them afterwards costs less than testing every
    // product.
    const Index first =
        std::min(columns.front(), excluded.empty() ? columns.front() : excluded.front());
    const Index last =
        std::max(columns.back(), excluded.empty() ? columns.back() : excluded.back());
    if (last - first >= widest_) return hashed(row, columns, values);
    dense(row, columns, first, last, values);
    for (const Index column : excluded) window_.data()[column - first] = Semiring::zero();
  }

  /// Finds the columns too, in the same pass, for a row of at most `ShortSorter::most` entries.
  void compute_short(Index row, ColumnSlots& all_slots, Index* columns, Value* values) {
    const CsrPattern a = operands_.a;
    const CsrPattern b = operands_.b;
    const Value* const b_values = operand_values_.b;
    Index met[ShortSorter::most];
    Value sums[ShortSorter::most];
    ColumnSlots::Row slots = all_slots.start();
    for (Offset entry = a.offsets[row], stop = a.offsets[row + 1]; entry < stop; ++entry) {
      prefetch_rows(a, entry, b.offsets, b_values);
      prefetch_rows(a, entry, b.offsets, b.columns);
      const Index inner = a.columns[entry];
      const Value scale = operand_values_.a[entry];
      for (Offset i = b.offsets[inner], end = b.offsets[inner + 1]; i < end; ++i) {
        const Index column = b.columns[i];
        slots.visit(
            column,
            [&](Index slot) {
              met[slot] = column;
              sums[slot] = plus_product(Semiring::zero(), scale, b_values[i]);
            },
            [&](Index slot) { sums[slot] = plus_product(sums[slot], scale, b_values[i]); });
      }
    }
    all_slots.finish(slots);
    const std::uint8_t* const order = sorter_.order_of(met, slots.size);
    for (Index i = 0; i < slots.size; ++i) {
      columns[i] = met[order[i]];
      values[i] = sums[order[i]];
    }
  }

 private:
  static Value plus_product(Value sum, Value a, Value b) {
    return Semiring::add(sum, Semiring::multiply(a, b));
  }

  void scaled(Index row, std::size_t size, Value* values) const {
    const Offset entry = operands_.a.offsets[row];
    const Value scale = operand_values_.a[entry];
    const Value* const from = operand_values_.b + operands_.b.offsets[operands_.a.columns[entry]];
    for (std::size_t i = 0; i < size; ++i)
      values[i] = plus_product(Semiring::zero(), scale, from[i]);
  }

  /// The array starts at the row's first column, so a banded matrix keeps using the same few lines.
  void dense(Index row, std::span<const Index> columns, Index first, Index last, Value* values) {
    const std::size_t width = std::bit_ceil(std::size_t{last - first} + 1);
    if (reserve_scratch(window_, host_, width))
      std::fill_n(window_.data(), width, Semiring::zero());
    Value* const sums = window_.data();
    const CsrPattern a = operands_.a;
    const CsrPattern b = operands_.b;
    const Value* const b_values = operand_values_.b;
    for (Offset entry = a.offsets[row], stop = a.offsets[row + 1]; entry < stop; ++entry) {
      prefetch_rows(a, entry, b.offsets, b_values);
      const Index inner = a.columns[entry];
      const Value scale = operand_values_.a[entry];
      for (Offset i = b.offsets[inner], end = b.offsets[inner + 1]; i < end; ++i) {
        Value& sum = sums[b.columns[i] - first];
        sum = plus_product(sum, scale, b_values[i]);
      }
    }
    for (const Index column : columns) {
      *values++ = std::exchange(sums[column - first], Semiring::zero());
    }
  }

  /// Products that a mask leaves out are never multiplied.
  void hashed(Index row, std::span<const Index> columns, Value* values) {
    table_.want(columns);
    std::fill_n(values, columns.size(), Semiring::zero());
    const CsrPattern& a = operands_.a;
    for (Offset entry = a.offsets[row]; entry < a.offsets[row + 1]; ++entry) {
      const Index inner = a.columns[entry];
      const Value scale = operand_values_.a[entry];
      const Value* const from = operand_values_.b + operands_.b.offsets[inner];
      table_.for_each_wanted(columns_of(operands_.b, inner), [&](Index slot, std::size_t i) {
        values[slot] = plus_product(values[slot], scale, from[i]);
      });
    }
  }

  Device host_;
  OperandPatterns operands_;
  OperandValues<Value> operand_values_;
  std::size_t widest_;
  Buffer<Value> window_;  ///< All zero between rows.
  SlotTable table_;
  ShortSorter sorter_;
};

}  // namespace yoke::spgemm::detail::cpu
