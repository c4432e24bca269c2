#pragma once

#include <optional>
#include <vector>

#include <yoke/core/csr.hpp>
#include <yoke/graph/edges.hpp>

namespace yoke::graph::detail {

/// Owns what an Adjacency views.
struct Lists {
  Csr<double> matrix;
  Vertex max_degree = 0;

  [[nodiscard]] Adjacency view() const {
    return {matrix.offsets.data(), matrix.columns.data(),
            matrix.values.empty() ? nullptr : matrix.values.data(), matrix.entries(), max_degree};
  }
};

/// The vertices that one device owns, with their arcs both ways. A graph that is not split is one
/// part. Owned vertices are numbered first; after them come the ghosts, which stand for the
/// neighbours that other parts own, and whose lists are empty.
struct Part {
  Lists out;
  std::optional<Lists> in;  ///< Absent if it would equal `out`.
  Vertex owned = 0;
  /// The graph's number for each vertex: two ascending runs. Empty if the graph is not split.
  Buffer<Vertex> ids;
  /// For each part, the ghosts that it owns, and the owned vertices that are its ghosts. The two
  /// ends list the vertices that they share in the same order.
  std::vector<std::vector<Vertex>> ghosts_from, ghosts_at;

  [[nodiscard]] Vertex with_ghosts() const { return out.matrix.rows; }
  [[nodiscard]] Edges edges() const { return {out.view(), in ? in->view() : out.view()}; }
  /// This part's number for one of the graph's vertices; no_vertex if it has none.
  [[nodiscard]] Vertex find(Vertex vertex) const;
};

/// What is noted of the whole graph as it is checked.
struct Summary {
  Vertex vertices = 0;
  Offset arcs = 0;
  Offset loops = 0;
  Vertex busiest = no_vertex;
  /// The mean degree of an arc's source: how fast a search spreads.
  double branching = 1;
  double min_weight = 1;
  double min_positive_weight = 1;
  double mean_weight = 1;
  double max_weight = 1;
  bool whole_weights = true;
  bool weighted = false;
  bool directed = true;
};

struct Storage {
  Device device;
  Summary summary;
  std::vector<Part> parts;
};

/// Wraps a matrix that is on the CPU.
Lists lists_of(Csr<double> matrix);

/// Throws InputError unless `vertex` is one of the graph's.
void require_vertex(const Summary& graph, Vertex vertex);

}  // namespace yoke::graph::detail
