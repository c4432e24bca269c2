#include <array>
#include <utility>

#include <yoke/spgemm/cuda/shifts.cuh>
#include <yoke/spgemm/cuda/sort.cuh>
#include <yoke/spgemm/cuda/symbolic.cuh>
#include <yoke/spgemm/cuda/window.cuh>

namespace yoke::spgemm::detail {
namespace gpu {
namespace {

constexpr unsigned product_count_threads = 256;
/// The id of a row that waits for the count of its *model*, of which it is a shifted copy.
constexpr std::uint8_t copy_id = 2 * RowBins::capacity;
static_assert(copy_id < no_bin);

/// What is known of the rows that are being counted.
struct SymbolicState {
  Index first_row;
  bool seeded;  ///< Whether a plain mask's columns are the tables' keys, whatever the products.
  /// A row's entries once it is counted; until then, a bound on its tiles above its work.
  Offset* counts;
  std::uint8_t* ids;
  /// For each row of B. If this is null, no row is taken for a copy.
  const std::uint8_t* shifted;
  /// The lane of a copy's model, and the tiles of a row that has been counted, as far as they fit.
  std::uint16_t* notes;
  RowBins symbolic_bins;
  RowBins numeric_bins;

  [[nodiscard]] __device__ RowSize bound(Index i) const {
    return {static_cast<Index>(counts[i] >> 32), 0, static_cast<Index>(counts[i])};
  }

  /// The bin must not depend on which kernel counted the row, as it decides the order of the
  /// sums.
  __device__ void enter(Index i, Index tiles, Index entries) const {
    if (seeded) tiles = bound(i).tiles;
    ids[i] = entries == 0 ? no_bin : numeric_bins.choose({tiles, entries, bound(i).work});
    counts[i] = entries;
    if (shifted != nullptr) notes[i] = static_cast<std::uint16_t>(std::min(tiles, Index{0xFFFF}));
  }
};

struct ProductCounts {
  Offset of_entries;
  Offset of_tiles;

  __device__ ProductCounts operator+(const ProductCounts& other) const {
    return {of_entries + other.of_entries, of_tiles + other.of_tiles};
  }
};

/// Counts each row's products, and bins it by them.
__global__ void count_products_kernel(const __grid_constant__ TiledProblem problem,
                                      const __grid_constant__ SymbolicState state, Index rows,
                                      Offset* total) {
  const Offset i = Offset{blockIdx.x} * product_count_threads + threadIdx.x;
  const auto row = static_cast<Index>(state.first_row + i);
  const EntrySpan entries = i < rows ? row_of(problem.a.offsets, row) : EntrySpan{};
  unsigned model = lane();
  if (state.shifted != nullptr) {
    const auto in_b = [&](Index k) { return __ldg(state.shifted + k) != 0; };
    model = middle_of_series(is_shifted(problem.a, i < rows ? row : 0, in_b));
  }
  const bool is_copy = model != lane();
  const bool packed = problem.b_tiles.packed != nullptr;
  const auto of_entry = [&](Offset e, EntrySpan) {
    const Index k = __ldg(problem.a.columns + e);
    const Index length = row_of(problem.b.offsets, k).size();
    return ProductCounts{length, packed ? row_of(problem.b_tiles.offsets, k).size() : length};
  };
  auto products =
      shuffle(sum_over<ProductCounts>(is_copy ? EntrySpan{} : entries, of_entry), model);
  // A shift may cut each tile in two.
  if (is_copy) products.of_tiles = std::min(2 * products.of_tiles, products.of_entries);
  const Offset of_warp =
      group_reduce(products.of_entries, [](Offset x, Offset y) { return x + y; });
  const Offset of_block = sum_warps(of_warp).all;
  if (threadIdx.x == 0) atomicAdd(reinterpret_cast<unsigned long long*>(total), of_block);
  if (i == rows) state.counts[i] = 0;
  if (i >= rows) return;

  const bool seeded = state.seeded;
  const Offset seeds = seeded ? problem.mask.length(row) : 0;
  const Offset tiles =
      std::min<Offset>(seeded ? seeds : products.of_tiles, problem.b.cols / tile_columns + 1);
  const Offset work =
      std::min(std::max<Offset>(products.of_entries, entries.size()) + seeds, Offset{unlimited});
  const bool is_empty = tiles == 0 || products.of_entries == 0;
  state.counts[i] = is_empty ? 0 : tiles << 32 | work;
  state.ids[i] = is_empty ? no_bin : state.symbolic_bins.choose(state.bound(static_cast<Index>(i)));
  if (is_copy && !is_empty) {
    state.ids[i] = copy_id;
    state.notes[i] = static_cast<std::uint16_t>(model);
  }
}

/// Gives each copy its model's count. Its own tiles are known only to a factor of 2, so it is left
/// to be counted after all if that leaves its numeric bin in doubt, or if the model overflowed.
__global__ void count_copies_kernel(const __grid_constant__ SymbolicState state, Index rows) {
  const Offset place = Offset{blockIdx.x} * product_count_threads + threadIdx.x;
  if (place >= rows || state.ids[place] != copy_id) return;
  const auto i = static_cast<Index>(place);
  const Index model = i - lane() + state.notes[i];
  const RowSize bound = state.bound(i);
  state.ids[i] = state.symbolic_bins.choose(bound);
  if (state.ids[model] < state.numeric_bins.first_id) return;
  const Index tiles = state.notes[model];
  const auto entries = static_cast<Index>(state.counts[model]);
  const Index most = std::min(2 * tiles, entries);
  if (state.numeric_bins.choose({(tiles + 1) / 2, entries, bound.work}) ==
      state.numeric_bins.choose({most, entries, bound.work})) {
    state.enter(i, most, entries);
  }
}

template <unsigned Lanes>
__global__ void symbolic_with_sort(const __grid_constant__ BinnedRows rows,
                                   const __grid_constant__ TiledProblem problem,
                                   const __grid_constant__ SymbolicState state) {
  const LaneRow<Lanes> row(rows);
  const ProductKeys<Lanes> columns(row);
  LaneKeys sorted;
  const LaneProducts mine = columns.template share_out<char>(
      row, problem, nullptr, row.span_in(problem.a.offsets + state.first_row));
#pragma unroll
  for (unsigned k = 0; k < keys_per_lane; ++k) {
    sorted[k] = mine.in_b[k] != no_key ? __ldg(problem.b.columns + mine.in_b[k]) : no_key;
  }
  sort_keys<Lanes>(sorted);
  Index last = shuffle(sorted[keys_per_lane - 1], lane() - 1);
  if (row.thread_group().rank == 0) last = ~sorted[0];
  Index both = 0;
#pragma unroll
  for (const Index column : sorted) {
    if (column != last && column != no_key)
      both += (column ^ last) < tile_columns ? 0x10000 : 0x10001;
    last = column;
  }
  both = row.sum(both);
  if (row.exists() && row.thread_group().rank == 0)
    state.enter(row.number(), both & 0xFFFF, both >> 16);
}

template <unsigned Lanes>
__global__ void symbolic_with_lanes(const __grid_constant__ BinnedRows rows,
                                    const __grid_constant__ TiledProblem problem,
                                    const __grid_constant__ SymbolicState state) {
  const LaneRow<Lanes> row(rows);
  const TileTable table(row.memory(), rows.bin.slots);
  const bool fits = build_table<Lanes == warp_size>(row, problem, state.first_row, table);
  const RowSize part = table.measure(row.thread_group());
  const Index both = row.sum(part.entries << 16 | part.tiles);
  if (!row.exists() || row.thread_group().rank != 0) return;
  if (fits) {
    state.enter(row.number(), both & 0xFFFF, both >> 16);
  } else {
    state.ids[row.number()] =
        state.symbolic_bins.choose(state.bound(row.number()), state.symbolic_bins.first_of_blocks);
  }
}

__global__ void __launch_bounds__(max_threads)
    symbolic_with_hash(const __grid_constant__ BinnedRows rows,
                       const __grid_constant__ TiledProblem problem,
                       const __grid_constant__ SymbolicState state) {
  const Index i = rows[blockIdx.x];
  const TileTable table(shared_memory(), rows.bin.slots);
  build_table(problem, state.first_row + i, table);
  const RowSize part = table.measure(whole_block());
  const Index tiles = block_sum(part.tiles);
  const Index entries = block_sum(part.entries);
  if (threadIdx.x == 0) state.enter(i, tiles, entries);
}

__global__ void __launch_bounds__(max_threads)
    symbolic_with_bitmap(const __grid_constant__ BinnedRows rows,
                         const __grid_constant__ TiledProblem problem,
                         const __grid_constant__ SymbolicState state) {
  const Index i = rows[blockIdx.x];
  const Index row = state.first_row + i;
  auto* const bitmap = reinterpret_cast<TileBits*>(shared_memory());
  Index tiles = 0;
  Index entries = 0;
  for_each_window(problem, row, bitmap, rows.bin.slots, [&](const Window& window) {
    for (unsigned quad = threadIdx.x; quad < window.size / 4; quad += blockDim.x) {
      const uint4 four = reinterpret_cast<const uint4*>(bitmap)[quad];
      Index key = window.first + 4 * quad;
      for (TileBits bits : {four.x, four.y, four.z, four.w}) {
        tiles += bits != 0 ? 1 : 0;
        if (problem.masking != Masking::none && bits != 0) bits &= problem.allowed(row, key);
        entries += __popc(bits);
        ++key;
      }
    }
  });
  tiles = block_sum(tiles);
  entries = block_sum(entries);
  if (threadIdx.x == 0) state.enter(i, tiles, entries);
}

auto symbolic_kernel(const RowBin& bin) -> void (*)(BinnedRows, TiledProblem, SymbolicState) {
  if (bin.method == AccumulatorKind::bitmap) return symbolic_with_bitmap;
  if (bin.lanes == 0) return symbolic_with_hash;
  if (bin.method == AccumulatorKind::hash)
    return bin.lanes == 8 ? symbolic_with_lanes<8> : symbolic_with_lanes<32>;
  if (bin.lanes == 8) return symbolic_with_sort<8>;
  return bin.lanes == 16 ? symbolic_with_sort<16> : symbolic_with_sort<32>;
}

/// Counts the rows in rounds. The later ones are for copies that could not take their model's
/// count, and for rows that overflowed a warp's optimistically sized table.
void count_entries(const Device& device, const TiledProblem& problem, const SymbolicState& state,
                   Index rows) {
  cudaStream_t stream = yoke::detail::activate(device).stream;
  for (bool again = true; again;) {
    const Binning binning(device, state.symbolic_bins, state.ids, rows);
    again = false;
    binning.run([&](const BinnedRows& bin, cudaStream_t side) {
      again |= bin.bin.method == AccumulatorKind::hash && bin.bin.lanes == warp_size;
      launch_bin(symbolic_kernel(bin.bin), bin, side, problem, state);
    });
    if (!binning.has(copy_id)) continue;
    again = true;
    count_copies_kernel<<<blocks_for(rows, product_count_threads), product_count_threads, 0,
                          stream>>>(state, rows);
    check_cuda(cudaGetLastError(), "counting shifted rows");
  }
}

}  // namespace

CudaSymbolicPhase::CudaSymbolicPhase(const Device& device, const OperandPatterns& operands)
    : device_(device),
      tiles_(device, operands.b),
      shifted_(shifted_rows(device, operands)),
      problem_{operands, tiles_.rows()} {
  const std::size_t shared_bytes = yoke::detail::activate(device).shared_bytes;
  symbolic_bins_ = symbolic_bins(operands, tiles_.rows().packed != nullptr, shared_bytes);
  numeric_bins_ = numeric_bins(operands, shared_bytes);
}

RowCounts CudaSymbolicPhase::count(RowRange rows) {
  const Offset ends = Offset{rows.size()} + 1;
  ids_ = {};
  ids_ = Buffer<std::uint8_t>(device_, rows.size());
  counted_ = rows;
  // The number of products follows that of entries, so that one copy fetches both.
  Buffer<Offset> offsets(device_, ends + 1);
  Buffer<Offset> products = Buffer<Offset>::borrow(device_, offsets.data() + ends, 1);
  products.fill(0);
  Buffer<std::uint16_t> notes(device_, shifted_.empty() ? 0 : rows.size());
  const SymbolicState state{rows.begin,      problem_.masking == Masking::plain,
                            offsets.data(),  ids_.data(),
                            shifted_.data(), notes.data(),
                            symbolic_bins_,  numeric_bins_};

  cudaStream_t stream = yoke::detail::activate(device_).stream;
  count_products_kernel<<<blocks_for(ends, product_count_threads), product_count_threads, 0,
                          stream>>>(problem_, state, rows.size(), products.data());
  check_cuda(cudaGetLastError(), "counting products");
  count_entries(device_, problem_, state, rows.size());
  device_.backend().exclusive_sum(offsets.data(), ends);
  std::array<Offset, 2> totals{};
  device_.backend().copy(totals.data(), offsets.data() + rows.size(), sizeof(totals));
  offsets.resize(ends);
  return {std::move(offsets), totals[0], totals[1]};
}

Binning CudaSymbolicPhase::bin(RowRange rows) const {
  return {device_, numeric_bins_, ids_.data() + (rows.begin - counted_.begin), rows.size()};
}

}  // namespace gpu

std::unique_ptr<SymbolicPhase> symbolic_phase_on_cuda(const Device& device,
                                                      const OperandPatterns& operands) {
  return std::make_unique<gpu::CudaSymbolicPhase>(device, operands);
}

}  // namespace yoke::spgemm::detail
