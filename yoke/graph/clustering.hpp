#pragma once

#include <yoke/core/buffer.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/graph/options.hpp>

namespace yoke::graph {

struct ClusteringOptions {
  /// Gives NetworkX's weighted clustering, in which a triangle counts as the geometric mean of its
  /// weights, over the largest weight. In a directed graph that is Fagiolo's definition.
  bool weighted = false;
  RunOptions run;
};

struct ClusteringResult {
  Buffer<double> coefficients;
};

/// Local clustering as LDBC Graphalytics defines it: the arcs among a vertex's k distinct
/// neighbours in either direction, over k(k - 1). It is 0 where k < 2. Loops are ignored.
///
/// ```
/// const std::vector<double> coefficients = local_clustering(graph).coefficients.to_vector();
/// ```
ClusteringResult local_clustering(const Graph& graph, const ClusteringOptions& options = {});

}  // namespace yoke::graph
