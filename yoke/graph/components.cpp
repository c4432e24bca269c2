#include <yoke/graph/algorithms/connected_components.hpp>
#include <yoke/graph/algorithms/strong_components.hpp>
#include <yoke/graph/components.hpp>
#include <yoke/graph/run.hpp>

namespace yoke::graph {

ComponentsResult connected_components(const Graph& graph, const ComponentsOptions& options) {
  return run_linked(graph, [](auto& engine) { return detail::afforest(engine); }, options.run);
}

ComponentsResult strong_components(const Graph& graph, const ComponentsOptions& options) {
  if (!graph.directed()) return connected_components(graph, options);
  return run_linked(
      graph, [](auto& engine) { return detail::colour_components(engine); }, options.run);
}

}  // namespace yoke::graph
