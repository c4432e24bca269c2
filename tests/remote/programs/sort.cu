// Sorts pairs with CUB, again and again, each time by new keys made from the last round's values.

#include <numeric>

#include <cub/device/device_radix_sort.cuh>

#include "workloads.hpp"

namespace programs {
namespace {

constexpr unsigned count = 1 << 20;

/// No two values have the same key in one round.
__host__ __device__ unsigned key_of(unsigned value, unsigned round) {
  const unsigned product = (value + round * 0x85ebca6bU) * 0x9e3779b1U;
  return product ^ (product >> 15);
}

__global__ void make_keys(unsigned* keys, const unsigned* values, unsigned round) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  keys[i] = key_of(values[i], round);
}

}  // namespace

void sort_keys(Rounds rounds) {
  std::vector<unsigned> order(count);
  std::iota(order.begin(), order.end(), 0);
  cub::DoubleBuffer<unsigned> keys(allocate<unsigned>(count), allocate<unsigned>(count));
  cub::DoubleBuffer<unsigned> values(upload(order), allocate<unsigned>(count));
  std::size_t scratch_bytes = 0;
  REQUIRE(cub::DeviceRadixSort::SortPairs(nullptr, scratch_bytes, keys, values, count));
  void* scratch = allocate<char>(scratch_bytes);
  std::printf("sorting %u pairs\n", count);

  for (unsigned round = 0; rounds.includes(round); ++round) {
    make_keys<<<count / 256, 256>>>(keys.Current(), values.Current(), round);
    REQUIRE(cub::DeviceRadixSort::SortPairs(scratch, scratch_bytes, keys, values, count));
    const std::vector<unsigned> sorted = download(keys.Current(), count);
    order = download(values.Current(), count);
    for (unsigned i = 0; i < count; ++i) {
      REQUIRE(order[i] < count && sorted[i] == key_of(order[i], round));
      REQUIRE(i == 0 || sorted[i - 1] < sorted[i]);
    }
  }
  std::printf("the values add up to %llu\n", std::accumulate(order.begin(), order.end(), Word{0}));
  rounds.report(digest(order));
}

}  // namespace programs
