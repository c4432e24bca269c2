#pragma once

#include <utility>

#include <yoke/graph/engine.hpp>

/// Breadth-first search as a user would write it: the hops from `source` to every vertex.
template <class Engine>
yoke::Buffer<yoke::graph::Depth> hops(Engine& engine, yoke::graph::Vertex source) {
  using namespace yoke::graph;  // NOLINT(google-build-using-namespace)

  auto depths = engine.vertex_array(unreached, combine::min);
  depths.set(source, 0);
  const auto depth = depths.view();
  const auto frontier = engine.frontier_of(source);

  const auto reach = [=]
      YOKE_FN(Edge edge, Step step) { return depth.claim(edge.target, unreached, step.index + 1); };
  const auto is_unreached = [=] YOKE_FN(Vertex v) { return depth[v] == unreached; };
  engine.loop(advance(frontier, reach).towards(is_unreached), until_empty(frontier));
  return engine.result(std::move(depths));
}

// hops.cu compiles this instance, for graph::run_linked.
extern template yoke::Buffer<yoke::graph::Depth> hops(yoke::graph::CudaEngine&,
                                                      yoke::graph::Vertex);
