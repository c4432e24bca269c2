#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <yoke/core/buffer.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/graph/options.hpp>

/// Random walks and samples of neighbourhoods. They follow arcs forwards, need the graph in one
/// part, and give vertices as 64-bit integers, which is what PyTorch indexes with. A seed gives the
/// same result on every device.
namespace yoke::graph {

struct WalksOptions {
  /// In host memory. If it is empty, walks start from every vertex.
  std::span<const Vertex> starts;
  /// The steps in a walk, which so has one vertex more.
  std::uint32_t length = 10;
  /// The walks from each start.
  std::uint32_t per_start = 1;
  /// Takes an arc with a chance in proportion to its weight, which must not be negative.
  bool weighted = false;
  /// As in node2vec: the chance of going back to the previous vertex is divided by `p`, and that of
  /// going to a vertex to which the previous one has no arc is divided by `q`.
  double p = 1;
  double q = 1;
  std::uint64_t seed = 0;
  RunOptions run;
};

struct WalksResult {
  /// A row for each walk, with those from one start together. After a dead end, the rest is -1.
  Buffer<std::int64_t> steps;
  std::uint64_t width = 0;
};

/// Throws OutOfMemory at once if the walks would not fit.
///
/// ```
/// const WalksResult corpus = walks(graph, {.length = 80, .per_start = 10, .q = 0.5});
/// ```
WalksResult walks(const Graph& graph, const WalksOptions& options = {});

/// As a fan-out, it takes every neighbour.
inline constexpr std::uint32_t all_neighbours = 0xFFFFFFFF;

struct SampleOptions {
  /// In host memory. If it is empty, the sample starts from every vertex.
  std::span<const Vertex> starts;
  /// For each hop, the most neighbours to take of each vertex.
  std::vector<std::uint32_t> fanouts{10, 5};
  /// Draws each next neighbour with a chance in proportion to its weight. None may be negative.
  bool weighted = false;
  std::uint64_t seed = 0;
  RunOptions run;
};

/// The arcs that were taken, hop by hop.
struct SampleResult {
  Buffer<std::int64_t> sources;
  Buffer<std::int64_t> targets;
  Buffer<std::int64_t> hops;  ///< From 1.
};

/// Neighbour sampling, as for GraphSAGE. The first hop draws neighbours of the starts, without
/// replacement. Each later one does so for the vertices that the hop before was the first to reach.
///
/// ```
/// const SampleResult batch = sample(graph, {.starts = seeds, .fanouts = {25, 10}, .seed = epoch});
/// ```
SampleResult sample(const Graph& graph, const SampleOptions& options = {});

}  // namespace yoke::graph
