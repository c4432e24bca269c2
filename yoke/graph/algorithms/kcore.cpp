#include <cstdint>
#include <utility>

#include <yoke/graph/algorithms/definition.hpp>
#include <yoke/graph/algorithms/derived_lists.hpp>
#include <yoke/graph/kcore.hpp>

namespace yoke::graph::detail {

/// Core numbers by peeling (Matula and Beck, JACM 1983). With k the lowest degree that is left, the
/// vertices of degree k or less are removed, all at once and again and again until there are none.
/// Those have core number k.
template <class Engine>
KCoreResult peel(Engine& engine) {
  constexpr Vertex standing = no_vertex;
  const DerivedLists undirected = undirected_lists(engine);
  auto cores = engine.vertex_array(standing);
  auto losses = engine.vertex_array(Vertex{0}, combine::sum);
  auto degrees = engine.vertex_array(Vertex{0});
  auto lowest = engine.scalar(Vertex{0}, combine::min);
  auto removed = engine.frontier();
  const auto core = cores.view();
  const auto lost = losses.view();
  const auto degree = degrees.view();
  const auto k = lowest.view();
  const auto all = engine.vertices();
  const Edges edges = undirected.edges();
  const Adjacency lists = undirected.lists;
  const bool loops = engine.graph().storage().summary.loops > 0;

  const auto degree_left = [=]
      YOKE_FN(Vertex v) { return core[v] == standing ? degree[v] - lost[v] : Vertex{standing}; };
  const auto remove = [=] YOKE_FN(Vertex v) {
    const bool goes = core[v] == standing && degree[v] - lost[v] <= *k;
    if (goes) core.store(v, *k);
    return goes;
  };
  // A ghost's degree is 0, so it is always accepted, and its owner's filter decides.
  const auto weaken = [=] YOKE_FN(Edge edge) {
    const Vertex v = edge.target;
    return core[v] == standing && Offset{lost.add(v, 1)} + *k >= degree[v];
  };

  engine.run(
      compute(all, [=] YOKE_FN(Vertex v) { degree.store(v, simple_degree(lists, v, loops)); }));
  for (Offset done = 0;; ++done) {
    engine.report({"cores", done, 0});
    engine.run(compute(all, degree_left).into(lowest),
               filter(all, remove).along(edges).into(removed));
    if (engine.size(removed) == 0) break;
    engine.loop(advance(removed, weaken).along(edges), filter(removed, remove).along(edges),
                until_empty(removed));
  }
  return {engine.result(std::move(cores))};
}

YOKE_GPU_INSTANCE KCoreResult peel(CudaEngine&);

}  // namespace yoke::graph::detail

#ifndef __CUDACC__
namespace yoke::graph {

KCoreResult kcore(const Graph& graph, const KCoreOptions& options) {
  return run_linked(graph, [](auto& engine) { return detail::peel(engine); }, options.run);
}

namespace detail {

void register_kcore(std::vector<Algorithm>& all) {
  Descriptor(kcore, {.name = "kcore",
                     .summary = "core numbers",
                     .details = "The largest k for which each vertex is in a subgraph whose "
                                "degrees are all at least k, ignoring directions and loops.",
                     .method = "peeling (Matula and Beck, JACM 1983)",
                     .needs = {.ignores_directions = true, .passes = 10}})
      .column(&KCoreResult::cores, {"core"})
      .add_to(all);
}

}  // namespace detail
}  // namespace yoke::graph
#endif
