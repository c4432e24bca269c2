#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <deque>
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
/// thread appends to blocks of its own. The memory of rows that are no longer needed can be reused.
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
    [[gnu::always_inline]] void add(Index row, Index size) {
      store_->rows_.data()[row & store_->ring_mask_] = {free_.columns, free_.values, size};
      last_row_ = std::max(last_row_, row);
      free_ = {free_.columns + size, free_.values + size, free_.size - size};
    }

   private:
    friend RowStore;

    struct Block {
      Buffer<Index> columns;
      Buffer<Value> values;
      Index last_row = 0;  ///< No later row is in it. It is set when the block is full.
    };

    /// Takes the oldest block again if its rows are released. New blocks start small, for small
    /// products, and grow to whole huge pages.
    void grow(Index least) {
      free_ = {};
      if (!blocks_.empty()) blocks_.back().last_row = last_row_;
      const auto is_spare = [&, this] {
        return !blocks_.empty() && blocks_.front().last_row < store_->first_needed_;
      };
      for (; is_spare() && blocks_.front().values.size() < least; blocks_.pop_front()) {
        store_->capacity_ -= blocks_.front().values.size();
      }
      if (is_spare()) {
        blocks_.push_back(std::move(blocks_.front()));
        blocks_.pop_front();
      } else {
        const Index size = std::max(least, Index{128} << std::min<std::size_t>(blocks_.size(), 12));
        blocks_.push_back({{store_->host_, size}, {store_->host_, size}});
        store_->capacity_ += size;
      }
      Block& block = blocks_.back();
      free_ = {block.columns.data(), block.values.data(), static_cast<Index>(block.values.size())};
    }

    RowStore* store_ = nullptr;
    RowView<Value> free_{};
    Index last_row_ = 0;
    std::deque<Block> blocks_;
  };

  /// Of the `rows`, no more than `window` adjacent ones are ever needed at a time.
  RowStore(const Device& host, Index rows, Index window)
      : host_(host),
        ring_mask_(static_cast<Index>(std::bit_ceil(Offset{window}) - 1)),
        rows_(host, std::min<Offset>(rows, Offset{ring_mask_} + 1)),
        writers_(host.threads()) {
    for (Writer& writer : writers_) writer.store_ = this;
  }
  RowStore(const Device& host, Index rows) : RowStore(host, rows, rows) {}

  /// Lets later rows take the memory of those before this one. No thread may be writing.
  void release_before(Index row) { first_needed_ = row; }

  /// The calling thread's own.
  Writer& writer() { return writers_[yoke::detail::worker()]; }

  /// How many entries the blocks have room for.
  [[nodiscard]] Offset capacity() const { return capacity_; }

  /// A function that gives a row, and is small enough to stay in registers.
  [[nodiscard]] auto reader() const {
    return [rows = rows_.data(), mask = ring_mask_](Index row) { return rows[row & mask]; };
  }

  /// Sets `starts[row + 1]` for each of some rows, which follow on from `starts[rows.begin]`.
  void place(RowRange rows, Offset* starts) const {
    const auto row_at = reader();
    Offset end = starts[rows.begin];
    for (Index row = rows.begin; row < rows.end; ++row) starts[row + 1] = end += row_at(row).size;
  }

  /// Copies rows to their places in the arrays of a matrix.
  void copy(RowRange rows, const Offset* starts, Index* columns, Value* values) const {
    const auto row_at = reader();
    for_each_chunk(host_, rows, starts + rows.begin, [&](RowRange chunk) {
      for (Index row = chunk.begin, end = row; row < chunk.end; row = end) {
        // Rows that follow each other in a block are copied together.
        const RowView<Value> from = row_at(row);
        const auto follows = [&](Index other) {
          const Offset distance = starts[other] - starts[row];
          return row_at(other).columns == from.columns + distance &&
                 row_at(other).values == from.values + distance;
        };
        for (++end; end < chunk.end && follows(end);) ++end;
        std::copy_n(from.columns, starts[end] - starts[row], columns + starts[row]);
        std::copy_n(from.values, starts[end] - starts[row], values + starts[row]);
      }
    });
  }

  /// A copy of the first rows, which must all have been added. Its `cols` is not set.
  [[nodiscard]] Csr<Value> to_csr(Index rows) const {
    Csr<Value> matrix{.rows = rows, .offsets = Buffer<Offset>(host_, std::size_t{rows} + 1, 0)};
    Offset* const starts = matrix.offsets.data();
    place({0, rows}, starts);
    matrix.columns = Buffer<Index>(host_, starts[rows]);
    matrix.values = Buffer<Value>(host_, starts[rows]);
    copy({0, rows}, starts, matrix.columns.data(), matrix.values.data());
    return matrix;
  }

 private:
  Device host_;
  Index ring_mask_;
  Index first_needed_ = 0;
  Buffer<RowView<Value>> rows_;
  std::vector<Writer> writers_;
  std::atomic<Offset> capacity_ = 0;
};

}  // namespace yoke::spgemm::detail::cpu
