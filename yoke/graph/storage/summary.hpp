#pragma once

#include <cstdint>
#include <span>

#include <yoke/graph/storage/storage.hpp>

namespace yoke::graph::detail {

/// What is noted of a run of vertices and the arcs that leave them.
struct RowStatistics {
  Summary summary;  ///< As if the run were the whole graph, but for `branching`.
  Vertex max_degree = 0;
  double squared_degrees = 0;
  std::uint64_t asymmetry = 0;  ///< Over an undirected graph, these sum to 0.
};

/// Of rows on any device, the first of which is vertex `first`. Throws InputError if a weight is
/// not finite.
RowStatistics row_statistics(const Csr<double>& rows, Vertex first, bool directed, int threads);

/// Of the graph that these runs make up, in order. Throws InputError if it is undirected but not
/// symmetric.
Summary summarise(std::span<const RowStatistics> runs);

/// A graph in one part, without `in`, from a matrix that stays where it is.
Storage unsplit(Csr<double> arcs, const RowStatistics& all, const Group& group);

}  // namespace yoke::graph::detail
