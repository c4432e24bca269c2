#pragma once

#include <algorithm>
#include <atomic>
#include <vector>

#include <yoke/core/csr.hpp>
#include <yoke/spgemm/cpu/rows.hpp>

namespace yoke::spgemm::detail::cpu {

template <class Value>
struct RowView {
  Index* columns;
  Value* values;
  Index size;
};

/// Rows whose lengths are not known until they are made, in any order and by any threads. Each
/// thread appends to blocks of its own.
template <class Value>
class RowStore {
 public:
  /// One thread's blocks, to which it appends rows.
  class alignas(64) Writer {
   public:
    /// Returns room for at least so many entries, for the caller to fill.
    RowView<Value> room(Index size) {
      if (size > free_.size) grow(size);
      return {free_.columns, free_.values, size};
    }

    /// Makes the first entries of that room a row.
    void add(Index row, Index size) {
      store_->rows_.data()[row] = {free_.columns, free_.values, size};
      free_ = {free_.columns + size, free_.values + size, free_.size - size};
    }

   private:
    friend RowStore;

    /// Blocks start small, for small products, and grow to whole huge pages.
    void grow(Index least) {
      const Index size = std::max(least, Index{128} << std::min<std::size_t>(values_.size(), 12));
      free_ = {columns_.emplace_back(store_->host_, size).data(),
               values_.emplace_back(store_->host_, size).data(), size};
      store_->capacity_ += size;
    }

    RowStore* store_ = nullptr;
    RowView<Value> free_{};
    std::vector<Buffer<Index>> columns_;
    std::vector<Buffer<Value>> values_;
  };

  RowStore(const Device& host, Index rows)
      : host_(host), rows_(host, rows), writers_(host.threads()) {
    for (Writer& writer : writers_) writer.store_ = this;
  }

  /// The calling thread's own.
  Writer& writer() { return writers_[yoke::detail::worker()]; }

  const RowView<Value>& operator[](Index row) const { return rows_.data()[row]; }

  /// How many entries the blocks have room for.
  [[nodiscard]] Offset capacity() const { return capacity_; }

  /// A copy of the first rows, which must all have been added. Its `cols` is not set.
  [[nodiscard]] Csr<Value> to_csr(Index rows) const {
    Csr<Value> matrix{.rows = rows, .offsets = Buffer<Offset>(host_, std::size_t{rows} + 1, 0)};
    Offset* const starts = matrix.offsets.data();
    for (Index row = 0; row < rows; ++row) starts[row + 1] = starts[row] + (*this)[row].size;
    matrix.columns = Buffer<Index>(host_, starts[rows]);
    matrix.values = Buffer<Value>(host_, starts[rows]);
    for_each_chunk(host_, {0, rows}, starts, [&](RowRange chunk) {
      for (Index row = chunk.begin, end = row; row < chunk.end; row = end) {
        // Rows that follow each other in a block are copied together.
        const RowView<Value> from = (*this)[row];
        const auto follows = [&](Index other) {
          const Offset distance = starts[other] - starts[row];
          return (*this)[other].columns == from.columns + distance &&
                 (*this)[other].values == from.values + distance;
        };
        for (++end; end < chunk.end && follows(end);) ++end;
        std::copy_n(from.columns, starts[end] - starts[row], matrix.columns.data() + starts[row]);
        std::copy_n(from.values, starts[end] - starts[row], matrix.values.data() + starts[row]);
      }
    });
    return matrix;
  }

 private:
  Device host_;
  Buffer<RowView<Value>> rows_;
  std::vector<Writer> writers_;
  std::atomic<Offset> capacity_ = 0;
};

}  // namespace yoke::spgemm::detail::cpu
