#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include <yoke/graph/derived.hpp>
#include <yoke/graph/engine.hpp>

/// Lists that an algorithm makes from the graph's, on the graph's device. They have no weights.
namespace yoke::graph::detail {

/// An Adjacency, and its arrays unless they are the graph's own.
struct DerivedLists {
  Adjacency lists;
  Buffer<Offset> offsets;
  Buffer<Vertex> neighbours;
  std::shared_ptr<const void> owner;  ///< Of the arrays, if the graph may keep them too.

  /// Lays out lists whose lengths are in `lengths`, which has one more place at its end.
  static DerivedLists with_lengths(Buffer<Offset> lengths, Offset max_degree) {
    const Device device = lengths.device();
    device.backend().exclusive_sum(lengths.data(), lengths.size());
    Buffer<Vertex> neighbours(device, lengths.get(lengths.size() - 1));
    const Adjacency lists{lengths.data(), neighbours.data(), nullptr, neighbours.size(),
                          static_cast<Vertex>(std::min<Offset>(max_degree, lengths.size() - 1))};
    return {lists, std::move(lengths), std::move(neighbours)};
  }

  /// For `along`: an advance follows the lists, and a gather reads them.
  [[nodiscard]] Edges edges() const { return {lists, lists}; }
};

/// Calls `take` for each neighbour of `v` in either direction, once and in order.
template <class Take>
YOKE_FN void merge_directions(const Edges& edges, Vertex v, Take take) {
  const Vertex* a = edges.out.begin(v);
  const Vertex* b = edges.in.begin(v);
  const Vertex* const a_end = edges.out.end(v);
  const Vertex* const b_end = edges.in.end(v);
  while (a < a_end || b < b_end) {
    const Vertex x = a < a_end ? *a : no_vertex;
    const Vertex y = b < b_end ? *b : no_vertex;
    take(x < y ? x : y);
    a += x <= y ? 1 : 0;
    b += y <= x ? 1 : 0;
  }
}

struct MergedLists : DerivedLists {};

template <class Engine>
static MergedLists merge_lists(Engine& engine) {
  const Edges edges = engine.edges();
  Buffer<Offset> lengths(engine.device(), Offset{engine.local_vertices()} + 1, 0);
  Offset* const offsets = lengths.data();
  engine.run(compute(engine.vertices(), [=] YOKE_FN(Vertex v) {
    Offset length = 0;
    merge_directions(edges, v, [&](Vertex) { ++length; });
    offsets[v] = length;
  }));
  auto merged = DerivedLists::with_lengths(std::move(lengths),
                                           Offset{edges.out.max_degree} + edges.in.max_degree);
  Vertex* const neighbours = merged.neighbours.data();
  engine.run(compute(engine.vertices(), [=] YOKE_FN(Vertex v) {
    Vertex* next = neighbours + offsets[v];
    merge_directions(edges, v, [&](Vertex w) { *next++ = w; });
  }));
  return {std::move(merged)};
}

/// Each vertex's neighbours in either direction. A vertex with a loop is its own neighbour.
template <class Engine>
DerivedLists undirected_lists(Engine& engine) {
  if (!engine.graph().directed()) return {engine.edges().out};
  const auto merged = derived<MergedLists>(engine, [&] { return merge_lists(engine); });
  return {.lists = merged->lists, .owner = merged};
}

/// The degree of `v` without its loop. `loops` says whether the graph has any.
YOKE_FN inline Vertex simple_degree(const Adjacency& lists, Vertex v, bool loops) {
  return lists.degree(v) - (loops && lists.contains(v, v) ? 1 : 0);
}

}  // namespace yoke::graph::detail
