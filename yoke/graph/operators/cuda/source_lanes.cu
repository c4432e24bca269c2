#include <algorithm>
#include <utility>

#include <yoke/core/detail/cuda.cuh>
#include <yoke/graph/operators/cuda/source_lanes.cuh>
#include <yoke/graph/storage/storage.hpp>

namespace yoke::graph::detail::gpu {
namespace {

using Pairs = unsigned long long;  // As atomicAdd takes them.

/// Below these, a block for each source is as quick. Graphs that branch less are seldom shallow.
constexpr Offset least_arcs = 1 << 15;
constexpr double least_branching = 6;
/// A batch has at most this many tiles' units, so that it ends within tens of milliseconds, and
/// unless it is a single group, at most this many bytes.
constexpr Offset batch_units = Offset{1} << 28;
constexpr std::size_t batch_bytes = std::size_t{2} << 30;
/// The levels that a batch leaves room for when it chooses its size.
constexpr Depth usual_levels = 32;
/// No count leaves its range within this many levels, as each multiplies it by less than 2^32.
constexpr Depth safe_levels = 16;

unsigned blocks_for(Offset threads) {
  return static_cast<unsigned>((threads + lane_block_threads - 1) / lane_block_threads);
}

void check_launch() { yoke::detail::check_cuda(cudaGetLastError(), "starting a search"); }

__global__ void flag_lists_kernel(Adjacency lists, const Vertex* vertices, Offset count,
                                  std::uint8_t* flags) {
  const Offset i = Offset{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) flags[i] = lists.degree(vertices[i]) > 0 ? 1 : 0;
}

/// Marks the starts in `level`, or gives each its one path.
__global__ void seed_kernel(const SearchStart* starts, Vertex count, Vertex vertices,
                            LaneMask* level, double* paths) {
  const Offset i = Offset{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const Offset cell = i / warp_size * vertices + starts[i].vertex;
  if (level != nullptr) atomicOr(level + cell, 1U << lane());
  if (paths != nullptr) paths[cell * warp_size + lane()] = 1;
}

__global__ void __launch_bounds__(lane_block_threads)
    deepen_kernel(Tiling tiling, const LaneMask* level, LaneMask* seen, LaneMask* next,
                  Pairs* found) {
  unsigned ours = 0;
  for_each_piece(tiling, level, [&](const ListPiece& piece) {
    for (Offset arc = piece.begin + lane(); arc < piece.end; arc += warp_size) {
      const Offset cell = piece.first_cell + tiling.lists.neighbours[arc];
      if ((piece.mask & ~seen[cell]) == 0) continue;
      const LaneMask fresh = piece.mask & ~atomicOr(seen + cell, piece.mask);
      if (fresh != 0) atomicOr(next + cell, fresh);
      ours += __popc(fresh);
    }
  });
  const unsigned total = group_reduce(ours, combine::Sum{});
  if (lane() == 0 && total > 0) atomicAdd(found, Pairs{total});
}

__global__ void __launch_bounds__(lane_block_threads)
    count_kernel(Tiling tiling, const LaneMask* level, const LaneMask* predecessors, double* paths,
                 std::uint8_t* out_of_range) {
  for_each_piece(tiling, level, [&](const ListPiece& piece) {
    const double sum =
        sum_in_lanes(tiling.lists, piece, predecessors, paths, [](Offset, double) {});
    if (sum == 0) return;
    atomicAdd(paths + piece.place_of(piece.vertex), sum);
    if (is_out_of_range(NarrowNumber{sum})) *out_of_range = 1;
  });
}

}  // namespace

LaneSearch::LaneSearch(const SourceRun& run, bool counts_paths)
    : run_(&run), counts_paths_(counts_paths) {
  const double branching = run.graph.storage().summary.branching;
  const bool is_likely = run.space.out.arcs >= least_arcs && branching >= least_branching;
  is_suited_ = !run.space.weighted() &&
               (run.packed == Choice::automatic ? is_likely : run.packed == Choice::on);
  // Every level passes over all vertices, which only long lists make up for.
  max_levels_ = static_cast<Depth>(std::clamp<double>(8 * branching, usual_levels, 512));
  if (is_suited_) room_ = run.device.memory().available();
}

bool LaneSearch::next() {
  const SearchSpace& space = run_->space;
  done_ += batch_;
  batch_ = 0;
  levels_.clear();
  paths_ = {};
  shares_ = {};
  if (!is_suited_ || done_ == space.count) return false;
  run_->report(done_);

  const std::size_t count_bytes = counts_paths_ ? 2 * sizeof(double) * lanes_per_group : 0;
  const std::size_t group_bytes = (count_bytes + usual_levels * sizeof(LaneMask)) * space.vertices;
  if (group_bytes > room_) return false;
  // The first batch is one group, which shows whether lanes suit the graph.
  const Offset most = std::min(std::min(room_ / 2, batch_bytes) / group_bytes,
                               batch_units / (space.vertices + space.out.arcs));
  const auto size = static_cast<Vertex>(std::min<Offset>(
      space.count - done_, lanes_per_group * (done_ == 0 ? 1 : std::max<Offset>(most, 1))));
  groups_ = (size + lanes_per_group - 1) / lanes_per_group;
  batch_ = size;
  if (find_levels() && (!counts_paths_ || count_paths())) return true;
  batch_ = 0;
  return false;
}

Tiling LaneSearch::tiling(const Adjacency& lists) const {
  constexpr Offset wanted_warps = 1 << 15;
  const Offset units = run_->space.vertices + lists.arcs;
  const Offset tile_units = std::clamp<Offset>(units * groups_ / wanted_warps, 64, 1024);
  return {lists, run_->space.vertices, groups_, tile_units, (units + tile_units - 1) / tile_units};
}

bool LaneSearch::find_levels() {
  const SearchSpace& space = run_->space;
  const Device& device = run_->device;
  cudaStream_t stream = yoke::detail::activate(device).stream;
  const Offset cells = Offset{groups_} * space.vertices;
  const Offset count_masks = counts_paths_ ? 2 * sizeof(double) * lanes_per_group / 4 : 0;
  // `seen` and a level that stays empty take the room of two more.
  const Offset affordable = room_ / (cells * sizeof(LaneMask)) - count_masks - 2;
  const Tiling tiles = tiling(space.out);

  levels_.emplace_back(device, cells, 0);
  seed_kernel<<<blocks_for(batch_), lane_block_threads, 0, stream>>>(
      starts(), batch_, space.vertices, levels_[0].data(), nullptr);
  check_launch();
  Buffer<LaneMask> seen = levels_[0].copy_to(device);
  Buffer<Pairs> found(device, 1, 0);
  Pairs pairs = 0;
  while (levels() <= space.max_hops) {
    if (levels() >= std::min<Offset>(max_levels_, affordable)) return false;
    Buffer<LaneMask> next(device, cells, 0);
    deepen_kernel<<<tiles.blocks(), lane_block_threads, 0, stream>>>(
        tiles, levels_.back().data(), seen.data(), next.data(), found.data());
    check_launch();
    const Pairs before = std::exchange(pairs, found.get(0));
    if (pairs == before) break;
    levels_.push_back(std::move(next));
  }
  // A batch takes time for every cell, so searches that reach little are better off apart.
  const double degree = 1 + static_cast<double>(space.out.arcs) / space.vertices;
  const bool reach_enough = static_cast<double>(pairs) * degree >= 16 * static_cast<double>(cells);
  is_suited_ = reach_enough || run_->packed == Choice::on;
  return true;
}

bool LaneSearch::count_paths() {
  const Device& device = run_->device;
  cudaStream_t stream = yoke::detail::activate(device).stream;
  const Vertex vertices = run_->space.vertices;
  paths_ = Buffer<double>(device, Offset{groups_} * vertices * lanes_per_group, 0);
  shares_ = Buffer<double>(device, paths_.size(), 0);
  Buffer<std::uint8_t> out_of_range(device, 1, 0);
  seed_kernel<<<blocks_for(batch_), lane_block_threads, 0, stream>>>(starts(), batch_, vertices,
                                                                     nullptr, paths_.data());
  const Tiling tiles = tiling(run_->graph.storage().parts.front().edges().in);
  for (Depth depth = 1; depth < levels(); ++depth) {
    count_kernel<<<tiles.blocks(), lane_block_threads, 0, stream>>>(
        tiles, level(depth), level(depth - 1), paths_.data(), out_of_range.data());
  }
  check_launch();
  return levels() <= safe_levels || out_of_range.get(0) == 0;
}

std::vector<std::uint8_t> have_neighbours(const Device& device, const Adjacency& lists,
                                          std::span<const Vertex> vertices) {
  if (vertices.empty()) return {};
  const Buffer<Vertex> listed(device, vertices);
  Buffer<std::uint8_t> flags(device, vertices.size());
  flag_lists_kernel<<<blocks_for(flags.size()), lane_block_threads, 0,
                      yoke::detail::activate(device).stream>>>(lists, listed.data(), flags.size(),
                                                               flags.data());
  check_launch();
  return flags.to_vector();
}

}  // namespace yoke::graph::detail::gpu
