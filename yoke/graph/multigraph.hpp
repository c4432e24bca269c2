#pragma once

#include <algorithm>
#include <utility>

#include <yoke/graph/engine.hpp>

namespace yoke::graph {

/// Lists that an algorithm makes for itself, on the graph's device. Unlike a Graph's, they are in
/// no particular order and may repeat a neighbour, so `contains`, `find` and `intersect` do not
/// work on them.
struct Multigraph {
  Vertex vertices = 0;
  Adjacency lists;
  /// These own the lists, unless they are the graph's own.
  Buffer<Offset> offsets;
  Buffer<Vertex> neighbours;
  Buffer<double> weights;

  /// For `along`: an advance follows the lists, and a gather reads them.
  [[nodiscard]] Edges edges() const { return {lists, lists}; }
  /// Every vertex, as a set from which operators follow these lists.
  [[nodiscard]] VertexList all() const {
    return {{nullptr, lists.offsets, {vertices, lists.arcs}}, edges()};
  }
};

namespace detail {

/// Copies an arc to `first[source]` plus its position in its list, with its target renamed.
struct CopyArc {
  const Offset* offsets;
  const Offset* first;
  const Vertex* names;  ///< Null to keep the targets' own.
  Vertex* neighbours;
  double* weights;  ///< Null to drop them.

  YOKE_FN void operator()(Edge edge) const {
    const Offset place = first[edge.source] + (edge.index - offsets[edge.source]);
    neighbours[place] = names != nullptr ? names[edge.target] : edge.target;
    if (weights != nullptr) weights[place] = edge.weight;
  }
};

}  // namespace detail

/// The graph without its directions: each vertex lists the arcs that leave it and those that enter
/// it, so a mutual neighbour and a loop appear twice. An undirected graph gives its own lists.
template <class Engine>
static Multigraph both_directions(Engine& engine, bool with_weights) {
  const Edges edges = engine.edges();
  Multigraph both{engine.local_vertices(), edges.out};
  if (!with_weights) both.lists.weights = nullptr;
  if (!engine.graph().directed()) return both;

  const Offset longest = Offset{edges.out.max_degree} + edges.in.max_degree;
  if (longest > max_dimension) throw InputError("a vertex can have 2^32 - 2 arcs at most");
  const Device& device = engine.device();
  const Offset arcs = edges.out.arcs + edges.in.arcs;
  both.offsets = Buffer<Offset>(device, Offset{both.vertices} + 1);
  both.neighbours = Buffer<Vertex>(device, arcs);
  both.weights = Buffer<double>(device, both.lists.weights != nullptr ? arcs : 0);
  both.lists = {both.offsets.data(), both.neighbours.data(), both.weights.data(), arcs,
                static_cast<Vertex>(longest)};

  Buffer<Offset> middles(device, both.vertices);
  Offset* const first = both.offsets.data();
  Offset* const middle = middles.data();
  const Vertex vertices = both.vertices;
  engine.for_each(both.offsets.size(), [=] YOKE_FN(Offset v) {
    first[v] = edges.out.offsets[v] + edges.in.offsets[v];
    if (v < vertices) middle[v] = edges.out.offsets[v + 1] + edges.in.offsets[v];
  });
  for (const bool entering : {false, true}) {
    const Multigraph side{vertices, entering ? edges.in : edges.out};
    engine.run(
        advance(side.all(), detail::CopyArc{side.lists.offsets, entering ? middle : first, nullptr,
                                            both.neighbours.data(), both.weights.data()}));
  }
  return both;
}

}  // namespace yoke::graph
