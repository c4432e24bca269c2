#include <cmath>
#include <cstdint>
#include <utility>

#include <yoke/graph/algorithms/definition.hpp>
#include <yoke/graph/algorithms/derived_lists.hpp>
#include <yoke/graph/algorithms/ranked_part.hpp>
#include <yoke/graph/algorithms/weighted_clustering.hpp>

/// Weighted clustering (Onnela et al., Phys. Rev. E 2005; with directions, Fagiolo, Phys. Rev. E
/// 2007). An edge's *strength* is the sum, over its two arcs, of the cube root of the arc's weight
/// as a share of the largest. A triangle is worth the product of its edges' strengths.
///
/// Each triangle is found once, at its corner of least degree, and its worth is added to that
/// corner's two edges. So threads seldom add to the same place, as they would at a hub.
namespace yoke::graph::detail {

/// Keeps each edge only in the list of its end of lower degree, so that no list is long.
template <class Engine>
DerivedLists towards_higher_degree(Engine& engine, const DerivedLists& undirected) {
  const Adjacency lists = undirected.lists;
  Buffer<Offset> lengths(engine.device(), Offset{engine.local_vertices()} + 1, 0);
  Buffer<std::uint8_t> flags(engine.device(), lists.arcs);
  Offset* const length = lengths.data();
  std::uint8_t* const kept = flags.data();

  const auto flag = [=] YOKE_FN(Edge edge) -> Vertex {
    const Vertex theirs = lists.degree(edge.source);
    const Vertex ours = lists.degree(edge.target);
    const bool keep = theirs > ours || (theirs == ours && edge.source > edge.target);
    kept[edge.index] = keep ? 1 : 0;
    return keep ? 1 : 0;
  };
  const auto note = [=] YOKE_FN(Vertex v, Vertex count) { length[v] = count; };
  engine.run(gather(engine.vertices(), combine::sum, flag, note).along(undirected.edges()));

  auto forward = DerivedLists::with_lengths(std::move(lengths), lists.max_degree);
  engine.device().backend().copy_flagged(forward.neighbours.data(), lists.neighbours, kept,
                                         lists.arcs);
  return forward;
}

/// It reads only the lists of the edge's first end, which is all that a part may have.
struct EdgeStrength {
  Edges edges;
  double unit;
  bool directed;

  [[nodiscard]] YOKE_FN double of_arc(const Adjacency& lists, Vertex u, Vertex v) const {
    const Offset arc = lists.find(u, v);
    const bool exists = arc < lists.offsets[u + 1] && lists.neighbours[arc] == v;
    return exists ? std::cbrt(lists.weight(arc) / unit) : 0;
  }

  YOKE_FN double operator()(Vertex u, Vertex v) const {
    const double forward = of_arc(edges.out, u, v);
    return forward + (directed ? of_arc(edges.in, u, v) : forward);
  }
};

/// Adds the worth of the triangles that an edge makes with later neighbours of both its ends.
struct CreditTriangles {
  Adjacency forward;
  const double* strengths;
  double* credits;

  YOKE_FN void operator()(Edge edge) const {
    const Offset a_end = forward.offsets[edge.source + 1];
    const Offset b_end = forward.offsets[edge.target + 1];
    const double own = strengths[edge.index];
    double total = 0;
    Offset b = forward.offsets[edge.target];
    for (Offset a = forward.offsets[edge.source]; a < a_end && b < b_end;) {
      const Vertex x = forward.neighbours[a];
      const Vertex y = forward.neighbours[b];
      if (x == y) {
        const double worth = own * strengths[a] * strengths[b];
        atomic::add(credits + a, worth);
        total += worth;
      }
      a += static_cast<Offset>(x <= y);
      b += static_cast<Offset>(y <= x);
    }
    if (total != 0) atomic::add(credits + edge.index, total);
  }
};

/// Turns the worth of a vertex's triangles into its coefficient.
struct DivideByPairs {
  Edges edges;
  Adjacency either;
  bool loops;
  VertexView<double> coefficient;

  YOKE_FN void operator()(Vertex v, double worth) const {
    const double arcs =
        static_cast<double>(simple_degree(edges.out, v, loops)) + simple_degree(edges.in, v, loops);
    const double mutual = arcs - simple_degree(either, v, loops);
    if (worth != 0) coefficient.store(v, worth / (arcs * (arcs - 1) - 2 * mutual));
  }
};

template <class Engine>
void weigh_in_one_part(Engine& engine, const DerivedLists& undirected, EdgeStrength strength_of,
                       DivideByPairs divide) {
  const DerivedLists forward = towards_higher_degree(engine, undirected);
  Buffer<double> strengths(engine.device(), forward.lists.arcs);
  Buffer<double> credits(engine.device(), forward.lists.arcs, 0);
  double* const strength = strengths.data();
  const auto weigh = [=]
      YOKE_FN(Edge edge) { strength[edge.index] = strength_of(edge.source, edge.target); };

  // A triangle is on two edges of the corner that found it, and on one of each other corner.
  const Adjacency later = forward.lists;
  const double* const credit = credits.data();
  const auto credit_of = [=] YOKE_FN(Edge edge) {
    const Offset own = later.find(edge.target, edge.source);
    if (own < later.offsets[edge.target + 1] && later.neighbours[own] == edge.source) {
      return credit[own] / 2;
    }
    return edge.source == edge.target ? 0.0 : credit[later.find(edge.source, edge.target)];
  };
  const CreditTriangles add_credits{later, strength, credits.data()};
  engine.run(advance(engine.vertices(), weigh).along(forward.edges()),
             advance(engine.vertices(), add_credits).along(forward.edges()),
             gather(engine.vertices(), combine::sum, credit_of, divide).along(undirected.edges()));
}

struct ProductOfStrengths {
  YOKE_FN CornerScores<double> operator()(double uv, double uw, double vw) const {
    const double worth = uv * uw * vw;
    return {worth, worth, worth};
  }
};

template <class Engine>
void weigh_in_parts(Engine& engine, const DerivedLists& undirected, EdgeStrength strength_of,
                    DivideByPairs divide) {
  const Buffer<double> worths =
      score_valued_triangles<double>(engine, undirected.lists, strength_of, ProductOfStrengths{});
  const double* const worth = worths.data();
  engine.for_each(owned_vertices(engine),
                  [=] YOKE_FN(Offset v) { divide(static_cast<Vertex>(v), worth[v]); });
}

template <class Engine>
ClusteringResult weigh_triangles(Engine& engine) {
  const Summary& summary = engine.graph().storage().summary;
  const DerivedLists undirected = undirected_lists(engine);
  auto coefficients = engine.vertex_array(0.0);
  const EdgeStrength strength_of{engine.edges(), summary.max_weight != 0 ? summary.max_weight : 1,
                                 summary.directed};
  const DivideByPairs divide{engine.edges(), undirected.lists, summary.loops > 0,
                             coefficients.view()};
  if (engine.link() == nullptr) {
    weigh_in_one_part(engine, undirected, strength_of, divide);
  } else {
    weigh_in_parts(engine, undirected, strength_of, divide);
  }
  return {engine.result(std::move(coefficients))};
}

YOKE_GPU_INSTANCE ClusteringResult weigh_triangles(CudaEngine&);

#ifndef __CUDACC__
ClusteringResult weighted_clustering(const Graph& graph, const RunOptions& run) {
  return run_linked(
      graph.with_strengths(), [](auto& engine) { return weigh_triangles(engine); }, run);
}
#endif

}  // namespace yoke::graph::detail
