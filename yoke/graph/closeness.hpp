#pragma once

#include <cstdint>
#include <span>

#include <yoke/core/buffer.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/graph/options.hpp>

namespace yoke::graph {

struct ClosenessOptions {
  /// Measures paths by their weights, which must not be negative.
  bool weighted = false;
  /// Estimates from this many distinct random sources. 0 uses every source.
  Vertex samples = 0;
  std::uint64_t seed = 1;
  /// Multiplies by the share of the other vertices that reach the vertex, as Wasserman and Faust
  /// do, so that one in a small component does not seem central.
  bool wf_improved = true;
  RunOptions run;
};

struct HarmonicOptions {
  /// Measures paths by their weights, which must not be negative.
  bool weighted = false;
  /// Estimates from this many distinct random sources, scaled up to all. 0 uses every source.
  Vertex samples = 0;
  std::uint64_t seed = 1;
  /// Sums over just these sources, which are in host memory.
  std::span<const Vertex> sources;
  RunOptions run;
};

struct ClosenessResult {
  Buffer<double> centralities;
};

/// Closeness as NetworkX defines it: 1 over the mean distance *to* a vertex from the others that
/// reach it, or 0 if those distances sum to 0.
///
/// ```
/// const auto estimate = closeness(graph, {.samples = 1000}).centralities.to_vector();
/// ```
ClosenessResult closeness(const Graph& graph, const ClosenessOptions& options = {});

/// Harmonic centrality as NetworkX defines it: the sum of 1 over each distance *to* a vertex that
/// is above 0.
///
/// ```
/// const auto centralities = harmonic(graph, {.weighted = true}).centralities.to_vector();
/// ```
ClosenessResult harmonic(const Graph& graph, const HarmonicOptions& options = {});

}  // namespace yoke::graph
