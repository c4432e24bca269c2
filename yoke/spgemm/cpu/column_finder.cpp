#include <algorithm>

#include <yoke/spgemm/cpu/column_finder.hpp>

namespace yoke::spgemm::detail::cpu {
namespace {

std::size_t sort_without_repeats(Index* columns, std::size_t size) {
  std::sort(columns, columns + size);
  return std::unique(columns, columns + size) - columns;
}

}  // namespace

ColumnFinder::ColumnFinder(const Device& host, const OperandPatterns& operands,
                           const BitmapTiles* tiles, bool with_bitmap, bool with_slots)
    : host_(host), operands_(&operands), tiles_(tiles), table_(host) {
  if (with_bitmap) bitmap_.emplace(host, operands.b.cols);
  if (with_slots) slots_.emplace(host, operands.b.cols);
}

Offset ColumnFinder::count_in_slots(Index row) {
  const CsrPattern a = operands_->a;
  const CsrPattern b = operands_->b;
  ColumnSlots::Row slots = slots_->start();
  for (Offset entry = a.offsets[row], last = a.offsets[row + 1]; entry < last; ++entry) {
    prefetch_rows(a, entry, b.offsets, b.columns);
    for (const Index column : columns_of(b, a.columns[entry])) slots.count(column);
  }
  slots_->finish(slots);
  return slots.size;
}

Offset ColumnFinder::count(Index row, Offset products) {
  constexpr Offset few_products = 512;
  if (operands_->masking == Masking::none && operands_->a.length(row) <= 1) return products;
  if (slots_ && products <= few_products) return count_in_slots(row);
  if (!bitmap_) return without_bitmap(row).size();
  mark(row);
  return bitmap_->take_count();
}

void ColumnFinder::list(Index row, Index* out) {
  if (!bitmap_ || needs_no_union(row)) {
    std::ranges::copy(without_bitmap(row), out);
  } else {
    mark(row);
    bitmap_->take_columns(out);
  }
}

bool ColumnFinder::needs_no_union(Index row) const {
  return operands_->masking == Masking::none && operands_->a.length(row) == 1;
}

void ColumnFinder::mark(Index row) {
  const CsrPattern a = operands_->a;
  const auto mark_all = [&](const Offset* offsets, const auto* items, auto tile_of) {
    bitmap_->assign([&](auto add) {
      for (Offset entry = a.offsets[row], last = a.offsets[row + 1]; entry < last; ++entry) {
        prefetch_rows(a, entry, offsets, items);
        const Index inner = a.columns[entry];
        for (Offset i = offsets[inner], end = offsets[inner + 1]; i < end; ++i) {
          add(tile_of(items[i]));
        }
      }
    });
  };
  if (tiles_ != nullptr) {
    mark_all(tiles_->offsets.data(), tiles_->tiles.data(), [](BitmapTile tile) { return tile; });
  } else {
    mark_all(operands_->b.offsets, operands_->b.columns,
             [](Index column) { return BitmapTile{bit_of(column), column / word_bits}; });
  }
  if (operands_->masking == Masking::complement) bitmap_->erase(columns_of(operands_->mask, row));
}

std::span<const Index> ColumnFinder::without_bitmap(Index row) {
  if (needs_no_union(row)) return columns_of(operands_->b, columns_of(operands_->a, row).front());
  return operands_->masking == Masking::plain ? within_mask(row) : by_sorting(row);
}

std::span<const Index> ColumnFinder::within_mask(Index row) {
  const std::span<const Index> allowed = columns_of(operands_->mask, row);
  if (allowed.empty()) return {};
  table_.want(allowed);
  reserve_scratch(list_, host_, allowed.size());
  Index* const found = list_.data();
  std::fill_n(found, allowed.size(), SlotTable::none);
  std::size_t missing = allowed.size();
  for (const Index inner : columns_of(operands_->a, row)) {
    table_.for_each_wanted(columns_of(operands_->b, inner), [&](Index slot, std::size_t) {
      missing -= static_cast<std::size_t>(found[slot] == SlotTable::none);
      found[slot] = allowed[slot];
    });
    if (missing == 0) return allowed;
  }
  return {found, std::remove(found, found + allowed.size(), SlotTable::none)};
}

std::span<const Index> ColumnFinder::by_sorting(Index row) {
  std::size_t size = 0;
  for (const Index inner : columns_of(operands_->a, row)) {
    const std::span<const Index> more = columns_of(operands_->b, inner);
    if (size + more.size() > list_.size()) {
      // Leaving as much room again keeps the sorts few.
      size = sort_without_repeats(list_.data(), size);
      const std::size_t room = 2 * size + more.size();
      if (list_.empty()) reserve_scratch(list_, host_, room);
      if (room > list_.size()) list_.resize(room);
    }
    std::ranges::copy(more, list_.data() + size);
    size += more.size();
  }
  Index* const first = list_.data();
  Index* end = first + sort_without_repeats(first, size);
  if (operands_->masking == Masking::complement) {
    const std::span<const Index> excluded = columns_of(operands_->mask, row);
    end = std::remove_if(
        first, end, [&](Index column) { return std::ranges::binary_search(excluded, column); });
  }
  return {first, end};
}

}  // namespace yoke::spgemm::detail::cpu
