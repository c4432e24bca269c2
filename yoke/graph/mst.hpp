#pragma once

#include <yoke/core/buffer.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/graph/options.hpp>

namespace yoke::graph {

struct MstOptions {
  RunOptions run;
};

/// The forest's edges, in the order of their sources and then their targets. An undirected edge has
/// the smaller vertex as its source, and an arc keeps its direction.
struct MstResult {
  Buffer<Vertex> sources;
  Buffer<Vertex> targets;
  Buffer<double> weights;
  double weight = 0;  ///< Their sum.
};

/// A minimum spanning forest: a lightest tree for each component, if directions are ignored.
/// Weights may be negative. Of equally light edges, that with the smaller ends comes first, so
/// every device finds the same forest. It needs the graph in one part.
///
/// ```
/// const MstResult forest = mst(graph);
/// fmt::print("{} edges that weigh {}\n", forest.sources.size(), forest.weight);
/// ```
MstResult mst(const Graph& graph, const MstOptions& options = {});

}  // namespace yoke::graph
