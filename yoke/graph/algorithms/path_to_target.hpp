#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include <yoke/graph/sssp.hpp>
#include <yoke/graph/storage/storage.hpp>

namespace yoke::graph::detail {

/// Where 32 bits hold every length exactly, twice as many distances fit in the cache.
inline bool lengths_fit_32_bits(const Graph& graph) {
  const Summary& summary = graph.storage().summary;
  return summary.whole_weights &&
         summary.max_weight * summary.vertices < std::numeric_limits<std::uint32_t>::max();
}

/// What `sssp` gives for a target alone. The graph is in one part, and has no negative weight.
SsspResult path_to_target(const Graph& graph, std::span<const Vertex> sources, Vertex target,
                          double cutoff, const RunOptions& run);

}  // namespace yoke::graph::detail
