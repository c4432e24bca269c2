#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include <yoke/graph/by_key.hpp>
#include <yoke/graph/multigraph.hpp>

namespace yoke::graph {

struct Contraction {
  /// A vertex for each group, in the order of their labels. An arc stands for all those from one
  /// group to another, and weighs their sum. Arcs within a group are left out.
  Multigraph graph;
  /// For each vertex that was contracted, its group's vertex, or no_vertex if it was in none.
  Buffer<Vertex> vertex_of;
};

namespace detail {

struct SameWeight {
  YOKE_FN double operator()(double weight) const { return weight; }
};

/// Joins the lists of each group, with every target renamed, and with room for weights.
template <class Engine>
static Contraction join_lists(Engine& engine, const Multigraph& fine, const Vertex* labels) {
  const Device& device = engine.device();
  const Adjacency lists = fine.lists;
  const Offset size = fine.vertices;
  // One scan numbers the groups, in the first half, and places their lists, in the second.
  Buffer<Offset> sums(device, 2 * size + 2, 0);
  Buffer<Offset> firsts(device, size);
  Offset* const number = sums.data();
  Offset* const start = number + size + 1;
  Offset* const first = firsts.data();
  engine.for_each(size, [=] YOKE_FN(Offset v) {
    const Vertex degree = lists.degree(static_cast<Vertex>(v));
    // The arcs of a vertex in no group go after all the groups' lists.
    const Offset label = labels[v] == no_vertex ? size : labels[v];
    if (label < size) atomic::poke<Offset>(number + label, 1);
    first[v] = degree == 0 ? 0 : atomic::add<Offset>(start + label, degree);
  });
  if (lists.arcs > max_dimension) {
    for (const Offset length : sums.to_vector()) {
      if (length > max_dimension) throw InputError("a group can have 2^32 - 2 arcs at most");
    }
  }
  device.backend().exclusive_sum(sums.data(), sums.size());
  const Offset groups = sums.get(size);

  Contraction joined{{static_cast<Vertex>(groups),
                      {},
                      Buffer<Offset>(device, groups + 1),
                      Buffer<Vertex>(device, lists.arcs),
                      Buffer<double>(device, lists.arcs)},
                     Buffer<Vertex>(device, size)};
  Offset* const offsets = joined.graph.offsets.data();
  Vertex* const vertex_of = joined.vertex_of.data();
  engine.for_each(size + 1, [=] YOKE_FN(Offset v) {
    if (v == size || number[v + 1] != number[v]) offsets[number[v]] = start[v] - groups;
    if (v == size) return;
    const Offset label = labels[v] == no_vertex ? size : labels[v];
    vertex_of[v] = label < size ? static_cast<Vertex>(number[label]) : no_vertex;
    first[v] += start[label] - groups;
  });
  Vertex* const neighbours = joined.graph.neighbours.data();
  double* const weights = lists.weights != nullptr ? joined.graph.weights.data() : nullptr;
  engine.run(advance(fine.all(), CopyArc{lists.offsets, first, vertex_of, neighbours, weights}));
  joined.graph.lists = {offsets, neighbours, weights, lists.arcs,
                        static_cast<Vertex>(std::min<Offset>(lists.arcs, max_dimension))};
  return joined;
}

/// Merges the arcs of each list that have one target, and drops loops. It overwrites `joined`.
template <class Engine, class Weigh>
static Multigraph merge_repeats(Engine& engine, Multigraph& joined, Weigh weigh) {
  using T = std::invoke_result_t<Weigh, double>;
  const Device& device = engine.device();
  const Offset size = joined.vertices;
  // The place after the offsets holds the length of the longest list.
  Multigraph merged{joined.vertices, {}, Buffer<Offset>(device, size + 2, 0)};
  Offset* const offsets = merged.offsets.data();
  const Offset* const first = joined.lists.offsets;
  Vertex* const targets = joined.neighbours.data();
  double* const sums = joined.weights.data();

  const auto entry = [=] YOKE_FN(Edge edge) {
    return Keyed<T>{edge.source == edge.target ? no_vertex : edge.source, weigh(edge.weight)};
  };
  const auto write = [=] YOKE_FN(KeyTotal<T> found) {
    targets[first[found.vertex] + found.rank] = found.key;
    sums[first[found.vertex] + found.rank] = static_cast<double>(found.total);
    return Vertex{1};
  };
  const auto note = [=] YOKE_FN(Vertex v, Vertex degree) {
    offsets[v] = degree;
    atomic::improve<Offset>(offsets + size + 1, degree, [](Offset a, Offset b) { return a > b; });
  };
  const KeyTables tables(engine, joined.lists, joined.vertices);
  engine.run(gather_by_key(joined.all(), tables, combine::sum, entry, combine::sum, write, note));
  device.backend().exclusive_sum(offsets, size + 1);
  std::array<Offset, 2> sizes{};
  device.backend().copy(sizes.data(), offsets + size, sizeof(sizes));

  merged.neighbours = Buffer<Vertex>(device, sizes[0]);
  merged.weights = Buffer<double>(device, sizes[0]);
  Vertex* const neighbours = merged.neighbours.data();
  double* const weights = merged.weights.data();
  // Until the lists are filled, the walk reads targets that it has no use for.
  merged.lists = {offsets, targets, nullptr, sizes[0], static_cast<Vertex>(sizes[1])};
  engine.run(advance(merged.all(), [=] YOKE_FN(Edge edge) {
    const Offset from = first[edge.source] + (edge.index - offsets[edge.source]);
    neighbours[edge.index] = targets[from];
    weights[edge.index] = sums[from];
  }));
  merged.lists.neighbours = neighbours;
  merged.lists.weights = weights;
  return merged;
}

}  // namespace detail

/// Merges the vertices that have the same label. `labels` is on the engine's device, and has for
/// each of the vertices a number below their count, or no_vertex to drop the vertex and its arcs.
/// It needs the graph in one part.
///
/// `weigh(double)` gives what an arc's weight adds to a sum. The order of the additions varies, so
/// for the same sums on every run, return an integer; those below 2^53 are exact.
///
/// ```
/// const Multigraph fine{engine.graph().vertices(), engine.edges().out};
/// const Contraction coarse = contract(engine, fine, labels.data());
/// engine.run(advance(coarse.graph.all(), visit));
/// ```
template <class Engine, class Weigh = detail::SameWeight>
Contraction contract(Engine& engine, const Multigraph& fine, const Vertex* labels,
                     Weigh weigh = {}) {
  engine.require_one_part("contraction");
  Contraction result = detail::join_lists(engine, fine, labels);
  result.graph = detail::merge_repeats(engine, result.graph, weigh);
  return result;
}

}  // namespace yoke::graph
