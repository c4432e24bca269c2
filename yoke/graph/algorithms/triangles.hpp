#pragma once

#include <cstdint>
#include <utility>

#include <yoke/graph/algorithms/derived_lists.hpp>
#include <yoke/graph/clustering.hpp>
#include <yoke/graph/engine.hpp>
#include <yoke/graph/triangles.hpp>

/// Triangles by the forward method (Schank and Wagner, WEA 2005). With the vertices in some order,
/// each triangle is found once, at the edge between its first two corners, as a later neighbour that
/// they share. Ordering by degree keeps hubs' lists out of it; where there are no hubs, the
/// vertices' own order does as well and needs no lists of its own.
namespace yoke::graph::detail {

/// Calls `take` for each value from `least` up that two ascending ranges share.
template <class Take>
YOKE_FN void for_each_shared(const Vertex* a_begin, const Vertex* a, const Vertex* b_begin,
                             const Vertex* b, Vertex least, Take take) {
  while (a > a_begin && b > b_begin) {
    const Vertex x = a[-1];
    const Vertex y = b[-1];
    if (x < least || y < least) return;
    if (x == y) take(x);
    a -= x >= y ? 1 : 0;
    b -= y >= x ? 1 : 0;
  }
}

/// Gives each vertex the sum, over its triangles, of `worth` of the edge between the other corners.
template <class Engine, class Worth>
VertexArray<std::uint64_t> score_corners(Engine& engine, const DerivedLists& undirected,
                                         Worth worth) {
  const Offset mean_degree = undirected.lists.arcs / (Offset{engine.local_vertices()} + 1);
  const bool has_hubs = undirected.lists.max_degree > 4 * mean_degree + 16;
  const DerivedLists forward =
      has_hubs ? towards_higher_degree(engine, undirected) : DerivedLists{undirected.lists, {}, {}};
  const Adjacency lists = forward.lists;
  auto scores = engine.vertex_array(std::uint64_t{0});
  const auto score = scores.view();

  const auto close = [=] YOKE_FN(Edge edge) {
    const Vertex u = edge.target;
    const Vertex v = edge.source;
    std::uint64_t for_u = 0;
    std::uint64_t for_v = 0;
    if (!has_hubs && v <= u) return for_u;
    for_each_shared(lists.begin(u), lists.end(u), lists.begin(v), lists.end(v), has_hubs ? 0 : v + 1,
                    [&](Vertex w) {
                      for_u += worth(v, w);
                      for_v += worth(u, w);
                      score.add(w, worth(u, v));
                    });
    if (for_v > 0) score.add(v, for_v);
    return for_u;
  };
  const auto credit = [=] YOKE_FN(Vertex u, std::uint64_t sum) {
    if (sum > 0) score.add(u, sum);
  };
  engine.run(gather(engine.vertices(), combine::sum, close, credit).along(forward.edges()));
  return scores;
}

struct OneEach {
  YOKE_FN std::uint64_t operator()(Vertex /*u*/, Vertex /*v*/) const { return 1; }
};

/// The arcs that an edge stands for.
struct ArcsBetween {
  Adjacency out;
  bool directed;

  YOKE_FN std::uint64_t operator()(Vertex u, Vertex v) const {
    return !directed || (out.contains(u, v) && out.contains(v, u)) ? 2 : 1;
  }
};

template <class Engine>
TrianglesResult count_triangles(Engine& engine) {
  engine.require_one_part("counting triangles");
  auto counts = score_corners(engine, undirected_lists(engine), OneEach{});
  auto corners = engine.scalar(std::uint64_t{0}, combine::sum);
  const auto count = counts.view();
  engine.run(compute(engine.vertices(), [=] YOKE_FN(Vertex v) { return count[v]; }).into(corners));
  const std::uint64_t total = corners.value() / 3;
  return {engine.result(std::move(counts)), total};
}

template <class Engine>
ClusteringResult clustering_coefficients(Engine& engine) {
  engine.require_one_part("local clustering");
  const DerivedLists undirected = undirected_lists(engine);
  auto arcs_among_neighbours =
      score_corners(engine, undirected, ArcsBetween{engine.edges().out, engine.graph().directed()});
  auto coefficients = engine.vertex_array(0.0);
  const auto arcs = arcs_among_neighbours.view();
  const auto coefficient = coefficients.view();
  const Adjacency lists = undirected.lists;
  const bool loops = engine.graph().storage().summary.loops > 0;
  engine.run(compute(engine.vertices(), [=] YOKE_FN(Vertex v) {
    const double k = simple_degree(lists, v, loops);
    if (k > 1) coefficient.store(v, static_cast<double>(arcs[v]) / (k * (k - 1)));
  }));
  return {engine.result(std::move(coefficients))};
}

extern template TrianglesResult count_triangles(CudaEngine&);
extern template ClusteringResult clustering_coefficients(CudaEngine&);

}  // namespace yoke::graph::detail
