#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include <yoke/graph/graph.hpp>
#include <yoke/graph/options.hpp>

/// What the calls in many_sources.hpp take, and what they hand to your functions.
namespace yoke::graph {

/// One search for shortest paths from each of many sources.
struct Searches {
  std::span<const Vertex> sources;  ///< In host memory.
  /// Measures paths by their weights, which must not be negative, and not by their hops.
  bool weighted = false;
  /// Longer paths are left out.
  double cutoff = std::numeric_limits<double>::infinity();
  /// Whether searches by hops share their passes over the arcs, as the bits of a word. It does not
  /// change the answer.
  Choice packed = Choice::automatic;
};

/// A source, and another vertex that it reaches.
struct Route {
  Vertex row;  ///< The source's place in `Searches::sources`.
  Vertex source;
  Vertex target;
  double length;  ///< Of the shortest paths.
};

/// Where `route_flows` counts the traffic.
enum class FlowsAt : std::uint8_t {
  inner_vertices,  ///< At the vertices that it passes through.
  vertices,        ///< Also at those where it starts and ends.
  arcs,            ///< On the arcs, in the order of `engine.edges().out`.
};

/// `count` distinct vertices at random, the same for one seed on any machine. If `count` is 0 or
/// the graph has no more than that, they are all its vertices, in order.
std::vector<Vertex> sample_vertices(const Graph& graph, Vertex count = 0, std::uint64_t seed = 1);

}  // namespace yoke::graph
