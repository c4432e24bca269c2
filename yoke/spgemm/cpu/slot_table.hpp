#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

#include <yoke/spgemm/cpu/rows.hpp>

namespace yoke::spgemm::detail::cpu {

/// A hash table that finds a column's place, its slot, among some wanted columns. Its size follows
/// their number, and never the matrix's width.
class SlotTable {
 public:
  static constexpr Index none = ~Index{0};

  explicit SlotTable(const Device& host) : host_(host) {}

  /// The columns ascend, and must stay where they are while the table is used.
  void want(std::span<const Index> columns) {
    wanted_ = columns;
    const std::size_t size = std::bit_ceil(3 * columns.size() + 2);
    shift_ = 64 - std::countr_zero(size);
    last_ = size - 1;
    make_room(slots_, host_, size);
    Index* const slots = slots_.data();
    std::fill_n(slots, size, none);
    for (Index slot = 0; slot < columns.size(); ++slot) slots[place_of(columns[slot])] = slot;
  }

  /// Calls `visit(slot, i)` for each `columns[i]` that is wanted. Where few are wanted of many,
  /// only those few are looked for.
  template <class Visit>
  void for_each_wanted(std::span<const Index> columns, Visit visit) const {
    constexpr std::size_t steps_of_a_search = 8;
    if (columns.size() > steps_of_a_search * wanted_.size()) return search(columns, visit);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Index slot = slots_.data()[place_of(columns[i])];
      if (slot != none) visit(slot, i);
    }
  }

 private:
  /// Where the column is, or else the free place where it would be.
  [[nodiscard]] std::size_t place_of(Index column) const {
    const Index* const slots = slots_.data();
    std::size_t place = (column * std::uint64_t{0x9E3779B97F4A7C15}) >> shift_;
    while (slots[place] != none && wanted_[slots[place]] != column) place = (place + 1) & last_;
    return place;
  }

  template <class Visit>
  void search(std::span<const Index> columns, Visit visit) const {
    auto found = columns.begin();
    for (Index slot = 0; slot < wanted_.size(); ++slot) {
      found = std::lower_bound(found, columns.end(), wanted_[slot]);
      if (found == columns.end()) return;
      if (*found == wanted_[slot]) visit(slot, static_cast<std::size_t>(found - columns.begin()));
    }
  }

  Device host_;
  Buffer<Index> slots_;
  std::span<const Index> wanted_;
  std::size_t last_ = 0;
  int shift_ = 0;
};

}  // namespace yoke::spgemm::detail::cpu
