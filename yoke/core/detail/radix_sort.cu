#include <algorithm>
#include <cstdint>
#include <type_traits>

#include <cub/device/device_radix_sort.cuh>

#include <yoke/core/detail/cuda.cuh>
#include <yoke/core/sort.hpp>

namespace yoke::detail {
namespace {

template <class Value>
bool sort_with(const Device& gpu, const RadixSort& sort) {
  cudaStream_t stream = activate(gpu).stream;
  cub::DoubleBuffer<std::uint64_t> keys(sort.keys, sort.spare_keys);
  std::size_t bytes = 0;
  // CUB is called twice: to ask how much scratch memory it wants, and to do the work.
  const auto call = [&](void* scratch) {
    if constexpr (std::is_void_v<Value>) {
      return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, sort.count, sort.first_bit,
                                            sort.end_bit, stream);
    } else {
      cub::DoubleBuffer<Value> values(static_cast<Value*>(sort.values),
                                      static_cast<Value*>(sort.spare_values));
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, values, sort.count,
                                             sort.first_bit, sort.end_bit, stream);
    }
  };
  check_cuda(call(nullptr), "sizing a sort");
  Buffer<std::byte> scratch(gpu, std::max<std::size_t>(bytes, 1));
  check_cuda(call(scratch.data()), "sorting");
  return keys.Current() != sort.keys;
}

}  // namespace

bool radix_sort_on_gpu(const Device& gpu, const RadixSort& sort) {
  if (sort.value_size == 0) return sort_with<void>(gpu, sort);
  return sort.value_size == 4 ? sort_with<std::uint32_t>(gpu, sort)
                              : sort_with<std::uint64_t>(gpu, sort);
}

}  // namespace yoke::detail
