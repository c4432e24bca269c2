#include <yoke/graph/algorithms/kcore.hpp>
#include <yoke/graph/kcore.hpp>
#include <yoke/graph/run.hpp>

namespace yoke::graph {

KCoreResult kcore(const Graph& graph, const KCoreOptions& options) {
  return run_linked(graph, [](auto& engine) { return detail::peel(engine); }, options.run);
}

}  // namespace yoke::graph
