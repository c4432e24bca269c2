#include "task.hpp"

#include <utility>

#include <fmt/format.h>

#include <yoke/core/error.hpp>

#include "../common/terminal.hpp"
#include "algorithms.hpp"

namespace yoke::cli {
namespace {

bool uses_weights(const GraphFlags& flags) {
  return flags.algorithm->needs == Needs::weights || flags.pagerank.weighted;
}

std::string file_name(const GraphFlags& flags) {
  return flags.file == "-" ? "standard input" : flags.file.string();
}

io::ReadGraphOptions reading_options(const GraphFlags& flags) {
  io::ReadGraphOptions options = flags.reading;
  options.undirected = options.undirected || flags.algorithm->needs == Needs::no_directions;
  options.weights = uses_weights(flags) ? io::Weights::non_negative : io::Weights::ignore;
  if (uses_weights(flags)) {
    options.repeats = flags.repeats.value_or(flags.pagerank.weighted ? Repeats::sum : Repeats::min);
  }
  return options;
}

std::string_view merged_weight(Repeats repeats) {
  if (repeats == Repeats::min) return "the least of their weights";
  if (repeats == Repeats::max) return "the greatest of their weights";
  return repeats == Repeats::sum ? "the sum of their weights" : "their count as its weight";
}

void note_oddities(const io::GraphFile& file, const GraphFlags& flags) {
  const std::string name = file_name(flags);
  for (const std::string& warning : file.warnings) note(warning);
  if (file.merged_edges > 0) {
    std::string message = name + ": merged " + counted(file.merged_edges, "repeated edge");
    if (uses_weights(flags) && !file.arcs.values.empty()) {
      message += fmt::format("; a merged edge has {} (see --repeats)",
                             merged_weight(reading_options(flags).repeats));
    }
    note(message);
  }
  if (uses_weights(flags) && file.arcs.values.empty() && file.listed_edges > 0) {
    note(name + ": there are no weights, so every edge weighs 1");
  }
  if (flags.repeats && !uses_weights(flags)) {
    note(fmt::format("--repeats changes nothing, as {} ignores weights here",
                     flags.algorithm->name));
  }
}

void describe(const io::GraphFile& file, const GraphFlags& flags, Report& report) {
  report.record("algorithm", std::string(flags.algorithm->name));
  report.record("vertices", std::uint64_t{file.arcs.rows});
  report.record("edges", file.listed_edges);
  report.record("arcs", file.arcs.entries());
  report.record("directed", file.directed);
  report.record("parts", static_cast<std::uint64_t>(flags.parts.value_or(1)));
  report.record("parse_seconds", file.parse_seconds);
  report.say(
      fmt::format("{}: {} and {}.", file_name(flags), counted(file.arcs.rows, "vertex", "vertices"),
                  counted(file.listed_edges, file.directed ? "directed edge" : "undirected edge")));
}

graph::Vertex find_source(const Task& task) {
  const std::string file = file_name(task.flags);
  const io::VertexIds& ids = task.ids;
  if (ids.size() == 0) throw InputError(file, "there are no vertices, so none to start from");
  if (!task.flags.source) {
    const graph::Vertex busiest = task.graph.busiest_vertex();
    note(fmt::format("starting from {}, the vertex with the most edges out; --source picks another",
                     ids.text(busiest)));
    return busiest;
  }
  if (const auto vertex = ids.find(*task.flags.source)) return *vertex;
  throw InputError(file, fmt::format("--source '{}' is not a vertex; the first id is '{}' and the "
                                     "last '{}'",
                                     *task.flags.source, ids.text(0), ids.text(ids.size() - 1)));
}

}  // namespace

Task Task::load(const GraphFlags& flags, Job& job) {
  io::GraphFile file = job.load([&](const ProgressCallback& progress) {
    io::ReadGraphOptions options = reading_options(flags);
    options.progress = progress;
    return io::read_graph(flags.file, job.device().host(), options);
  });
  note_oddities(file, flags);
  describe(file, flags, job.report());
  graph::Graph graph = job.load([&](const ProgressCallback&) {
    return graph::Graph(std::move(file.arcs), job.device(),
                        {.directed = file.directed, .parts = flags.parts.value_or(1)});
  });
  return {flags, job, job.report(), std::move(graph), std::move(file.ids)};
}

graph::Vertex Task::source() const {
  const graph::Vertex vertex = find_source(*this);
  report.record("source", ids.text(vertex));
  return vertex;
}

void Task::write(const std::vector<io::Column>& columns) const {
  io::OutputFile* const file = job.output();
  if (file == nullptr) return;
  const Index escaped = io::write_table(*file, ids, columns, job.device().host());
  if (escaped > 0) {
    note(fmt::format("{}: put an apostrophe before {} that a spreadsheet would run as a formula",
                     file->path().string(), counted(escaped, "id")));
  }
}

}  // namespace yoke::cli
