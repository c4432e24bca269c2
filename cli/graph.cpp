#include <memory>
#include <string>

#include <fmt/format.h>

#include "commands.hpp"
#include "common/devices.hpp"
#include "graph/flags.hpp"
#include "graph/task.hpp"

namespace yoke::cli {
namespace {

std::string graph_footer() {
  std::string text = "Algorithms:\n";
  for (const graph::Algorithm& algorithm : graph::algorithms()) {
    text += fmt::format("  {:<12} {}\n", algorithm.name, algorithm.summary);
  }
  return text + R"(
Examples:
  yoke graph pagerank follows.csv
  yoke graph sssp roads.gr --source 41 --parents -o routes.tsv
  yoke graph leiden,pagerank routes.csv --largest-component --report routes.html
  mpirun -n 4 yoke graph bfs web.mtx --partitioner random -o depths.tsv
  yoke graph cc edges.txt.gz --device cuda --repeat 10 --json)";
}

void run(const Command& command, GraphFlags flags) {
  check_graph_flags(command, flags);
  if (flags.tuning.frontier_size > 0) flags.tuning.just_enough_memory = false;
  // The page describes the graph as the file has it.
  if (!flags.report.empty()) flags.algorithm->needs.ignores_directions = false;

  std::vector inputs{flags.file, flags.reading.vertices, flags.partition};
  for (const auto& [parameter, file] : flags.parameters.files) inputs.push_back(file);
  Job job(on_cpu_until_chosen(flags.common), inputs);
  auto page = job.further_output("--report", flags.report, io::OutputFormat::html);
  GraphTask::load(flags, job).run(page ? &*page : nullptr);
  job.finish();
}

}  // namespace

void add_graph_command(const Command& program) {
  const Command command = program.subcommand("graph", "Run algorithms on a graph", graph_footer());
  const auto flags = std::make_shared<GraphFlags>();
  add_graph_flags(command, *flags);
  command.on_run([command, flags] { run(command, *flags); });
}

}  // namespace yoke::cli
