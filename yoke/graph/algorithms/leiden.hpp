#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <yoke/graph/algorithms/local_moving.hpp>
#include <yoke/graph/communities.hpp>
#include <yoke/graph/contraction.hpp>

/// Louvain (Blondel, Guillaume, Lambiotte and Lefebvre, 2008) and Leiden (Traag, Waltman and van
/// Eck, 2019). Vertices move between communities; groups of them are contracted; and the same is
/// done to the smaller graph. Louvain's groups are the communities. Leiden's are connected parts of
/// them, which can later leave as wholes. On the way back down, the vertices of each level move
/// once more (Rotta and Noack, 2011).
namespace yoke::graph::detail {

// These come from sweeps over social, web, road, mesh and Kronecker graphs.
inline constexpr unsigned batch_bits = 2;
inline constexpr std::uint32_t most_rounds = 16;
inline constexpr std::uint32_t refining_rounds = 2;
/// A phase of moves ends with a round that gains less modularity than this.
inline constexpr double first_tolerance = 1e-3;
inline constexpr double later_tolerance = 1e-4;
/// On a level with fewer arcs, another round costs less than another level, so moves go on to the
/// end.
inline constexpr Offset small_level = 8192;
/// In a graph with this many arcs, nothing is gained above a small level on which nothing moves.
inline constexpr Offset large_graph = 64 * small_level;
/// Below this modularity, the outcome depends much on how fast the first communities grow. So
/// Leiden also tries a start that holds them back with a higher resolution.
inline constexpr double weak_structure = 0.5;
inline constexpr double excess_resolution = 4;
/// Above this one, what is left to gain lies in the levels with a fraction of the graph's arcs, so
/// Leiden goes through those twice.
inline constexpr double strong_structure = 0.8;
inline constexpr Offset cheap_shrinkage = 4;
/// With fewer arcs for each vertex, as in a road map, it lies in narrow cuts that only the finest
/// levels show, so Leiden goes through all of them twice. Few neighbours choose at the same time
/// there, so a refinement can do with half as many batches.
inline constexpr Offset thin_degree = 3;
/// Leiden iterates again after an iteration that gained this much.
inline constexpr double worthwhile_gain = 0.005;
inline constexpr int small_graph_iterations = 2;
inline constexpr int small_graph_restarts = 2;

/// The levels that an iteration of Leiden goes through a second time.
enum class RepeatedLevels : std::uint8_t { none, cheap, all };

struct CommunityLevel {
  Multigraph graph;
  FixedPoint fixed;
  Buffer<Weight> volumes;
  /// At every level, a community is named by a vertex of the first, so its volume carries over.
  Buffer<Vertex> communities;
  Buffer<Vertex> names;  ///< For each vertex, one of the first level that it stands for.
  Buffer<Vertex> vertex_above;
  KeyTables tables;
  bool settled = false;  ///< Whether it is known that no vertex wants to move.
  bool changed = false;  ///< Whether any may have moved since the level was made.
};

/// 0, 1, 2 and so on.
template <class Engine>
Buffer<Vertex> singletons(Engine& engine, Vertex count) {
  Buffer<Vertex> labels(engine.device(), count);
  Vertex* const label = labels.data();
  engine.for_each(count, [=] YOKE_FN(Offset v) { label[v] = static_cast<Vertex>(v); });
  return labels;
}

/// Names each connected piece of a community by its smallest vertex, with a union-find. Splitting a
/// community into such pieces never lowers modularity.
template <class Engine>
CommunityResult connected_pieces(Engine& engine, const Buffer<Vertex>& communities) {
  const Vertex* const community = communities.data();
  Buffer<Vertex> parents = singletons(engine, engine.graph().vertices());
  Buffer<Vertex> roots(engine.device(), parents.size());
  const VertexView<Vertex> parent(parents.data());
  const auto find = [=] YOKE_FN(Vertex v) {
    for (Vertex above = parent[v]; above != v; above = parent[v]) {
      const Vertex next = parent[above];
      if (next == above) return above;
      parent.store(v, next);
      v = next;
    }
    return v;
  };
  const bool directed = engine.graph().directed();
  const auto unite = [=] YOKE_FN(Edge edge) {
    if (!directed && edge.target >= edge.source) return;
    if (community[edge.source] != community[edge.target]) return;
    for (Vertex a = find(edge.source), b = find(edge.target); a != b;) {
      const Vertex low = a < b ? a : b;
      const Vertex high = a < b ? b : a;
      if (parent.claim(high, high, low)) return;
      a = find(parent.latest(high));
      b = low;
    }
  };
  Vertex* const root = roots.data();
  const auto name = [=] YOKE_FN(Vertex v) {
    root[v] = find(v);
    return Vertex{root[v] == v};
  };
  auto count = engine.scalar(Vertex{0}, combine::sum);
  engine.run(advance(engine.vertices(), unite), compute(engine.vertices(), name).into(count));
  return {std::move(roots), count.value()};
}

template <class Engine>
class CommunitySearch {
 public:
  CommunitySearch(Engine& engine, WeighedGraph& graph, const CommunityOptions& options)
      : engine_(engine), graph_(graph), resolution_(options.resolution), random_(options.seed) {
    Multigraph links = both_directions(engine, graph.weighted);
    KeyTables tables(engine, links.lists, links.vertices);
    Buffer<Vertex> names = singletons(engine, links.vertices);
    levels_.push_back(
        {std::move(links),
         graph.fixed,
         Buffer<Weight>::borrow(engine.device(), graph.volumes.data(), graph.volumes.size()),
         {},
         std::move(names),
         {},
         std::move(tables)});
  }

  /// One pass of Louvain from single vertices. The first levels use a resolution that is higher by
  /// the fraction `excess`, which then shrinks from level to level.
  void start(double excess) {
    levels_.front().communities = singletons(engine_, levels_.front().graph.vertices);
    totals_ = graph_.volumes.copy_to(engine_.device());
    for (;; excess = excess > 0.25 ? excess / 4 : 0) {
      CommunityLevel& level = levels_.back();
      move(level, first_tolerance, 1 + excess);
      const bool merged = level.changed && add_level(level, leaders(level));
      if (!merged && excess == 0) break;
    }
    descend(1);
  }

  /// One iteration of Leiden, from the communities so far.
  void iterate(RepeatedLevels repeated) {
    const bool is_thin = repeated == RepeatedLevels::all;
    const unsigned refining_bits = is_thin ? batch_bits - 1 : batch_bits;
    ascend(refining_bits);
    const Offset cheap = levels_.front().graph.lists.arcs / (is_thin ? 1 : cheap_shrinkage);
    std::size_t height = 1;
    while (height < levels_.size() && levels_[height - 1].graph.lists.arcs > cheap) ++height;
    if (repeated != RepeatedLevels::none && height < levels_.size()) {
      descend(height);
      ascend(refining_bits);
    }
    descend(1);
  }

  [[nodiscard]] const Buffer<Vertex>& communities() const { return levels_.front().communities; }
  [[nodiscard]] double modularity() {
    return modularity_of(engine_, graph_, communities(), resolution_);
  }

  /// Starts again with `excess`, and keeps the better of the two outcomes. Returns its modularity.
  double start_again(double excess, double so_far) {
    Buffer<Vertex> communities = std::move(levels_.front().communities);
    Buffer<Weight> totals = std::move(totals_);
    start(excess);
    if (const double found = modularity(); found > so_far) return found;
    levels_.front().communities = std::move(communities);
    totals_ = std::move(totals);
    levels_.front().settled = false;
    return so_far;
  }

  // nvcc wants the functions that hold lambdas to be public.

  /// For each vertex of a level, one vertex there of its community.
  Buffer<Vertex> leaders(const CommunityLevel& level) {
    Buffer<Vertex> firsts(engine_.device(), levels_.front().graph.vertices);
    Buffer<Vertex> groups(engine_.device(), level.graph.vertices);
    const VertexView<Vertex> first(firsts.data());
    const Vertex* const community = level.communities.data();
    Vertex* const group = groups.data();
    engine_.for_each(groups.size(),
                     [=] YOKE_FN(Offset v) { first.store(community[v], no_vertex); });
    engine_.for_each(groups.size(),
                     [=] YOKE_FN(Offset v) { first.lower(community[v], static_cast<Vertex>(v)); });
    engine_.for_each(groups.size(), [=] YOKE_FN(Offset v) { group[v] = first[community[v]]; });
    return groups;
  }

  /// Contracts the groups into a new level, unless that would have no arcs, or no fewer.
  bool add_level(CommunityLevel& level, Buffer<Vertex> groups) {
    const Adjacency lists = level.graph.lists;
    const Vertex* const community = level.communities.data();
    Vertex* const group = groups.data();
    engine_.for_each(groups.size(), [=] YOKE_FN(Offset v) {
      if (lists.degree(static_cast<Vertex>(v)) == 0) group[v] = no_vertex;
    });
    Contraction coarse = contract(engine_, level.graph, group, level.fixed);
    if (coarse.graph.lists.arcs == 0 || coarse.graph.lists.arcs == lists.arcs) return false;

    const Vertex size = coarse.graph.vertices;
    Buffer<Vertex> communities(engine_.device(), size);
    Buffer<Vertex> names(engine_.device(), size);
    Vertex* const community_above = communities.data();
    Vertex* const name_above = names.data();
    const Vertex* const name = level.names.data();
    const Vertex* const above = coarse.vertex_of.data();
    engine_.for_each(groups.size(), [=] YOKE_FN(Offset v) {
      if (group[v] != v) return;
      community_above[above[v]] = community[v];
      name_above[above[v]] = name[v];
    });
    Buffer<Weight> volumes =
        sum_volumes(engine_, graph_, graph_.view(level.volumes), coarse.vertex_of, size);
    KeyTables tables(engine_, coarse.graph.lists, size);
    level.vertex_above = std::move(coarse.vertex_of);
    levels_.push_back({std::move(coarse.graph),
                       {},
                       std::move(volumes),
                       std::move(communities),
                       std::move(names),
                       {},
                       std::move(tables)});
    return true;
  }

  /// Gives the top level's communities to the one below, and drops it.
  void bring_down() {
    CommunityLevel& below = levels_[levels_.size() - 2];
    const Vertex* const chosen = levels_.back().communities.data();
    const Vertex* const above = below.vertex_above.data();
    Vertex* const community = below.communities.data();
    engine_.for_each(below.graph.vertices, [=] YOKE_FN(Offset v) {
      if (above[v] != no_vertex) community[v] = chosen[above[v]];
    });
    levels_.pop_back();
  }

 private:
  /// Refines, contracts and moves, until the vertices are all but the communities.
  void ascend(unsigned refining_bits) {
    const bool is_large = levels_.front().graph.lists.arcs >= large_graph;
    while (add_level(levels_.back(), refine(levels_.back(), refining_bits))) {
      CommunityLevel& level = levels_.back();
      move(level, later_tolerance);
      const Offset before = levels_[levels_.size() - 2].graph.lists.arcs;
      if (!level.changed && (is_large || level.graph.lists.arcs > before / 4 * 3)) break;
    }
  }

  void descend(std::size_t height) {
    while (levels_.size() > height) {
      const bool changed = levels_.back().changed;
      bring_down();
      CommunityLevel& level = levels_.back();
      level.changed |= changed;
      if (changed || !level.settled) move(level, later_tolerance);
    }
  }

  Mover mover_for(CommunityLevel& level, double resolution) {
    engine_.report({"phases", phases_, 0});
    return {.vertices = level.graph.vertices,
            .cell_bits = batch_bits,
            .fixed = level.fixed,
            .gains = Gains(graph_, resolution),
            .random = random_.stream(phases_++),
            .volumes = graph_.view(level.volumes)};
  }

  void move(CommunityLevel& level, double tolerance, double boost = 1) {
    Mover mover = mover_for(level, boost * resolution_);
    mover.totals = graph_.view(totals_);
    mover.communities = level.communities.data();
    mover.names = level.names.data();
    const bool is_small = level.graph.lists.arcs < small_level;
    const std::uint32_t rounds =
        move_vertices(engine_, level.tables, mover, most_rounds, is_small ? 0 : tolerance);
    level.changed |= !is_small || rounds > 1;
    level.settled = is_small && rounds < most_rounds && boost == 1;
  }

  Buffer<Vertex> refine(CommunityLevel& level, unsigned cell_bits) {
    Buffer<Vertex> parts = singletons(engine_, level.graph.vertices);
    Buffer<Weight> totals = level.volumes.copy_to(engine_.device());
    Mover mover = mover_for(level, resolution_);
    mover.totals = graph_.view(totals);
    mover.communities = parts.data();
    mover.cell_bits = cell_bits;
    mover.bounds = level.communities.data();
    move_vertices(engine_, level.tables, mover, refining_rounds, 0);
    return parts;
  }

  Engine& engine_;
  WeighedGraph& graph_;
  double resolution_;
  Random random_;
  Buffer<Weight> totals_;  ///< The volume of each community.
  std::vector<CommunityLevel> levels_;
  std::uint64_t phases_ = 0;
};

template <class Engine>
CommunityResult find_communities(Engine& engine, const CommunityOptions& options, bool refines) {
  engine.require_one_part(refines ? "leiden" : "louvain");
  WeighedGraph graph = weigh_graph(engine, options.weighted);
  if (graph.total == 0)
    return {singletons(engine, engine.graph().vertices()), engine.graph().vertices()};
  CommunitySearch<Engine> search(engine, graph, options);
  search.start(0);
  if (refines) {
    // On a small graph, one unlucky move counts for much, and more effort costs next to nothing.
    const bool is_small = engine.graph().arcs() < small_level;
    double found = search.modularity();
    if (is_small || found < weak_structure) found = search.start_again(excess_resolution, found);
    for (int i = 0; is_small && i < small_graph_restarts; ++i) found = search.start_again(0, found);
    const bool is_thin =
        !is_small && engine.graph().arcs() < thin_degree * engine.graph().vertices();
    const RepeatedLevels if_strong = is_thin ? RepeatedLevels::all : RepeatedLevels::cheap;
    for (int left = is_small ? small_graph_iterations : 1; left > 0;) {
      search.iterate(found > strong_structure ? if_strong : RepeatedLevels::none);
      const double before = std::exchange(found, search.modularity());
      if (!(found - before > worthwhile_gain)) --left;
    }
  }
  CommunityResult result = connected_pieces(engine, search.communities());
  result.modularity = modularity_of(engine, graph, result.communities, options.resolution);
  return result;
}

}  // namespace yoke::graph::detail
