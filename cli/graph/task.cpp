#include "task.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include <yoke/graph/vertex_error.hpp>

#include "../common/terminal.hpp"
#include "arguments.hpp"
#include "page.hpp"
#include "summary.hpp"
#include "table.hpp"

namespace yoke::cli {
namespace {

/// A table has every vertex's distance. With a target, only a search for parents finds them all.
graph::Output run_step(const GraphTask& task, const GraphStep& step, const graph::RunOptions& run) {
  graph::Arguments arguments = step.arguments;
  const bool adds_parents = task.job.has_output() && arguments.contains("target") &&
                            arguments.emplace("parents", true).second;
  graph::Output output = step.algorithm->run(task.graph, arguments, run);
  if (adds_parents) output.columns.pop_back();
  return output;
}

/// The job's time is that of all the steps together.
void compute_steps(const GraphTask& task, std::vector<GraphStep>& steps) {
  // The table of a search from each source is made on the first part, so the others join it there.
  const bool on_parts = std::ranges::none_of(
      steps, [](const GraphStep& step) { return step.arguments.contains("each"); });
  const auto run_all = [&](const ProgressCallback& progress) {
    std::vector<graph::Output> outputs;
    outputs.reserve(steps.size());
    for (const GraphStep& step : steps) {
      graph::PartResults parts;
      outputs.push_back(
          run_step(task, step, {task.flags.tuning, progress, on_parts ? &parts : nullptr}));
    }
    return outputs;
  };
  try {
    std::vector<graph::Output> outputs = task.job.compute(run_all);
    for (std::size_t i = 0; i < steps.size(); ++i) steps[i].output = std::move(outputs[i]);
  } catch (const graph::VertexError& error) {
    throw InputError(task.flags.file_name(),
                     error.message([&](graph::Vertex v) { return task.ids.text(v); }));
  }
}

/// The shares of all the parts in one process, as one array. No GPU needs room for it.
template <class T>
Buffer<T> joined_on(const Device& host, const graph::Shares<T>& shares) {
  Buffer<T> whole(host, shares.graph().vertices());
  for (int part = 0; part < shares.local_parts(); ++part) {
    const Buffer<graph::Vertex> vertices = shares.vertices(part);
    const Buffer<T> values = shares.values(part).copy_to(host);
    for (std::size_t i = 0; i < values.size(); ++i)
      whole.data()[vertices.data()[i]] = values.data()[i];
  }
  return whole;
}

/// One process gets whole columns, and a rank keeps the rows that it has.
void move_to_host(GraphStep& step, const graph::Graph& graph) {
  const Group& group = graph.group();
  const graph::Output& output = step.output;
  for (const graph::Output::Values& each : output.columns) {
    const auto move = [&]<class T>(Buffer<T>* values) {
      *values = output.parts && !group.has_ranks()
                    ? joined_on(group.host(), output.shares<T>(each))
                    : std::move(*values).move_to(graph.device().host());
    };
    std::visit(move, each.values);
  }
  if (!group.has_ranks()) return;
  if (output.parts) {
    step.held = graph::owned_vertices(output.parts->graph(), 0);
  } else if (group.is_first()) {
    step.held = Buffer<graph::Vertex>(group.host(), graph.vertices());
    std::iota(step.held.data(), step.held.data() + step.held.size(), 0);
  }
}

}  // namespace

void GraphTask::run(io::OutputFile* page) const {
  ArgumentStore store(*this);
  std::vector<GraphStep> steps;
  for (const graph::Algorithm* algorithm : flags.algorithm->algorithms)
    steps.push_back({algorithm, store.arguments_of(*algorithm), {}});
  compute_steps(*this, steps);

  if (const auto& edges = steps.front().output.traversed_edges; edges && steps.size() == 1)
    job.report().record("gteps", static_cast<double>(edges()) / job.seconds() / 1e9);
  for (GraphStep& step : steps) {
    if (!step.output.remarks.warning.empty()) note(step.output.remarks.warning);
    move_to_host(step, graph);
  }
  if (page != nullptr) write_graph_page(*this, steps, *page);
  write_results(steps, ids, job);
  summarise(steps, ids, job);
}

}  // namespace yoke::cli
