// The kernels of Vecchia's approximation: a thread for each search, and a warp for each term.

#include <algorithm>

#include <yoke/geo/cuda/common.cuh>
#include <yoke/geo/vecchia/neighbors.hpp>
#include <yoke/geo/vecchia/term_kernels.hpp>

namespace yoke::geo::detail {
namespace {

using yoke::detail::check_cuda;

constexpr int warp_size = 32;
constexpr unsigned whole_warp = 0xFFFFFFFF;
constexpr int most_warps = 4;

__global__ void neighbors_kernel(NeighborSearch search) {
  extern __shared__ std::uint64_t keys[];
  const std::uint32_t query = blockIdx.x * blockDim.x + threadIdx.x;
  if (query < search.count) {
    find_neighbors(search, query, keys + threadIdx.x, static_cast<int>(blockDim.x));
  }
}

/// The factor is kept by columns, each from the top of its diagonal block, so that a warp reads a
/// column without conflicts. Two more entries spread a row over the banks.
__host__ __device__ int column_length(int side, int block) { return side - term_block * block + 2; }
__host__ __device__ int block_start(int side, int block) {
  return term_block * block * (side + 2 - 2 * (block - 1));
}

/// Where a warp's arrays start, in doubles.
struct Workspace {
  __host__ __device__ Workspace(int neighbors, SumLayout layout) {
    const int side = padded_side(neighbors);
    sites = block_start(side, side / term_block);
    whitening = sites + side * static_cast<int>(sizeof(table::Site) / sizeof(double));
    positions = whitening + side;
    whitened = positions + side / 2;
    solved = whitened + layout.columns * (1 + layout.tangents);
    const int vectors = layout.tangents == 0 ? 0 : layout.columns + layout.tangents;
    size = (solved + vectors * (side + 1) + 1) / 2 * 2;
  }

  int sites;
  int whitening;
  int positions;
  int whitened;
  int solved;
  int size;
};

__device__ double from_lane(double value, int lane) { return __shfl_sync(whole_warp, value, lane); }

/// One term, on which all lanes of a warp work together. Lanes take the rows in turn.
template <bool plain>
class WarpTerm {
 public:
  __device__ WarpTerm(const TermBatch& batch, const table::Lookup& lookup, const Workspace& at,
                      double* memory, std::uint32_t term)
      : batch_(batch),
        lookup_(lookup),
        term_(term),
        lane_(static_cast<int>(threadIdx.x) % warp_size),
        factor_(memory),
        sites_(reinterpret_cast<table::Site*>(memory + at.sites)),
        whitening_(memory + at.whitening),
        positions_(reinterpret_cast<std::int32_t*>(memory + at.positions)),
        whitened_(memory + at.whitened),
        solved_(memory + at.solved) {}

  __device__ void run(double* sums) {
    gather();
    generate();
    if (!factorise() && lane_ == 0) atomicMin(batch_.singular, batch_.first + term_);
    find_whitening();
    if (batch_.weights != nullptr) {
      write_weights();
    } else {
      add_likelihood(sums);
      if (batch_.layout.tangents > 0) add_derivatives(sums);
    }
    __syncwarp();
  }

 private:
  /// Indexed by row. The diagonal ends up with the inverses of the pivots.
  [[nodiscard]] __device__ double* column(int k) const {
    const int block = k / term_block;
    return factor_ + block_start(side_, block) + k % term_block * column_length(side_, block) -
           term_block * block;
  }
  [[nodiscard]] __device__ double* solved(int i) const { return solved_ + i * (side_ + 1); }

  __device__ void gather() {
    const std::int32_t* const list = batch_.neighbor_lists + std::size_t{term_} * batch_.neighbors;
    int found = 0;
    for (int i = 0; i < batch_.neighbors; i += warp_size) {
      found +=
          __popc(__ballot_sync(whole_warp, i + lane_ < batch_.neighbors && list[i + lane_] >= 0));
    }
    side_ = padded_side(found);
    last_ = side_ - 1;
    first_ = last_ - found;
    for (int i = lane_; i < side_; i += warp_size) {
      for (int k = 0; k < first_; ++k) column(k)[i] = i == k ? 1 : 0;
      if (i < first_) continue;
      positions_[i] = i < last_ ? list[i - first_] : -1;
      sites_[i] = i < last_ ? batch_.sites[positions_[i]] : *target();
      // Kriging needs no pivot for the target, whose own may be 0.
      column(i)[i] =
          table::variance_of(sites_[i], lookup_) * (i == last_ && batch_.weights ? 2 : 1);
    }
    __syncwarp();
  }

  [[nodiscard]] __device__ const table::Site* target() const {
    return batch_.targets + std::size_t{term_} * batch_.support;
  }

  /// Calls `visit(counts, i, k, gap)` for pairs of rows, each of which counts once, and then
  /// `end_row(i)`. In each step, all lanes have different rows k, and the work is even.
  template <class Visit, class EndRow>
  __device__ void for_each_pair(Visit visit, EndRow end_row) const {
    const int count = side_ - first_;
    for (int top = first_; top < side_; top += warp_size) {
      const int i = top + lane_;
      const table::Site site = sites_[min(i, last_)];
      const int steps = i > last_ ? 0 : (count - (2 * (i - first_) >= count ? 1 : 0)) / 2;
#pragma unroll(plain ? 3 : 1)
      for (int step = 1; step <= count / 2; ++step) {
        const int k = i + step > last_ ? i + step - count : i + step;
        visit(step <= steps, i, k, table::gap_between(site, sites_[min(k, last_)]));
      }
      end_row(i);
    }
    __syncwarp();
  }

  __device__ void generate() {
    for_each_pair(
        [&](bool counts, int i, int k, const table::Gap& gap) {
          const double entry = table::covariance<plain>(gap, batch_.coefficients, lookup_);
          if (counts) column(min(i, k))[max(i, k)] = entry;
        },
        [](int) {});
    if (!plain && batch_.support > 1) average_over_block();
  }

  __device__ void average_over_block() {
    for (int k = first_ + lane_; k < last_; k += warp_size) {
      double sum = column(k)[last_];
      for (int part = 1; part < batch_.support; ++part) {
        sum += table::covariance(table::gap_between(target()[part], sites_[k]), batch_.coefficients,
                                 lookup_);
      }
      column(k)[last_] = sum / batch_.support;
    }
    __syncwarp();
  }

  /// Row i of the block of columns at `top`, less the products of the columns before it.
  __device__ void reduce(int i, int top, double (&entries)[term_block]) const {
#pragma unroll
    for (int c = 0; c < term_block; ++c) entries[c] = column(top + c)[i];
    const double* earlier = factor_;
    for (int length = side_ + 2; length > side_ + 2 - top; length -= term_block) {
#pragma unroll
      for (int k = 0; k < term_block; ++k, earlier += length) {
        const double own = earlier[i];
        const double2 upper = *reinterpret_cast<const double2*>(earlier + top);
        const double2 lower = *reinterpret_cast<const double2*>(earlier + top + 2);
        entries[0] -= own * upper.x;
        entries[1] -= own * upper.y;
        entries[2] -= own * lower.x;
        entries[3] -= own * lower.y;
      }
      earlier -= term_block;
    }
  }

  /// Left-looking, by blocks of columns. The first lanes have the diagonal block.
  __device__ bool factorise() {
    bool is_sound = true;
    for (int top = 0; top < side_; top += term_block) {
      double diagonal_block[term_block][term_block];
      for (int rows = top; rows < side_; rows += warp_size) {
        const int i = min(rows + lane_, last_);
        const double variance = column(min(i, top + term_block - 1))[i];
        double entries[term_block];
        reduce(i, top, entries);
        __syncwarp();
#pragma unroll
        for (int c = 0; c < term_block; ++c) {
          if (rows == top) {
            is_sound &= lane_ != c || entries[c] > least_pivot_share * variance;
            diagonal_block[c][c] = rsqrt(from_lane(entries[c], c));
          }
          entries[c] *= diagonal_block[c][c];
#pragma unroll
          for (int r = c + 1; r < term_block; ++r) {
            if (rows == top) diagonal_block[r][c] = from_lane(entries[c], r);
            entries[r] -= entries[c] * diagonal_block[r][c];
          }
          if (rows + lane_ < side_)
            column(top + c)[i] = i == top + c ? diagonal_block[c][c] : entries[c];
        }
      }
      __syncwarp();
    }
    return __all_sync(whole_warp, is_sound);
  }

  /// Solves with L' for the last unit vector. Each lane has a column, from the last ones back.
  __device__ void find_whitening() {
    for (int top = last_ / warp_size * warp_size; top >= 0; top -= warp_size) {
      const int k = min(top + lane_, last_);
      const int end = min(top + warp_size, side_);
      const double* const entries = column(k);
      const double inverse_pivot = entries[k];
      double rest = k == last_ ? 1 : 0;
      for (int i = end; i < side_; ++i) rest -= entries[i] * whitening_[i];
#pragma unroll 4
      for (int i = end - 1; i > top; --i) {
        const double known = from_lane(rest * inverse_pivot, i - top);
        if (k < i) rest -= entries[i] * known;
      }
      if (top + lane_ < side_) whitening_[k] = rest * inverse_pivot;
      __syncwarp();
    }
  }

  __device__ void write_weights() const {
    double* const weights = batch_.weights + std::size_t{term_} * (batch_.neighbors + 1);
    const double pivot = 1 / whitening_[last_];
    for (int i = lane_; i < batch_.neighbors; i += warp_size) {
      weights[i] = first_ + i < last_ ? -whitening_[first_ + i] * pivot : 0;
    }
    if (lane_ != 0) return;
    weights[batch_.neighbors] = 2 * table::variance_of(sites_[last_], lookup_) - pivot * pivot;
  }

  // Only this warp adds to its sums, so atomics keep their order. They just do not wait.

  __device__ void add_likelihood(double* sums) const {
    const SumLayout layout = batch_.layout;
    const int columns = layout.columns;
    for (int j = 0; j < columns; ++j) {
      double sum = 0;
      for (int i = first_ + lane_; i < side_; i += warp_size) {
        const double entry = i < last_ ? batch_.design[std::size_t{1} * positions_[i] * columns + j]
                                       : batch_.target_design[std::size_t{term_} * columns + j];
        if (layout.tangents > 0) solved(j)[i] = entry;
        sum += entry * whitening_[i];
      }
      for (int other = warp_size / 2; other > 0; other /= 2)
        sum += __shfl_xor_sync(whole_warp, sum, other);
      if (lane_ == 0) whitened_[j] = sum;
    }
    __syncwarp();
    if (lane_ == 0) atomicAdd(sums + SumLayout::log_determinant, -2 * log(whitening_[last_]));
    for (int entry = lane_; entry < columns * columns; entry += warp_size) {
      atomicAdd(sums + layout.gram(entry), whitened_[entry / columns] * whitened_[entry % columns]);
    }
  }

  /// The tangent's matrix, less its proportion of Σ, times the whitening vector.
  __device__ void multiply(const table::Tangent& tangent, double* product) const {
    for (int i = first_ + lane_; i < side_; i += warp_size) {
      product[i] = table::change_of(sites_[i], lookup_, tangent) * whitening_[i];
    }
    __syncwarp();
    if (tangent.is_diagonal) return;
    double sum = 0;
    for_each_pair(
        [&](bool counts, int i, int k, const table::Gap& gap) {
          const double entry = table::change_of<plain>(gap, batch_.coefficients, lookup_, tangent);
          if (counts) {
            sum += entry * whitening_[k];
            product[k] += entry * whitening_[i];
          }
          __syncwarp();
        },
        [&](int i) {
          if (i < side_) product[i] += sum;
          sum = 0;
          __syncwarp();
        });
  }

  /// Solves with L for a few vectors at once. Each lane has a row.
  __device__ void solve(int first_vector, int end_vector) const {
    constexpr int most = 3;
    for (int top = first_; top < side_; top += warp_size) {
      const int i = min(top + lane_, last_);
      const double inverse_pivot = column(i)[i];
      for (int j = first_vector; j < end_vector; j += most) {
        double* vectors[most];
        double rest[most];
#pragma unroll
        for (int v = 0; v < most; ++v) {
          vectors[v] = solved(min(j + v, end_vector - 1));
          rest[v] = vectors[v][i];
        }
        for (int k = first_; k < min(top + warp_size, side_) - 1; ++k) {
          const double entry = k < i ? column(k)[i] : 0;
#pragma unroll
          for (int v = 0; v < most; ++v) {
            rest[v] -=
                entry * (k < top ? vectors[v][k] : from_lane(rest[v] * inverse_pivot, k - top));
          }
        }
        __syncwarp();
#pragma unroll
        for (int v = 0; v < most; ++v) {
          if (top + lane_ < side_) vectors[v][i] = rest[v] * inverse_pivot;
        }
      }
      __syncwarp();
    }
  }

  __device__ void add_derivatives(double* sums) const {
    const SumLayout layout = batch_.layout;
    const int columns = layout.columns;
    const int tangents = layout.tangents;
    const int vectors = columns + tangents;
    for (int p = 0; p < tangents; ++p) multiply(batch_.tangents[p], solved(columns + p));
    solve(0, vectors);
    for (int p = lane_; p < tangents; p += warp_size) {
      atomicAdd(sums + layout.trace(p),
                solved(columns + p)[last_] += batch_.tangents[p].proportion);
    }
    __syncwarp();
    double* const products = whitened_ + columns;
    for (int entry = lane_; entry < tangents * vectors; entry += warp_size) {
      const int p = entry / vectors;
      const int j = entry % vectors;
      const double* const a = solved(columns + p);
      const double* const b = solved(j);
      double product = 0.5 * a[last_] * b[last_];
#pragma unroll 4
      for (int i = first_; i < last_; ++i) product += a[i] * b[i];
      if (j < columns) {
        products[p * columns + j] = product;
      } else if (j - columns <= p) {
        atomicAdd(sums + layout.information(p * tangents + j - columns), product);
      }
    }
    __syncwarp();
    const int square = columns * columns;
    for (int entry = lane_; entry < tangents * square; entry += warp_size) {
      atomicAdd(sums + layout.cross(entry / square, entry % square),
                products[entry / columns] * whitened_[entry % columns]);
    }
  }

  const TermBatch& batch_;
  const table::Lookup& lookup_;
  std::uint32_t term_;
  int lane_;
  int side_ = 0;
  int first_ = 0;  ///< The first row that is not padding.
  int last_ = 0;
  double* factor_;
  table::Site* sites_;
  double* whitening_;
  std::int32_t* positions_;
  double* whitened_;  ///< The target's row of the design, and then room for each tangent's.
  double* solved_;    ///< The design's columns, and then a vector for each tangent.
};

/// `plain` promises a plain lookup, and targets that are points. Without `in_shared`, each warp has
/// its workspace in `overflow`.
template <bool plain, bool in_shared>
__global__ void __launch_bounds__(most_warps* warp_size, plain ? 6 : 4)
    terms_kernel(const __grid_constant__ TermBatch batch,
                 const __grid_constant__ table::Lookup lookup, Workspace at, double* partial_sums,
                 double* overflow) {
  extern __shared__ double2 workspaces[];
  const std::uint32_t warp = (blockIdx.x * blockDim.x + threadIdx.x) / warp_size;
  double* const memory =
      in_shared ? reinterpret_cast<double*>(workspaces) + threadIdx.x / warp_size * at.size
                : overflow + std::size_t{warp} * at.size;
  for (std::uint32_t term = warp; term < batch.count; term += gridDim.x * blockDim.x / warp_size) {
    WarpTerm<plain>(batch, lookup, at, memory, term)
        .run(partial_sums + std::size_t{warp} * batch.layout.size());
  }
}

template <class Kernel>
void allow_shared(Kernel kernel, std::size_t bytes) {
  check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  static_cast<int>(bytes)),
             "preparing a kernel");
}

}  // namespace

void find_neighbors_on_gpu(const Device& gpu, const NeighborSearch& search) {
  const yoke::detail::CudaContext context = yoke::detail::activate(gpu);
  const std::size_t bytes_each = search.neighbors * sizeof(std::uint64_t);
  const std::size_t threads =
      std::min<std::size_t>(context.shared_bytes / bytes_each, 2 * warp_size);
  allow_shared(neighbors_kernel, context.shared_bytes);
  neighbors_kernel<<<kernels::blocks_for(search.count, threads), threads, threads * bytes_each,
                     context.stream>>>(search);
  kernels::check_launch();
}

void add_terms_on_gpu(const Device& gpu, const TermBatch& batch, const table::Lookup& lookup,
                      Buffer<double>& partial_sums) {
  const yoke::detail::CudaContext context = yoke::detail::activate(gpu);
  const Workspace at(batch.neighbors, batch.layout);
  const std::size_t bytes_each = at.size * sizeof(double);
  const bool in_shared = bytes_each <= context.shared_bytes;
  const auto kernel = !in_shared                                ? terms_kernel<false, false>
                      : lookup.is_plain() && batch.support == 1 ? terms_kernel<true, true>
                                                                : terms_kernel<false, true>;
  // Small blocks leave less of the shared memory unused.
  const std::size_t warps =
      std::clamp<std::size_t>(context.shared_bytes / bytes_each / 6, 1, most_warps);
  const std::size_t shared = in_shared ? warps * bytes_each : 0;
  allow_shared(kernel, context.shared_bytes);
  int resident = 4;
  if (in_shared) {
    check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                   &resident, kernel, static_cast<int>(warps * warp_size), shared),
               "preparing a kernel");
  }
  const std::size_t sums_each = warps * batch.layout.size();
  std::size_t blocks = std::min<std::size_t>(resident * context.multiprocessors,
                                             kernels::blocks_for(batch.count, warps));
  if (partial_sums.empty()) partial_sums = Buffer<double>(gpu, blocks * sums_each, 0.0);
  blocks = std::min(blocks, partial_sums.size() / sums_each);
  Buffer<double> overflow(gpu, in_shared ? 0 : blocks * warps * at.size);
  kernel<<<blocks, warps * warp_size, shared, context.stream>>>(
      batch, lookup, at, partial_sums.data(), overflow.data());
  kernels::check_launch();
}

}  // namespace yoke::geo::detail
