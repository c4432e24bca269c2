#pragma once

#include <cstdint>
#include <span>

#include <yoke/core/buffer.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/graph/options.hpp>

/// The centralities that come from multiplying by the adjacency matrix again and again.
namespace yoke::graph {

/// For `eigenvector` and `hits`.
struct EigenvectorOptions {
  /// Takes the weights, which must not be negative, as the matrix's entries.
  bool weighted = false;
  /// The vector to start from: a value of 0 or more for each vertex, in host memory, on any scale.
  /// Empty means all ones. For `hits`, it has the hubs' scores.
  std::span<const double> start;
  /// Stops when one iteration changes the vector by less than this share of its sum.
  double tolerance = 1e-10;
  std::uint32_t max_iterations = 10000;
  RunOptions run;
};

struct EigenvectorResult {
  Buffer<double> centralities;  ///< Their squares sum to 1.
  double eigenvalue = 0;        ///< 0 if the graph has no cycle.
  std::uint32_t iterations = 0;
  bool converged = false;
};

/// Eigenvector centrality as NetworkX defines it: each vertex's is in proportion to the sum of
/// those of the vertices that point to it. If several components share the largest eigenvalue, the
/// start decides how they are scaled.
///
/// ```
/// const std::vector<double> centralities = eigenvector(graph).centralities.to_vector();
/// ```
EigenvectorResult eigenvector(const Graph& graph, const EigenvectorOptions& options = {});

struct HitsResult {
  Buffer<double> hubs;         ///< They sum to 1, unless there are no arcs,
  Buffer<double> authorities;  ///< and so do these.
  std::uint32_t iterations = 0;
  bool converged = false;
};

/// Kleinberg's hubs and authorities. A good hub points to good authorities, and a good authority is
/// pointed to by good hubs.
///
/// ```
/// const std::vector<double> authorities = hits(graph).authorities.to_vector();
/// ```
HitsResult hits(const Graph& graph, const EigenvectorOptions& options = {});

struct KatzOptions {
  /// What each arc of a walk multiplies it by. It must be below 1 over the largest eigenvalue.
  double alpha = 0.1;
  /// What each vertex has to begin with.
  double beta = 1;
  /// A beta for each vertex, in host memory. If not empty, it takes the place of `beta`.
  std::span<const double> betas;
  /// Takes the weights as the matrix's entries.
  bool weighted = false;
  /// Scales the result so that its squares sum to 1.
  bool normalized = true;
  /// The values before the first iteration, in the same form as `betas`. Empty means 0.
  std::span<const double> start;
  /// Stops when one iteration changes the values by less than this share of their sum.
  double tolerance = 1e-10;
  std::uint32_t max_iterations = 10000;
  RunOptions run;
};

struct KatzResult {
  Buffer<double> centralities;
  std::uint32_t iterations = 0;
  bool converged = false;
};

/// Katz centrality as NetworkX defines it: each vertex's is beta, plus alpha times the sum of those
/// of the vertices that point to it. If the series diverges, it throws an InputError that says how
/// small alpha must be.
///
/// ```
/// const std::vector<double> centralities = katz(graph, {.alpha = 0.005}).centralities.to_vector();
/// ```
KatzResult katz(const Graph& graph, const KatzOptions& options = {});

}  // namespace yoke::graph
