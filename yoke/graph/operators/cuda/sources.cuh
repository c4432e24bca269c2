#pragma once

#include <algorithm>
#include <bit>

#include <yoke/core/detail/cuda.cuh>
#include <yoke/graph/operators/cuda/loop.cuh>
#include <yoke/graph/operators/cuda/source_blocks.cuh>
#include <yoke/graph/operators/cuda/source_lanes.cuh>

/// Many sources on a GPU. Lanes take the starts for as long as they suit them, and blocks the rest.
namespace yoke::graph::detail {
namespace gpu {

template <class T>
struct AddTotals {
  const T* totals;
  Offset size;
  unsigned blocks;
  T* sums;

  __device__ void operator()(Offset i) const {
    T sum{};
    for (unsigned block = 0; block < blocks; ++block) sum = sum + totals[block * size + i];
    add_to(sums, i, sum);
  }
};

/// The arrays of as many blocks as there is work and room for.
class SearchBlocks {
 public:
  /// For the starts from `first` on. Each block's job needs `job_bytes` more.
  SearchBlocks(const SourceRun& run, Vertex first, std::size_t job_bytes)
      : run_(run), first_(first), stride_(Offset{run.space.vertices} + 1) {
    // Past two blocks for each multiprocessor, more are not worth much memory.
    constexpr std::size_t usual_bytes = std::size_t{4} << 30;
    constexpr std::size_t least_threads = 128;
    const bool weighted = run.space.weighted();
    const std::size_t lists = weighted ? 4 : 2;
    const std::size_t each =
        job_bytes + stride_ * ((lists + 1) * sizeof(Vertex) + (weighted ? sizeof(double) : 0)) + 4;
    const std::size_t multiprocessors = yoke::detail::activate(run.device).multiprocessors;
    const std::size_t resident_threads = multiprocessors * max_search_threads;
    const std::size_t blocks =
        std::min({std::size_t{run.space.count - first}, resident_threads / least_threads,
                  std::max(2 * multiprocessors, usual_bytes / each),
                  run.device.memory().available() / 4 * 3 / each});
    blocks_ = static_cast<unsigned>(std::max<std::size_t>(blocks, 1));
    threads_ = static_cast<unsigned>(
        std::bit_floor(std::min<std::size_t>(resident_threads / blocks_, max_search_threads)));
    lists_ = Buffer<Vertex>(run.device, lists * cells());
    marks_ = Buffer<Vertex>(run.device, cells(), 0);
    if (weighted) distances_ = Buffer<double>(run.device, cells(), no_path);
  }

  /// The size of an array that has a value for each block and vertex.
  [[nodiscard]] Offset cells() const { return blocks_ * stride_; }

  /// Does the job for every start. If none fails, adds their totals to `sums`.
  template <class T, class Job>
  SearchOutcome run(const Job& job, Buffer<T>& sums) {
    const Summary& summary = run_.graph.storage().summary;
    const double width = std::max(4 * summary.typical_weight / summary.branching,
                                  std::numeric_limits<double>::min());
    const BlockArrays arrays{stride_,       lists_.data(),     lists_.data() + cells(),
                             marks_.data(), distances_.data(), lists_.data() + 2 * cells(),
                             width};
    Buffer<T> totals(run_.device, blocks_ * sums.size(), T{});
    Buffer<Vertex> turns(run_.device, blocks_, 0);
    Buffer<BlockStatus> status(run_.device, 1, BlockStatus{});
    for (Offset done = first_; done < run_.space.count;) {
      run_.report(done);
      block_search_kernel<<<blocks_, threads_, 0, yoke::detail::activate(run_.device).stream>>>(
          run_.space, arrays, job, first_, turns.data(), totals.data(), sums.size(), status.data());
      yoke::detail::check_cuda(cudaGetLastError(), "starting a search");
      const BlockStatus now = status.get(0);
      if (now.outcome != 0) return static_cast<SearchOutcome>(now.outcome);
      done = first_ + now.done;
    }
    OnCuda::for_each(run_.device, sums.size(),
                     AddTotals<T>{totals.data(), sums.size(), blocks_, sums.data()});
    return SearchOutcome::done;
  }

 private:
  const SourceRun& run_;
  Vertex first_;
  Offset stride_;
  unsigned blocks_;
  unsigned threads_;
  Buffer<Vertex> lists_;
  Buffer<Vertex> marks_;
  Buffer<double> distances_;
};

/// Calls `launch(lanes, level, stream)` for each level of each batch that lanes suit, the deepest
/// first. Returns how many starts that has dealt with.
template <class Launch>
Vertex sweep_lanes(const SourceRun& run, bool counts_paths, Launch launch) {
  LaneSearch lanes(run, counts_paths);
  while (lanes.next()) {
    cudaStream_t stream = yoke::detail::activate(run.device).stream;
    for (Depth depth = lanes.levels(); depth-- > 0;) {
      launch(lanes, LaneLevel{lanes.starts(), depth, lanes.level(depth), lanes.level(depth + 1)},
             stream);
    }
    yoke::detail::check_cuda(cudaGetLastError(), "starting a search");
  }
  return lanes.done();
}

template <class Count, class Demand>
SearchOutcome flows_in_blocks(const SourceRun& run, Vertex first, const FlowRule<Demand>& rule,
                              Buffer<double>& flows) {
  constexpr std::size_t locks_per_cell = std::is_same_v<Count, WideNumber> ? 1 : 0;
  constexpr std::size_t cell_bytes = sizeof(Count) + locks_per_cell * sizeof(std::uint32_t);
  SearchBlocks blocks(
      run, first, cell_bytes * (Offset{run.space.vertices} + 1) + flows.size() * sizeof(double));
  Buffer<Count> cells(run.device, blocks.cells(), Count{});
  Buffer<std::uint32_t> locks(run.device, locks_per_cell * blocks.cells(), 0);
  return blocks.run(BlockFlows<Count, Demand>{rule, cells.data(), locks.data()}, flows);
}

}  // namespace gpu

template <>
struct ManySources<OnCuda> {
  template <class T, class Value>
  static Buffer<T> sum(const SourceRun& run, const Value& value) {
    const Vertex vertices = run.space.vertices;
    Buffer<T> sums(run.device, totals_of<T>(run.space), T{});
    const auto add_level = [&](gpu::LaneSearch& lanes, gpu::LaneLevel level, cudaStream_t stream) {
      if (level.depth == 0) return;
      constexpr unsigned threads = 64;
      gpu::lane_sum_kernel<<<(vertices - 1) / threads + 1, threads, 0, stream>>>(
          vertices, lanes.groups(), level, value, sums.data());
    };
    const Vertex first = gpu::sweep_lanes(run, false, add_level);
    if (first < run.space.count) {
      gpu::SearchBlocks(run, first, sums.size() * sizeof(T))
          .run(gpu::BlockSum<T, Value>{value}, sums);
    }
    run.report(run.space.count);
    return sums;
  }

  template <class Demand>
  static Buffer<double> flows(const SourceRun& run, FlowsAt at, const Demand& demand) {
    const FlowRule<Demand> rule{at, demand};
    Buffer<double> sums(run.device, run.size_for(at), 0);
    const auto add_level = [&](gpu::LaneSearch& lanes, gpu::LaneLevel level, cudaStream_t stream) {
      const gpu::Tiling tiles = lanes.tiling(run.space.out);
      gpu::lane_flow_kernel<<<tiles.blocks(), gpu::lane_block_threads, 0, stream>>>(
          tiles, level, lanes.paths(), lanes.shares(), rule, sums.data());
    };
    const Vertex first = gpu::sweep_lanes(run, true, add_level);
    if (first < run.space.count) {
      with_room_for_counts(
          [&](auto zero) { return gpu::flows_in_blocks<decltype(zero)>(run, first, rule, sums); });
    }
    run.report(run.space.count);
    return sums;
  }
};

}  // namespace yoke::graph::detail
