#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <yoke/graph/operators/sources.hpp>

/// Searches by hops on a GPU, with 32 sources in the bits of a word and in the lanes of a warp. A
/// list is read once for all the sources that reach it at one depth, and their counts of paths lie
/// side by side. That suits graphs of small diameter, however large.
namespace yoke::graph::detail::gpu {

using LaneMask = std::uint32_t;
inline constexpr unsigned lanes_per_group = 32;
inline constexpr unsigned lane_block_threads = 256;

/// Lists cut into equal tiles, one for each warp and each group of sources. A vertex weighs one
/// unit, which comes just before those of its arcs.
struct Tiling {
  Adjacency lists;
  Vertex vertices;
  unsigned groups;
  Offset tile_units;
  Offset tiles;

  [[nodiscard]] unsigned blocks() const {
    constexpr Offset warps = lane_block_threads / lanes_per_group;
    return static_cast<unsigned>((tiles * groups + warps - 1) / warps);
  }
};

/// Takes a run's starts in batches, for as long as lanes suit them. Each array of a batch has a
/// *cell* for each group and vertex, at `group * vertices + vertex`.
class LaneSearch {
 public:
  LaneSearch(const SourceRun& run, bool counts_paths);

  /// Searches from the next batch. False if there is none, or if the searches are too deep or reach
  /// too little, or there is no room.
  bool next();
  /// How many starts there were in earlier batches.
  [[nodiscard]] Vertex done() const { return done_; }

  [[nodiscard]] const SearchStart* starts() const { return run_->space.starts + done_; }
  [[nodiscard]] unsigned groups() const { return groups_; }
  [[nodiscard]] Depth levels() const { return static_cast<Depth>(levels_.size()); }
  /// The sources that reach each cell at this depth; null past the last level.
  [[nodiscard]] const LaneMask* level(Depth depth) const {
    return depth < levels() ? levels_[depth].data() : nullptr;
  }
  /// These have 32 values for each cell. The shares start as 0.
  [[nodiscard]] const double* paths() const { return paths_.data(); }
  [[nodiscard]] double* shares() { return shares_.data(); }
  [[nodiscard]] Tiling tiling(const Adjacency& lists) const;

 private:
  bool find_levels();
  bool count_paths();

  const SourceRun* run_;
  bool counts_paths_;
  bool is_suited_;
  Depth max_levels_;
  std::size_t room_ = 0;
  Vertex done_ = 0;
  Vertex batch_ = 0;
  unsigned groups_ = 0;
  std::vector<Buffer<LaneMask>> levels_;
  Buffer<double> paths_;
  Buffer<double> shares_;
};

/// For each of these vertices, which are in host memory, whether its list has any member.
std::vector<std::uint8_t> have_neighbours(const Device& device, const Adjacency& lists,
                                          std::span<const Vertex> vertices);

}  // namespace yoke::graph::detail::gpu
