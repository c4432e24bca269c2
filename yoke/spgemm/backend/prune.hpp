#pragma once

#include <cstdint>

#include <yoke/core/csr.hpp>
#include <yoke/spgemm/backend/cell.hpp>
#include <yoke/spgemm/backend/interface.hpp>

namespace yoke::spgemm::detail {

/// Which entries `keep_top` takes to be the best.
enum class Order : std::uint8_t { magnitude, greatest, least };

/// An entry's place in the order of its row. No two are equal, and a better entry's is greater.
template <class Value>
struct Rank {
  BitsOf<Value> priority;
  Index earliness;  ///< The complement of its column.

  /// The least that an entry which is not dropped outright can have.
  YOKE_FN static Rank lowest() { return {1, 0}; }

  [[nodiscard]] YOKE_FN Index column() const { return ~earliness; }
  YOKE_FN bool operator<(const Rank& other) const {
    return priority < other.priority || (priority == other.priority && earliness < other.earliness);
  }
};

/// Which entries of a row stay; see Options.
template <class Value>
struct Pruning {
  using EntryPriority = BitsOf<Value>;

  bool drop_zeros;
  Value zero;
  double drop_below;
  Index keep_top;  ///< The largest Index keeps all.
  Order order;
  bool drop_diagonal;
  Index first_row;  ///< Which row of the whole product is row 0, if that is distributed.
  SufficientMass sufficient;

  /// A whole number that is larger for a better entry, and 0 for one that is dropped outright.
  [[nodiscard]] YOKE_FN EntryPriority priority(Value value) const {
    constexpr EntryPriority sign = EntryPriority{1} << (8 * sizeof(EntryPriority) - 1);
    const EntryPriority bits = bits_of(value) & ~sign;
    const auto magnitude = from_bits<Value>(bits);
    if ((drop_zeros && value == zero) || magnitude < drop_below) return 0;
    if (!(magnitude >= 0)) return ~EntryPriority{0};
    const bool less_is_better =
        (order == Order::least && value > 0) || (order == Order::greatest && value < 0);
    return less_is_better ? sign - bits : sign + bits;
  }

  [[nodiscard]] YOKE_FN Rank<Value> rank(Index row, Index column, Value value) const {
    return {drop_diagonal && column == first_row + row ? 0 : priority(value), ~column};
  }

  /// That of the entry at a position in the arrays of `rows`, which is in the i-th of them.
  [[nodiscard]] YOKE_FN EntryPriority priority(const RowsOut<Value>& rows, Offset i,
                                               Offset position) const {
    if (drop_diagonal && rows.columns[position] == first_row + rows.range.begin + i) return 0;
    return priority(rows.values[position]);
  }
};

/// A row keeps the entries whose priority is above `priority`, and the first `ties` of those that
/// equal it.
template <class Value>
struct Cut {
  Pruning<Value>::EntryPriority priority;
  Index ties;
};

/// What is left of some rows, on their device. Its `cols` is not set.
template <class Value>
Csr<Value> prune(const Device& device, RowsOut<Value> rows, Pruning<Value> rule);

/// Finds each row's cut, and how many entries that leaves.
template <class Value>
void cut_on_cpu(const Device& device, RowsOut<Value> rows, Pruning<Value> rule, Cut<Value>* cuts,
                Offset* lengths);
template <class Value>
void cut_on_cuda(const Device& device, RowsOut<Value> rows, Pruning<Value> rule, Cut<Value>* cuts,
                 Offset* lengths);

/// Copies those entries to `kept`, whose offsets are set.
template <class Value>
void keep_on_cpu(const Device& device, RowsOut<Value> rows, Pruning<Value> rule,
                 const Cut<Value>* cuts, Csr<Value>& kept);
template <class Value>
void keep_on_cuda(const Device& device, RowsOut<Value> rows, Pruning<Value> rule,
                  const Cut<Value>* cuts, Csr<Value>& kept);

}  // namespace yoke::spgemm::detail
