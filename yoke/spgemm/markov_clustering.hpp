#pragma once

#include <yoke/core/csr.hpp>
#include <yoke/core/progress.hpp>
#include <yoke/spgemm/shared.hpp>

/// Markov clustering (MCL), from S. van Dongen, "Graph clustering via a discrete uncoupling
/// process", SIAM Journal on Matrix Analysis and Applications 30(1), 2008.
///
/// It squares the matrix of a random walk, prunes each row, and raises the probabilities to a
/// power, until each walk ends in one cluster. The rules and defaults are those of `mcl`.
namespace yoke::spgemm {

struct MarkovOptions {
  /// The power, above 1. A higher one gives smaller clusters.
  double inflation = 2;

  /// Probabilities below this are dropped. `mcl` calls it -p.
  double cutoff = 1e-4;
  /// A row is then cut to this many entries (-S).
  Index select = 1100;
  /// A row that is left with less than `recover_mass` of its probability (-pct) gets its largest
  /// entries back, up to this many in all (-R).
  Index recover = 1400;
  double recover_mass = 0.9;

  /// The process stops when the chaos of every row is below this.
  double tolerance = 1e-4;
  Index max_iterations = 10000;

  /// Row i has the edges out of vertex i, and no others. Otherwise each pair of vertices has the
  /// greater of its two entries, which changes nothing in a symmetric matrix.
  bool directed = false;
  /// Told the number of iterations that are done.
  ProgressCallback progress;
};

struct MarkovClustering {
  /// The cluster of each vertex, on the host. They count from 0, from the largest to the smallest.
  Buffer<Index> clusters;
  Index count = 0;  ///< Of clusters.
  Index iterations = 0;
  bool converged = false;  ///< False if `max_iterations` stopped it.
  Offset products = 0;     ///< The scalar products of all iterations.
};

/// Throws InputError for options that are out of range.
void check_options(const MarkovOptions& options);

/// Clusters a graph, given as a square matrix of similarities, on the matrix's device. The walk
/// stays there until it has converged. Similarities must be finite and not negative. Those that are
/// 0 or on the diagonal are ignored, and a pattern counts as ones.
///
/// ```cpp
/// const auto found = yoke::spgemm::markov_clustering(similarities, {.inflation = 1.4});
/// const yoke::Index cluster_of_first = found.clusters.get(0);
/// ```
MarkovClustering markov_clustering(const Csr<double>& similarities,
                                   const MarkovOptions& options = {});

/// The same by distributed products. All ranks call it, and all get the whole result.
MarkovClustering markov_clustering(const SharedMatrix<double>& similarities,
                                   const MarkovOptions& options = {});

}  // namespace yoke::spgemm
