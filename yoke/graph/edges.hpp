#pragma once

#include <yoke/core/portable.hpp>
#include <yoke/graph/types.hpp>

namespace yoke::graph {

/// One arc, as an operator hands it to a function.
struct Edge {
  Vertex source;
  Vertex target;
  Offset index;  ///< Its place in the lists being walked: `out` to push, `in` to pull or gather.
  double weight;
};

/// Three vertices with the arcs u → v, u → w and v → w.
struct Triangle {
  Vertex u;
  Vertex v;
  Vertex w;
};

/// Each vertex's neighbours, in ascending order. A view: functions capture it by value.
struct Adjacency {
  const Offset* offsets = nullptr;
  const Vertex* neighbours = nullptr;
  const double* weights = nullptr;  ///< Null if every arc weighs 1.
  Offset arcs = 0;
  Vertex max_degree = 0;  ///< No list is longer.

  [[nodiscard]] YOKE_FN Vertex degree(Vertex v) const {
    return static_cast<Vertex>(offsets[v + 1] - offsets[v]);
  }
  [[nodiscard]] YOKE_FN const Vertex* begin(Vertex v) const { return neighbours + offsets[v]; }
  [[nodiscard]] YOKE_FN const Vertex* end(Vertex v) const { return neighbours + offsets[v + 1]; }
  [[nodiscard]] YOKE_FN double weight(Offset arc) const {
    return weights != nullptr ? weights[arc] : 1;
  }

  /// The index of the arc from `v` to `neighbour`, by bisection, or of the next if there is none.
  [[nodiscard]] YOKE_FN Offset find(Vertex v, Vertex neighbour) const {
    Offset first = offsets[v];
    for (Offset last = offsets[v + 1]; first < last;) {
      const Offset middle = first + (last - first) / 2;
      if (neighbours[middle] < neighbour) {
        first = middle + 1;
      } else {
        last = middle;
      }
    }
    return first;
  }

  /// Whether `neighbour` is in the list of `v`, by bisection.
  [[nodiscard]] YOKE_FN bool contains(Vertex v, Vertex neighbour) const {
    const Vertex* first = begin(v);
    for (const Vertex* last = end(v); first < last;) {
      const Vertex* middle = first + (last - first) / 2;
      if (*middle == neighbour) return true;
      if (*middle < neighbour) {
        first = middle + 1;
      } else {
        last = middle;
      }
    }
    return false;
  }
};

/// A set of arcs, listed by source and by target.
struct Edges {
  Adjacency out;
  Adjacency in;

  /// The same arcs, each turned round.
  [[nodiscard]] Edges reversed() const { return {in, out}; }
};

/// Turns the numbers that functions see into the graph's own. They differ only when the graph is
/// in parts, as each part numbers its vertices anew.
struct VertexIds {
  const Vertex* table = nullptr;

  [[nodiscard]] YOKE_FN Vertex global(Vertex v) const { return table != nullptr ? table[v] : v; }
};

}  // namespace yoke::graph
