#include <yoke/graph/algorithms/triangles.hpp>
#include <yoke/graph/run.hpp>
#include <yoke/graph/triangles.hpp>

namespace yoke::graph {

TrianglesResult triangles(const Graph& graph, const TrianglesOptions& options) {
  return run_linked(
      graph, [](auto& engine) { return detail::count_triangles(engine); }, options.run);
}

}  // namespace yoke::graph
