#pragma once

#include <cstring>
#include <type_traits>

#include <yoke/spgemm/cuda/lanes.cuh>

/// Functions with which a thread block computes one row of C. All of its threads must make each
/// call.
namespace yoke::spgemm::detail::gpu {

__device__ inline ThreadGroup whole_block() { return {threadIdx.x, blockDim.x}; }

/// The blocks that share a row. They are neighbours in the grid, so they run while it is in the
/// cache.
__device__ inline ThreadGroup slice_of(const BinnedRows& rows) {
  return {blockIdx.x % rows.bin.slices, rows.bin.slices};
}

template <class T>
struct Sums {
  T before;
  T all;
};

/// From each warp's `total`, the sum for the warps before this one, and for all.
template <class T>
__device__ Sums<T> sum_warps(T total) {
  __shared__ T totals[warp_size];
  __syncthreads();
  if (lane() == 0) totals[warp_in_block()] = total;
  __syncthreads();
  const T through = inclusive_sum(lane() < block_warps() ? totals[lane()] : T{});
  return {shuffle(through, warp_in_block()) - total, shuffle(through, warp_size - 1)};
}

__device__ inline Index block_sum(Index value) {
  return sum_warps<Index>(__reduce_add_sync(all_lanes, value)).all;
}

/// Some entries of a row of A, and their rows of B laid end to end.
struct BlockSources {
  Offset starts[block_sources + 1];
  Offset shifts[block_sources];  ///< From a place in that line to a position in B.
  double scales[block_sources];

  /// `a_values` starts at the first source's. Complex values are too large to be kept here.
  template <class Value>
  [[nodiscard]] __device__ Value scale(unsigned source, const Value* a_values) const {
    if constexpr (std::is_same_v<Value, Complex>) {
      return read_only(a_values + source);
    } else {
      return static_cast<Value>(scales[source]);
    }
  }

  /// The source that a place lies in, which is known to be from `low` up to `high`.
  [[nodiscard]] __device__ unsigned at(Offset place, unsigned low, unsigned high) const {
    while (low + 1 < high) {
      const unsigned middle = (low + high) / 2;
      if (place < starts[middle]) {
        high = middle;
      } else {
        low = middle;
      }
    }
    return low;
  }
};

__device__ inline BlockSources& block_sources_memory() {
  __shared__ BlockSources memory;
  return memory;
}

/// Shares the products of some sources equally among the threads of all the row's slices.
template <class Value, class Load, class Use>
__device__ void walk_together(const Value* a_values, unsigned count, Offset numbered,
                              ThreadGroup slice, Load load, Use use) {
  const BlockSources& sources = block_sources_memory();
  const Offset total = sources.starts[count];
  unsigned source = 0;
  const unsigned at_once = batch * blockDim.x;
  for (Offset first = slice.rank * at_once + threadIdx.x; first < total;
       first += slice.size * at_once) {
    decltype(load(Offset{}, Offset{})) loaded[batch] = {};
    unsigned from[batch] = {};
#pragma unroll
    for (unsigned k = 0; k < batch; ++k) {
      const Offset place = first + k * blockDim.x;
      if (place >= total) continue;
      if (place >= sources.starts[source + 1]) source = sources.at(place, source + 1, count);
      from[k] = source;
      loaded[k] = load(sources.shifts[source] + place, numbered + place);
    }
#pragma unroll
    for (unsigned k = 0; k < batch; ++k) {
      if (first + k * blockDim.x < total) use(loaded[k], sources.scale(from[k], a_values));
    }
  }
}

/// Takes one row of B at a time, so that no two threads add to the same entry of C at once.
template <class Value, class Load, class Use>
__device__ void walk_in_order(const Value* a_values, unsigned count, Offset numbered, Load load,
                              Use use) {
  const BlockSources& sources = block_sources_memory();
  for (unsigned source = 0; source < count; ++source) {
    const Value scale = sources.scale(source, a_values);
    for (Offset place = sources.starts[source] + threadIdx.x; place < sources.starts[source + 1];
         place += blockDim.x) {
      use(load(sources.shifts[source] + place, numbered + place), scale);
    }
    __syncthreads();
  }
}

/// Goes through the products of `entries` of A with the parts of B's rows that `span_of(row)`
/// gives, calling `use(load(position in B, number of the product), scale)`. It begins and ends with
/// a barrier.
template <class Value, class SpanOf, class Load, class Use>
__device__ void walk_block(const Index* a_columns, const Value* a_values, EntrySpan entries,
                           SpanOf span_of, bool in_order, Load load, Use use,
                           ThreadGroup slice = {0, 1}) {
  BlockSources& sources = block_sources_memory();
  Offset numbered = 0;
  for (; entries.begin < entries.end; entries.begin += block_sources) {
    const unsigned count = std::min(entries.size(), unsigned{block_sources});
    EntrySpan row{};
    double scale = 0;
    if (threadIdx.x < count) {
      row = span_of(__ldg(a_columns + entries.begin + threadIdx.x));
      if constexpr (std::is_floating_point_v<Value>)
        scale = __ldg(a_values + entries.begin + threadIdx.x);
    }
    // Most rows' sources are all in the first warp, which then need not wait for the others.
    Offset through = 0;
    if (warp_in_block() * warp_size < count) through = inclusive_sum<Offset>(row.size());
    if (count > warp_size) {
      through += sum_warps(shuffle(through, warp_size - 1)).before;
    }
    if (threadIdx.x < count) {
      sources.starts[threadIdx.x + 1] = through;
      sources.shifts[threadIdx.x] = row.end - through;
      sources.scales[threadIdx.x] = scale;
    }
    if (threadIdx.x == 0) sources.starts[0] = 0;
    __syncthreads();
    if (in_order) {
      walk_in_order(a_values + entries.begin, count, numbered, load, use);
    } else {
      walk_together(a_values + entries.begin, count, numbered, slice, load, use);
    }
    numbered += sources.starts[count];
    __syncthreads();
  }
}

/// Adds a product to an entry that, unless `alone`, other threads may be adding to.
template <class Semiring, class Value>
__device__ void add_to(Value* entry, Value product, bool alone) {
  if (alone) {
    *entry = Semiring::add(*entry, product);
  } else if constexpr (std::is_same_v<Value, Complex>) {
    atomicAdd(&entry->real, product.real);
    atomicAdd(&entry->imag, product.imag);
  } else if constexpr (requires { requires Semiring::adds_plainly; }) {
    atomicAdd(entry, product);
  } else {
    using ValueBits = std::conditional_t<sizeof(Value) == 4, unsigned, unsigned long long>;
    const auto as = []<class To>(To to, auto from) {
      std::memcpy(&to, &from, sizeof(Value));
      return to;
    };
    ValueBits old = as(ValueBits{}, Semiring::zero());
    for (ValueBits expected = ~old; old != expected;) {
      expected = old;
      const ValueBits sum = as(ValueBits{}, Semiring::add(as(Value{}, old), product));
      old = atomicCAS(reinterpret_cast<ValueBits*>(entry), expected, sum);
    }
  }
}

/// Builds a row's pattern in a table that has room for it.
__device__ inline void build_table(const TiledProblem& problem, Index row, const TileTable& table) {
  table.clear(whole_block());
  if (problem.masking == Masking::plain) {
    __syncthreads();
    table.seed(problem.mask, row_of(problem.mask.offsets, row), whole_block(), table.slots());
  }
  walk_block<char>(
      problem.a.columns, nullptr, row_of(problem.a.offsets, row),
      [&](Index k) { return row_of(problem.b_tiles.offsets, k); }, false,
      [&](Offset e, Offset) { return problem.b_tiles[e]; },
      [&](ColumnTile tile, char) {
        if (problem.masking == Masking::plain) {
          table.add_if_seeded(tile, table.slots());
        } else {
          table.insert(tile);
        }
      });
  if (problem.masking == Masking::none) return;
  table.apply_mask(problem, row, whole_block());
  __syncthreads();
}

}  // namespace yoke::spgemm::detail::gpu
