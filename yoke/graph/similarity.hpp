#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include <yoke/core/buffer.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/graph/options.hpp>

namespace yoke::graph {

/// For two vertices with a and b neighbours, of which they share c. All are 0 if c is.
enum class Measure : std::uint8_t {
  jaccard,      ///< c / (a + b - c)
  overlap,      ///< c / min(a, b)
  sorensen,     ///< 2c / (a + b)
  cosine,       ///< c / sqrt(ab)
  adamic_adar,  ///< The sum of 1 / log(degree) over the shared neighbours of degree 2 or more.
  resource_allocation,  ///< The sum of 1 / degree over the shared neighbours.
  common,               ///< c
};

/// With neither `pairs` nor `top`, the pairs are the graph's edges.
struct SimilarityOptions {
  Measure measure = Measure::jaccard;
  /// In host memory.
  std::span<const std::array<Vertex, 2>> pairs;
  /// For each vertex, so many of the most similar others among those that share a neighbour with
  /// it.
  std::optional<std::uint32_t> top;
  RunOptions run;
};

/// Given pairs keep their order. With `top`, the sources ascend, and each one's rows go from the
/// highest similarity down, with the smaller target first in a tie.
struct SimilarityResult {
  Buffer<Vertex> sources;
  Buffer<Vertex> targets;
  Buffer<double> similarities;
};

/// How alike the neighbours of two vertices are, ignoring directions, weights and loops. It needs
/// the graph in one part. With `top`, the time grows as the sum of the squares of the degrees.
///
/// ```
/// const SimilarityResult nearest = similarity(graph, {.measure = Measure::cosine, .top = 10});
/// ```
SimilarityResult similarity(const Graph& graph, const SimilarityOptions& options = {});

}  // namespace yoke::graph
