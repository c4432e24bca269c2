#pragma once

#include <optional>
#include <span>

#include <yoke/spgemm/cpu/bitmap.hpp>
#include <yoke/spgemm/cpu/slot_table.hpp>

namespace yoke::spgemm::detail::cpu {

/// One thread's means to find the columns of a row of the product. The operands and the tiles must
/// outlive it.
class alignas(64) ColumnFinder {
 public:
  /// `tiles` may be null. Without a bitmap, memory follows a row's entries, at some cost in time.
  ColumnFinder(const Device& host, const Operands& operands, const Tiles* tiles, bool with_bitmap);

  [[nodiscard]] Offset count(Index row);
  /// Writes the columns in ascending order.
  void list(Index row, Index* out);

 private:
  [[nodiscard]] bool needs_no_union(Index row) const;
  void mark(Index row);
  std::span<const Index> without_bitmap(Index row);
  std::span<const Index> within_mask(Index row);
  std::span<const Index> by_sorting(Index row);

  Device host_;
  const Operands* operands_;
  const Tiles* tiles_;
  std::optional<Bitmap> bitmap_;
  SlotTable table_;
  Buffer<Index> list_;
};

}  // namespace yoke::spgemm::detail::cpu
