#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include <fmt/format.h>

#include <yoke/core/detail/communicator.hpp>
#include <yoke/graph/registry.hpp>
#include <yoke/graph/shares.hpp>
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
  if (options.each && options.run.on_parts != nullptr && graph.parts() > 1) {
    throw InputError("the table of a search from each source cannot stay on the parts of a graph");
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

/// The same for a tree in several parts. Each follows the path for as long as it owns it.
inline std::vector<Vertex> path_to(Vertex target, const Shares<Vertex>& parents) {
  const Graph& graph = parents.graph();
  std::vector<Vertex> found;
  graph.group().run([&](yoke::detail::Communicator& link) {
    const int local = graph.group().local_index(link.rank());
    const Part& part = graph.storage().parts[local];
    const Buffer<Vertex> parent = parents.values(local).copy_to(link.device().host());
    // It goes up to the source's parent, which is the source again, or else to no_vertex.
    std::vector<Vertex> path{target};
    const auto has_ended = [](const std::vector<Vertex>& so_far) {
      return so_far.back() == no_vertex || (so_far.size() > 1 && so_far.back() == so_far.end()[-2]);
    };
    while (!has_ended(path)) {
      std::vector<Vertex> ours{path.back()};
      while (!has_ended(ours) && part.find(ours.back()) < part.owned) {
        ours.push_back(parent.data()[part.find(ours.back())]);
      }
      ours.erase(ours.begin());
      for (const Vertex v : link.all_gather_v(ours)) path.push_back(v);
    }
    if (local == 0 && path.back() != no_vertex) found.assign(path.rbegin() + 1, path.rend());
  });
  return found;
}

/// The result of each part in this process that has one.
template <class Result>
std::vector<Result*> local_results(Result& result, const RunOptions& run) {
  return run.on_parts != nullptr ? run.on_parts->all(result) : std::vector{&result};
}

/// Finds the path to the target, if there is one, and drops the parents unless they were asked for.
template <class Options, class Result>
void finish_paths(const Options& options, Result& result) {
  if (const PartResults* const parts = options.run.on_parts; options.target) {
    result.path = parts != nullptr
                      ? path_to(*options.target, parts->shares(result, &Result::parents))
                      : path_to(*options.target, result.parents);
  }
  if (options.parents) return;
  for (Result* const each : local_results(result, options.run)) each->parents = {};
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
