#pragma once

#include <utility>

#include <yoke/graph/algorithms/labels.hpp>
#include <yoke/graph/bfs.hpp>
#include <yoke/graph/engine.hpp>

namespace yoke::graph::detail {

/// Direction-optimising breadth-first search (Beamer, Asanović and Patterson, SC 2012).
///
/// The `towards` test is what lets the engine pull. Visits that race for a vertex all bring the
/// same depth, and any of their parents will do, so a plain store is enough.
template <bool Parents, class Engine>
BfsResult breadth_first(Engine& engine, Vertex source) {
  const auto frontier = engine.frontier_of(source);
  auto labels = engine.vertex_array(label<Parents>(unreached, no_vertex), combine::min);
  labels.set(source, label<Parents>(Depth{0}, source));
  const auto best = labels.view();
  const auto ids = engine.ids();

  const auto is_unreached = [=] YOKE_FN(Vertex v) { return length_of(best[v]) == unreached; };
  const auto reach = [=] YOKE_FN(Edge edge, Step step) {
    best.store(edge.target, label<Parents>(step.index + 1, ids.global(edge.source)));
    return true;
  };
  engine.loop(advance(frontier, reach).towards(is_unreached), until_empty(frontier));

  if constexpr (Parents) {
    return {lengths_of<Depth>(engine, labels), parents_of(engine, labels)};
  } else {
    return {engine.result(std::move(labels)), {}};
  }
}

template <class Engine>
Offset edges_from_reached(Engine& engine, const Buffer<Depth>& result) {
  auto depths = engine.vertex_array_of(result);
  const auto depth = depths.view();
  auto arcs = engine.scalar(Offset{0}, combine::sum);
  const Adjacency out = engine.edges().out;
  const bool directed = engine.graph().directed();
  // In halves: an undirected edge is two arcs, but a loop only one.
  const auto halves = [=] YOKE_FN(Vertex v) -> Offset {
    if (depth[v] == unreached) return 0;
    return directed ? 2 * Offset{out.degree(v)} : Offset{out.degree(v)} + out.contains(v, v);
  };
  engine.run(compute(engine.vertices(), halves).into(arcs));
  return arcs.value() / 2;
}

extern template BfsResult breadth_first<false>(CudaEngine&, Vertex);
extern template BfsResult breadth_first<true>(CudaEngine&, Vertex);
extern template Offset edges_from_reached(CudaEngine&, const Buffer<Depth>&);

}  // namespace yoke::graph::detail
