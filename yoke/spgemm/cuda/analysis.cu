#include <utility>

#include <yoke/spgemm/cuda/analysis.cuh>
#include <yoke/spgemm/cuda/sort.cuh>
#include <yoke/spgemm/cuda/window.cuh>

namespace yoke::spgemm::detail {
namespace gpu {
namespace {

constexpr unsigned survey_threads = 256;

/// What is known of the rows that are being counted.
struct Ledger {
  Index first_row;
  bool seeded;  ///< Whether a plain mask's columns are the tables' keys, whatever the products.
  /// A row's entries once it is counted; until then, a bound on its tiles above its work.
  Offset* counts;
  std::uint8_t* ids;
  Groups counting;
  Groups filling;

  [[nodiscard]] __device__ RowSize bound(Index i) const {
    return {static_cast<Index>(counts[i] >> 32), 0, static_cast<Index>(counts[i])};
  }

  /// The group must not depend on which kernel counted the row, as it decides the order of the
  /// sums.
  __device__ void enter(Index i, Index tiles, Index entries) const {
    if (seeded) tiles = bound(i).tiles;
    ids[i] = entries == 0 ? no_group : filling.choose({tiles, entries, bound(i).work});
    counts[i] = entries;
  }
};

struct Products {
  Offset of_entries;
  Offset of_tiles;

  __device__ Products operator+(const Products& other) const {
    return {of_entries + other.of_entries, of_tiles + other.of_tiles};
  }
};

/// Counts each row's products, and groups it by them.
__global__ void survey_kernel(const __grid_constant__ Problem problem,
                              const __grid_constant__ Ledger ledger, Index rows, Offset* total) {
  const Offset i = Offset{blockIdx.x} * survey_threads + threadIdx.x;
  const auto row = static_cast<Index>(ledger.first_row + i);
  const Span entries = i < rows ? row_of(problem.a.offsets, row) : Span{};
  const auto products = sum_over<Products>(entries, [&](Offset e, Span) {
    const Index k = __ldg(problem.a.columns + e);
    return Products{row_of(problem.b.offsets, k).size(), row_of(problem.b_tiles.offsets, k).size()};
  });
  const Offset of_warp =
      group_reduce(products.of_entries, [](Offset x, Offset y) { return x + y; });
  const Offset of_block = sum_warps(of_warp).all;
  if (threadIdx.x == 0) atomicAdd(reinterpret_cast<unsigned long long*>(total), of_block);
  if (i == rows) ledger.counts[i] = 0;
  if (i >= rows) return;

  const bool seeded = ledger.seeded;
  const Offset seeds = seeded ? problem.mask.length(row) : 0;
  const Offset tiles =
      std::min<Offset>(seeded ? seeds : products.of_tiles, problem.b.cols / tile_columns + 1);
  const Offset work =
      std::min(std::max<Offset>(products.of_entries, entries.size()) + seeds, Offset{unlimited});
  const bool is_empty = tiles == 0 || products.of_entries == 0;
  ledger.counts[i] = is_empty ? 0 : tiles << 32 | work;
  ledger.ids[i] = is_empty ? no_group : ledger.counting.choose(ledger.bound(static_cast<Index>(i)));
}

template <unsigned Lanes>
__global__ void count_with_sort(const __grid_constant__ GroupRows rows,
                                const __grid_constant__ Problem problem,
                                const __grid_constant__ Ledger ledger) {
  const LaneRow<Lanes> row(rows);
  const ProductKeys<Lanes> columns(row);
  row.template walk<true, char>(
      problem.a.columns, nullptr, row.span_in(problem.a.offsets + ledger.first_row),
      problem.b.offsets,
      [&](unsigned e, unsigned number) { return uint2{__ldg(problem.b.columns + e), number}; },
      [&](const Batch<uint2, char>& loaded) {
#pragma unroll
        for (unsigned k = 0; k < batch; ++k) {
          if (loaded.has[k]) columns[loaded.items[k].y] = loaded.items[k].x;
        }
      });
  LaneKeys sorted;
  columns.load_sorted(sorted);
  Index last = shuffle(sorted[keys_per_lane - 1], lane() - 1);
  if (row.crew().rank == 0) last = ~sorted[0];
  Index both = 0;
#pragma unroll
  for (const Index column : sorted) {
    if (column != last && column != no_key)
      both += (column ^ last) < tile_columns ? 0x10000 : 0x10001;
    last = column;
  }
  both = row.sum(both);
  if (row.exists() && row.crew().rank == 0) ledger.enter(row.number(), both & 0xFFFF, both >> 16);
}

template <unsigned Lanes>
__global__ void count_with_lanes(const __grid_constant__ GroupRows rows,
                                 const __grid_constant__ Problem problem,
                                 const __grid_constant__ Ledger ledger) {
  const LaneRow<Lanes> row(rows);
  const TileTable table(row.memory(), rows.group.slots);
  const bool fits = build_table<Lanes == warp_size>(row, problem, ledger.first_row, table);
  const RowSize part = table.measure(row.crew());
  const Index both = row.sum(part.entries << 16 | part.tiles);
  if (!row.exists() || row.crew().rank != 0) return;
  if (fits) {
    ledger.enter(row.number(), both & 0xFFFF, both >> 16);
  } else {
    ledger.ids[row.number()] =
        ledger.counting.choose(ledger.bound(row.number()), ledger.counting.first_of_blocks);
  }
}

__global__ void __launch_bounds__(max_threads)
    count_with_hash(const __grid_constant__ GroupRows rows, const __grid_constant__ Problem problem,
                    const __grid_constant__ Ledger ledger) {
  const Index i = rows[blockIdx.x];
  const TileTable table(shared_memory(), rows.group.slots);
  build_table(problem, ledger.first_row + i, table);
  const RowSize part = table.measure(block_crew());
  const Index tiles = block_sum(part.tiles);
  const Index entries = block_sum(part.entries);
  if (threadIdx.x == 0) ledger.enter(i, tiles, entries);
}

__global__ void __launch_bounds__(max_threads)
    count_with_bitmap(const __grid_constant__ GroupRows rows,
                      const __grid_constant__ Problem problem,
                      const __grid_constant__ Ledger ledger) {
  const Index i = rows[blockIdx.x];
  const Index row = ledger.first_row + i;
  auto* const bitmap = reinterpret_cast<Bits*>(shared_memory());
  Index tiles = 0;
  Index entries = 0;
  for_each_window(problem, row, bitmap, rows.group.slots, [&](const Window& window) {
    for (unsigned quad = threadIdx.x; quad < window.size / 4; quad += blockDim.x) {
      const uint4 four = reinterpret_cast<const uint4*>(bitmap)[quad];
      Index key = window.first + 4 * quad;
      for (Bits bits : {four.x, four.y, four.z, four.w}) {
        tiles += bits != 0 ? 1 : 0;
        if (problem.masking != Masking::none && bits != 0) bits &= problem.allowed(row, key);
        entries += __popc(bits);
        ++key;
      }
    }
  });
  tiles = block_sum(tiles);
  entries = block_sum(entries);
  if (threadIdx.x == 0) ledger.enter(i, tiles, entries);
}

auto count_kernel(const Group& group) -> void (*)(GroupRows, Problem, Ledger) {
  if (group.method == Method::bitmap) return count_with_bitmap;
  if (group.lanes == 0) return count_with_hash;
  if (group.method == Method::hash)
    return group.lanes == 8 ? count_with_lanes<8> : count_with_lanes<32>;
  if (group.lanes == 8) return count_with_sort<8>;
  return group.lanes == 16 ? count_with_sort<16> : count_with_sort<32>;
}

}  // namespace

CudaAnalysis::CudaAnalysis(const Device& device, const Operands& operands)
    : device_(device), tiles_(device, operands.b), problem_{operands, tiles_.rows()} {
  const std::size_t shared_bytes = yoke::detail::activate(device).shared_bytes;
  counting_ = counting_groups(operands, tiles_.rows().packed != nullptr, shared_bytes);
  filling_ = filling_groups(operands, shared_bytes);
}

Counts CudaAnalysis::count(RowRange rows) {
  const Offset ends = Offset{rows.size()} + 1;
  ids_ = {};
  ids_ = Buffer<std::uint8_t>(device_, rows.size());
  counted_ = rows;
  Buffer<Offset> offsets(device_, ends);
  Buffer<Offset> products(device_, 1, 0);
  const Ledger ledger{rows.begin,     problem_.masking == Masking::plain,
                      offsets.data(), ids_.data(),
                      counting_,      filling_};

  cudaStream_t stream = yoke::detail::activate(device_).stream;
  survey_kernel<<<blocks_for(ends, survey_threads), survey_threads, 0, stream>>>(
      problem_, ledger, rows.size(), products.data());
  check_cuda(cudaGetLastError(), "counting products");

  // The second round is for the rows that overflowed a hopeful table.
  for (int round = 0; round < 2; ++round) {
    const Grouping grouping(device_, counting_, ids_.data(), rows.size());
    grouping.run([&](const GroupRows& group, cudaStream_t side) {
      launch_group(count_kernel(group.group), group, side, problem_, ledger);
    });
  }
  device_.backend().exclusive_sum(offsets.data(), ends);
  const Offset entries = offsets.get(rows.size());
  return {std::move(offsets), entries, products.get(0)};
}

Grouping CudaAnalysis::group(RowRange rows) const {
  return {device_, filling_, ids_.data() + (rows.begin - counted_.begin), rows.size()};
}

}  // namespace gpu

std::unique_ptr<Analysis> analyse_on_cuda(const Device& device, const Operands& operands) {
  return std::make_unique<gpu::CudaAnalysis>(device, operands);
}

}  // namespace yoke::spgemm::detail
