#pragma once

#include <cstdint>
#include <optional>

#include <yoke/core/buffer.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/graph/options.hpp>

namespace yoke::graph {

struct TrussOptions {
  /// Gives only the edges of the k-truss, without their numbers, which is quicker.
  std::optional<std::uint32_t> k;
  RunOptions run;
};

/// Edges, in the order of their sources and then their targets. The source is the smaller vertex.
struct TrussResult {
  Buffer<Vertex> sources;
  Buffer<Vertex> targets;
  Buffer<std::uint32_t> trusses;  ///< Without `k`: the largest k whose truss has each edge.
};

/// The k-truss is the largest subgraph in which every edge is in at least k - 2 triangles. This
/// ignores directions and loops, and needs the graph in one part.
///
/// ```
/// const TrussResult dense = truss(graph, {.k = 5});
/// ```
TrussResult truss(const Graph& graph, const TrussOptions& options = {});

}  // namespace yoke::graph
