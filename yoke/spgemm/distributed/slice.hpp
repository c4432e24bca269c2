#pragma once

#include <span>
#include <utility>

#include <yoke/spgemm/distributed/packing.hpp>
#include <yoke/spgemm/distributed/part.hpp>
#include <yoke/spgemm/driver/operand.hpp>

namespace yoke::spgemm::detail {

/// Consecutive rows of a matrix that are on a part's device: its own, or a copy that it has
/// fetched.
template <class Value>
class LocalRows {
 public:
  explicit LocalRows(const MatrixPart<Value>& own) : own_(&own), first_(own.own.begin) {}
  LocalRows(Csr<Value> fetched, Index first) : fetched_(std::move(fetched)), first_(first) {}

  [[nodiscard]] const Csr<Value>& matrix() const {
    return own_ != nullptr ? own_->block.rows : fetched_;
  }

  /// Where some rows of the whole matrix are among these.
  [[nodiscard]] RowRange places_of(RowRange rows) const {
    return {rows.begin - first_, rows.end - first_};
  }
  /// Of some rows of the whole matrix, in the device's memory.
  [[nodiscard]] std::span<const Index> columns_of(RowRange rows) const {
    const EntryRange entries = entries_of(matrix(), places_of(rows));
    return {matrix().columns.data() + entries.first, entries.count};
  }

 private:
  const MatrixPart<Value>* own_ = nullptr;
  Csr<Value> fetched_;
  Index first_;
};

/// A range of LocalRows, as a matrix for the kernels. It borrows their entries, so the LocalRows
/// must outlive it.
template <class Value>
class RowSlice {
 public:
  RowSlice(const LocalRows<Value>& local, RowRange rows, const Device& device) {
    const Csr<Value>& matrix = local.matrix();
    const RowRange places = local.places_of(rows);
    const auto [first, count] = entries_of(matrix, places);
    const Offset* offsets = matrix.offsets.data() + places.begin;
    if (first > 0) {
      offsets_ = Buffer<Offset>(device, Offset{rows.size()} + 1);
      add_to_each<Offset>(device, {offsets, offsets_.size()}, 0 - first, offsets_.data());
      offsets = offsets_.data();
    }
    view_.pattern = {offsets, matrix.columns.data() + first, rows.size(), matrix.cols, count};
    if (!matrix.values.empty()) view_.values = matrix.values.data() + first;
  }

  /// Replaces the columns by `renumbered(columns)`, which must keep their order and be below
  /// `cols`.
  template <class Renumbered>
  void renumber(Index cols, Renumbered renumbered) {
    columns_ = renumbered(std::span(view_.pattern.columns, view_.pattern.entries));
    view_.pattern.columns = columns_.data();
    view_.pattern.cols = cols;
  }

  [[nodiscard]] const MatrixView<Value>& view() const { return view_; }

 private:
  MatrixView<Value> view_;
  Buffer<Offset> offsets_;
  Buffer<Index> columns_;
};

}  // namespace yoke::spgemm::detail
