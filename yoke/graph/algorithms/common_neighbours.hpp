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
VertexPairs edges_of(Engine& engine, const Adjacency& lists) {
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
/// that `u` and `v` have in common, themselves aside, until it returns false. Each member of the
/// shorter list is sought in the longer by galloping, so a hub costs little.
template <class Found>
YOKE_FN void for_each_common(const Adjacency& lists, Vertex u, Vertex v, Lanes lanes, Offset thread,
                             Found found) {
  const bool swap = lists.degree(v) < lists.degree(u);
  const Vertex* const short_end = lists.end(swap ? v : u);
  const Vertex* const long_end = lists.end(swap ? u : v);
  const Vertex* theirs = lists.begin(swap ? u : v);
  const Vertex* const first = lists.begin(swap ? v : u);
  for (Offset i = lanes.lane_of(thread); i < static_cast<Offset>(short_end - first);
       i += lanes.count()) {
    const Vertex w = first[i];
    auto reach = static_cast<std::ptrdiff_t>(4 * lanes.count());
    for (; reach < long_end - theirs && theirs[reach - 1] < w; reach *= 2) theirs += reach;
    for (reach = std::min(reach, long_end - theirs); reach > 1; reach -= reach / 2)
      theirs += theirs[reach / 2 - 1] < w ? reach / 2 : 0;
    if (*theirs != w || w == u || w == v) continue;
    if (!found(w, static_cast<Offset>(first + i - lists.neighbours),
               static_cast<Offset>(theirs - lists.neighbours)))
      return;
  }
}

}  // namespace yoke::graph::detail
