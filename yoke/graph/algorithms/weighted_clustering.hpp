#pragma once

#include <yoke/graph/clustering.hpp>

namespace yoke::graph::detail {

/// `local_clustering` with `weighted`.
ClusteringResult weighted_clustering(const Graph& graph, const RunOptions& run);

}  // namespace yoke::graph::detail
