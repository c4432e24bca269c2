#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>

#include <cub/device/device_radix_sort.cuh>

#include <yoke/core/detail/cuda.cuh>
#include <yoke/spgemm/backend/transpose.hpp>

namespace yoke::spgemm::detail {
namespace {

using yoke::detail::check_cuda;

template <class Body>
__global__ void for_each_kernel(Offset size, Body body) {
  const Offset stride = Offset{gridDim.x} * blockDim.x;
  for (Offset i = Offset{blockIdx.x} * blockDim.x + threadIdx.x; i < size; i += stride) body(i);
}

template <class Body>
void for_each(const Device& device, Offset size, Body body) {
  constexpr unsigned threads = 256;
  const auto context = yoke::detail::activate(device);
  const auto blocks = std::min<Offset>(size / threads + 1, 32 * context.multiprocessors);
  for_each_kernel<<<static_cast<unsigned>(blocks), threads, 0, context.stream>>>(size, body);
  check_cuda(cudaGetLastError(), "transposing");
}

/// How many of some ascending values are less than `limit`.
template <class T>
__device__ Offset count_below(const T* values, Offset size, Offset limit) {
  Offset low = 0;
  while (low < size) {
    const Offset middle = low + (size - low) / 2;
    if (values[middle] < limit) {
      low = middle + 1;
    } else {
      size = middle;
    }
  }
  return low;
}

/// The sort is stable, so the rows of each column stay in order.
void sort_by_column(const Device& device, Index width, Buffer<Index>& columns,
                    Buffer<Offset>& origins) {
  Buffer<Index> other_columns(device, columns.size());
  Buffer<Offset> other_origins(device, origins.size());
  cub::DoubleBuffer<Index> keys(columns.data(), other_columns.data());
  cub::DoubleBuffer<Offset> values(origins.data(), other_origins.data());
  const auto stream = yoke::detail::activate(device).stream;
  const auto bits = static_cast<int>(std::bit_width(width));
  std::size_t bytes = 0;
  const auto sort = [&](void* scratch) {
    check_cuda(cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, values, columns.size(), 0,
                                               bits, stream),
               "transposing");
  };
  sort(nullptr);
  Buffer<std::byte> scratch(device, std::max<std::size_t>(bytes, 1));
  sort(scratch.data());
  if (keys.Current() != columns.data()) columns = std::move(other_columns);
  if (values.Current() != origins.data()) origins = std::move(other_origins);
}

}  // namespace

Transposed transpose_on_cuda(const Device& device, CsrPattern matrix) {
  Transposed result{Buffer<Offset>(device, std::size_t{matrix.cols} + 1),
                    Buffer<Index>(device, matrix.entries), Buffer<Offset>(device, matrix.entries)};
  Index* columns = result.columns.data();
  Offset* origins = result.origins.data();
  for_each(device, matrix.entries, [=] __device__(Offset i) {
    columns[i] = matrix.columns[i];
    origins[i] = i;
  });
  if (matrix.entries > 0) sort_by_column(device, matrix.cols, result.columns, result.origins);

  columns = result.columns.data();
  origins = result.origins.data();
  Offset* const offsets = result.offsets.data();
  for_each(device, result.offsets.size(), [=] __device__(Offset column) {
    offsets[column] = count_below(columns, matrix.entries, column);
  });
  // An entry's row is the number of rows that end at or before it.
  for_each(device, matrix.entries, [=] __device__(Offset i) {
    columns[i] = static_cast<Index>(count_below(matrix.offsets + 1, matrix.rows, origins[i] + 1));
  });
  return result;
}

template <class Value>
void gather_on_cuda(const Buffer<Offset>& origins, const Value* from, Value* to) {
  const Offset* const places = origins.data();
  for_each(origins.device(), origins.size(), [=] __device__(Offset i) { to[i] = from[places[i]]; });
}

template void gather_on_cuda(const Buffer<Offset>&, const double*, double*);
template void gather_on_cuda(const Buffer<Offset>&, const float*, float*);
template void gather_on_cuda(const Buffer<Offset>&, const Complex*, Complex*);
template void gather_on_cuda(const Buffer<Offset>&, const Index*, Index*);

}  // namespace yoke::spgemm::detail
