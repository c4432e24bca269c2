#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include <fmt/format.h>

#include <yoke/graph/registry.hpp>
#include <yoke/graph/storage/storage.hpp>

/// What `bfs` and `sssp` have in common on the host.
namespace yoke::graph::detail {

/// Throws InputError unless the search can be made. Returns its cutoff, or infinity.
template <class Options>
double checked_cutoff(const Graph& graph, std::span<const Vertex> sources, const Options& options) {
  if (sources.empty()) throw InputError("a search needs at least one source");
  for (const Vertex source : sources) require_vertex(graph.storage().summary, source);
  if (options.target) require_vertex(graph.storage().summary, *options.target);
  if (options.each && (options.parents || options.target)) {
    throw InputError("a search from each source gives neither parents nor a path to a target");
  }
  const double cutoff = options.cutoff.value_or(std::numeric_limits<double>::infinity());
  if (!(cutoff >= 0)) throw InputError(fmt::format("a cutoff must be 0 or more, not {}", cutoff));
  return cutoff;
}

/// The path from a source to `target` in a tree of parents; empty if there is none, or no tree.
inline std::vector<Vertex> path_to(Vertex target, const Buffer<Vertex>& parents) {
  if (parents.empty() || parents.get(target) == no_vertex) return {};
  const Device host = parents.device().host();
  const Buffer<Vertex> copy = parents.device().is_cuda() ? parents.copy_to(host) : Buffer<Vertex>();
  const Vertex* const parent = copy.empty() ? parents.data() : copy.data();
  std::vector<Vertex> path{target};
  while (parent[path.back()] != path.back()) path.push_back(parent[path.back()]);
  std::ranges::reverse(path);
  return path;
}

/// A row of lengths for each source, by hops as a Depth or by weight as a double.
template <class Length>
Buffer<Length> lengths_from_each(const Graph& graph, std::span<const Vertex> sources, double cutoff,
                                 const RunOptions& run);

/// Declares the parameters that both searches have.
template <class Options, class AnyDescriptor>
AnyDescriptor with_path_parameters(AnyDescriptor descriptor) {
  descriptor.parameter(&Options::parents, {"parents", "also give each vertex's parent"})
      .parameter(&Options::target, {.name = "target",
                                    .help = "also give a shortest path to this vertex",
                                    .type = Parameter::Type::vertex})
      .parameter(&Options::cutoff, {"cutoff", "leave out the vertices that are farther than this"})
      .parameter(&Options::each, {.name = "each",
                                  .help = "give the distances from each source, not the nearest",
                                  .excludes = {"parents", "target"}});
  return descriptor;
}

}  // namespace yoke::graph::detail
