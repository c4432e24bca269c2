#pragma once

#include <cstdint>

#include <yoke/graph/algorithms/labels.hpp>
#include <yoke/graph/engine.hpp>
#include <yoke/graph/sssp.hpp>

namespace yoke::graph::detail {

/// Shortest paths by relaxing arcs, nearest vertices first (Davidson et al., IPDPS 2014).
///
/// Only a strictly shorter path is accepted, so the search ends, and the parents form a tree, even
/// where weights are zero. A distance and its parent change as one, so they always agree.
template <class Length, bool Parents, class Engine>
SsspResult shortest_paths(Engine& engine, Vertex source) {
  const auto frontier = engine.frontier_of(source);
  const auto no_path = label<Parents>(combine::Min::identity<Length>(), no_vertex);
  auto labels = engine.vertex_array(no_path, combine::min);
  labels.set(source, label<Parents>(Length{0}, source));
  const auto best = labels.view();
  const auto ids = engine.ids();

  const auto distance = [=] YOKE_FN(Vertex v) { return length_of(best[v]); };
  const auto relax = [=] YOKE_FN(Edge edge) {
    const Length length = length_of(best[edge.source]) + static_cast<Length>(edge.weight);
    return best.lower(edge.target, label<Parents>(length, ids.global(edge.source)));
  };
  engine.loop(advance(frontier, relax).by_priority(distance), until_empty(frontier));

  SsspResult result{lengths_of<double>(engine, labels), {}};
  if constexpr (Parents) result.parents = parents_of(engine, labels);
  return result;
}

extern template SsspResult shortest_paths<std::uint32_t, false>(CudaEngine&, Vertex);
extern template SsspResult shortest_paths<std::uint32_t, true>(CudaEngine&, Vertex);
extern template SsspResult shortest_paths<double, false>(CudaEngine&, Vertex);
extern template SsspResult shortest_paths<double, true>(CudaEngine&, Vertex);

}  // namespace yoke::graph::detail
