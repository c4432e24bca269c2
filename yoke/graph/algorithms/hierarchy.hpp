#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include <yoke/graph/algorithms/local_moving.hpp>
#include <yoke/graph/communities.hpp>
#include <yoke/graph/contraction.hpp>

/// The levels of Louvain and Leiden, and what the search does to them, for a graph in one part.
namespace yoke::graph::detail {

struct CommunityLevel {
  Multigraph graph;
  Offset arcs;  ///< In all parts.
  KeyTables tables;
  FixedPoint fixed;
  Buffer<Weight> volumes;
  /// At every level, a community is named by a vertex of the first, so its volume carries over.
  Buffer<Vertex> communities;
  Buffer<Vertex> names;  ///< For each vertex, one of the first level that it stands for.
  bool settled = false;  ///< Whether it is known that no vertex wants to move.
  bool changed = false;  ///< Whether any may have moved since the level was made.
};

struct LevelInOnePart : CommunityLevel {
  Buffer<Vertex> vertex_above;
};

/// Rounds of moves, or of a refinement.
struct Phase {
  bool refines;
  std::uint32_t rounds;  ///< At most.
  double tolerance;
  Progress progress;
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
/// community into such pieces never lowers modularity. In parts, it finds only the pieces that this
/// part's arcs make, among its own numbers.
template <class Engine>
CommunityResult connected_pieces(Engine& engine, const Buffer<Vertex>& communities) {
  const Vertex* const community = communities.data();
  Buffer<Vertex> parents = singletons(engine, engine.local_vertices());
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
  const bool has_both_arcs = !engine.graph().directed() && engine.graph().parts() == 1;
  const auto unite = [=] YOKE_FN(Edge edge) {
    if (has_both_arcs && edge.target >= edge.source) return;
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
  engine.run(advance(engine.vertices(), unite),
             compute(engine.vertices_and_ghosts(), name).into(count));
  return {std::move(roots), count.value()};
}

template <class Engine>
class HierarchyInOnePart {
 public:
  using Level = LevelInOnePart;

  HierarchyInOnePart(Engine& engine, WeighedGraph& graph) : engine_(engine), graph_(graph) {}

  /// It has no communities yet.
  Level first_level() {
    Level level = level_of(both_directions(engine_, graph_.weighted));
    level.fixed = graph_.fixed;
    level.volumes =
        Buffer<Weight>::borrow(engine_.device(), graph_.volumes.data(), graph_.volumes.size());
    level.names = singletons_of(level);
    return level;
  }

  /// A community for each vertex, which has the vertex's number.
  Buffer<Vertex> singletons_of(const Level& level) {
    return singletons(engine_, level.graph.vertices);
  }

  Buffer<Weight> totals_of_singletons(const Level& level) {
    return level.volumes.copy_to(engine_.device());
  }

  /// Returns how many rounds it took.
  std::uint32_t move(const Level& level, const Mover& mover, const Phase& phase) {
    engine_.report(phase.progress);
    return move_vertices(engine_, level.tables, mover, phase.rounds, phase.tolerance);
  }

  /// For each vertex of a level, one vertex there of its community.
  Buffer<Vertex> leaders(const Level& level) {
    Buffer<Vertex> firsts(engine_.device(), engine_.graph().vertices());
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
  std::optional<Level> coarsen(Level& level, Buffer<Vertex> groups) {
    const Adjacency lists = level.graph.lists;
    const Vertex* const community = level.communities.data();
    Vertex* const group = groups.data();
    engine_.for_each(groups.size(), [=] YOKE_FN(Offset v) {
      if (lists.degree(static_cast<Vertex>(v)) == 0) group[v] = no_vertex;
    });
    Contraction coarse = contract(engine_, level.graph, group, level.fixed);
    if (coarse.graph.lists.arcs == 0 || coarse.graph.lists.arcs == lists.arcs) return std::nullopt;

    const Vertex size = coarse.graph.vertices;
    Level next = level_of(std::move(coarse.graph));
    next.communities = Buffer<Vertex>(engine_.device(), size);
    next.names = Buffer<Vertex>(engine_.device(), size);
    Vertex* const community_above = next.communities.data();
    Vertex* const name_above = next.names.data();
    const Vertex* const name = level.names.data();
    const Vertex* const above = coarse.vertex_of.data();
    engine_.for_each(groups.size(), [=] YOKE_FN(Offset v) {
      if (group[v] != v) return;
      community_above[above[v]] = community[v];
      name_above[above[v]] = name[v];
    });
    next.volumes = sum_volumes(engine_, graph_, graph_.view(level.volumes), coarse.vertex_of, size);
    level.vertex_above = std::move(coarse.vertex_of);
    return next;
  }

  /// Gives the top level's communities to the one below.
  void bring_down(Level& below, const Level& top) {
    const Vertex* const chosen = top.communities.data();
    const Vertex* const above = below.vertex_above.data();
    Vertex* const community = below.communities.data();
    engine_.for_each(below.graph.vertices, [=] YOKE_FN(Offset v) {
      if (above[v] != no_vertex) community[v] = chosen[above[v]];
    });
  }

  double modularity(const Buffer<Vertex>& communities, double resolution) {
    return modularity_of(engine_, graph_, communities, resolution);
  }

  /// The connected pieces of the first level's communities.
  CommunityResult result(const Buffer<Vertex>& communities, double resolution) {
    CommunityResult pieces = connected_pieces(engine_, communities);
    pieces.modularity = modularity(pieces.communities, resolution);
    return pieces;
  }

 private:
  Level level_of(Multigraph links) {
    const Offset arcs = links.lists.arcs;
    KeyTables tables(engine_, links.lists, links.vertices);
    return {{std::move(links), arcs, std::move(tables)}};
  }

  Engine& engine_;
  WeighedGraph& graph_;
};

}  // namespace yoke::graph::detail
