#pragma once

#include <string>

#include <yoke/graph/storage/storage.hpp>

namespace yoke::graph::detail {

/// Throws InputError, which names `use`, if the graph has a negative weight.
inline void refuse_negative_weights(const Graph& graph, const std::string& use) {
  if (graph.storage().summary.min_weight >= 0) return;
  throw InputError("the graph has a negative weight, and " + use +
                   " is not defined for those; correct it, or run without weights");
}

}  // namespace yoke::graph::detail
