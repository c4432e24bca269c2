#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include <yoke/graph/algorithms/hierarchy.hpp>
#include <yoke/graph/algorithms/local_moving_in_parts.hpp>

/// The levels of Louvain and Leiden for a graph in parts. Every level has the vertices, in the same
/// order, that it would have in one.
namespace yoke::graph::detail {

/// On a small level the messages of a batch take longer than its work, so the first part gathers a
/// contracted level whose arcs are sure to be no more than this fraction of a part's share, or few.
inline constexpr Offset gathered_fraction = 4;
inline constexpr Offset always_gathered = 8192;

/// Its communities cover the ghosts too, and its volumes and names just the owned vertices.
struct LevelInParts : CommunityLevel {
  MultigraphPart part;
  Buffer<Address> copies;  ///< For each of the halo's places, the address of its ghost.
  KeyRequests above;
};

template <class Engine>
Buffer<Vertex> local_ids(Engine& engine) {
  Buffer<Vertex> numbers(engine.device(), engine.local_vertices());
  Vertex* const number = numbers.data();
  const VertexIds ids = engine.ids();
  engine.for_each(numbers.size(),
                  [=] YOKE_FN(Offset v) { number[v] = ids.global(static_cast<Vertex>(v)); });
  return numbers;
}

/// This part's share of the volume of each key. The first keys are those of the `owned` vertices.
template <class Engine>
Buffer<Weight> volumes_at_homes(Engine& engine, const WeighedGraph& graph, Buffer<Weight>& volumes,
                                Vertex owned, KeyRequests& requests, BlockCyclic homes) {
  const auto groups = Buffer<Vertex>::borrow(engine.device(), requests.request_of.data(), owned);
  const Buffer<Weight> ours =
      sum_volumes(engine, graph, graph.view(volumes), groups, requests.keys.size());
  Buffer<Weight> sums = graph.zeros(engine.device(), homes.share_of(engine.link()->rank()));
  add_values(engine, requests.plan, ours, sums.data(), graph.directed ? 2 : 1);
  return sums;
}

/// `labels` covers the ghosts too.
template <class Engine>
double modularity_in_parts(Engine& engine, WeighedGraph& graph, const Buffer<Vertex>& labels,
                           double resolution) {
  if (graph.total == 0) return 0;
  const BlockCyclic homes = BlockCyclic::over(engine.graph(), engine.graph().vertices());
  const Vertex owned = owned_vertices(engine);
  KeyRequests requests = request_keys(engine, homes, labels.data(), owned);
  return modularity_from(engine, graph, labels, resolution,
                         volumes_at_homes(engine, graph, graph.volumes, owned, requests, homes));
}

/// Gives each vertex and ghost the least id that it is joined to. `roots` has the sets that this
/// part knows of. Their names are hooked together in a directory of parents, whose paths are then
/// shortened by pointer jumping (after Shiloach and Vishkin), so a long set takes few rounds.
template <class Engine>
Buffer<Vertex> join_sets_of_parts(Engine& engine, const Buffer<Vertex>& roots) {
  const BlockCyclic homes = BlockCyclic::over(engine.graph(), engine.graph().vertices());
  Buffer<Vertex> parents = numbers_at_home(engine, homes);
  for (Buffer<Vertex> names = local_ids(engine);;) {
    Buffer<Vertex> least(engine.device(), roots.size(), no_vertex);
    lower_at(engine, least, roots, names);
    least = values_at(engine, least, roots);
    if (!differ_anywhere(engine, names, least)) return names;

    const KeyRequests requests = request_keys(engine, homes, names.data(), names.size());
    lower_at_keys(engine, requests, least, parents);
    for (bool jumped = true; jumped;) {
      Buffer<Vertex> further = look_up_keys(
          engine, request_keys(engine, homes, parents.data(), parents.size()), parents);
      jumped = differ_anywhere(engine, parents, further);
      parents = std::move(further);
    }
    names = look_up_keys(engine, requests, parents);
  }
}

/// Has the calls of HierarchyInOnePart. Totals are this part's share of a directory.
template <class Engine>
class HierarchyInParts {
 public:
  using Level = LevelInParts;

  HierarchyInParts(Engine& engine, WeighedGraph& graph)
      : engine_(engine),
        alone_(Graph(Csr<double>{.offsets = Buffer<Offset>(engine.device(), 1, 0)}, engine.device(),
                     {.directed = false}),
               {}),
        graph_(graph),
        homes_(BlockCyclic::over(engine.graph(), engine.graph().vertices())) {}

  Level first_level() {
    Multigraph links = both_directions(engine_, graph_.weighted);
    const Offset arcs = engine_.link()->sum(links.lists.arcs);
    Level level = level_of(std::move(links), arcs,
                           {owned_vertices(engine_), local_ids(engine_), homes_,
                            plan_halo(engine_, owner_addresses(engine_))});
    most_gathered_ = std::max(arcs / homes_.parts / gathered_fraction, always_gathered);
    level.fixed = graph_.fixed;
    level.volumes = yoke::detail::borrowed(graph_.volumes, engine_.device());
    level.names = yoke::detail::borrowed(level.part.ids, engine_.device());
    return level;
  }

  Buffer<Vertex> singletons_of(const Level& level) {
    return level.part.ids.copy_to(engine_.device());
  }

  Buffer<Weight> totals_of_singletons(Level& level) {
    const MultigraphPart& part = level.part;
    KeyRequests requests = request_keys(engine_, part.homes, part.ids.data(), part.owned);
    return volumes_at_homes(engine_, graph_, level.volumes, part.owned, requests, part.homes);
  }

  std::uint32_t move(const Level& level, const Mover& mover, const Phase& phase) {
    if (!level.part.gathered) {
      return MovesInParts<Engine>(engine_, alone_, level.tables, level.part, level.copies,
                                  phase.refines ? level.part.homes : homes_, mover, phase.refines)
          .run(phase.rounds, phase.tolerance, phase.progress);
    }
    engine_.report(phase.progress);
    if (!phase.refines)
      return move_gathered(engine_, alone_, level.tables, homes_, mover, phase.rounds,
                           phase.tolerance);
    // The totals of a refinement are at the level's own homes, which is to say in the first part.
    const Offset rounds = mover.vertices == 0 ? 0
                                              : move_vertices(alone_, level.tables, mover,
                                                              phase.rounds, phase.tolerance);
    return static_cast<std::uint32_t>(engine_.link()->sum(rounds));
  }

  Buffer<Vertex> leaders(const Level& level) {
    const KeyRequests requests =
        request_keys(engine_, homes_, level.communities.data(), level.communities.size());
    Buffer<Vertex> firsts(engine_.device(), homes_.share_of(engine_.link()->rank()), no_vertex);
    lower_at_keys(engine_, requests, level.part.ids, firsts);
    return look_up_keys(engine_, requests, firsts);
  }

  std::optional<Level> coarsen(Level& level, Buffer<Vertex> groups) {
    Buffer<Vertex> leaders_names(engine_.device(), groups.size());
    const Adjacency lists = level.graph.lists;
    const Vertex owned = level.part.owned;
    const Vertex* const id = level.part.ids.data();
    const Vertex* const name = level.names.data();
    Vertex* const group = groups.data();
    Vertex* const leaders_name = leaders_names.data();
    engine_.for_each(groups.size(), [=] YOKE_FN(Offset v) {
      if (v < owned && lists.degree(static_cast<Vertex>(v)) == 0) group[v] = no_vertex;
      leaders_name[v] = v < owned && group[v] == id[v] ? name[v] : no_vertex;
    });
    // The new level has no more arcs than this one, nor than pairs of vertices.
    const Offset few = level.arcs <= most_gathered_
                           ? Offset{no_vertex}
                           : static_cast<Offset>(std::sqrt(most_gathered_));
    PartContraction coarse = contract_in_parts(engine_, alone_, level.graph, groups,
                                               level.part.homes.size, level.fixed, few);
    const Offset arcs = engine_.link()->sum(coarse.graph.lists.arcs);
    if (arcs == 0 || arcs == level.arcs) return std::nullopt;

    level.above = std::move(coarse.vertex_of);
    Level next = level_of(std::move(coarse.graph), arcs, std::move(coarse.part));
    next.volumes =
        volumes_at_homes(engine_, graph_, level.volumes, owned, level.above, next.part.homes);
    next.names = Buffer<Vertex>(engine_.device(), next.part.owned, no_vertex);
    lower_at_keys(engine_, level.above, leaders_names, next.names);
    next.communities = Buffer<Vertex>(engine_.device(), next.part.ids.size(), no_vertex);
    lower_at_keys(engine_, level.above, level.communities, next.communities);
    mirror_values(engine_, next.part.halo, next.communities);
    return next;
  }

  void bring_down(Level& below, const Level& top) {
    const Buffer<Vertex> choices = look_up_keys(engine_, below.above, top.communities);
    const Vertex* const chosen = choices.data();
    Vertex* const community = below.communities.data();
    engine_.for_each(choices.size(), [=] YOKE_FN(Offset v) {
      if (chosen[v] != no_vertex) community[v] = chosen[v];
    });
    below.above = {};
  }

  double modularity(const Buffer<Vertex>& communities, double resolution) {
    return modularity_in_parts(engine_, graph_, communities, resolution);
  }

  CommunityResult result(const Buffer<Vertex>& communities, double resolution) {
    const Buffer<Vertex> pieces =
        join_sets_of_parts(engine_, connected_pieces(engine_, communities).communities);
    const Vertex* const piece = pieces.data();
    const VertexIds ids = engine_.ids();
    const auto count = [=] YOKE_FN(yoke::detail::Sum & sum, Offset v) {
      sum.value += piece[v] == ids.global(static_cast<Vertex>(v)) ? 1 : 0;
    };
    const yoke::detail::Indices owned{owned_vertices(engine_)};
    const Offset ours = loops_of(engine_).template reduce<yoke::detail::Sum>(owned, count).value;
    return {result_of_owned(engine_, pieces), static_cast<Vertex>(engine_.link()->sum(ours)),
            modularity(pieces, resolution)};
  }

  // nvcc wants the functions that hold lambdas to be public.

  Level level_of(Multigraph links, Offset arcs, MultigraphPart part) {
    Buffer<Address> ghosts(engine_.device(), part.halo.items.size());
    const auto self = static_cast<Vertex>(engine_.link()->rank());
    const Offset* const item = part.halo.items.data();
    Address* const ghost = ghosts.data();
    engine_.for_each(ghosts.size(), [=] YOKE_FN(Offset i) {
      ghost[i] = address_at(self, static_cast<Vertex>(item[i]));
    });
    Buffer<Address> copies = part.halo.send(ghosts);
    KeyTables tables(alone_, links.lists, links.vertices);
    return {{std::move(links), arcs, std::move(tables)}, std::move(part), std::move(copies)};
  }

 private:
  Engine& engine_;
  /// For steps on a level's lists, which have a halo of their own. Its graph is empty.
  Engine alone_;
  WeighedGraph& graph_;
  BlockCyclic homes_;         ///< Of the communities.
  Offset most_gathered_ = 0;  ///< Arcs.
};

}  // namespace yoke::graph::detail
