#include <algorithm>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <yoke/core/detail/batch_sort.hpp>
#include <yoke/core/detail/loops.hpp>
#include <yoke/graph/components.hpp>
#include <yoke/graph/storage/selected.hpp>
#include <yoke/graph/storage/storage.hpp>
#include <yoke/graph/transform.hpp>
#include <yoke/io/arcs.hpp>

namespace yoke::graph {
namespace {

using yoke::detail::borrowed;

void refuse_ranks(const Graph& graph) {
  if (!graph.group().has_ranks()) return;
  throw InputError("this needs the whole graph, which is spread over ranks; use one process");
}

/// Where `adjacency_matrix` is.
Device holder_of(const Graph& graph) {
  refuse_ranks(graph);
  return graph.parts() == 1 ? graph.device() : graph.group().host();
}

Csr<double> copy_of(const Csr<double>& matrix, const Device& device) {
  return {matrix.rows, matrix.cols, matrix.offsets.copy_to(device), matrix.columns.copy_to(device),
          matrix.values.copy_to(device)};
}

/// The graph's number for each of a part's vertices.
std::span<const Vertex> ids_of(const detail::Part& part) {
  return (part.halo.host_ids.empty() ? part.halo.ids : part.halo.host_ids).span();
}

Csr<double> joined_parts(const Graph& graph) {
  const Device host = graph.group().host();
  Coo arcs{graph.vertices(), graph.vertices(), Buffer<Index>(host, graph.arcs()),
           Buffer<Index>(host, graph.arcs()),
           Buffer<double>(host, graph.weighted() ? graph.arcs() : 0)};
  Offset done = 0;
  for (const detail::Part& part : graph.storage().parts) {
    const Csr<double> own = copy_of(part.out.matrix, host);
    const std::span<const Vertex> ids = ids_of(part);
    yoke::detail::CpuLoops(host, host.threads())
        .for_each(yoke::detail::entries_in(own), [&](Index row, Offset entry) {
          arcs.row_of.data()[done + entry] = ids[row];
          arcs.column_of.data()[done + entry] = ids[own.columns.data()[entry]];
          if (!own.values.empty()) arcs.values.data()[done + entry] = own.values.data()[entry];
        });
    done += own.entries();
  }
  return compress(std::move(arcs), host, {Repeats::min});
}

/// A matrix's entries, with arrays of their own.
Coo entries_of(Csr<double> matrix) {
  if (matrix.offsets.is_borrowed()) matrix = copy_of(matrix, matrix.offsets.device());
  Buffer<Index> row_of = yoke::detail::entry_rows(matrix);
  return {matrix.rows, matrix.cols, std::move(row_of), std::move(matrix.columns),
          std::move(matrix.values)};
}

using MakeMatrix = std::function<Csr<double>(const Graph&)>;

/// Leaves open for the new `arcs` what the old graph left open. `sums` makes them anew from the old
/// graph's strengths.
Graph inherit(io::Arcs arcs, const Graph& old, MakeMatrix sums, const Group& group,
              const GraphOptions& options) {
  arcs.weight_error = old.weight_error();
  if (old.has_open_repeats()) {
    arcs.summed = [old, sums = std::move(sums)](std::uint64_t /*fingerprint*/) {
      return std::optional(sums(old.with_strengths()));
    };
  }
  return {std::move(arcs), group, options};
}

Graph derive(const Graph& graph, const MakeMatrix& make) {
  return inherit(io::Arcs(make(graph)), graph, make, graph.group(), {.directed = graph.directed()});
}

/// The `vertices` ascend, and are on the device that holds the graph's matrix.
Subgraph induce(const Graph& graph, Buffer<Vertex> vertices) {
  Buffer<Vertex> returned = vertices.copy_to(graph.device());
  const auto kept = std::make_shared<const Buffer<Vertex>>(std::move(vertices));
  const auto make = [kept](const Graph& whole) {
    return detail::induced_matrix(adjacency_matrix(whole), *kept);
  };
  return {derive(graph, make), std::move(returned)};
}

void require_flags(const Buffer<std::uint8_t>& flags, Offset count, std::string_view things) {
  if (flags.size() == count) return;
  throw InputError(fmt::format("there are {} flags, but {} {}", flags.size(), count, things));
}

}  // namespace

Subgraph subgraph(const Graph& graph, const Buffer<Vertex>& vertices) {
  const Device device = holder_of(graph);
  return induce(graph,
                detail::distinct_vertices(vertices.copy_to(device), graph.vertices(), device));
}

Subgraph subgraph_where(const Graph& graph, const Buffer<std::uint8_t>& is_kept) {
  require_flags(is_kept, graph.vertices(), "vertices");
  const Device device = holder_of(graph);
  return induce(graph, detail::flagged_vertices(is_kept.copy_to(device), device));
}

Graph edge_subgraph(const Graph& graph, const Buffer<std::uint8_t>& is_kept) {
  require_flags(is_kept, graph.arcs(), "arcs");
  const auto flags =
      std::make_shared<const Buffer<std::uint8_t>>(is_kept.copy_to(holder_of(graph)));
  return derive(graph, [flags](const Graph& whole) {
    return detail::flagged_entries(adjacency_matrix(whole), *flags);
  });
}

Subgraph largest_component(const Graph& graph, const LargestComponentOptions& options) {
  const Device device = holder_of(graph);
  ComponentsResult found =
      (options.strong ? strong_components : connected_components)(graph, {options.run});
  Buffer<Vertex> vertices =
      detail::largest_group(std::move(found.components).move_to(device), device);
  if (vertices.size() < graph.vertices()) return induce(graph, std::move(vertices));
  return {graph, std::move(vertices).move_to(graph.device())};
}

Graph reverse(const Graph& graph) {
  if (!graph.directed()) return graph;
  return derive(graph, [](const Graph& old) {
    if (old.parts() > 1) return transpose(adjacency_matrix(old));
    return copy_of(old.storage().parts.front().in->matrix, old.device());
  });
}

Graph to_undirected(const Graph& graph) {
  if (!graph.directed()) return graph;
  const auto both_ways = [](const Graph& old, std::optional<Repeats> repeats) {
    return io::arcs_of_edges(entries_of(adjacency_matrix(old)), holder_of(old), {false, repeats});
  };
  const auto sums = [=](const Graph& old) -> Csr<double> {
    io::Arcs arcs = both_ways(old, Repeats::sum);
    return std::move(static_cast<Csr<double>&>(arcs));
  };
  return inherit(both_ways(graph, std::nullopt), graph, sums, graph.group(), {.directed = false});
}

Graph copy_to(const Graph& graph, const Group& group, const GraphOptions& options) {
  const Device device = group.size() == 1 ? group.devices().front() : group.host();
  const auto make = [device](const Graph& old) { return copy_of(adjacency_matrix(old), device); };
  GraphOptions same_kind = options;
  same_kind.directed = graph.directed();
  return inherit(io::Arcs(make(graph)), graph, make, group, same_kind);
}

Buffer<Vertex> neighbors(const Graph& graph, Vertex vertex, bool incoming) {
  refuse_ranks(graph);
  detail::require_vertex(graph.storage().summary, vertex);
  const detail::Part& part = *std::ranges::find_if(
      graph.storage().parts, [&](const auto& each) { return each.find(vertex) < each.owned; });
  const Csr<double>& lists = (incoming && part.in ? *part.in : part.out).matrix;
  const Vertex row = part.find(vertex);
  const Offset begin = lists.offsets.get(row);
  const Device& device = lists.offsets.device();
  Buffer<Vertex> found(device, lists.offsets.get(Offset{row} + 1) - begin);
  device.backend().copy(found.data(), lists.columns.data() + begin, found.size() * sizeof(Vertex));
  if (graph.parts() == 1) return found;

  std::vector<Vertex> renamed = found.to_vector();
  for (Vertex& v : renamed) v = ids_of(part)[v];
  std::ranges::sort(renamed);
  return {graph.device(), std::span<const Vertex>(renamed)};
}

Csr<double> adjacency_matrix(const Graph& graph) {
  const Device device = holder_of(graph);
  if (graph.parts() > 1) return joined_parts(graph);
  const Csr<double>& own = graph.storage().parts.front().out.matrix;
  return {own.rows, own.cols, borrowed(own.offsets, device), borrowed(own.columns, device),
          borrowed(own.values, device)};
}

Coo edge_list(const Graph& graph) {
  Csr<double> arcs = adjacency_matrix(graph);
  return entries_of(graph.directed() ? std::move(arcs) : detail::upper_triangle(arcs));
}

}  // namespace yoke::graph
