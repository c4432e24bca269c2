#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include <yoke/core/buffer.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/graph/options.hpp>

namespace yoke::graph {

struct BetweennessOptions {
  /// Gives this source's dependencies alone, never halved.
  std::optional<Vertex> source;
  /// Estimates from this many distinct random sources, scaled up to all. 0 uses every source.
  Vertex samples = 0;
  std::uint64_t seed = 1;
  /// Gives the sum of the dependencies of these sources, which are in host memory, never halved.
  std::span<const Vertex> sources;
  /// Measures paths by their weights, which must be above 0. Two paths tie if their weights, added
  /// in order from the source, are exactly equal.
  bool weighted = false;
  /// Gives the centrality of each edge, in place of that of each vertex.
  bool edges = false;
  /// Counts a path at its two ends as well.
  bool endpoints = false;
  RunOptions run;
};

struct BetweennessResult {
  Buffer<double> centralities;  ///< Of the vertices, or with `edges`, of the edges.
  /// With `edges`: their ends, in ascending order. An undirected edge is listed once, from its
  /// lower end.
  Buffer<Vertex> sources;
  Buffer<Vertex> targets;
};

/// Betweenness centrality, not normalised, and halved if the graph is undirected. The numbers of
/// paths cannot overflow. With `weighted`, `edges` or `endpoints`, the graph must be in one part.
///
/// ```
/// const auto estimate = betweenness(graph, {.samples = 256}).centralities.to_vector();
/// ```
BetweennessResult betweenness(const Graph& graph, const BetweennessOptions& options = {});

}  // namespace yoke::graph
