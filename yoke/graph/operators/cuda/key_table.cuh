#pragma once

#include <cstdint>

#include <yoke/graph/operators/by_key.hpp>
#include <yoke/graph/operators/cuda/fold.cuh>

/// The hash tables of `gather_by_key` on a GPU.
namespace yoke::graph::detail::gpu {

/// A table that several threads fill and then drain. All zeros is empty, and draining leaves it so.
/// It lists the places in use, so its cost depends on its keys and not on its size.
template <class Place>
struct KeyTable {
  std::uint64_t* codes;
  Vertex* keys;  ///< Complemented.
  Place* used;
  Vertex* distinct;
  std::conditional_t<sizeof(Place) == sizeof(Offset), Offset, unsigned> size;

  template <class Calls>
  __device__ void add(Vertex key, std::uint64_t code) const {
    auto place = home(key);
    for (;; place = place + 1 == size ? 0 : place + 1) {
      Vertex found = keys[place];
      if (found == 0) found = atomicCAS(keys + place, 0, ~key);
      if (found == 0) used[atomicAdd(distinct, 1)] = static_cast<Place>(place);
      if (found == 0 || found == ~key) break;
    }
    if constexpr (Calls::adds_integers) {
      // Shared memory adds only 32 bits in one instruction.
      auto* const halves = reinterpret_cast<unsigned*>(codes + place);
      const auto low = static_cast<unsigned>(code);
      const unsigned carry = atomicAdd(halves, low) + low < low ? 1 : 0;
      const unsigned high = static_cast<unsigned>(code >> 32) + carry;
      if (high != 0) atomicAdd(halves + 1, high);
    } else {
      auto* const word = reinterpret_cast<unsigned long long*>(codes + place);
      for (unsigned long long old = *word, seen = ~old; seen != old;) {
        seen = old;
        old = atomicCAS(word, seen, Calls::merge(seen, code));
      }
    }
  }

  /// Adds every `stride`th arc of a list, starting with arc `first`.
  template <class Calls>
  __device__ void add_list(const Calls& calls, const ListSegment& list, unsigned first,
                           unsigned stride) const {
    for (Vertex i = first; i < list.length; i += unrolled * stride) {
      Edge edges[unrolled] = {};
      Keyed<std::uint64_t> entries[unrolled];
#pragma unroll
      for (unsigned k = 0; k < unrolled; ++k) {
        if (i + k * stride < list.length)
          edges[k] = calls.edge(list.vertex, list.begin + i + k * stride);
      }
#pragma unroll
      for (unsigned k = 0; k < unrolled; ++k) {
        entries[k] = {no_vertex, 0};
        if (i + k * stride < list.length) entries[k] = calls.entry(edges[k]);
      }
#pragma unroll
      for (const auto& entry : entries) {
        if (entry.key != no_vertex) add<Calls>(entry.key, entry.value);
      }
    }
  }

  __device__ Keyed<std::uint64_t> take(Offset rank) const {
    const Place place = used[rank];
    const Keyed<std::uint64_t> entry{~keys[place], codes[place]};
    keys[place] = 0;
    codes[place] = 0;
    return entry;
  }

  /// Takes every `stride`th key from rank `first` up to `end`, and combines their values.
  template <class Calls>
  __device__ auto drain(const Calls& calls, Vertex v, Offset first, Offset end,
                        unsigned stride) const {
    auto combined = Calls::nothing();
    for (Offset rank = first; rank < end; rank += stride) {
      const auto [key, code] = take(rank);
      combined = typename Calls::CombineRule{}(
          combined, calls.value(v, key, code, static_cast<Vertex>(rank)));
    }
    return combined;
  }

 private:
  static constexpr unsigned unrolled = 3;

  __device__ auto home(Vertex key) const {
    const unsigned hash = key * 0x9E3779B1U;
    if constexpr (sizeof(size) == sizeof(Offset)) {
      return static_cast<Offset>(__umul64hi(Offset{hash} << 32, size));
    } else {
      return __umulhi(hash, size);
    }
  }
};

/// A block's dynamic shared memory, in one slice for each of max_block_threads lanes. A list gets
/// as many neighbouring slices as its length needs.
struct SharedTables {
  unsigned arcs_per_lane;

  YOKE_FN unsigned places_per_lane() const { return arcs_per_lane * 3 / 2; }
  YOKE_FN unsigned capacity(unsigned lanes) const { return lanes * arcs_per_lane; }
  YOKE_FN unsigned places() const { return places_per_lane() * max_block_threads; }
  /// The bytes that must be zero at the start.
  YOKE_FN unsigned cleared_bytes() const {
    return places() * (sizeof(std::uint64_t) + sizeof(Vertex)) + max_block_threads * sizeof(Vertex);
  }
  YOKE_FN unsigned bytes() const {
    return cleared_bytes() + capacity(max_block_threads) * sizeof(std::uint16_t);
  }

  __device__ static uint4* memory() {
    extern __shared__ uint4 key_table_memory[];
    return key_table_memory;
  }

  __device__ void clear() const {
    for (unsigned i = threadIdx.x; i < cleared_bytes() / sizeof(uint4); i += blockDim.x)
      memory()[i] = {};
    __syncthreads();
  }

  __device__ KeyTable<std::uint16_t> table(unsigned first_lane, unsigned lanes) const {
    auto* const codes = reinterpret_cast<std::uint64_t*>(memory());
    auto* const keys = reinterpret_cast<Vertex*>(codes + places());
    Vertex* const counts = keys + places();
    auto* const used = reinterpret_cast<std::uint16_t*>(counts + max_block_threads);
    const unsigned first = first_lane * places_per_lane();
    return {codes + first, keys + first, used + capacity(first_lane), counts + first_lane,
            lanes * places_per_lane()};
  }
};

}  // namespace yoke::graph::detail::gpu
