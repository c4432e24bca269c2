#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include <yoke/core/csr.hpp>

namespace yoke::io {

/// A graph's matrix, in which entry (i, j) is the arc from i to j, and what its edges leave open
/// until it is known what their weights are for. Move it into a graph::Graph, and each algorithm
/// gets the weights that the command would give it.
struct Arcs : Csr<double> {
  Arcs() = default;
  explicit Arcs(Csr<double> matrix) : Csr<double>(std::move(matrix)) {}

  /// If it is unclear what the weights are, this says why, and the matrix has no values. An
  /// algorithm that needs weights throws it as an InputError.
  std::string weight_error;

  /// The matrix has the least weight of each repeated edge, which is right for paths. This makes
  /// one with their sums, which is right for PageRank. It is empty if no edge was repeated, or if
  /// the user said how they merge. It gives nothing if `fingerprint` shows that the caller has
  /// changed the matrix.
  std::function<std::optional<Csr<double>>(std::uint64_t fingerprint)> summed;

  /// A hash of the columns and values.
  [[nodiscard]] std::uint64_t fingerprint() const;
};

struct ArcsOptions {
  /// If not, each edge holds both ways. A list that has every edge in both directions, with equal
  /// weights, has each pair counted once.
  bool directed = true;
  /// How the weights of a repeated edge merge. If unset, that depends on the algorithm.
  std::optional<Repeats> repeats;
};

/// The arcs of a list of edges that is in memory, by the rules for a list in a file. They are
/// sorted on `device`, or on its host if it is a GPU that lacks the room.
///
/// ```
/// Coo edges{vertices, vertices, std::move(sources), std::move(targets), std::move(weights)};
/// const graph::Graph graph(arcs_of_edges(std::move(edges), device), device);
/// ```
Arcs arcs_of_edges(Coo edges, const Device& device, const ArcsOptions& options = {});

}  // namespace yoke::io
