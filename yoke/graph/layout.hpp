#pragma once

#include <cstdint>

#include <yoke/core/buffer.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/graph/options.hpp>

namespace yoke::graph {

struct LayoutOptions {
  std::uint32_t iterations = 500;
  /// Picks the places to start from. It gives the same layout on every device, and for any number
  /// of threads.
  std::uint64_t seed = 0;
  /// Edges pull in proportion to their weights, which are scaled to a mean of 1.
  bool weighted = false;
  /// The strength of the repulsion between vertices, from 1e-6 to 1e6.
  double scaling_ratio = 2;
  /// The strength of the pull to the origin, which keeps components together. At most 1e6.
  double gravity = 1;
  /// Gravity grows with the distance from the origin, which gives a round and compact drawing.
  bool strong_gravity = false;
  /// A cell of vertices repels as one body if its width is less than this times its distance. It is
  /// at most 2, and 0 gives the exact forces in quadratic time.
  double theta = 1;
  RunOptions run;
};

struct LayoutResult {
  Buffer<double> x;
  Buffer<double> y;
};

/// Places the vertices in a plane by ForceAtlas2, ignoring directions and loops. It needs the graph
/// in one part, and throws InputError for a negative weight.
///
/// ```
/// const LayoutResult places = layout(graph, {.gravity = 0.05, .strong_gravity = true});
/// const std::vector<double> x = places.x.to_vector();
/// ```
LayoutResult layout(const Graph& graph, const LayoutOptions& options = {});

}  // namespace yoke::graph
