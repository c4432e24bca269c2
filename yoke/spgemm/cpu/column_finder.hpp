#pragma once

#include <optional>
#include <span>

#include <yoke/spgemm/cpu/bitmap.hpp>
#include <yoke/spgemm/cpu/short_rows.hpp>
#include <yoke/spgemm/cpu/slot_table.hpp>

namespace yoke::spgemm::detail::cpu {

/// Finds the columns of a row of the product. Each thread has its own. The operands and the tiles
/// must outlive it.
class alignas(64) ColumnFinder {
 public:
  /// `tiles` may be null. Without a bitmap, memory follows a row's entries, at some cost in time.
  /// `with_slots` adds a mark for each column, for the short rows of a product without a mask.
  ColumnFinder(const Device& host, const OperandPatterns& operands, const BitmapTiles* tiles,
               bool with_bitmap, bool with_slots);

  [[nodiscard]] Offset count(Index row, Offset products);
  /// Writes the columns in ascending order.
  void list(Index row, Index* out);
  /// Null unless it was asked for.
  [[nodiscard]] ColumnSlots* slots() { return slots_ ? &*slots_ : nullptr; }

 private:
  Offset count_in_slots(Index row);
  [[nodiscard]] bool needs_no_union(Index row) const;
  void mark(Index row);
  std::span<const Index> without_bitmap(Index row);
  std::span<const Index> within_mask(Index row);
  std::span<const Index> by_sorting(Index row);

  Device host_;
  const OperandPatterns* operands_;
  const BitmapTiles* tiles_;
  std::optional<Bitmap> bitmap_;
  std::optional<ColumnSlots> slots_;
  SlotTable table_;
  Buffer<Index> list_;
};

}  // namespace yoke::spgemm::detail::cpu
