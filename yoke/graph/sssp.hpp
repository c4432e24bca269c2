#pragma once

#include <optional>
#include <span>
#include <vector>

#include <yoke/core/buffer.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/graph/options.hpp>

namespace yoke::graph {

struct SsspOptions {
  bool parents = false;
  /// Finds a shortest path to this vertex. Without `parents`, the distances off that path are NaN.
  std::optional<Vertex> target;
  /// Vertices that are farther than this count as unreached.
  std::optional<double> cutoff;
  /// Gives a row of results for each source, one after another, and not those from the nearest
  /// source. It cannot be combined with `parents` or `target`.
  bool each = false;
  RunOptions run;
};

struct SsspResult {
  Buffer<double> distances;  ///< Infinity where there is no path.
  /// If asked for: a tree of shortest paths. The source is its own parent; no_vertex if unreached.
  Buffer<Vertex> parents;
  /// With a target: the vertices from a source to it, or none if there is no path.
  std::vector<Vertex> path;
};

/// The lightest paths from `source` to every vertex.
///
/// Weights may be negative, but then there can be no cutoff. If the source reaches a cycle of
/// negative weight, which any negative edge of an undirected graph is, the call throws a
/// VertexError that lists the cycle.
///
/// ```
/// const std::vector<double> distances = sssp(graph, 0).distances.to_vector();
/// ```
SsspResult sssp(const Graph& graph, Vertex source, const SsspOptions& options = {});

/// The same from the nearest of several sources, which are in host memory.
///
/// ```
/// const std::vector<Vertex> depots{3, 14};
/// const Buffer<double> table = sssp(graph, depots, {.cutoff = 50, .each = true}).distances;
/// ```
SsspResult sssp(const Graph& graph, std::span<const Vertex> sources,
                const SsspOptions& options = {});

}  // namespace yoke::graph
