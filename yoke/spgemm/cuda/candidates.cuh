#pragma once

#include <yoke/spgemm/backend/prune.hpp>
#include <yoke/spgemm/cuda/digits.cuh>
#include <yoke/spgemm/cuda/order.cuh>

/// The entries of a row that may survive its pruning, while a block computes that row.
namespace yoke::spgemm::detail::gpu {

inline constexpr unsigned most_selecting_threads = 512;
/// A thread looks at this many cells between two checks that the list has room.
inline constexpr unsigned cells_at_once = 4;

struct SelectionCounters {
  unsigned long long entries;  ///< That rows have asked room for.
  unsigned long long rows;     ///< That blocks have taken.
  Index first_unfinished;
};

/// The entries that stay, in the order that blocks finish them.
template <class Value>
struct KeptEntries {
  Offset capacity;
  Index* rows;    ///< Counted from the first of the batch.
  Index* places;  ///< In their rows.
  Index* columns;
  Value* values;
};

template <class Value>
struct SelectionArguments {
  OperandPatterns operands;
  OperandValues<Value> values;
  Pruning<Value> rule;
  const Offset* work;
  RowRange rows;
  unsigned threads;
  unsigned blocks;
  unsigned table_bytes;

  /// Each block has a list of this many candidates, a power of 2, in global memory.
  Index list_size;
  /// A list that grows this long is cut to `keep_top`. If `unlimited`, nothing is ranked.
  Index trigger;
  Index* list_columns;
  Value* list_values;
  std::uint64_t* list_keys;

  KeptEntries<Value> kept;
  Offset* lengths;
  SelectionCounters* counters;
};

/// All threads of the block make each call, except `offer`.
template <class Value>
class Candidates {
 public:
  __device__ Candidates(const SelectionArguments<Value>& args, Index row) : args_(args), row_(row) {
    if (threadIdx.x == 0) count() = 0;
  }

  /// Returns whether the list is due to be cut.
  __device__ bool offer(Index column, Value value) const {
    if (args_.rule.rank(row_, column, value) < floor_ || is_masked(column)) return false;
    const Index at = atomicAdd(&count(), 1);
    columns()[at] = column;
    values()[at] = value;
    return at + 1 >= args_.trigger;
  }

  /// From now on, only entries of this rank or above stay.
  __device__ void raise_floor(Rank<Value> floor) {
    if (floor_ < floor) floor_ = floor;
  }

  /// Leaves the best `keep_top` of those that reach the floor. The count must have settled.
  __device__ void keep_best() {
    const Index size = count();
    if (size > args_.rule.keep_top) raise_floor(rank_of_last(size, args_.rule.keep_top));
    __syncthreads();
    if (threadIdx.x == 0) count() = 0;
    // An entry moves only to a place that has been read.
    for (Index first = 0; first < size; first += blockDim.x) {
      const Index i = std::min(first + threadIdx.x, size - 1);
      const Index column = columns()[i];
      const Value value = values()[i];
      __syncthreads();
      if (first + threadIdx.x >= size || args_.rule.rank(row_, column, value) < floor_) continue;
      const Index at = atomicAdd(&count(), 1);
      columns()[at] = column;
      values()[at] = value;
    }
    __syncthreads();
  }

  /// Appends the list to the row, in the order of its columns, and empties it. This overwrites the
  /// block's table.
  __device__ void flush() {
    __shared__ Offset start;
    const Index size = count();
    __syncthreads();
    if (size == 0) return;
    const unsigned padded = 1U << (32 - __clz(size - 1));
    std::uint64_t* const keys = padded * sizeof(std::uint64_t) <= args_.table_bytes
                                    ? reinterpret_cast<std::uint64_t*>(shared_memory())
                                    : args_.list_keys + list_start();
    for (unsigned i = threadIdx.x; i < padded; i += blockDim.x) {
      keys[i] = i < size ? std::uint64_t{columns()[i]} << 32 | i : ~std::uint64_t{0};
    }
    const KeptEntries<Value>& kept = args_.kept;
    const Index number = row_ - args_.rows.begin;
    if (threadIdx.x == 0) {
      count() = 0;
      args_.lengths[number] = written_ + size;
      start = atomicAdd(&args_.counters->entries, size);
      if (start + size > kept.capacity) atomicMin(&args_.counters->first_unfinished, number);
    }
    sort_block(keys, padded);
    for (Index i = threadIdx.x; i < size && start + i < kept.capacity; i += blockDim.x) {
      kept.rows[start + i] = number;
      kept.places[start + i] = written_ + i;
      kept.columns[start + i] = static_cast<Index>(keys[i] >> 32);
      kept.values[start + i] = values()[static_cast<Index>(keys[i])];
    }
    written_ += size;
    __syncthreads();
  }

 private:
  __device__ static Index& count() {
    __shared__ Index listed;
    return listed;
  }
  [[nodiscard]] __device__ Offset list_start() const {
    return Offset{blockIdx.x} * args_.list_size;
  }
  [[nodiscard]] __device__ Index* columns() const { return args_.list_columns + list_start(); }
  [[nodiscard]] __device__ Value* values() const { return args_.list_values + list_start(); }

  [[nodiscard]] __device__ bool is_masked(Index column) const {
    if (args_.operands.masking == Masking::none) return false;
    const CsrPattern& mask = args_.operands.mask;
    const EntrySpan span = row_of(mask.offsets, row_);
    const Offset at = bisect(span, [&](Offset e) { return mask.columns[e] < column; });
    return at < span.end && mask.columns[at] == column;
  }

  /// Radix selection of a rank that exactly `wanted` of the candidates reach. It is found a byte at
  /// a time from the top, through the priority and then the column.
  [[nodiscard]] __device__ Rank<Value> rank_of_last(Index size, Index wanted) const {
    using Priority = BitsOf<Value>;
    __shared__ Index counts[digits];
    Rank<Value> found{};
    Rank<Value> known{};
    for (int shift = 8 * sizeof(Priority) + 24;; shift -= 8) {
      const Rank<Value> unit = shift < 32 ? Rank<Value>{0, Index{1} << shift}
                                          : Rank<Value>{Priority{1} << (shift - 32), 0};
      __syncthreads();
      if (threadIdx.x < digits) counts[threadIdx.x] = 0;
      __syncthreads();
#pragma unroll 4
      for (Index i = threadIdx.x; i < size; i += blockDim.x) {
        const auto [priority, earliness] = args_.rule.rank(row_, columns()[i], values()[i]);
        if ((priority & known.priority) == found.priority &&
            (earliness & known.earliness) == found.earliness) {
          atomicAdd(counts + (shift < 32 ? earliness >> shift : priority >> (shift - 32)) % digits,
                    1);
        }
      }
      __syncthreads();
      const unsigned digit = pick_digit(counts, wanted);
      found = {found.priority + digit * unit.priority, found.earliness + digit * unit.earliness};
      known = {known.priority + (digits - 1) * unit.priority,
               known.earliness + (digits - 1) * unit.earliness};
      if (counts[digit] == wanted) return found;
    }
  }

  const SelectionArguments<Value>& args_;
  Index row_;
  Index written_ = 0;
  Rank<Value> floor_ = Rank<Value>::lowest();
};

}  // namespace yoke::spgemm::detail::gpu
