#pragma once

#include <cstdint>
#include <span>

#include <yoke/core/buffer.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/graph/options.hpp>

/// Communities by modularity. A directed graph has Leicht and Newman's directed modularity, as in
/// NetworkX. These calls throw InputError for a negative weight.
namespace yoke::graph {

struct CommunityOptions {
  /// Higher values give more and smaller communities.
  double resolution = 1;
  /// It gives the same communities on every device, and for any number of threads or parts.
  std::uint64_t seed = 0;
  bool weighted = false;
  RunOptions run;
};

struct CommunityResult {
  Buffer<Vertex> communities;  ///< For each vertex, the smallest vertex of its community.
  Vertex count = 0;
  double modularity = 0;  ///< At the resolution that was asked for.
};

/// Communities by the Leiden method. Each is connected, if directions are ignored.
///
/// ```
/// const CommunityResult found = leiden(graph, {.resolution = 2, .weighted = true});
/// fmt::print("{} communities, with modularity {}\n", found.count, found.modularity);
/// ```
CommunityResult leiden(const Graph& graph, const CommunityOptions& options = {});

/// Communities by the Louvain method, which is quicker, and usually a little worse. They too are
/// connected, as any that falls apart is split at the end.
CommunityResult louvain(const Graph& graph, const CommunityOptions& options = {});

struct ModularityOptions {
  double resolution = 1;
  bool weighted = false;
  RunOptions run;
};

/// The modularity of a partition; 0 if the graph has no edges. `labels` may be on any device, and
/// gives each vertex a number below the number of vertices. Throws InputError if it does not. Under
/// MPI, only the first rank's labels are read.
///
/// ```
/// const double quality = modularity(graph, label_propagation(graph).labels);
/// ```
double modularity(const Graph& graph, const Buffer<Vertex>& labels,
                  const ModularityOptions& options = {});

struct ContractOptions {
  /// Sums the weights of the edges, in place of counting them.
  bool weighted = false;
  /// Gives each group a loop for the edges within it.
  bool loops = true;
  RunOptions run;
};

struct Contracted {
  Graph graph;               ///< A vertex for each group, in the order of their labels.
  Buffer<Vertex> labels;     ///< For each vertex of `graph`, its group's label.
  Buffer<Vertex> sizes;      ///< For each vertex of `graph`, how many vertices it stands for.
  Buffer<Vertex> vertex_of;  ///< For each vertex that was contracted, its vertex in `graph`.
};

/// The graph of the groups that `labels` names, as for `modularity`. An edge stands for all those
/// between two groups, and its weight is their number. Weights may be negative here. It needs the
/// graph in one part.
///
/// ```
/// const Graph overview = contract(graph, leiden(graph).communities, {.loops = false}).graph;
/// ```
Contracted contract(const Graph& graph, const Buffer<Vertex>& labels,
                    const ContractOptions& options = {});

}  // namespace yoke::graph
