#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include <yoke/graph/placement.hpp>
#include <yoke/graph/transform.hpp>
#include <yoke/io/shares.hpp>
#include <yoke/io/vertex_values.hpp>

#include "../common/devices.hpp"
#include "../common/ranks.hpp"
#include "../common/terminal.hpp"
#include "task.hpp"

namespace yoke::cli {
namespace {

io::ReadGraphOptions reading_options(const GraphFlags& flags) {
  io::ReadGraphOptions options = flags.reading;
  flags.algorithm->prepare(options, flags.parameters.arguments());
  return options;
}

bool uses_weights(const GraphFlags& flags) {
  return reading_options(flags).weights != io::Weights::ignore;
}

std::string_view merged_weight(Repeats repeats) {
  if (repeats == Repeats::min) return "the least of their weights";
  if (repeats == Repeats::max) return "the greatest of their weights";
  return repeats == Repeats::sum ? "the sum of their weights" : "their count as its weight";
}

graph::Workload workload_of(const GraphFlags& flags, const io::GraphSize& size) {
  return {size, flags.passes(size.vertices) * (1 + flags.common.repeat)};
}

/// Where a graph that is to be split is held while it is whole.
Device holder_of_whole(const Group& group) {
  return group.size() == 1 ? group.devices().front() : group.host();
}

/// Without ranks, the share is the whole graph, and its arcs are in `file`.
io::GraphShare read(const GraphFlags& flags, const Group& group, const io::ChooseDevice& choose,
                    const ProgressCallback& progress) {
  io::ReadGraphOptions options = reading_options(flags);
  options.progress = progress;
  if (group.has_ranks())
    return io::read_graph_share(flags.file, group, options, io::IdPlacement::divided);
  io::GraphShare whole{io::read_graph(flags.file, group.host(), options, choose)};
  // The reader puts this off for weights that it is told to keep, but here those are always used.
  if (!whole.file.arcs.weight_error.empty()) throw InputError(whole.file.arcs.weight_error);
  whole.all_arcs = whole.file.arcs.entries();
  whole.weighted = !whole.file.arcs.values.empty();
  return whole;
}

/// If the flags name no device, the job moves to the one that suits its graph.
io::GraphShare read_and_place(const GraphFlags& flags, Job& job) {
  std::optional<graph::DeviceChooser> chooser;
  if (leave_device_open(flags.common)) {
    chooser.emplace(job.device(), workload_of(flags, graph::guess_size(flags.file)));
  }
  const auto choose = [&](const io::GraphSize& size) {
    return chooser ? chooser->choose(workload_of(flags, size)) : holder_of_whole(job.group());
  };
  io::GraphShare share = job.load(
      [&](const ProgressCallback& progress) { return read(flags, job.group(), choose, progress); });
  if (chooser && chooser->chosen().is_cuda()) job.move_to(chooser->chosen());
  return share;
}

void note_oddities(const io::GraphShare& share, const GraphFlags& flags) {
  const io::GraphFile& file = share.file;
  const std::string name = flags.file_name();
  for (const std::string& warning : file.warnings) note(warning);
  if (file.merged_edges > 0) {
    const char* const edge = file.directed ? "repeated edge" : "repeated or reversed edge";
    std::string message = name + ": merged " + counted(file.merged_edges, edge);
    if (!flags.reading.repeats && flags.algorithm->mixes_weights(flags.parameters.arguments())) {
      message +=
          "; as a length a merged edge has the least of its weights, and otherwise their sum";
    } else if (uses_weights(flags) && share.weighted) {
      message += fmt::format("; a merged edge has {} (see --repeats)", merged_weight(file.repeats));
    }
    note(message);
  }
  if (uses_weights(flags) && !share.weighted && file.listed_edges > 0) {
    note(name + ": there are no weights, so every edge weighs 1");
  }
  if (flags.reading.columns.size() > 2 && !uses_weights(flags) &&
      flags.algorithm->parameter("weighted") != nullptr) {
    note(fmt::format("{} ignores the weights unless you give --weighted", flags.algorithm->name));
  }
  if (flags.reading.repeats && !uses_weights(flags)) {
    note(fmt::format("--repeats changes nothing, as {} ignores weights here",
                     flags.algorithm->name));
  }
}

void describe(const io::GraphShare& share, Index vertices, const GraphFlags& flags,
              Report& report) {
  const io::GraphFile& file = share.file;
  report.record("algorithm", flags.algorithm->name);
  report.record("vertices", std::uint64_t{vertices});
  report.record("edges", file.listed_edges);
  report.record("arcs", share.all_arcs);
  report.record("directed", file.directed);
  report.record("parse_seconds", most_among_ranks(file.parse_seconds));
  report.say(
      fmt::format("{}: {} and {}.", flags.file_name(), counted(vertices, "vertex", "vertices"),
                  counted(file.listed_edges, file.directed ? "directed edge" : "undirected edge")));
}

/// Each of the file's vertices' parts, if the flags name a file of them.
Buffer<int> read_owners(const GraphFlags& flags, const io::VertexIds& ids, const Group& group) {
  if (flags.partition.empty()) return {};
  Buffer<int> owners = io::read_partition(flags.partition, ids, group.size(), group.host());
  refuse_differing_file(flags.partition, std::as_bytes(owners.span()));
  return owners;
}

graph::Graph build(io::GraphShare& share, const io::DistributedIds& ids, const GraphFlags& flags,
                   const Group& group) {
  graph::GraphOptions options{.directed = share.file.directed, .partitioner = flags.partitioner};
  Buffer<int> owners;
  if (!flags.partition.empty()) {
    ids.with_all([&](const io::VertexIds& all) { owners = read_owners(flags, all, group); });
    options.partitioner = [owner = owners.span()](graph::Vertex vertex) { return owner[vertex]; };
  }
  if (group.has_ranks()) return {std::move(share.arcs), group, options};
  return {std::move(share.file.arcs), group, options};
}

/// Leaves the ids of the component alone.
graph::Graph build_largest_component(io::GraphFile& file, io::DistributedIds& ids,
                                     const GraphFlags& flags, const Group& group) {
  const Buffer<int> owners = read_owners(flags, ids.own(), group);
  const graph::Subgraph largest = graph::largest_component(
      {std::move(file.arcs), holder_of_whole(group), {.directed = file.directed}});
  const Buffer<graph::Vertex> kept = largest.vertices.copy_to(group.host());
  if (kept.size() < ids.size()) ids = {ids.own().subset(kept.span(), group.host()), {}, group};
  if (group.size() == 1) return largest.graph;
  graph::GraphOptions options{.partitioner = flags.partitioner};
  if (!flags.partition.empty()) {
    options.partitioner = [&](graph::Vertex vertex) { return owners.data()[kept.data()[vertex]]; };
  }
  return graph::copy_to(largest.graph, group, options);
}

/// The counts in the report are then the component's.
void describe_component(const graph::Graph& graph, Index file_vertices, Report& report) {
  const Offset edges = graph.directed() ? graph.arcs() : graph::edge_list(graph).row_of.size();
  report.record("file_vertices", std::uint64_t{file_vertices});
  report.record("vertices", std::uint64_t{graph.vertices()});
  report.record("edges", edges);
  report.record("arcs", graph.arcs());
  report.say(fmt::format("Its largest component has {} and {}.",
                         counted(graph.vertices(), "vertex", "vertices"), counted(edges, "edge")));
}

void describe_parts(const graph::Graph& graph, Job& job) {
  Ranking parts{{"vertices", "ghosts", "arcs"}, {}};
  Offset cut_arcs = 0;
  Offset largest = 0;
  for (const graph::PartSize& part : graph.part_sizes()) {
    parts.rows.push_back({std::uint64_t{part.vertices}, std::uint64_t{part.ghosts}, part.arcs});
    cut_arcs += part.cut_arcs;
    largest = std::max(largest, part.vertices + part.arcs);
  }
  job.describe_parts(std::move(parts));

  const Offset cut = graph.directed() ? cut_arcs : cut_arcs / 2;
  const double mean = static_cast<double>(graph.vertices() + graph.arcs()) / graph.parts();
  const double balance = largest == 0 ? 1 : static_cast<double>(largest) / mean;
  job.report().record("edge_cut", cut);
  job.report().record("balance", balance);
  if (graph.parts() == 1) return;
  job.report().say(fmt::format("Its {} parts cut {}, and the largest is {:.2f} times the mean.",
                               graph.parts(), counted(cut, "edge"), balance));
}

}  // namespace

GraphTask GraphTask::load(const GraphFlags& flags, Job& job) {
  if (flags.largest_component && job.group().has_ranks()) {
    throw InputError("--largest-component", "this needs the whole graph; run it in one process");
  }
  io::GraphShare share = read_and_place(flags, job);
  note_oddities(share, flags);
  io::DistributedIds ids(std::move(share.file.ids), share.id_starts, job.group());
  const Index file_vertices = ids.size();
  describe(share, file_vertices, flags, job.report());
  graph::Graph graph = job.load([&](const ProgressCallback&) {
    return flags.largest_component ? build_largest_component(share.file, ids, flags, job.group())
                                   : build(share, ids, flags, job.group());
  });
  if (flags.largest_component) describe_component(graph, file_vertices, job.report());
  describe_parts(graph, job);
  return {flags, job, std::move(graph), std::move(ids)};
}

}  // namespace yoke::cli
