#include <yoke/graph/algorithms/label_propagation.hpp>
#include <yoke/graph/label_propagation.hpp>
#include <yoke/graph/run.hpp>

namespace yoke::graph {

LabelPropagationResult label_propagation(const Graph& graph,
                                         const LabelPropagationOptions& options) {
  const auto propagate = [&](auto& engine) {
    return detail::propagate_labels(engine, options.iterations);
  };
  return run_linked(graph, propagate, options.run);
}

}  // namespace yoke::graph
