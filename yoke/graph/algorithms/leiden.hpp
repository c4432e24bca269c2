#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <yoke/graph/algorithms/hierarchy.hpp>
#include <yoke/graph/algorithms/hierarchy_in_parts.hpp>
#include <yoke/graph/communities.hpp>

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

/// The order of the work, which is the same whether the Hierarchy is in one part or in several.
template <class Hierarchy>
class CommunitySearch {
 public:
  CommunitySearch(Hierarchy& hierarchy, WeighedGraph& graph, const CommunityOptions& options)
      : hierarchy_(hierarchy),
        graph_(graph),
        resolution_(options.resolution),
        random_(options.seed) {
    levels_.push_back(hierarchy.first_level());
  }

  /// One pass of Louvain from single vertices. The first levels use a resolution that is higher by
  /// the fraction `excess`, which then shrinks from level to level.
  void start(double excess) {
    levels_.front().communities = hierarchy_.singletons_of(levels_.front());
    totals_ = hierarchy_.totals_of_singletons(levels_.front());
    for (;; excess = excess > 0.25 ? excess / 4 : 0) {
      Level& level = levels_.back();
      move(level, first_tolerance, 1 + excess);
      const bool merged = level.changed && add_level(level, hierarchy_.leaders(level));
      if (!merged && excess == 0) break;
    }
    descend(1);
  }

  /// One iteration of Leiden, from the communities so far.
  void iterate(RepeatedLevels repeated) {
    const bool is_thin = repeated == RepeatedLevels::all;
    const unsigned refining_bits = is_thin ? batch_bits - 1 : batch_bits;
    ascend(refining_bits);
    const Offset cheap = levels_.front().arcs / (is_thin ? 1 : cheap_shrinkage);
    std::size_t height = 1;
    while (height < levels_.size() && levels_[height - 1].arcs > cheap) ++height;
    if (repeated != RepeatedLevels::none && height < levels_.size()) {
      descend(height);
      ascend(refining_bits);
    }
    descend(1);
  }

  [[nodiscard]] const Buffer<Vertex>& communities() const { return levels_.front().communities; }
  [[nodiscard]] double modularity() { return hierarchy_.modularity(communities(), resolution_); }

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

 private:
  using Level = typename Hierarchy::Level;

  bool add_level(Level& level, Buffer<Vertex> groups) {
    std::optional<Level> next = hierarchy_.coarsen(level, std::move(groups));
    if (next) levels_.push_back(std::move(*next));
    return next.has_value();
  }

  /// Refines, contracts and moves, until the vertices are all but the communities.
  void ascend(unsigned refining_bits) {
    const bool is_large = levels_.front().arcs >= large_graph;
    while (add_level(levels_.back(), refine(levels_.back(), refining_bits))) {
      Level& level = levels_.back();
      move(level, later_tolerance);
      const Offset before = levels_[levels_.size() - 2].arcs;
      if (!level.changed && (is_large || level.arcs > before / 4 * 3)) break;
    }
  }

  void descend(std::size_t height) {
    while (levels_.size() > height) {
      const bool changed = levels_.back().changed;
      hierarchy_.bring_down(levels_[levels_.size() - 2], levels_.back());
      levels_.pop_back();
      Level& level = levels_.back();
      level.changed |= changed;
      if (changed || !level.settled) move(level, later_tolerance);
    }
  }

  [[nodiscard]] Progress progress() const { return {"phases", phases_ - 1, 0}; }

  Mover mover_for(Level& level, double resolution) {
    return {.vertices = level.graph.vertices,
            .cell_bits = batch_bits,
            .fixed = level.fixed,
            .gains = Gains(graph_, resolution),
            .random = random_.stream(phases_++),
            .volumes = graph_.view(level.volumes)};
  }

  void move(Level& level, double tolerance, double boost = 1) {
    Mover mover = mover_for(level, boost * resolution_);
    mover.totals = graph_.view(totals_);
    mover.communities = level.communities.data();
    mover.names = level.names.data();
    const bool is_small = level.arcs < small_level;
    const std::uint32_t rounds =
        hierarchy_.move(level, mover, {false, most_rounds, is_small ? 0 : tolerance, progress()});
    level.changed |= !is_small || rounds > 1;
    level.settled = is_small && rounds < most_rounds && boost == 1;
  }

  Buffer<Vertex> refine(Level& level, unsigned cell_bits) {
    Buffer<Vertex> parts = hierarchy_.singletons_of(level);
    Buffer<Weight> totals = hierarchy_.totals_of_singletons(level);
    Mover mover = mover_for(level, resolution_);
    mover.totals = graph_.view(totals);
    mover.communities = parts.data();
    mover.cell_bits = cell_bits;
    mover.bounds = level.communities.data();
    hierarchy_.move(level, mover, {true, refining_rounds, 0, progress()});
    return parts;
  }

  Hierarchy& hierarchy_;
  WeighedGraph& graph_;
  double resolution_;
  Random random_;
  Buffer<Weight> totals_;  ///< The volume of each community.
  std::vector<Level> levels_;
  std::uint64_t phases_ = 0;
};

template <class Hierarchy, class Engine>
CommunityResult search_communities(Engine& engine, WeighedGraph& graph,
                                   const CommunityOptions& options, bool refines) {
  Hierarchy hierarchy(engine, graph);
  CommunitySearch<Hierarchy> search(hierarchy, graph, options);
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
  return hierarchy.result(search.communities(), options.resolution);
}

template <class Engine>
CommunityResult find_communities(Engine& engine, const CommunityOptions& options, bool refines) {
  WeighedGraph graph = weigh_graph(engine, options.weighted);
  if (graph.total == 0)
    return {result_of_owned(engine, local_ids(engine)), engine.graph().vertices()};
  return engine.link() == nullptr
             ? search_communities<HierarchyInOnePart<Engine>>(engine, graph, options, refines)
             : search_communities<HierarchyInParts<Engine>>(engine, graph, options, refines);
}

}  // namespace yoke::graph::detail
