#include <cstdint>
#include <utility>

#include <yoke/core/detail/atomic.hpp>
#include <yoke/graph/algorithms/definition.hpp>
#include <yoke/graph/algorithms/hash.hpp>
#include <yoke/graph/label_propagation.hpp>

/// Synchronous label propagation (Raghavan, Albert and Kumara, 2007). Each arc counts its source's
/// label in its target's own hash table, and learns the count so far. The largest count that any
/// arc saw is the winner's, so a plain gather finds it.
namespace yoke::graph::detail {

/// A count above the complement of a label: the greatest is the smallest of the most frequent
/// labels. 0 is an empty place.
using LabelCount = std::uint64_t;

struct LabelHistograms {
  Edges edges;
  bool directed;
  LabelCount* places;  ///< Two for each arc that can vote.

  [[nodiscard]] YOKE_FN Offset begin(Vertex v) const {
    return 2 * (edges.in.offsets[v] + (directed ? edges.out.offsets[v] : 0));
  }

  /// Adds one for `label` in the table of `v`, and returns its entry.
  [[nodiscard]] YOKE_FN LabelCount add_label(Vertex v, Vertex label) const {
    constexpr LabelCount one = LabelCount{1} << 32;
    const Vertex key = ~label;
    LabelCount* const table = places + begin(v);
    const Offset size = begin(v + 1) - begin(v);
    for (Offset i = scramble(label) * (size / 2) >> 31;; i = i + 1 == size ? 0 : i + 1) {
      LabelCount found = atomic::peek(table + i);
      if (found == 0) found = atomic::compare_and_swap<LabelCount>(table + i, 0, one | key);
      if (found == 0) return one | key;
      if (static_cast<Vertex>(found) == key) return atomic::add(table + i, one) + one;
    }
  }
};

template <class Engine>
LabelPropagationResult propagate_labels(Engine& engine, std::uint32_t iterations) {
  const Edges edges = engine.edges();
  const bool directed = engine.graph().directed();
  Buffer<LabelCount> places(engine.device(), 2 * (edges.in.arcs + (directed ? edges.out.arcs : 0)));
  const LabelHistograms histograms{edges, directed, places.data()};
  auto labels = engine.vertex_array(no_vertex, Ghosts::mirrored);
  auto winners = engine.vertex_array(LabelCount{0});
  const auto label = labels.view();
  const auto winner = winners.view();
  const auto all = engine.vertices();
  const auto ids = engine.ids();

  const auto vote = [=] YOKE_FN(Edge edge) -> LabelCount {
    return edge.source == edge.target ? 0 : histograms.add_label(edge.target, label[edge.source]);
  };
  const auto note = [=] YOKE_FN(Vertex v, LabelCount best) {
    if (best > winner[v]) winner.store(v, best);
  };
  const auto adopt = [=] YOKE_FN(Vertex v) {
    if (winner[v] != 0) label.store(v, ~static_cast<Vertex>(winner[v]));
    winner.store(v, 0);
  };

  engine.run(compute(all, [=] YOKE_FN(Vertex v) { label.store(v, ids.global(v)); }));
  for (std::uint32_t done = 0; done < iterations; ++done) {
    engine.report({"iterations", done, iterations});
    places.fill(0);
    engine.run(gather(all, combine::max, vote, note));
    if (directed) engine.run(gather(all, combine::max, vote, note).along(edges.reversed()));
    engine.run(compute(all, adopt));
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
       .method = "a hash table of labels for each vertex, which takes 16 bytes an arc, or 32 if "
                 "the graph is directed",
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
