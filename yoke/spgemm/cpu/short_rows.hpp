#pragma once

#include <array>
#include <cstdint>

#include <yoke/spgemm/cpu/rows.hpp>

/// Tools for rows of few entries, where a bitmap's fixed costs would be most of the work.
namespace yoke::spgemm::detail::cpu {

/// Numbers a row's columns in the order that they are met. Its marks only rise from row to row, so
/// nothing is cleared in between.
class ColumnSlots {
 public:
  static constexpr Index longest_row = Index{1} << 30;

  ColumnSlots(const Device& host, Index cols) : marks_(host, cols, 0) {}

  /// One row's view, which is small enough to stay in registers.
  struct Row {
    Index* marks;
    Index first;  ///< The mark of slot 0.
    Index size = 0;

    /// Calls `on_new(slot)` for a column that has no slot yet, and otherwise `on_known(slot)`.
    template <class OnNew, class OnKnown>
    [[gnu::always_inline]] void visit(Index column, OnNew on_new, OnKnown on_known) {
      if (const Index mark = marks[column]; mark >= first) return on_known(mark - first);
      marks[column] = first + size;
      on_new(size++);
    }

    /// In place of `visit`, for a row that is only counted. It has no branch.
    void count(Index column) {
      size += marks[column] != first ? 1 : 0;
      marks[column] = first;
    }
  };

  Row start() {
    if (next_ > 2 * longest_row) {
      marks_.fill(0);
      next_ = 1;
    }
    return {marks_.data(), next_};
  }
  void finish(const Row& row) { next_ += row.size; }

 private:
  Buffer<Index> marks_;
  Index next_ = 1;
};

/// Finds the order of a few columns. On a regular grid it is mostly that of an earlier row, so the
/// last order of each length is tried first.
class ShortSorter {
 public:
  static constexpr Index most = 96;

  /// The positions of at most `most` columns, from the least. Null if a column repeats.
  const std::uint8_t* order_of(const Index* columns, Index size) {
    std::uint8_t* const order = orders_[size].data();
    Index i = 1;
    while (i < size && columns[order[i - 1]] < columns[order[i]]) ++i;
    return i >= size || sort(columns, size, order) ? order : nullptr;
  }

 private:
  static bool sort(const Index* columns, Index size, std::uint8_t* order);

  std::array<std::array<std::uint8_t, most>, most + 1> orders_{};
};

}  // namespace yoke::spgemm::detail::cpu
