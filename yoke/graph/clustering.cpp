#include <yoke/graph/algorithms/triangles.hpp>
#include <yoke/graph/clustering.hpp>
#include <yoke/graph/run.hpp>

namespace yoke::graph {

ClusteringResult local_clustering(const Graph& graph, const ClusteringOptions& options) {
  const auto measure = [](auto& engine) { return detail::clustering_coefficients(engine); };
  return run_linked(graph, measure, options.run);
}

}  // namespace yoke::graph
