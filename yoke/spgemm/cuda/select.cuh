#pragma once

#include <yoke/spgemm/backend/cell.hpp>
#include <yoke/spgemm/cuda/candidates.cuh>

/// The fused product on a GPU. A block sums a row in shared memory, one range of columns at a time,
/// and takes from each range only the entries that may stay.
///
/// It adds one row of B at a time, so it needs no atomics on values, and rounds as the CPU does.
namespace yoke::spgemm::detail::gpu {

/// A block takes this many entries of a row of A at a time, and has at least as many threads.
inline constexpr unsigned selection_sources = 256;
/// A thread loads this many entries of B before it adds any.
inline constexpr unsigned loads_in_flight = 6;

/// The sums of the columns from `first` up to `end`. If the range has more columns than there are
/// cells, it is a hash table, whose keys follow the cells.
template <class Value>
struct RangeTable {
  Index first;
  Index end;
  Index size;
  bool is_hashed;
  Index reciprocal = ~Index{0} / size;

  [[nodiscard]] __device__ static Value* cells() {
    return reinterpret_cast<Value*>(shared_memory());
  }
  [[nodiscard]] __device__ Index* keys() const { return reinterpret_cast<Index*>(cells() + size); }

  __device__ void clear(Value empty) const {
    for (Index i = threadIdx.x; i < size; i += blockDim.x) {
      cells()[i] = empty;
      if (is_hashed) keys()[i] = no_key;
    }
  }

  /// The cell of a column in a hash table, or `nowhere` if the table is nearly full.
  [[nodiscard]] __device__ Index claim(Index column) const {
    // The first try is the column modulo the size, so adjacent columns share no slot and no bank.
    const Index remainder = column - __umulhi(column, reciprocal) * size;
    const Index slot = std::min(remainder, remainder - size);
    return keys()[slot] == column ? slot : claim_from(slot, column);
  }

  [[nodiscard]] __device__ Index claim_from(Index slot, Index column) const {
    constexpr unsigned most_probes = 32;
    unsigned hash = column;
#pragma unroll 1
    for (unsigned probe = 0; probe < most_probes; ++probe) {
      Index found = *static_cast<volatile Index*>(keys() + slot);
      if (found == no_key) found = atomicCAS(keys() + slot, no_key, column);
      if (found == column || found == no_key) return slot;
      hash = (hash ^ hash >> 15) * 0x9E3779B1U + probe;
      slot = __umulhi(hash, size);
    }
    return nowhere;
  }
};

/// For some entries of a row of A, the parts of their rows of B that lie in a range of columns.
template <class Value>
struct RangeSources {
  Offset begins[selection_sources];
  Value scales[selection_sources];
  Index lengths[selection_sources];
};

/// The first position in a span whose column is at least `limit`. Each aligned group of `lanes`
/// searches a span of its own, at that many places in each step.
__device__ inline Offset search_together(const Index* columns, EntrySpan span, Index limit,
                                         unsigned lanes) {
  const unsigned rank = lane() & (lanes - 1);
  const unsigned group = all_lanes >> (warp_size - lanes) << (lane() - rank);
  while (__any_sync(all_lanes, span.begin < span.end)) {
    const Offset step = span.size() / (lanes + 1) + 1;
    const Offset probe = span.begin + (rank + 1) * step - 1;
    const unsigned below =
        __popc(ballot(probe < span.end && __ldg(columns + probe) < limit) & group);
    span.begin += below * step;
    if (below < lanes) span.end = std::min(span.end, span.begin + step - 1);
  }
  return span.begin;
}

/// With `resumes`, the sources hold the same entries' parts in the range before this one.
template <class Value>
__device__ void find_sources(const SelectionArguments<Value>& args, EntrySpan entries,
                             const RangeTable<Value>& table, bool resumes,
                             RangeSources<Value>& sources) {
  const CsrPattern& b = args.operands.b;
  const unsigned log_lanes = std::min(5, 31 - __clz(blockDim.x / entries.size()));
  const unsigned source = threadIdx.x >> log_lanes;
  const bool exists = source < entries.size();
  EntrySpan span{};
  if (exists) span = row_of(b.offsets, __ldg(args.operands.a.columns + entries.begin + source));
  if (resumes) {
    if (exists) span.begin = sources.begins[source] + sources.lengths[source];
  } else if (table.first > 0) {
    span.begin = search_together(b.columns, span, table.first, 1U << log_lanes);
  }
  if (table.end < b.cols) {
    span.end = std::min(span.end, span.begin + (table.end - table.first));
    span.end = search_together(b.columns, span, table.end, 1U << log_lanes);
  }
  __syncwarp();
  if (!exists || source << log_lanes != threadIdx.x) return;
  sources.begins[source] = span.begin;
  sources.lengths[source] = span.size();
  sources.scales[source] = __ldg(args.values.a + entries.begin + source);
}

/// Adds the products of `count` sources. Returns false, in all threads, if the table overflowed.
template <class Semiring, class Value>
__device__ bool add_sources(const SelectionArguments<Value>& args,
                            const RangeSources<Value>& sources, unsigned count,
                            const RangeTable<Value>& table) {
  unsigned source = 0;
  while (source < count && sources.lengths[source] == 0) ++source;
  for (Index done = 0; source < count;) {
    Index places[loads_in_flight];
    Value values[loads_in_flight];
    unsigned from[loads_in_flight + 1];
#pragma unroll
    for (unsigned k = 0; k < loads_in_flight; ++k) {
      from[k] = source;
      places[k] = nowhere;
      values[k] = 0;
      if (source == count) continue;
      const Index left = sources.lengths[source] - done;
      if (threadIdx.x < left) {
        const Offset e = sources.begins[source] + done + threadIdx.x;
        places[k] = __ldg(args.operands.b.columns + e);
        values[k] = __ldg(args.values.b + e);
      }
      done += blockDim.x;
      if (left > blockDim.x) continue;
      done = 0;
      for (++source; source < count && sources.lengths[source] == 0;) ++source;
    }
    from[loads_in_flight] = source;

    bool overflows = false;
#pragma unroll
    for (Index& place : places) {
      if (place == nowhere) continue;
      place = table.is_hashed ? table.claim(place) : place - table.first;
      overflows |= place == nowhere;
    }
    if (table.is_hashed && __syncthreads_or(overflows) != 0) return false;
#pragma unroll
    for (unsigned k = 0; k < loads_in_flight; ++k) {
      if (places[k] != nowhere) {
        Value& cell = table.cells()[places[k]];
        cell = Cell<Semiring>::plus_product(cell, sources.scales[from[k]], values[k]);
      }
      if (from[k + 1] != from[k]) __syncthreads();
    }
  }
  return true;
}

template <class Semiring, class Value>
__device__ bool sum_range(const SelectionArguments<Value>& args, EntrySpan entries,
                          const RangeTable<Value>& table, bool resumes) {
  __shared__ RangeSources<Value> sources;
  resumes = resumes && entries.size() <= selection_sources;
  __syncthreads();
  table.clear(Cell<Semiring>::empty());
  for (; entries.begin < entries.end; entries.begin += selection_sources) {
    const unsigned count = std::min(entries.size(), unsigned{selection_sources});
    find_sources(args, {entries.begin, entries.begin + count}, table, resumes, sources);
    __syncthreads();
    if (!add_sources<Semiring>(args, sources, count, table)) return false;
    __syncthreads();
  }
  return true;
}

/// The sum of the values in a table that reach a cutoff.
template <class Value>
__device__ double mass_above(const RangeTable<Value>& table, Value cutoff) {
  double mass = 0;
  for (Index i = threadIdx.x; i < table.size; i += blockDim.x) {
    if (table.cells()[i] >= cutoff) mass += table.cells()[i];
  }
  return sum_warps(group_reduce(mass, [](double x, double y) { return x + y; })).all;
}

/// Offers all of a table's entries, and returns how many there are.
template <class Value>
__device__ Index offer_all(const RangeTable<Value>& table, Value empty,
                           Candidates<Value>& candidates) {
  Index filled = 0;
  for (Index first = 0; first < table.size; first += cells_at_once * blockDim.x) {
    bool is_due = false;
#pragma unroll 1
    for (unsigned k = 0; k < cells_at_once; ++k) {
      const Index i = first + k * blockDim.x + threadIdx.x;
      if (i >= table.size || bits_of(table.cells()[i]) == bits_of(empty)) continue;
      ++filled;
      is_due |=
          candidates.offer(table.is_hashed ? table.keys()[i] : table.first + i, table.cells()[i]);
    }
    if (__syncthreads_or(is_due) != 0) {
      candidates.keep_best();
    }
  }
  return block_sum(filled);
}

/// Divides a row's columns into ranges whose sums fit in the table. The choice changes no result.
template <class Value>
class RangePlanner {
 public:
  /// `density` is a guess at the row's entries for each of its products.
  __device__ RangePlanner(const SelectionArguments<Value>& args, Offset products, Index sources,
                          float density)
      : cols_(args.operands.b.cols),
        cells_(args.table_bytes / sizeof(Value)),
        slots_(static_cast<Index>(
            std::min<Offset>(args.table_bytes / (sizeof(Value) + sizeof(Index)), 3 * products))) {
    // Windows without hashing pay if they are well filled, and cut B's rows into long parts.
    const Index windows = (cols_ - 1) / cells_ + 1;
    is_dense_ = 8 * products >= cols_ && products >= Offset{sources} * windows * 128;
    slots_ = std::max(slots_, blockDim.x);
    width_ = cells_;
    if (!is_dense_) aim(cols_, density * static_cast<float>(products));
  }

  [[nodiscard]] __device__ RangeTable<Value> table_from(Index first) const {
    const Index width = std::min(width_, cols_ - first);
    return {first, first + width, width > cells_ ? slots_ : width, width > cells_};
  }

  /// Sizes the next range, given that one of this width has so many entries.
  __device__ void aim(Index width, float entries) {
    if (is_dense_) return;
    const float fitting = static_cast<float>(width) * 0.6F * static_cast<float>(slots_);
    const auto wanted = static_cast<Offset>(fitting / std::max(entries, 1.0F));
    width_ = static_cast<Index>(
        std::max<Offset>(std::min({wanted, Offset{4} * width, Offset{cols_}}), cells_));
  }

 private:
  Index cols_;
  Index cells_;
  Index slots_;
  Index width_;
  bool is_dense_;
};

/// Returns the row's entries for each of its products.
template <class Semiring, class Value>
__device__ float select_row(const SelectionArguments<Value>& args, Index row, Offset products,
                            float density) {
  const EntrySpan entries = row_of(args.operands.a.offsets, row);
  const auto cutoff = static_cast<Value>(args.rule.sufficient.cutoff);
  RangePlanner<Value> planner(args, products, entries.size(), density);
  Candidates<Value> candidates(args, row);
  Index filled = 0;
  double missing_mass = args.rule.sufficient.mass;
  bool resumes = false;
  for (Index first = 0; first < args.operands.b.cols;) {
    const RangeTable<Value> table = planner.table_from(first);
    resumes = sum_range<Semiring>(args, entries, table, resumes);
    if (!resumes) {
      planner.aim(table.end - first, 2.0F * static_cast<float>(table.size));
      continue;
    }
    // NOLINTNEXTLINE(bugprone-assignment-in-if-condition): the floor is raised only once.
    if (missing_mass > 0 && (missing_mass -= mass_above(table, cutoff)) <= 0) {
      candidates.raise_floor({args.rule.priority(cutoff), 0});
    }
    const Index found = offer_all(table, Cell<Semiring>::empty(), candidates);
    filled += found;
    planner.aim(table.end - first, static_cast<float>(found));
    first = table.end;
    if (args.trigger != unlimited && first < args.operands.b.cols) continue;
    if (args.trigger != unlimited) candidates.keep_best();
    candidates.flush();
  }
  return static_cast<float>(filled) / static_cast<float>(products);
}

/// Blocks take rows in order until there is no room for more entries.
template <class Semiring, class Value>
__global__ void __launch_bounds__(most_selecting_threads, 2)
    select_kernel(const __grid_constant__ SelectionArguments<Value> args) {
  __shared__ Offset taken;
  for (float density = 0;;) {
    __syncthreads();
    if (threadIdx.x == 0) {
      const bool is_full = atomicAdd(&args.counters->entries, 0) > args.kept.capacity;
      taken = is_full ? args.rows.size() : atomicAdd(&args.counters->rows, 1);
    }
    __syncthreads();
    if (taken >= args.rows.size()) return;
    const auto row = static_cast<Index>(args.rows.begin + taken);
    const Offset products = row_of(args.work, row).end - row_of(args.work, row).begin;
    if (products > 0) density = select_row<Semiring>(args, row, products, density);
  }
}

template <class Semiring, class Value>
void select(const Device& device, const SelectionArguments<Value>& args) {
  const auto kernel = select_kernel<Semiring, Value>;
  const auto context = yoke::detail::activate(device);
  check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  static_cast<int>(context.shared_bytes / 2)),
             "asking for shared memory");
  kernel<<<args.blocks, args.threads, args.table_bytes, context.stream>>>(args);
  check_cuda(cudaGetLastError(), "computing a pruned product");
}

}  // namespace yoke::spgemm::detail::gpu
