#pragma once

#include <span>
#include <utility>

#include <yoke/graph/algorithms/wide_number.hpp>
#include <yoke/graph/betweenness.hpp>
#include <yoke/graph/engine.hpp>

/// Betweenness centrality (Brandes, J. Math. Sociol. 2001).
///
/// A search from a source counts the shortest paths σ to each vertex. Going back over its levels,
/// a vertex's dependency is δ(v) = σ(v) Σ (1 + δ(w)) / σ(w) over its successors w. That quotient is
/// w's *share*.
///
/// A shallow search counts in doubles. A deep one needs WideNumber, which is wider than any atomic,
/// so there both sums are gathers.
namespace yoke::graph::detail {

/// A level multiplies the counts by less than 2^32, so doubles hold those of this many.
inline constexpr Depth shallow_levels = 30;

/// The search from one source, as both ways of counting see it.
struct SourceSearch {
  Frontier frontier;
  Levels levels;
  VertexView<Depth> depth;
  VertexView<double> centrality;
  double weight;  ///< Of its dependencies, in the centralities.
};

struct IsUnreached {
  VertexView<Depth> depth;

  YOKE_FN bool operator()(Vertex v) const { return depth[v] == unreached; }
};

struct Reach {
  VertexView<Depth> depth;
  Depth first;

  YOKE_FN bool operator()(Edge edge, Step step) const {
    depth.store(edge.target, first + step.index + 1);
    return true;
  }
};

/// The step to the next level, in a loop that began at depth `first`.
inline auto deepen(const SourceSearch& search, Depth first) {
  return advance(search.frontier, Reach{search.depth, first}).towards(IsUnreached{search.depth});
}

/// Records at most `shallow_levels` levels, and returns the depth that it has come to.
///
/// A level's counts enter `paths` only when all are known. So the sources that have a count are
/// just the predecessors, and an arc costs one read.
template <class Engine>
Depth count_shallow_paths(Engine& engine, SourceSearch& search, VertexView<double> paths) {
  auto sums = engine.vertex_array(0.0);
  const auto sum = sums.view();
  const auto count_of_source = [=] YOKE_FN(Edge edge) { return paths[edge.source]; };
  const auto keep = [=] YOKE_FN(Vertex v, double count) { sum.store(v, count); };
  return engine.loop(until([=] YOKE_FN(Step step) { return step.index == shallow_levels; }),
                     record(search.frontier, search.levels), deepen(search, 0),
                     until_empty(search.frontier),
                     gather(search.frontier, combine::sum, count_of_source, keep),
                     compute(search.frontier, [=] YOKE_FN(Vertex v) { paths.store(v, sum[v]); }));
}

/// The last levels are often thin beside those above them, so they push their shares up. From the
/// first broad level on, shares are gathered; as with counts, only successors have one yet.
template <class Engine>
void add_shallow_dependencies(Engine& engine, SourceSearch& search, Depth deepest,
                              VertexView<double> paths) {
  auto shares = engine.vertex_array(0.0, Ghosts::mirrored);
  auto sums = engine.vertex_array(0.0, combine::sum);
  const auto share = shares.view();
  const auto sum = sums.view();
  const auto centrality = search.centrality;
  const double weight = search.weight;
  const auto settle = [=] YOKE_FN(Vertex v) {
    const double dependency = paths[v] * sum[v];
    centrality.store(v, centrality[v] + weight * dependency);
    share.store(v, (1 + dependency) / paths[v]);
    return Vertex{1};
  };
  Levels& levels = search.levels;
  const Edges upwards = engine.edges().reversed();

  auto breadth = engine.scalar(Vertex{0}, combine::sum);
  const auto members = breadth.view();
  const Vertex thin = engine.graph().vertices() / 8;
  const auto is_broad = [=] YOKE_FN() { return *members > thin; };
  const auto depth = search.depth;
  const auto push = [=] YOKE_FN(Edge edge, Step step) {
    if (depth[edge.target] == deepest - step.index - 1) sum.add(edge.target, share[edge.source]);
  };
  const Depth broad =
      deepest - engine.loop(until([=] YOKE_FN(Step step) { return step.index == deepest; }),
                            compute(levels, settle).into(breadth), until(is_broad),
                            advance(levels, push).along(upwards), pop(levels));

  const auto share_of_source = [=] YOKE_FN(Edge edge) { return share[edge.source]; };
  const auto keep = [=] YOKE_FN(Vertex v, double total) { sum.store(v, total); };
  engine.loop(until([=] YOKE_FN(Step step) { return step.index + 1 >= broad; }), pop(levels),
              gather(levels, combine::sum, share_of_source, keep).along(upwards),
              compute(levels, settle));
}

/// Goes on from where `count_shallow_paths` stopped, and returns the depth of the last level.
template <class Engine>
Depth count_deep_paths(Engine& engine, SourceSearch& search, VertexView<double> shallow_paths,
                       VertexView<WideNumber> paths) {
  engine.run(compute(engine.vertices(), [=] YOKE_FN(Vertex v) {
    paths.store(v, WideNumber{shallow_paths[v], 0}.normalised());
  }));
  const auto depth = search.depth;
  const auto from_predecessor = [=] YOKE_FN(Edge edge, Step step) {
    return depth[edge.source] == shallow_levels + step.index ? paths[edge.source] : WideNumber{};
  };
  const auto keep = [=] YOKE_FN(Vertex v, WideNumber sum) { paths.store(v, sum.normalised()); };
  return shallow_levels +
         engine.loop(record(search.frontier, search.levels), deepen(search, shallow_levels),
                     until_empty(search.frontier),
                     gather(search.frontier, combine::sum, from_predecessor, keep));
}

/// As a level is done, each of its counts gives way to its share.
template <class Engine>
void add_deep_dependencies(Engine& engine, SourceSearch& search, Depth deepest,
                           VertexView<WideNumber> paths) {
  Levels& levels = search.levels;
  engine.run(compute(levels, [=] YOKE_FN(Vertex v) { paths.store(v, paths[v].dividing(1)); }));

  const auto depth = search.depth;
  const auto from_successor = [=] YOKE_FN(Edge edge, Step step) {
    return depth[edge.source] == deepest - step.index ? paths[edge.source] : WideNumber{};
  };
  const auto centrality = search.centrality;
  const double weight = search.weight;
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
  for (std::size_t done = 0; done < sources.size(); ++done) {
    engine.report({"sources", done, sources.size()});
    const Vertex source = sources[done];
    auto depths = engine.vertex_array(unreached, combine::min, Ghosts::mirrored);
    auto paths = engine.vertex_array(0.0, Ghosts::mirrored);
    depths.set(source, 0);
    paths.set(source, 1);
    SourceSearch search{engine.frontier_of(source), engine.levels(), depths.view(),
                        centralities.view(), weight};
    const Depth reached = count_shallow_paths(engine, search, paths.view());
    if (reached < shallow_levels) {
      add_shallow_dependencies(engine, search, reached, paths.view());
    } else {
      auto wide_paths = engine.vertex_array(WideNumber{}, Ghosts::mirrored);
      const Depth deepest = count_deep_paths(engine, search, paths.view(), wide_paths.view());
      add_deep_dependencies(engine, search, deepest, wide_paths.view());
    }
  }
  return {engine.result(std::move(centralities))};
}

extern template BetweennessResult sum_dependencies(CudaEngine&, std::span<const Vertex>, double);

}  // namespace yoke::graph::detail
