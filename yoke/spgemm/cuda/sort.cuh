#pragma once

#include <cstring>

#include <yoke/spgemm/cuda/lanes.cuh>

/// A row with few products needs no table: its lanes sort them in registers, and equal columns are
/// then adjacent. This is the expansion, sorting and contraction of N. Bell, S. Dalton and L. N.
/// Olson, "Exposing fine-grained parallelism in algebraic multigrid methods", SIAM Journal on
/// Scientific Computing 34(4), 2012.
namespace yoke::spgemm::detail::gpu {

using LaneKeys = unsigned[keys_per_lane];

/// Puts each pair of a lane's keys whose places differ by the bits of `flip` in order.
__device__ __forceinline__ void order_within(LaneKeys& keys, unsigned flip) {
#pragma unroll
  for (unsigned i = 0; i < keys_per_lane; ++i) {
    if (i > (i ^ flip)) continue;
    const unsigned low = std::min(keys[i], keys[i ^ flip]);
    keys[i ^ flip] = std::max(keys[i], keys[i ^ flip]);
    keys[i] = low;
  }
}

/// The same for keys in lanes that differ by the bits of `flip_lane`.
__device__ __forceinline__ void order_across(LaneKeys& keys, unsigned flip_lane, unsigned flip) {
  const bool is_low = lane() < (lane() ^ flip_lane);
  LaneKeys theirs;
#pragma unroll
  for (unsigned i = 0; i < keys_per_lane; ++i) {
    theirs[i] = __shfl_xor_sync(all_lanes, keys[i ^ flip], static_cast<int>(flip_lane));
  }
#pragma unroll
  for (unsigned i = 0; i < keys_per_lane; ++i) {
    keys[i] = is_low ? std::min(keys[i], theirs[i]) : std::max(keys[i], theirs[i]);
  }
}

/// A bitonic network in which every comparison points the same way: each merge starts by comparing
/// a run with its neighbour's mirror image. The first lane ends with the lowest keys.
template <unsigned Lanes>
__device__ __forceinline__ void sort_keys(LaneKeys& keys) {
#pragma unroll
  for (unsigned run = 2; run <= Lanes * keys_per_lane; run *= 2) {
#pragma unroll
    for (unsigned apart = run / 2; apart > 0; apart /= 2) {
      const unsigned flip = apart == run / 2 ? run - 1 : apart;
      if (flip < keys_per_lane) {
        order_within(keys, flip);
      } else {
        order_across(keys, flip / keys_per_lane, flip % keys_per_lane);
      }
    }
  }
}

/// A lane's share of a row's products: those with the numbers rank, rank + Lanes, and so on.
struct LaneProducts {
  LaneKeys in_b;   ///< Each one's position in B, or no_key if the row has too few.
  LaneKeys first;  ///< The number of the first product with the same row of B.
  unsigned total;  ///< Of the whole row.
};

/// A key for each of a row's products, in its shared memory. The rest of the places hold `no_key`.
template <unsigned Lanes>
class ProductKeys {
 public:
  static constexpr unsigned capacity = Lanes * keys_per_lane;

  __device__ explicit ProductKeys(const LaneRow<Lanes>& row)
      : keys_(reinterpret_cast<unsigned*>(row.memory())) {
    constexpr uint4 none{no_key, no_key, no_key, no_key};
    mine()[0] = mine()[1] = none;
  }

  __device__ unsigned& operator[](unsigned i) const { return keys_[i]; }
  [[nodiscard]] __device__ void* end() const { return keys_ + capacity; }

  /// Shares out the products of `entries` of A equally, however long the rows of B are, so that a
  /// lane can start all its loads at once. Unless Value is char, the entry of A for each row of B
  /// is left among the values after the keys, at the number of its first product.
  template <class Value>
  __device__ LaneProducts share_out(const LaneRow<Lanes>& row, const OperandPatterns& operands,
                                    const Value* a_values, EntrySpan entries) const {
    const unsigned rank = row.thread_group().rank;
    const unsigned last_lane = lane() | (Lanes - 1);
    unsigned total = 0;
    __syncwarp();
    for (Offset e = entries.begin + rank; __any_sync(all_lanes, e < entries.end); e += Lanes) {
      EntrySpan source{};
      [[maybe_unused]] Value scale{};
      if (e < entries.end) {
        if constexpr (!std::is_same_v<Value, char>) scale = read_only(a_values + e);
        source = row_of(operands.b.offsets, __ldg(operands.a.columns + e));
      }
      const unsigned through = total + inclusive_sum(source.size(), Lanes);
      if (const unsigned first = through - source.size(); first < through) {
        keys_[first] = static_cast<unsigned>(source.begin);
        if constexpr (!std::is_same_v<Value, char>) static_cast<Value*>(end())[first] = scale;
      }
      total = shuffle(through, last_lane);
    }
    __syncwarp();

    LaneProducts mine{.total = total};
    const unsigned most = __reduce_max_sync(all_lanes, total);
    const unsigned up_to_mine = row.vote(true) & all_lanes >> (warp_size - 1 - lane());
    unsigned carried = 0;
#pragma unroll
    for (unsigned k = 0; k < keys_per_lane; ++k) {
      mine.in_b[k] = no_key;
      if (k * Lanes >= most) continue;
      const unsigned number = k * Lanes + rank;
      const unsigned firsts = ballot(keys_[number] != no_key) & up_to_mine;
      const unsigned first =
          firsts != 0 ? number - lane() + (warp_size - 1 - __clz(firsts)) : carried;
      carried = shuffle(first, last_lane);
      mine.first[k] = first;
      if (number < total) mine.in_b[k] = keys_[first] + (number - first);
    }
    return mine;
  }

  /// Sorts the keys that the lanes hold into the places, from which no lane may still be reading.
  __device__ void store_sorted(LaneKeys& keys) const {
    sort_keys<Lanes>(keys);
    mine()[0] = {keys[0], keys[1], keys[2], keys[3]};
    mine()[1] = {keys[4], keys[5], keys[6], keys[7]};
    __syncwarp();
  }

 private:
  static_assert(keys_per_lane == 8);
  [[nodiscard]] __device__ uint4* mine() const {
    return reinterpret_cast<uint4*>(keys_) + 2 * (threadIdx.x % Lanes);
  }

  unsigned* keys_;
};

}  // namespace yoke::spgemm::detail::gpu
