#pragma once

#include <limits>
#include <utility>

#include <yoke/graph/run.hpp>

/// The most that can be carried from `source` to each vertex along one path, where an arc carries
/// no more than its weight. It is 0 where there is no path.
template <class Engine>
yoke::Buffer<double> widest_paths(Engine& engine, yoke::graph::Vertex source) {
  using namespace yoke::graph;  // NOLINT(google-build-using-namespace)

  auto widths = engine.vertex_array(0.0, combine::max);
  widths.set(source, std::numeric_limits<double>::infinity());
  const auto width = widths.view();

  engine.until_empty(engine.frontier_of(source), [=] YOKE_FN(Edge edge) {
    const double here = width[edge.source];
    return width.raise(edge.target, edge.weight < here ? edge.weight : here);
  });
  return engine.result(std::move(widths));
}
