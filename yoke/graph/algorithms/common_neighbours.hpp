#pragma once

#include <algorithm>
#include <bit>
#include <utility>

#include <yoke/graph/engine.hpp>

/// Pairs of vertices, and the neighbours that they share.
namespace yoke::graph::detail {

struct VertexPairs {
  Buffer<Vertex> sources;
  Buffer<Vertex> targets;
  /// For the edges of a graph: how many have a smaller source than each vertex.
  Buffer<Offset> before;
};

/// Each edge of undirected lists but their loops, from its smaller end, in order.
template <class Engine>
static VertexPairs edges_of(Engine& engine, const Adjacency& lists) {
  const Device& device = engine.device();
  const Vertex size = engine.graph().vertices();
  Buffer<Offset> counts(device, Offset{size} + 1, 0);
  Offset* const before = counts.data();
  engine.for_each(size, [=] YOKE_FN(Offset i) {
    const auto v = static_cast<Vertex>(i);
    before[v] = lists.offsets[v + 1] - lists.find(v, v + 1);
  });
  device.backend().exclusive_sum(before, counts.size());
  const Offset count = counts.get(size);
  VertexPairs edges{{device, count}, {device, count}, std::move(counts)};
  Vertex* const source = edges.sources.data();
  Vertex* const target = edges.targets.data();
  const auto write = [=] YOKE_FN(Edge edge) {
    if (edge.target <= edge.source) return;
    const Offset row = before[edge.source + 1] - (lists.offsets[edge.source + 1] - edge.index);
    source[row] = edge.source;
    target[row] = edge.target;
  };
  engine.run(advance(engine.vertices(), write).along({lists, lists}));
  return edges;
}

/// How the work on one list is shared. A GPU gives it several threads, and the CPU one.
struct Lanes {
  unsigned bits;
  Offset cost;  ///< For `for_each`.

  /// For so many lists of the graph's neighbours.
  template <class Engine>
  static Lanes for_lists(Engine& engine, Offset lists) {
    const auto length = static_cast<Offset>(engine.graph().storage().summary.branching);
    if (!engine.device().is_cuda()) return {0, 4 * length};
    constexpr Offset threads_to_fill = 1 << 18;
    const Offset lanes = std::clamp<Offset>(threads_to_fill / (lists + 1), 32, 256);
    return {static_cast<unsigned>(std::bit_width(std::min(lanes, length) / 2)), 1};
  }

  [[nodiscard]] YOKE_FN Offset count() const { return Offset{1} << bits; }
  [[nodiscard]] YOKE_FN Offset list_of(Offset thread) const { return thread >> bits; }
  [[nodiscard]] YOKE_FN Offset lane_of(Offset thread) const { return thread & (count() - 1); }
};

/// Calls `found(w, arc from one end, arc from the other)` for a thread's share of the neighbours w
/// that `u` and `v` have in common, themselves aside, until it returns false. The members of the
/// shorter list are sought in the longer by galloping, so a hub costs little. Several searches go
/// side by side, without branches, as one alone would wait for each of its loads.
template <class Found>
YOKE_FN void for_each_common(const Adjacency& lists, Vertex u, Vertex v, Lanes lanes, Offset thread,
                             Found found) {
  constexpr unsigned searches = 4;
  const Vertex fewer = lists.degree(v) < lists.degree(u) ? v : u;
  const Vertex more = fewer == u ? v : u;
  if (lists.degree(fewer) == 0) return;
  const Vertex* const all = lists.neighbours;
  const Offset stride = lanes.count();
  const Offset usual_reach = 3 * searches * stride * (lists.degree(more) / lists.degree(fewer));
  const Offset last = lists.offsets[fewer + 1] - 1;
  const Offset end = lists.offsets[more + 1];
  Offset low = lists.offsets[more];
  for (Offset first = lists.offsets[fewer] + lanes.lane_of(thread); first <= last;
       first += searches * stride) {
    Vertex sought[searches];
    Offset places[searches];
    for (unsigned k = 0; k < searches; ++k) {
      sought[k] = all[std::min(first + k * stride, last)];
      places[k] = low;
    }
    Offset reach = usual_reach;
    while (reach < end - low && all[low + reach - 1] < sought[searches - 1]) reach *= 2;
    for (reach = std::min(reach, end - low); reach > 1; reach -= reach / 2) {
      for (unsigned k = 0; k < searches; ++k)
        places[k] += (Offset{0} - Offset{all[places[k] + reach / 2 - 1] < sought[k]}) & reach / 2;
    }
    low = places[searches - 1];
    unsigned matches = 0;
    for (unsigned k = 0; k < searches; ++k) matches |= unsigned{all[places[k]] == sought[k]} << k;
    for (unsigned k = 0; k < searches && matches != 0; ++k) {
      if ((matches >> k & 1) == 0 || first + k * stride > last) continue;
      if (sought[k] != u && sought[k] != v && !found(sought[k], first + k * stride, places[k]))
        return;
    }
  }
}

}  // namespace yoke::graph::detail
