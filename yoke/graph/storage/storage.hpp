#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <yoke/core/csr.hpp>
#include <yoke/graph/edges.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/graph/storage/halo_side.hpp>
#include <yoke/graph/storage/layout_cache.hpp>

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

/// How one part's vertices line up with the others'. Each run below is padded to a multiple of 32,
/// so that it fills whole words of a bitmap, and whole warps.
struct HaloMap {
  /// Part p owns the ghosts from ghost_starts[p] to ghost_starts[p + 1], in the order of their ids.
  /// The first start is the number of owned vertices, padded, and the part's own run is empty.
  std::vector<Vertex> ghost_starts;
  /// Entries shared_starts[p] to shared_starts[p + 1] of `shared` are the owned vertices that part
  /// p has as ghosts, in the same order and with the same padding, which is no_vertex.
  std::vector<Offset> shared_starts;
  Buffer<Vertex> shared;
  HaloSide ghost_side;
  HaloSide shared_side;

  /// The graph's number for each vertex, and no_vertex for padding. Owned ones ascend.
  Buffer<Vertex> ids;
  /// A copy on the host, if the part is on a GPU.
  Buffer<Vertex> host_ids;
  /// Whether the ids of all parts' owned vertices, one part after another, are 0, 1, 2 and so on.
  bool owned_in_runs = true;
  /// If not, the first part keeps them here, from the first time that it handles a whole result.
  mutable Buffer<Vertex> ids_by_part;
};

struct Replicas;

/// The vertices that one device owns, with their arcs both ways. A graph that is not split is one
/// part. Owned vertices are numbered first; after them come the ghosts, which stand for the
/// neighbours, either way, that other parts own. Their lists are empty, as are those of padding.
/// All lists ascend in the part's own numbers.
struct Part {
  Lists out;
  std::optional<Lists> in;  ///< Absent if it would equal `out`.
  Vertex owned = 0;
  HaloMap halo;  ///< Empty if the graph is not split.
  // What `replicas_of` keeps. A group runs one computation at a time.
  mutable std::shared_ptr<const Replicas> replicas;
  mutable bool lacks_hubs = false;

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
  /// About the mean weight, but not raised by outliers: the scale of the arcs on shortest paths.
  double typical_weight = 1;
  double max_weight = 1;
  bool whole_weights = true;
  bool weighted = false;
  bool directed = true;
};

struct Storage {
  Group group;
  Summary summary;
  std::vector<PartSize> sizes;  ///< Of all parts, padding aside.
  std::vector<Part> parts;      ///< Those in this process.
  std::unique_ptr<LayoutCache> layouts = std::make_unique<LayoutCache>();
};

/// Wraps a matrix, which stays where it is.
Lists lists_of(Csr<double> matrix);

/// Throws InputError unless `vertex` is one of the graph's.
void require_vertex(const Summary& graph, Vertex vertex);

}  // namespace yoke::graph::detail
