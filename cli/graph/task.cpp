#include "task.hpp"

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
  const bool adds_parents = task.job.output() != nullptr && arguments.contains("target") &&
                            arguments.emplace("parents", true).second;
  graph::Output output = step.algorithm->run(task.graph, arguments, run);
  if (adds_parents) output.columns.pop_back();
  return output;
}

/// The job's time is that of all the steps together.
void compute_steps(const GraphTask& task, std::vector<GraphStep>& steps) {
  const auto run_all = [&](const ProgressCallback& progress) {
    std::vector<graph::Output> outputs;
    outputs.reserve(steps.size());
    for (const GraphStep& step : steps)
      outputs.push_back(run_step(task, step, {task.flags.tuning, progress}));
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

void move_to_host(const graph::Output& output, const Device& host) {
  for (const graph::Output::Values& each : output.columns)
    std::visit([&](auto* values) { *values = std::move(*values).move_to(host); }, each.values);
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
  for (const GraphStep& step : steps) {
    if (!step.output.remarks.warning.empty()) note(step.output.remarks.warning);
    if (job.group().is_first()) move_to_host(step.output, job.device().host());
  }
  if (page != nullptr) write_graph_page(*this, steps, *page);
  write_results(steps, ids, job);
  summarise(steps, ids, job);
}

}  // namespace yoke::cli
