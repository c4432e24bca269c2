#include <cstdint>
#include <utility>

#include <yoke/graph/algorithms/definition.hpp>
#include <yoke/graph/algorithms/derived_lists.hpp>
#include <yoke/graph/clustering.hpp>
#include <yoke/graph/triangles.hpp>

/// Triangles by the forward method (Schank and Wagner, WEA 2005). With the vertices in some order,
/// each triangle is found once, at the edge between its first two corners, as a later neighbour
/// that they share. Each corner scores the `worth` of the edge between the other two.
namespace yoke::graph::detail {

/// What an edge's triangles are worth to its two ends.
struct EndScores {
  std::uint64_t u;
  std::uint64_t v;

  YOKE_FN EndScores operator+(const EndScores& other) const { return {u + other.u, v + other.v}; }
};

template <class Worth>
struct Scorer {
  VertexView<std::uint64_t> score;
  Worth worth;

  YOKE_FN EndScores operator()(Triangle t) const {
    score.add(t.w, worth(t.u, t.v));
    return {worth(t.v, t.w), worth(t.u, t.w)};
  }

  YOKE_FN void operator()(Edge edge, EndScores ends) const {
    if (ends.u == 0) return;
    score.add(edge.source, ends.u);
    score.add(edge.target, ends.v);
  }
};

/// In the vertices' own order, which needs no new lists: each edge merges its ends' lists
/// backwards.
template <class Engine, class Worth>
void score_short_lists(Engine& engine, const DerivedLists& undirected, Scorer<Worth> scorer) {
  const Adjacency lists = undirected.lists;
  const auto merge = [=] YOKE_FN(Edge edge) {
    if (edge.target <= edge.source) return;
    EndScores ends{};
    // Both lists hold a vertex that is not after the target, so neither runs out.
    const Vertex* a = lists.end(edge.source) - 1;
    const Vertex* b = lists.end(edge.target) - 1;
    for (Vertex x = *a, y = *b; x > edge.target && y > edge.target; x = *a, y = *b) {
      if (x == y) ends = ends + scorer(Triangle{edge.source, edge.target, x});
      a -= x >= y ? 1 : 0;
      b -= y >= x ? 1 : 0;
    }
    scorer(edge, ends);
  };
  engine.run(advance(engine.vertices(), merge).along(undirected.edges()));
}

template <class Engine, class Worth>
VertexArray<std::uint64_t> score_corners(Engine& engine, const DerivedLists& undirected,
                                         Worth worth) {
  constexpr Vertex short_list = 24;
  auto scores = engine.vertex_array(std::uint64_t{0});
  const Scorer<Worth> scorer{scores.view(), worth};
  if (undirected.lists.max_degree <= short_list) {
    score_short_lists(engine, undirected, scorer);
  } else {
    const DerivedLists forward = towards_higher_degree(engine, undirected);
    engine.run(intersect(engine.vertices(), combine::sum, scorer, scorer).along(forward.edges()));
  }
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

YOKE_GPU_INSTANCE TrianglesResult count_triangles(CudaEngine&);
YOKE_GPU_INSTANCE ClusteringResult clustering_coefficients(CudaEngine&);

}  // namespace yoke::graph::detail

#ifndef __CUDACC__
namespace yoke::graph {

TrianglesResult triangles(const Graph& graph, const TrianglesOptions& options) {
  return run_linked(
      graph, [](auto& engine) { return detail::count_triangles(engine); }, options.run);
}

ClusteringResult local_clustering(const Graph& graph, const ClusteringOptions& options) {
  const auto measure = [](auto& engine) { return detail::clustering_coefficients(engine); };
  return run_linked(graph, measure, options.run);
}

namespace detail {

void register_triangles(std::vector<Algorithm>& all) {
  const auto remarks = [](const TrianglesOptions&, const TrianglesResult& result) {
    return Remarks{{{"triangles", result.total}},
                   "Found " + counted(result.total, "triangle") + "."};
  };
  const std::string method = "the forward method (Schank and Wagner, WEA 2005)";
  Descriptor(triangles, {.name = "triangles",
                         .summary = "triangles at each vertex, and in all",
                         .details = "The triangles at each vertex, ignoring directions and loops.",
                         .method = method,
                         .needs = {.ignores_directions = true, .whole_graph = true, .passes = 20}})
      .column(&TrianglesResult::triangles, {"triangles"})
      .remarks(remarks)
      .add_to(all);
  Descriptor(local_clustering,
             {.name = "lcc",
              .call = "local_clustering",
              .summary = "local clustering coefficients",
              .details = "The arcs among a vertex's k neighbours in either direction, over k(k - "
                         "1), as LDBC Graphalytics defines it.",
              .method = method,
              .needs = {.whole_graph = true, .passes = 20}})
      .column(&ClusteringResult::coefficients, {"coefficient"})
      .add_to(all);
}

}  // namespace detail
}  // namespace yoke::graph
#endif
