#pragma once

#include <span>
#include <utility>

#include <yoke/graph/algorithms/wide_number.hpp>
#include <yoke/graph/betweenness.hpp>
#include <yoke/graph/engine.hpp>

/// Betweenness centrality (Brandes, J. Math. Sociol. 2001).
///
/// A search from a source counts the shortest paths σ to each vertex. Going back over its levels,
/// a vertex's dependency is δ(v) = σ(v) Σ (1 + δ(w)) / σ(w) over its successors w. Both sums are
/// gathers, so neither needs atomics, and the counts can be wider than any atomic.
namespace yoke::graph::detail {

/// Records a search's levels, and returns the depth of the last.
template <class Engine>
Depth count_paths(Engine& engine, Vertex source, VertexView<Depth> depth,
                  VertexView<WideNumber> paths, Levels& levels) {
  const auto frontier = engine.frontier_of(source);
  const auto is_unreached = [=] YOKE_FN(Vertex v) { return depth[v] == unreached; };
  const auto reach = [=] YOKE_FN(Edge edge, Step step) {
    depth.store(edge.target, step.index + 1);
    return true;
  };
  const auto from_predecessor = [=] YOKE_FN(Edge edge, Step step) {
    return depth[edge.source] == step.index ? paths[edge.source] : WideNumber{};
  };
  const auto keep = [=] YOKE_FN(Vertex v, WideNumber sum) { paths.store(v, sum.normalised()); };
  return engine.loop(record(frontier, levels), advance(frontier, reach).towards(is_unreached),
                     until_empty(frontier), gather(frontier, combine::sum, from_predecessor, keep));
}

/// Adds `weight` times each vertex's dependency to its centrality. As a level is done, each of its
/// counts σ gives way to (1 + δ) / σ.
template <class Engine>
void add_dependencies(Engine& engine, Depth deepest, VertexView<Depth> depth,
                      VertexView<WideNumber> paths, Levels& levels, VertexView<double> centrality,
                      double weight) {
  engine.run(compute(levels, [=] YOKE_FN(Vertex v) { paths.store(v, paths[v].dividing(1)); }));

  const auto from_successor = [=] YOKE_FN(Edge edge, Step step) {
    return depth[edge.source] == deepest - step.index ? paths[edge.source] : WideNumber{};
  };
  const auto settle = [=] YOKE_FN(Vertex v, WideNumber sum) {
    const WideNumber count = paths[v];
    const double dependency = count.times(sum);
    centrality.store(v, centrality[v] + weight * dependency);
    paths.store(v, count.dividing(1 + dependency));
  };
  const auto only_source_is_left = [=] YOKE_FN(Step step) { return step.index + 1 >= deepest; };
  engine.loop(
      until(only_source_is_left), pop(levels),
      gather(levels, combine::sum, from_successor, settle).along(engine.edges().reversed()));
}

template <class Engine>
BetweennessResult sum_dependencies(Engine& engine, std::span<const Vertex> sources, double weight) {
  auto centralities = engine.vertex_array(0.0);
  auto paths = engine.vertex_array(WideNumber{}, Ghosts::mirrored);
  for (std::size_t done = 0; done < sources.size(); ++done) {
    engine.report({"sources", done, sources.size()});
    const Vertex source = sources[done];
    auto depths = engine.vertex_array(unreached, combine::min, Ghosts::mirrored);
    depths.set(source, 0);
    paths.set(source, WideNumber::one());
    auto levels = engine.levels();
    const Depth deepest = count_paths(engine, source, depths.view(), paths.view(), levels);
    add_dependencies(engine, deepest, depths.view(), paths.view(), levels, centralities.view(),
                     weight);
  }
  return {engine.result(std::move(centralities))};
}

extern template BetweennessResult sum_dependencies(CudaEngine&, std::span<const Vertex>, double);

}  // namespace yoke::graph::detail
