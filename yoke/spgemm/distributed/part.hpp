#pragma once

#include <algorithm>
#include <vector>

#include <yoke/core/detail/communicator.hpp>
#include <yoke/core/row_block.hpp>
#include <yoke/spgemm/backend/interface.hpp>
#include <yoke/spgemm/driver/value_checks.hpp>

namespace yoke::spgemm::detail {

using yoke::detail::Communicator;
using yoke::detail::PeerMessage;

/// The rows that are in both ranges. If there are none, it still lies within `bounds`.
inline RowRange within(RowRange bounds, RowRange rows) {
  return {std::clamp(rows.begin, bounds.begin, bounds.end),
          std::clamp(rows.end, bounds.begin, bounds.end)};
}

inline bool contains(RowRange bounds, RowRange rows) {
  return within(bounds, rows).size() == rows.size();
}

/// Entries that lie side by side.
struct EntryRange {
  Offset first = 0;
  Offset count = 0;
};

/// Those of some rows of a matrix on any device.
template <class Value>
EntryRange entries_of(const Csr<Value>& matrix, RowRange rows) {
  if (rows.size() == 0) return {};
  // Reading an offset makes the host wait for a GPU, and the two at the ends are known.
  const Offset first = rows.begin == 0 ? 0 : matrix.offsets.get(rows.begin);
  return {first,
          (rows.end == matrix.rows ? matrix.entries() : matrix.offsets.get(rows.end)) - first};
}

/// A copy on `target` of some rows of a matrix on any device. Its `offsets` are passed apart, so
/// that they can be a copy on the host.
template <class Value>
Csr<Value> copy_rows(const Csr<Value>& matrix, const Buffer<Offset>& offsets, RowRange rows,
                     const Device& target);

/// One matrix from runs of its rows, which have values and may be on any devices. It is on `device`
/// if there is room for it beside them, and otherwise on that device's host.
template <class Value>
Csr<Value> stacked(std::vector<Csr<Value>> pieces, Index cols, const Device& device);

/// What one part holds of a SharedMatrix.
template <class Value>
struct MatrixPart {
  /// Moves the rows to `where`: the part's device, or its host. All parts call this together.
  MatrixPart(RowBlock<Value> rows, const Device& where, Communicator& link);

  [[nodiscard]] Index all_rows() const { return block.starts.back(); }
  [[nodiscard]] RowRange rows_of(int rank) const {
    return {block.starts[rank], block.starts[rank + 1]};
  }
  [[nodiscard]] std::vector<RowRange> rows_by_part() const;
  [[nodiscard]] RowBlock<Value> copy_of_block(const Device& target) const {
    return {block.starts, copy_rows(block.rows, block.rows.offsets, {0, own.size()}, target)};
  }

  [[nodiscard]] ValueKind kind() const { return kind_of(has_values, integers); }

  Device device;
  RowBlock<Value> block;  ///< In the memory of `device`.
  RowRange own{};
  Offset all_entries = 0;
  Offset largest_part = 0;  ///< The most rows plus entries that any part holds.
  bool has_values = false;  ///< Whether the whole matrix has.
  bool integers = false;
};

}  // namespace yoke::spgemm::detail
