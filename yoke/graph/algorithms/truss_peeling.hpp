#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include <yoke/graph/algorithms/common_neighbours.hpp>
#include <yoke/graph/algorithms/derived_lists.hpp>
#include <yoke/graph/truss.hpp>

/// Trusses by peeling edges in rounds (Kabir and Madduri, HiPC 2017). An edge's support is the
/// number of its triangles that are still whole. All edges with a support of at most the level go
/// at once, and each takes its triangles from the support of the others.
namespace yoke::graph::detail {

struct TrussPeeler {
  static constexpr Offset standing = ~Offset{0};

  Adjacency lists;
  const Vertex* sources;
  const Vertex* targets;
  EdgeView<Offset> edge_of;  ///< For each arc.
  EdgeView<std::uint32_t> support;
  /// The removed edges are queued in order, so an edge's place there tells in which round it went.
  EdgeView<Offset> place;
  Offset* queue;
  Offset* tail;
  std::uint32_t* trusses;  ///< Null if they are not wanted.

  YOKE_FN void remove(Offset edge, std::uint32_t level) const {
    const auto last = atomic::add<Offset>(tail, 1);
    queue[last] = edge;
    place.store(edge, last);
    if (trusses != nullptr) trusses[edge] = level + 2;
  }

  /// Breaks the triangles of an edge in the round from `begin` up to `end` of the queue.
  YOKE_FN void break_triangles(Offset begin, Offset end, std::uint32_t level, Lanes lanes,
                               Offset thread) const {
    const Offset own = begin + lanes.list_of(thread);
    const Offset edge = queue[own];
    std::uint32_t left = support[edge];
    if (left == 0) return;
    const auto weaken = [&, this](Offset other, Offset its_place) {
      if (its_place >= end && support.add(other, ~0U) == level) remove(other, level);
    };
    const auto found = [&, this](Vertex /*w*/, Offset one_arc, Offset other_arc) {
      const Offset a = edge_of[one_arc];
      const Offset b = edge_of[other_arc];
      const Offset a_place = place[a];
      const Offset b_place = place[b];
      if (a_place < begin || b_place < begin) return true;
      // Of a triangle's edges in this round, the first in the queue breaks it.
      if (own < a_place && own < b_place) {
        weaken(a, a_place);
        weaken(b, b_place);
      }
      return --left > 0;
    };
    for_each_common(lists, sources[edge], targets[edge], lanes, thread, found);
  }
};

/// Numbers each arc's edge, and counts each edge's triangles.
template <class Engine>
void count_support(Engine& engine, const TrussPeeler& peeler, const VertexPairs& edges) {
  const Offset count = edges.sources.size();
  const Lanes lanes = Lanes::for_lists(engine, count);
  const auto count_edge = [=] YOKE_FN(Offset thread) {
    const Offset edge = lanes.list_of(thread);
    const Vertex u = peeler.sources[edge];
    const Vertex v = peeler.targets[edge];
    if (lanes.lane_of(thread) == 0) {
      peeler.edge_of.store(peeler.lists.find(u, v), edge);
      peeler.edge_of.store(peeler.lists.find(v, u), edge);
    }
    std::uint32_t found = 0;
    for_each_common(peeler.lists, u, v, lanes, thread, [&](Vertex, Offset, Offset) {
      ++found;
      return true;
    });
    if (found > 0) peeler.support.add(edge, found);
  };
  engine.for_each(count << lanes.bits, count_edge, lanes.cost);
}

/// Those of the `size` edges in `among`, or of all if it is null, that have not been removed.
template <class Engine>
Buffer<Offset> standing_edges(Engine& engine, const TrussPeeler& peeler, const Offset* among,
                              Offset size) {
  Buffer<Offset> ranks(engine.device(), size + 1, 0);
  Offset* const rank = ranks.data();
  engine.for_each(size, [=] YOKE_FN(Offset i) {
    rank[i] = peeler.place[among != nullptr ? among[i] : i] == TrussPeeler::standing ? 1 : 0;
  });
  engine.device().backend().exclusive_sum(rank, size + 1);
  Buffer<Offset> kept(engine.device(), ranks.get(size));
  Offset* const edge = kept.data();
  engine.for_each(size, [=] YOKE_FN(Offset i) {
    if (rank[i + 1] != rank[i]) edge[rank[i]] = among != nullptr ? among[i] : i;
  });
  return kept;
}

/// Removes edges, level by level, or with `only_level`, at that one alone.
template <class Engine>
void peel_edges(Engine& engine, const TrussPeeler& peeler, const Buffer<Offset>& tail, Offset count,
                std::optional<std::uint32_t> only_level) {
  Buffer<Offset> candidates;
  Offset size = count;
  auto lowest = engine.scalar(std::uint32_t{0}, combine::min);
  for (Offset begin = 0; begin < count;) {
    if (2 * (count - begin) < size) {
      candidates = standing_edges(engine, peeler, candidates.data(), size);
      size = candidates.size();
    }
    const Offset* const among = candidates.data();
    const auto support_of = [=] YOKE_FN(Offset i) {
      const Offset edge = among != nullptr ? among[i] : i;
      return peeler.place[edge] == TrussPeeler::standing ? peeler.support[edge] : ~0U;
    };
    if (!only_level) engine.run(compute(Indices(size), support_of).into(lowest));
    const std::uint32_t level = only_level ? *only_level : lowest.value();
    engine.for_each(size, [=] YOKE_FN(Offset i) {
      if (support_of(i) <= level) peeler.remove(among != nullptr ? among[i] : i, level);
    });
    for (Offset end = tail.get(0); begin < end; begin = std::exchange(end, tail.get(0))) {
      engine.report({"edges", begin, count});
      if (end == count) return;
      const Lanes lanes = Lanes::for_lists(engine, end - begin);
      const auto go = [=]
          YOKE_FN(Offset thread) { peeler.break_triangles(begin, end, level, lanes, thread); };
      engine.for_each((end - begin) << lanes.bits, go, lanes.cost);
    }
    if (only_level) return;
  }
}

template <class Engine>
TrussResult find_trusses(Engine& engine, std::optional<std::uint32_t> k) {
  engine.require_one_part("truss");
  const Device& device = engine.device();
  const DerivedLists undirected = undirected_lists(engine);
  VertexPairs edges = edges_of(engine, undirected.lists);
  if (k && *k <= 2) return {std::move(edges.sources), std::move(edges.targets), {device, 0}};

  const Offset count = edges.sources.size();
  auto edge_of = engine.edge_array(Offset{0}, undirected.lists);
  Buffer<std::uint32_t> supports(device, count, 0);
  Buffer<std::uint32_t> trusses(device, k ? 0 : count);
  Buffer<Offset> places(device, count, TrussPeeler::standing);
  Buffer<Offset> queue(device, count);
  Buffer<Offset> tail(device, 1, 0);
  const TrussPeeler peeler{undirected.lists,
                           edges.sources.data(),
                           edges.targets.data(),
                           edge_of.view(),
                           EdgeView<std::uint32_t>(supports.data()),
                           EdgeView<Offset>(places.data()),
                           queue.data(),
                           tail.data(),
                           trusses.data()};
  count_support(engine, peeler, edges);
  peel_edges(engine, peeler, tail, count, k ? std::optional(*k - 3) : std::nullopt);
  if (!k) return {std::move(edges.sources), std::move(edges.targets), std::move(trusses)};

  const Buffer<Offset> kept = standing_edges(engine, peeler, nullptr, count);
  TrussResult result{{device, kept.size()}, {device, kept.size()}, std::move(trusses)};
  const Offset* const edge = kept.data();
  Vertex* const source = result.sources.data();
  Vertex* const target = result.targets.data();
  engine.for_each(kept.size(), [=] YOKE_FN(Offset i) {
    source[i] = peeler.sources[edge[i]];
    target[i] = peeler.targets[edge[i]];
  });
  return result;
}

}  // namespace yoke::graph::detail
