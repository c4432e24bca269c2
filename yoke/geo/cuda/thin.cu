// Products of a few rows with a tile that cuBLAS cannot read, as it is packed or not stored at all.

#include <cuda_fp16.h>

#include <yoke/geo/cuda/common.cuh>
#include <yoke/geo/cuda/kernels.hpp>

namespace yoke::geo::detail::kernels {
namespace {

/// A block makes this many sums for each row, and each sum is shared among so many threads.
constexpr int sums_each = side_multiple;
constexpr int lanes = 32;
constexpr int threads = sums_each * lanes;
/// The rows that one pass over the tile serves.
constexpr int rows_each = 4;

/// Which sum a thread works on, and which of its terms. Threads side by side read down a column.
struct ThreadPosition {
  __device__ explicit ThreadPosition(Transpose transpose)
      : within(static_cast<int>(transpose == Transpose::yes ? threadIdx.x % sums_each
                                                            : threadIdx.x / lanes)),
        lane(static_cast<int>(transpose == Transpose::yes ? threadIdx.x / sums_each
                                                          : threadIdx.x % lanes)),
        sum(static_cast<int>(blockIdx.x) * sums_each + within) {}

  /// In lane 0, the total of all lanes' parts. The order is fixed, so every run has the same bits.
  [[nodiscard]] __device__ double total(double part) const {
    __shared__ double parts[lanes][sums_each + 1];
    parts[lane][within] = part;
    __syncthreads();
    for (int other = 1; other < lanes && lane == 0; ++other) part += parts[other][within];
    __syncthreads();
    return part;
  }

  int within;
  int lane;
  int sum;
};

/// c(r, sum) -= Σ a(r, k) entry(k)
template <class Entry>
__device__ void subtract_sums(const TileView& a, const ThreadPosition& place, Entry entry,
                              const TileView& c) {
  const int first = static_cast<int>(blockIdx.y) * rows_each;
  const double* const left = static_cast<const double*>(a.bytes) + first;
  double parts[rows_each] = {};
#pragma unroll 4
  for (int k = place.lane; k < a.columns; k += lanes) {
    const double value = entry(k);
    for (int r = 0; r < rows_each; ++r) {
      if (first + r < a.rows) parts[r] += value * left[k * a.rows + r];
    }
  }
  for (int r = 0; r < rows_each; ++r) {
    if (first + r >= a.rows) break;
    const double total = place.total(parts[r]);
    if (place.lane == 0) static_cast<double*>(c.bytes)[place.sum * c.rows + first + r] -= total;
  }
}

__global__ void __launch_bounds__(threads)
    packed_kernel(TileView a, TileView b, Transpose transpose, TileView c) {
  const ThreadPosition place(transpose);
  const int size = b.rows * b.columns;
  const auto* const halves = static_cast<const __half*>(b.bytes);
  const float* const rest = static_cast<const float*>(b.bytes) + size;
  const auto entry = [&](int k) {
    const int i = transpose == Transpose::yes ? k * b.rows + place.sum : place.sum * b.rows + k;
    const double sum = double{rest[i]} + __half2float(halves[size + i]) + __half2float(halves[i]);
    return sum / halves_scale;
  };
  subtract_sums(a, place, entry, c);
}

__global__ void __launch_bounds__(threads)
    correlations_kernel(TileView a, const __grid_constant__ Correlations h, TileView c) {
  const ThreadPosition place(Transpose::yes);
  const auto in_row = h.row(place.sum);
  const auto entry = [&](int k) {
    if (h.on_diagonal && k >= place.sum) return k == place.sum ? 0.5 : 0;
    return in_row(k);
  };
  subtract_sums(a, place, entry, c);
}

__global__ void __launch_bounds__(threads) row_squares_kernel(TileView a, double* sums) {
  const ThreadPosition place(Transpose::yes);
  double part = 0;
#pragma unroll 4
  for (int k = place.lane; k < a.columns; k += lanes) {
    const double entry = static_cast<const double*>(a.bytes)[k * a.rows + place.sum];
    part += entry * entry;
  }
  const double total = place.total(part);
  if (place.lane == 0) sums[place.sum] += total;
}

dim3 blocks_of(TileView c) {
  return {blocks_for(c.columns, sums_each), blocks_for(c.rows, rows_each)};
}

}  // namespace

void subtract_thin_product(TileView a, TileView b, Transpose transpose, TileView c,
                           cudaStream_t stream) {
  packed_kernel<<<blocks_of(c), threads, 0, stream>>>(a, b, transpose, c);
  check_launch();
}

void subtract_correlations(TileView a, const CorrelationBlock& h, TileView c, cudaStream_t stream) {
  correlations_kernel<<<blocks_of(c), threads, 0, stream>>>(a, Correlations(h), c);
  check_launch();
}

void add_row_squares(TileView a, double* sums, cudaStream_t stream) {
  row_squares_kernel<<<blocks_for(a.rows, sums_each), threads, 0, stream>>>(a, sums);
  check_launch();
}

}  // namespace yoke::geo::detail::kernels
