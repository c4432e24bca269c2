#include <yoke/graph/algorithms/bfs.hpp>
#include <yoke/graph/bfs.hpp>
#include <yoke/graph/run.hpp>

namespace yoke::graph {

BfsResult bfs(const Graph& graph, Vertex source, const BfsOptions& options) {
  const auto search = [&](auto& engine) {
    return options.parents ? detail::breadth_first<true>(engine, source)
                           : detail::breadth_first<false>(engine, source);
  };
  return run_linked(graph, search, options.run);
}

Offset traversed_edges(const Graph& graph, const BfsResult& search) {
  const Vertex expected = graph.group().is_first() ? graph.vertices() : 0;
  if (search.depths.size() != expected || search.depths.device() != graph.device()) {
    throw InputError("the search is not one of this graph");
  }
  return run_linked(
      graph, [&](auto& engine) { return detail::edges_from_reached(engine, search.depths); });
}

}  // namespace yoke::graph
