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
struct Place {
  __device__ explicit Place(Way way)
      : within(
            static_cast<int>(way == Way::forward ? threadIdx.x % sums_each : threadIdx.x / lanes)),
        lane(static_cast<int>(way == Way::forward ? threadIdx.x / sums_each : threadIdx.x % lanes)),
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
__device__ void subtract_sums(const Matrix& a, const Place& place, Entry entry, const Matrix& c) {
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

__global__ void __launch_bounds__(threads) packed_kernel(Matrix a, Matrix b, Way way, Matrix c) {
  const Place place(way);
  const int size = b.rows * b.columns;
  const auto* const halves = static_cast<const __half*>(b.bytes);
  const float* const rest = static_cast<const float*>(b.bytes) + size;
  const auto entry = [&](int k) {
    const int i = way == Way::forward ? k * b.rows + place.sum : place.sum * b.rows + k;
    const double sum = double{rest[i]} + __half2float(halves[size + i]) + __half2float(halves[i]);
    return sum / halves_scale;
  };
  subtract_sums(a, place, entry, c);
}

__global__ void __launch_bounds__(threads) correlations_kernel(Matrix a, Correlations h, Matrix c) {
  const Place place(Way::forward);
  const auto in_row = h.row(place.sum);
  const auto entry = [&](int k) {
    if (h.on_diagonal && k >= place.sum) return k == place.sum ? 0.5 : 0;
    return in_row(k);
  };
  subtract_sums(a, place, entry, c);
}

__global__ void __launch_bounds__(threads) row_squares_kernel(Matrix a, double* sums) {
  const Place place(Way::forward);
  double part = 0;
#pragma unroll 4
  for (int k = place.lane; k < a.columns; k += lanes) {
    const double entry = static_cast<const double*>(a.bytes)[k * a.rows + place.sum];
    part += entry * entry;
  }
  const double total = place.total(part);
  if (place.lane == 0) sums[place.sum] += total;
}

dim3 blocks_of(Matrix c) {
  return {blocks_for(c.columns, sums_each), blocks_for(c.rows, rows_each)};
}

}  // namespace

void subtract_thin_product(Matrix a, Matrix b, Way way, Matrix c, cudaStream_t stream) {
  packed_kernel<<<blocks_of(c), threads, 0, stream>>>(a, b, way, c);
  check_launch();
}

void subtract_correlations(Matrix a, const Source& h, Matrix c, cudaStream_t stream) {
  correlations_kernel<<<blocks_of(c), threads, 0, stream>>>(a, Correlations(h), c);
  check_launch();
}

void add_row_squares(Matrix a, double* sums, cudaStream_t stream) {
  row_squares_kernel<<<blocks_for(a.rows, sums_each), threads, 0, stream>>>(a, sums);
  check_launch();
}

}  // namespace yoke::geo::detail::kernels
