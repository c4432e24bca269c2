#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <type_traits>
#include <utility>

#include <yoke/graph/algorithms/definition.hpp>
#include <yoke/graph/algorithms/ranked_lists.hpp>
#include <yoke/graph/algorithms/ranked_part.hpp>
#include <yoke/graph/algorithms/weighted_clustering.hpp>
#include <yoke/graph/clustering.hpp>
#include <yoke/graph/triangles.hpp>

/// Triangles by checking wedges, as the GPU code WeTriC does. Each triangle is a
/// pair of adjacent vertices in the ranked list of its last corner u. The function for the arc u →
/// w tries w with the list's other vertices v. Each corner scores the `worth` of the opposite edge.
namespace yoke::graph::detail {

#ifdef __CUDA_ARCH__
#define YOKE_UNROLL_ON_GPU _Pragma("unroll 8")
#else
#define YOKE_UNROLL_ON_GPU
#endif

/// Threads add to the total in several places, each on its own line of memory.
inline constexpr Offset subtotal_count = 32;
inline constexpr Offset subtotal_gap = 8;
inline constexpr Offset arcs_per_subtotal = 4096;

/// What the triangles on an arc u → w are worth to its two ends.
struct EndScores {
  std::uint32_t u;
  std::uint32_t w;
};

template <class Worth, bool OnGpu>
struct WedgeCheck {
  RankedView ranked;
  std::uint64_t* scores;
  std::uint64_t* subtotals;  ///< Of what the last corners score.
  Worth worth;

  [[nodiscard]] YOKE_FN std::uint32_t worth_of(Vertex a, Vertex b) const {
    return worth(ranked.vertices, a, b);
  }
  YOKE_FN void score(Vertex v, std::uint32_t amount) const {
    atomic::add_together(scores + ranked.vertices[v], amount);
  }

  /// Each pair of hubs is tried from both sides, so that neither has to add to the other's score.
  [[nodiscard]] YOKE_FN EndScores among_hubs(Vertex u, Vertex w, const Vertex* list,
                                             Vertex hubs) const {
    EndScores ends{};
    YOKE_UNROLL_ON_GPU
    for (Vertex i = 0; i < hubs; ++i) {
      const Vertex v = list[i];
      // A warp's lanes have the same v, so they read one row together. A core keeps to its own.
      const Vertex column = OnGpu ? w : v;
      if ((*ranked.matrix_word(OnGpu ? v : w, column) & bit_of(column)) == 0) continue;
      ends.w += worth_of(u, v);
      ends.u += v > w ? worth_of(v, w) : 0;
    }
    return ends;
  }

  /// Bit i is set if the list of `end[-1 - i]` may hold `w`.
  [[nodiscard]] YOKE_FN Word candidates(Vertex w, const Vertex* end, Vertex count) const {
    if (ranked.filters == nullptr) return ~Word{0} >> (word_bits - count);
    const std::uint32_t hash = scramble(w);
    const Word bits = RankedView::filter_bits(hash);
    Word found = 0;
    YOKE_UNROLL_ON_GPU
    for (Vertex i = 0; i < count; ++i) {
      found |= Word{(*ranked.filter_word(*(end - 1 - i), hash) & bits) == bits} << i;
    }
    return found;
  }

  /// Tries w with each v from `first` up to `end`, whose lists are in `closing`.
  template <class Lists>
  YOKE_FN void among_others(Vertex u, Vertex w, const Vertex* first, const Vertex* end,
                            const Lists& closing, EndScores& ends) const {
    // Going backwards, the lanes that share a list meet each v together.
    while (end > first) {
      const auto count = static_cast<Vertex>(std::min<Offset>(end - first, word_bits));
      for_each_bit(0, candidates(w, end, count), [&](Vertex i) {
        const Vertex v = *(end - 1 - i);
        if (!closing.contains(v, w)) return;
        score(v, worth_of(u, w));
        ends.w += worth_of(u, v);
        ends.u += worth_of(v, w);
      });
      end -= count;
    }
  }

  YOKE_FN void score_ends(Offset arc, Vertex u, Vertex w, EndScores ends) const {
    if (ends.w > 0) atomic::add<std::uint64_t>(scores + ranked.vertices[w], ends.w);
    if (ends.u == 0) return;
    score(u, ends.u);
    atomic::add_together(subtotals + arc / arcs_per_subtotal % subtotal_count * subtotal_gap,
                         ends.u);
  }

  YOKE_FN void operator()(Offset arc) const {
    const Adjacency& lists = ranked.lists;
    const Vertex u = ranked.owners[arc];
    const Vertex w = lists.neighbours[arc];
    const Vertex hubs = ranked.hubs > 0 ? ranked.hub_counts[u] : 0;
    EndScores ends{};
    if (w < ranked.hubs) ends = among_hubs(u, w, lists.begin(u), hubs);
    const Vertex* const first = std::max(lists.neighbours + arc + 1, lists.begin(u) + hubs);
    among_others(u, w, first, lists.end(u), lists, ends);
    score_ends(arc, u, w, ends);
  }
};

/// Takes the subtotals off the end of the vertices' scores.
inline TrianglesResult split_subtotals(Buffer<std::uint64_t> scores) {
  std::array<std::uint64_t, subtotal_count * subtotal_gap> subtotals{};
  const Offset vertices = scores.size() - subtotals.size();
  scores.device().backend().copy(subtotals.data(), scores.data() + vertices, sizeof(subtotals));
  scores.resize(vertices);
  return {std::move(scores), std::accumulate(subtotals.begin(), subtotals.end(), std::uint64_t{0})};
}

/// Each vertex's score, and the sum of what the triangles' last corners scored.
template <class Engine, class Worth>
TrianglesResult score_corners(Engine& engine, Worth worth) {
  const auto ranked = derived<RankedLists>(engine, [&] { return rank_lists(engine); });
  const Adjacency& lists = ranked->view.lists;
  const Offset vertices = engine.local_vertices();
  Buffer<std::uint64_t> scores(engine.device(), vertices + subtotal_count * subtotal_gap, 0);
  const WedgeCheck<Worth, std::is_same_v<Engine, CudaEngine>> check{
      ranked->view, scores.data(), scores.data() + vertices, worth};
  engine.for_each(lists.arcs, check, lists.arcs / (vertices + 1));
  return split_subtotals(std::move(scores));
}

struct OneEach {
  YOKE_FN std::uint32_t operator()(const Vertex* /*vertices*/, Vertex /*a*/, Vertex /*b*/) const {
    return 1;
  }
};

/// The arcs that an edge of a directed graph stands for.
struct ArcsBetween {
  Adjacency out;

  YOKE_FN std::uint32_t operator()(const Vertex* vertices, Vertex a, Vertex b) const {
    return out.contains(vertices[a], vertices[b]) && out.contains(vertices[b], vertices[a]) ? 2 : 1;
  }
};

/// The triangles at each of a part's own vertices, and those of the whole graph.
template <class Engine>
TrianglesResult count_corners_in_parts(Engine& engine, const Adjacency& undirected) {
  RankedPart part = rank_part(engine, undirected);
  add_matrix_in_part(engine, part);
  const RankedView ranked = part.ranked.view;
  const Adjacency lists = ranked.lists;
  const Offset vertices = engine.local_vertices();
  const Offset cost = lists.arcs / (Offset{owned_vertices(engine)} + 1);
  Buffer<std::uint64_t> scores(engine.device(), vertices + subtotal_count * subtotal_gap, 0);
  const WedgeCheck<OneEach, std::is_same_v<Engine, CudaEngine>> check{
      ranked, scores.data(), scores.data() + vertices, {}};

  Vertex next = 0;
  while (auto batch = fetch_closing_lists(engine, part, next, false)) {
    auto filtered = check;
    filtered.ranked = index_closing_lists(engine, part, *batch);
    const ClosingView closing = batch->view;
    const Vertex low = filtered.ranked.hubs;
    const auto try_batch = [=] YOKE_FN(Offset arc) {
      const Vertex u = ranked.owners[arc];
      const Vertex w = lists.neighbours[arc];
      if (w >= closing.end || u <= low) return;
      const Offset first = w >= low ? arc + 1 : lists.find(u, low);
      EndScores ends{};
      filtered.among_others(u, w, lists.neighbours + first,
                            lists.neighbours + lists.find(u, closing.end), closing, ends);
      filtered.score_ends(arc, u, w, ends);
    };
    if (low < closing.end) engine.for_each(lists.arcs, try_batch, cost);
  }
  // Only now is the matrix complete.
  const auto try_hubs = [=] YOKE_FN(Offset arc) {
    const Vertex u = ranked.owners[arc];
    const Vertex w = lists.neighbours[arc];
    if (w < ranked.hubs)
      check.score_ends(arc, u, w, check.among_hubs(u, w, lists.begin(u), ranked.hub_counts[u]));
  };
  engine.for_each(lists.arcs, try_hubs, cost);

  TrianglesResult found = split_subtotals(std::move(scores));
  add_to_owners(engine, part.halo, found.triangles);
  found.total = engine.link()->sum(found.total);
  return found;
}

/// As ArcsBetween, from the lists of the first end alone.
struct ArcsOfOwnEdge {
  Edges edges;

  YOKE_FN double operator()(Vertex u, Vertex v) const {
    return edges.out.contains(u, v) && edges.in.contains(u, v) ? 2 : 1;
  }
};

struct OppositeEdges {
  YOKE_FN CornerScores<std::uint64_t> operator()(double uv, double uw, double vw) const {
    return {static_cast<std::uint64_t>(vw), static_cast<std::uint64_t>(uw),
            static_cast<std::uint64_t>(uv)};
  }
};

/// For each vertex, the edges among its neighbours, or in a directed graph the arcs.
template <class Engine>
Buffer<std::uint64_t> links_among_neighbours(Engine& engine, const Adjacency& undirected) {
  const bool directed = engine.graph().directed();
  if (engine.link() == nullptr) {
    if (!directed) return score_corners(engine, OneEach{}).triangles;
    return score_corners(engine, ArcsBetween{engine.edges().out}).triangles;
  }
  if (!directed) return count_corners_in_parts(engine, undirected).triangles;
  return score_valued_triangles<std::uint64_t>(engine, undirected, ArcsOfOwnEdge{engine.edges()},
                                               OppositeEdges{});
}

template <class Engine>
TrianglesResult count_triangles(Engine& engine) {
  if (engine.link() == nullptr) return score_corners(engine, OneEach{});
  const TrianglesResult found = count_corners_in_parts(engine, undirected_lists(engine).lists);
  return {result_of_owned(engine, found.triangles), found.total};
}

template <class Engine>
ClusteringResult clustering_coefficients(Engine& engine) {
  const bool directed = engine.graph().directed();
  const DerivedLists undirected = undirected_lists(engine);
  const Buffer<std::uint64_t> scores = links_among_neighbours(engine, undirected.lists);
  auto coefficients = engine.vertex_array(0.0);
  const std::uint64_t* const score = scores.data();
  const auto coefficient = coefficients.view();
  const Adjacency lists = undirected.lists;
  const bool loops = engine.graph().storage().summary.loops > 0;
  engine.run(compute(engine.vertices(), [=] YOKE_FN(Vertex v) {
    const double k = simple_degree(lists, v, loops);
    const auto arcs = static_cast<double>(directed ? score[v] : 2 * score[v]);
    if (k > 1) coefficient.store(v, arcs / (k * (k - 1)));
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
  if (options.weighted) return detail::weighted_clustering(graph, options.run);
  const auto measure = [](auto& engine) { return detail::clustering_coefficients(engine); };
  return run_linked(graph, measure, options.run);
}

namespace detail {

void register_triangles(std::vector<Algorithm>& all) {
  const auto remarks = [](const TrianglesOptions&, const TrianglesResult& result) {
    return Remarks{{{"triangles", result.total}},
                   "Found " + counted(result.total, "triangle") + "."};
  };
  const std::string method =
      "checking wedges in the order of degree, with a matrix of bits for the hubs";
  Descriptor(triangles, {.name = "triangles",
                         .summary = "triangles at each vertex, and in all",
                         .details = "The triangles at each vertex, ignoring directions and loops.",
                         .method = method,
                         .needs = {.ignores_directions = true, .passes = 20}})
      .column(&TrianglesResult::triangles, {"triangles"})
      .remarks(remarks)
      .add_to(all);
  Descriptor(
      local_clustering,
      {.name = "lcc",
       .call = "local_clustering",
       .summary = "local clustering coefficients",
       .details = "The arcs among a vertex's k neighbours in either direction, over k(k - "
                  "1), as LDBC Graphalytics defines it. With weights, it is NetworkX's weighted "
                  "clustering.",
       .method = method,
       .needs = {.weights = io::Weights::amounts, .passes = 20}})
      .parameter(&ClusteringOptions::weighted, {"weighted", "use the edges' weights"})
      .column(&ClusteringResult::coefficients, {"coefficient"})
      .add_to(all);
}

}  // namespace detail
}  // namespace yoke::graph
#endif
