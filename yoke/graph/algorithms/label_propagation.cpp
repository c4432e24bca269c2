#include <cstdint>
#include <utility>

#include <yoke/graph/algorithms/definition.hpp>
#include <yoke/graph/by_key.hpp>
#include <yoke/graph/label_propagation.hpp>
#include <yoke/graph/multigraph.hpp>

/// Synchronous label propagation (Raghavan, Albert and Kumara, 2007).
namespace yoke::graph::detail {

template <class Engine>
LabelPropagationResult propagate_labels(Engine& engine, std::uint32_t iterations) {
  const Multigraph neighbours = both_directions(engine, false);
  const KeyTables tables(engine, neighbours.lists, neighbours.vertices);
  auto labels = engine.vertex_array(no_vertex, Ghosts::mirrored);
  auto winners = engine.vertex_array(no_vertex);
  const auto label = labels.view();
  const auto winner = winners.view();
  const auto all = engine.vertices();
  const auto ids = engine.ids();

  const auto vote = [=] YOKE_FN(Edge edge) {
    return Keyed<Vertex>{edge.source == edge.target ? no_vertex : label[edge.source], 1};
  };
  // The greatest of these is for the smallest of the most frequent labels.
  const auto standing = []
      YOKE_FN(KeyTotal<Vertex> votes) { return std::uint64_t{votes.total} << 32 | ~votes.key; };
  const auto note = [=] YOKE_FN(Vertex v, std::uint64_t best) {
    if (best != 0) winner.store(v, ~static_cast<Vertex>(best));
  };
  const auto adopt = [=] YOKE_FN(Vertex v) {
    if (winner[v] == no_vertex) winner.store(v, ids.global(v));
    label.store(v, winner[v]);
  };

  engine.run(compute(all, adopt));
  for (std::uint32_t done = 0; done < iterations; ++done) {
    engine.report({"iterations", done, iterations});
    engine.run(gather_by_key(all, tables, combine::sum, vote, combine::max, standing, note),
               compute(all, adopt));
  }
  return {engine.result(std::move(labels))};
}

YOKE_GPU_INSTANCE LabelPropagationResult propagate_labels(CudaEngine&, std::uint32_t);

}  // namespace yoke::graph::detail

#ifndef __CUDACC__
namespace yoke::graph {

LabelPropagationResult label_propagation(const Graph& graph,
                                         const LabelPropagationOptions& options) {
  const auto propagate = [&](auto& engine) {
    return detail::propagate_labels(engine, options.iterations);
  };
  return run_linked(graph, propagate, options.run);
}

namespace detail {

void register_label_propagation(std::vector<Algorithm>& all) {
  const auto remarks = [](const LabelPropagationOptions& options, const LabelPropagationResult&) {
    return Remarks{{{"iterations", std::uint64_t{options.iterations}}}};
  };
  Descriptor(
      label_propagation,
      {.name = "cdlp",
       .call = "label_propagation",
       .summary = "communities by label propagation",
       .details = "Communities as LDBC Graphalytics defines them, each named by a vertex. All "
                  "vertices at once take the first of their neighbours' most frequent labels.",
       .method = "synchronous updates (Raghavan, Albert and Kumara, 2007)",
       .needs = {.passes = 50}})
      .parameter(&LabelPropagationOptions::iterations,
                 {"iterations", "run exactly so many iterations"})
      .column(&LabelPropagationResult::labels, {"label", Column::Kind::group})
      .remarks(remarks)
      .add_to(all);
}

}  // namespace detail
}  // namespace yoke::graph
#endif
