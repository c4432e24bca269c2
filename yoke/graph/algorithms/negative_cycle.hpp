#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <yoke/graph/types.hpp>

namespace yoke::graph::detail {

/// A cycle among the parents of a search for shortest paths, which always has a negative weight
/// (Cherkassky and Goldberg, Math. Program. 1999). It follows the arcs, from its lowest vertex back
/// to that vertex. Empty if the parents make a forest.
inline std::vector<Vertex> cycle_among(std::vector<Vertex> parents,
                                       std::span<const double> distances,
                                       std::span<const Vertex> sources) {
  if (parents.empty()) return {};
  // A source is its own parent to begin with, but so is a vertex with a negative loop.
  for (const Vertex source : sources) {
    if (distances[source] == 0) parents[source] = no_vertex;
  }
  std::vector<Vertex> walked_from(parents.size(), no_vertex);
  for (Vertex first = 0; first < parents.size(); ++first) {
    Vertex v = first;
    for (; v != no_vertex && walked_from[v] == no_vertex; v = parents[v]) walked_from[v] = first;
    if (v == no_vertex || walked_from[v] != first) continue;
    std::vector<Vertex> cycle{v};
    while (parents[cycle.back()] != v) cycle.push_back(parents[cycle.back()]);
    std::ranges::reverse(cycle);
    std::ranges::rotate(cycle, std::ranges::min_element(cycle));
    cycle.push_back(cycle.front());
    return cycle;
  }
  return {};
}

}  // namespace yoke::graph::detail
