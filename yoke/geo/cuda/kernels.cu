#include <cub/block/block_reduce.cuh>
#include <cuda/functional>
#include <cuda_fp16.h>

#include <yoke/geo/cuda/common.cuh>
#include <yoke/geo/cuda/kernels.hpp>

namespace yoke::geo::detail::kernels {
namespace {

constexpr int threads = 256;
/// Pairs of entries for each thread of a kernel that streams through a tile.
constexpr int pairs_each = 4;
/// The columns that a thread generates for its row.
constexpr int columns_each = side_multiple;

/// The arrays of a packed tile, two entries at a time.
struct Pairs {
  explicit Pairs(const TileView& matrix)
      : count(matrix.size() / 2),
        first_half(static_cast<__half2*>(matrix.bytes)),
        second_half(first_half + count),
        first_float(static_cast<float2*>(matrix.bytes)),
        last_float(first_float + count) {}

  [[nodiscard]] unsigned blocks() const { return blocks_for(count, threads * pairs_each); }

  template <class Body>
  __device__ void for_each(Body body) const {
#pragma unroll
    for (int step = 0; step < pairs_each; ++step) {
      const std::size_t i = (std::size_t{blockIdx.x} * pairs_each + step) * threads + threadIdx.x;
      if (i < count) body(i);
    }
  }

  std::size_t count;
  __half2* first_half;
  __half2* second_half;
  float2* first_float;
  float2* last_float;
};

__device__ double2 plus(double2 a, float2 b) { return {a.x + b.x, a.y + b.y}; }
__device__ float2 narrow(double2 a) { return {static_cast<float>(a.x), static_cast<float>(a.y)}; }

/// Stores what the type can hold of `value`, and returns the rest.
__device__ double2 store(double2 value, float2& to) {
  const float2 rounded = narrow(value);
  to = rounded;
  return {value.x - rounded.x, value.y - rounded.y};
}

__device__ double2 store(double2 value, __half2& to) {
  const __half2 rounded = __float22half2_rn(narrow(value));
  to = rounded;
  return {value.x - __low2float(rounded), value.y - __high2float(rounded)};
}

/// `plain` promises a plain lookup, and rows that are points and not blocks.
template <bool plain>
__global__ void __launch_bounds__(threads)
    generate_kernel(const __grid_constant__ Correlations correlations, TileView to) {
  const int row = static_cast<int>(blockIdx.x * threads + threadIdx.x);
  if (row >= to.rows) return;
  const auto in_row = correlations.row<plain>(row);
  const std::size_t size = static_cast<std::size_t>(to.rows) * to.columns;
#pragma unroll(plain ? 4 : 1)
  for (int step = 0; step < columns_each; ++step) {
    const int column = static_cast<int>(blockIdx.y) * columns_each + step;
    double value = in_row(column);
    if (!plain && correlations.rows > to.rows) {
      for (int part = row + to.rows; part < correlations.rows; part += to.rows) {
        value += correlations.row(part)(column);
      }
      value = value * to.rows / correlations.rows;
    }
    const std::size_t i = static_cast<std::size_t>(column) * to.rows + row;
    if (to.format == Format::doubles) {
      static_cast<double*>(to.bytes)[i] = value;
    } else {
      const auto rounded = static_cast<float>(value);
      static_cast<float*>(to.bytes)[i] = rounded;
      static_cast<float*>(to.bytes)[size + i] = static_cast<float>(value - rounded);
    }
  }
}

__global__ void identity_kernel(double* a, int side) {
  const int column = static_cast<int>(blockIdx.x);
  for (int row = static_cast<int>(threadIdx.x); row < side; row += threads) {
    a[static_cast<std::size_t>(column) * side + row] = row == column ? 1 : 0;
  }
}

/// Block j clears column j. The first column has nothing to clear, so its block reads the diagonal.
__global__ void finish_factor_kernel(double* a, int side, TileStats* stats) {
  const int first = static_cast<int>(threadIdx.x);
  const int column = static_cast<int>(blockIdx.x);
  for (int row = first; row < column; row += threads) {
    a[static_cast<std::size_t>(column) * side + row] = 0;
  }
  if (column != 0) return;

  double sum = 0;
  int weak = side;
  for (int i = first; i < side; i += threads) {
    const double pivot = a[static_cast<std::size_t>(i) * side + i];
    if (!(pivot * pivot >= least_squared_pivot)) weak = min(weak, i);
    sum += 2 * log(pivot);
  }
  sum = cub::BlockReduce<double, threads>().Sum(sum);
  weak = cub::BlockReduce<int, threads>().Reduce(weak, cuda::minimum<>());
  if (first != 0) return;
  stats->log_determinant = sum;
  if (stats->failed_pivot == 0 && weak < side) stats->failed_pivot = weak + 1;
}

__global__ void unpack_kernel(Pairs from, Format format, double2* __restrict__ to) {
  from.for_each([&](std::size_t i) {
    const double2 last = plus({}, from.last_float[i]);
    if (format == Format::floats) {
      to[i] = plus(last, from.first_float[i]);
    } else {
      const double2 sum =
          plus(plus(last, __half22float2(from.second_half[i])), __half22float2(from.first_half[i]));
      to[i] = {sum.x / halves_scale, sum.y / halves_scale};
    }
  });
}

__global__ void pack_floats_kernel(const double2* __restrict__ from, Pairs to) {
  to.for_each([&](std::size_t i) { store(store(from[i], to.first_float[i]), to.last_float[i]); });
}

/// A block for each column.
__global__ void pack_halves_kernel(const double2* __restrict__ from, const double* inverse,
                                   Pairs to, TileStats* stats) {
  const std::size_t column = blockIdx.x;
  const std::size_t length = to.count / gridDim.x;
  double squares = 0;
#pragma unroll pairs_each
  for (std::size_t i = column * length + threadIdx.x; i < (column + 1) * length; i += threads) {
    const double2 value = from[i];
    squares += value.x * value.x + value.y * value.y;
    const double2 rest = store({value.x * halves_scale, value.y * halves_scale}, to.first_half[i]);
    store(store(rest, to.second_half[i]), to.last_float[i]);
  }
  squares = cub::BlockReduce<double, threads>().Sum(squares);
  if (threadIdx.x != 0) return;
  const double pivot = 1 / inverse[column * (gridDim.x + 1)];
  atomicAdd(&stats->squared_norm, squares);
  atomicAdd(&stats->pivoted_norm, squares * pivot * pivot);
}

constexpr int solve_threads = 128;

/// A thread for each row, which it holds in registers. A triangle of fewer columns is filled up
/// with the identity.
__global__ void __launch_bounds__(solve_threads)
    solve_kernel(const double* __restrict__ lower, int lower_rows, double* __restrict__ b, int rows,
                 int columns) {
  __shared__ __align__(16) double by_column[narrow_solve][narrow_solve];
  const int row = static_cast<int>(blockIdx.x * solve_threads + threadIdx.x);
  double x[narrow_solve];
#pragma unroll
  for (int j = 0; j < narrow_solve; ++j) x[j] = row < rows && j < columns ? b[j * rows + row] : 0;
#pragma unroll 8
  for (int at = static_cast<int>(threadIdx.x); at < narrow_solve * narrow_solve;
       at += solve_threads) {
    const int i = at % narrow_solve;
    const int j = at / narrow_solve;
    const double identity = i == j ? 1 : 0;
    by_column[j][i] = j <= i && i < columns ? lower[j * lower_rows + i] : identity;
  }
  __syncthreads();
  if (const unsigned j = threadIdx.x; j < narrow_solve) by_column[j][j] = 1 / by_column[j][j];
  __syncthreads();
#pragma unroll
  for (int j = 0; j < narrow_solve; ++j) {
    x[j] *= by_column[j][j];
#pragma unroll
    for (int i = j + 1; i < narrow_solve; ++i) x[i] -= x[j] * by_column[j][i];
    if (row < rows && j < columns) b[j * rows + row] = x[j];
  }
}

}  // namespace

void solve_narrow(const double* lower, int lower_rows, TileView b, cudaStream_t stream) {
  solve_kernel<<<blocks_for(b.rows, solve_threads), solve_threads, 0, stream>>>(
      lower, lower_rows, b.doubles(), b.rows, b.columns);
  check_launch();
}

void generate(const CorrelationBlock& source, TileView to, cudaStream_t stream) {
  const dim3 blocks(blocks_for(to.rows, threads), blocks_for(to.columns, columns_each));
  const bool is_plain = source.lookup.is_plain() && source.row_points.rows == to.rows;
  const auto kernel = is_plain ? generate_kernel<true> : generate_kernel<false>;
  kernel<<<blocks, threads, 0, stream>>>(Correlations(source), to);
  check_launch();
}

void finish_factor(TileView a, TileStats* stats, cudaStream_t stream) {
  finish_factor_kernel<<<a.columns, threads, 0, stream>>>(a.doubles(), a.rows, stats);
  check_launch();
}

void fill_identity(TileView a, cudaStream_t stream) {
  identity_kernel<<<a.columns, threads, 0, stream>>>(a.doubles(), a.rows);
  check_launch();
}

void unpack(TileView from, double* to, cudaStream_t stream) {
  const Pairs pairs(from);
  unpack_kernel<<<pairs.blocks(), threads, 0, stream>>>(pairs, from.format,
                                                        reinterpret_cast<double2*>(to));
  check_launch();
}

void pack_floats(const double* from, TileView to, cudaStream_t stream) {
  const Pairs pairs(to);
  pack_floats_kernel<<<pairs.blocks(), threads, 0, stream>>>(reinterpret_cast<const double2*>(from),
                                                             pairs);
  check_launch();
}

void pack_halves(const double* from, TileView inverse, TileView to, TileStats* stats,
                 cudaStream_t stream) {
  pack_halves_kernel<<<to.columns, threads, 0, stream>>>(reinterpret_cast<const double2*>(from),
                                                         inverse.doubles(), Pairs(to), stats);
  check_launch();
}

}  // namespace yoke::geo::detail::kernels
