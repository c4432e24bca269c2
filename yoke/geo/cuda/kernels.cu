#include <cub/block/block_reduce.cuh>
#include <cuda/functional>
#include <cuda_fp16.h>

#include <yoke/core/cuda.cuh>
#include <yoke/geo/cuda/kernels.hpp>

namespace yoke::geo::detail::kernels {
namespace {

constexpr int threads = 256;
/// Pairs of entries for each thread of a kernel that streams through a tile.
constexpr int pairs_each = 4;
/// The columns that a thread generates for its row.
constexpr int columns_each = side_multiple;

unsigned blocks_for(std::size_t items, std::size_t each) {
  return static_cast<unsigned>((items + each - 1) / each);
}

void check_launch() { yoke::detail::check_cuda(cudaGetLastError(), "starting a kernel"); }

/// The arrays of a packed tile, two entries at a time.
struct Pairs {
  explicit Pairs(const Matrix& matrix)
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

/// Neighbours along the curve mostly need the same piece, so a warp's loads of it are broadcasts.
__global__ void __launch_bounds__(threads)
    generate_kernel(const double* __restrict__ row_points, const double* __restrict__ column_points,
                    const double* __restrict__ coefficients, table::Lookup lookup, Matrix to) {
  const int row = static_cast<int>(blockIdx.x * threads + threadIdx.x);
  if (row >= to.rows) return;
  const double x = row_points[row];
  const double y = row_points[to.rows + row];
  const double z = row_points[2 * to.rows + row];
  const std::size_t size = static_cast<std::size_t>(to.rows) * to.columns;
#pragma unroll 4
  for (int step = 0; step < columns_each; ++step) {
    const int column = static_cast<int>(blockIdx.y) * columns_each + step;
    const double dx = x - column_points[column];
    const double dy = y - column_points[to.columns + column];
    const double dz = z - column_points[2 * to.columns + column];
    const double value = row == column && row_points == column_points
                             ? 1
                             : table::evaluate(dx * dx + dy * dy + dz * dz, coefficients, lookup);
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

/// Block j clears column j. The first column has nothing to clear, so its block reads the diagonal.
__global__ void finish_factor_kernel(double* a, int side, Note* note) {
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
  note->log_determinant = sum;
  if (note->failed_pivot == 0 && weak < side) note->failed_pivot = weak + 1;
}

constexpr int square_rows = 16;
constexpr int square_lanes = 64;

/// The sums are made in a fixed order, so that a variance has the same bits on every run.
__global__ void row_squares_kernel(const double* a, int rows, int columns, double* sums) {
  __shared__ double parts[square_lanes][square_rows];
  const std::size_t row = blockIdx.x * square_rows + threadIdx.x;
  double sum = 0;
  for (int column = static_cast<int>(threadIdx.y); column < columns; column += square_lanes) {
    const double entry = a[static_cast<std::size_t>(column) * rows + row];
    sum += entry * entry;
  }
  parts[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y != 0) return;
  for (int lane = 1; lane < square_lanes; ++lane) sum += parts[lane][threadIdx.x];
  sums[row] += sum;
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

__global__ void pack_halves_kernel(const double2* __restrict__ from, Pairs to, Note* note) {
  double squares = 0;
  to.for_each([&](std::size_t i) {
    const double2 value = from[i];
    squares += value.x * value.x + value.y * value.y;
    const double2 rest = store({value.x * halves_scale, value.y * halves_scale}, to.first_half[i]);
    store(store(rest, to.second_half[i]), to.last_float[i]);
  });
  squares = cub::BlockReduce<double, threads>().Sum(squares);
  if (threadIdx.x == 0) atomicAdd(&note->squared_norm, squares);
}

}  // namespace

void generate(Matrix row_points, Matrix column_points, const double* coefficients,
              const table::Lookup& lookup, Matrix to, cudaStream_t stream) {
  const dim3 blocks(blocks_for(to.rows, threads), blocks_for(to.columns, columns_each));
  generate_kernel<<<blocks, threads, 0, stream>>>(row_points.doubles(), column_points.doubles(),
                                                  coefficients, lookup, to);
  check_launch();
}

void finish_factor(Matrix a, Note* note, cudaStream_t stream) {
  finish_factor_kernel<<<a.columns, threads, 0, stream>>>(a.doubles(), a.rows, note);
  check_launch();
}

void add_row_squares(Matrix a, double* sums, cudaStream_t stream) {
  static_assert(side_multiple % square_rows == 0);
  row_squares_kernel<<<a.rows / square_rows, dim3(square_rows, square_lanes), 0, stream>>>(
      a.doubles(), a.rows, a.columns, sums);
  check_launch();
}

void unpack(Matrix from, double* to, cudaStream_t stream) {
  const Pairs pairs(from);
  unpack_kernel<<<pairs.blocks(), threads, 0, stream>>>(pairs, from.format,
                                                        reinterpret_cast<double2*>(to));
  check_launch();
}

void pack_floats(const double* from, Matrix to, cudaStream_t stream) {
  const Pairs pairs(to);
  pack_floats_kernel<<<pairs.blocks(), threads, 0, stream>>>(reinterpret_cast<const double2*>(from),
                                                             pairs);
  check_launch();
}

void pack_halves(const double* from, Matrix to, Note* note, cudaStream_t stream) {
  const Pairs pairs(to);
  pack_halves_kernel<<<pairs.blocks(), threads, 0, stream>>>(reinterpret_cast<const double2*>(from),
                                                             pairs, note);
  check_launch();
}

}  // namespace yoke::geo::detail::kernels
