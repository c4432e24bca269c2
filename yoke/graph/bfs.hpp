#pragma once

#include <optional>
#include <span>
#include <vector>

#include <yoke/core/buffer.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/graph/options.hpp>
#include <yoke/graph/shares.hpp>

namespace yoke::graph {

struct BfsOptions {
  bool parents = false;
  /// Also finds a shortest path to this vertex.
  std::optional<Vertex> target;
  /// Vertices that are farther than this count as unreached.
  std::optional<double> cutoff;
  /// Gives a row of results for each source, one after another, and not those from the nearest
  /// source. It cannot be combined with `parents` or `target`.
  bool each = false;
  RunOptions run;
};

struct BfsResult {
  Buffer<Depth> depths;  ///< `unreached` where there is no path.
  /// If asked for: any vertex one hop nearer. The source is its own; no_vertex if unreached.
  Buffer<Vertex> parents;
  /// With a target: the vertices from a source to it, or none if there is no path.
  std::vector<Vertex> path;
};

/// Breadth-first search: the hops from `source` to every vertex.
///
/// ```
/// const BfsResult search = bfs(graph, 0, {.parents = true});
/// const std::vector<Depth> depths = search.depths.to_vector();
/// ```
BfsResult bfs(const Graph& graph, Vertex source, const BfsOptions& options = {});

/// The same from the nearest of several sources, which are in host memory.
///
/// ```
/// const std::vector<Vertex> exits{3, 14};
/// const std::vector<Vertex> way = bfs(graph, exits, {.target = 15}).path;
/// ```
BfsResult bfs(const Graph& graph, std::span<const Vertex> sources, const BfsOptions& options = {});

/// The edges that leave the vertices reached, an undirected one counting once: the numerator of
/// Graph500's traversed edges per second.
Offset traversed_edges(const Graph& graph, const BfsResult& search);
/// The same for depths that stayed on the parts.
Offset traversed_edges(const Shares<Depth>& depths);

}  // namespace yoke::graph
