#include "page.hpp"

#include <algorithm>
#include <list>

#include <yoke/graph/report.hpp>

#include "../common/terminal.hpp"

namespace yoke::cli {
namespace {

/// Of several steps that find communities, the first colours the page.
void take_communities(const GraphStep& step, const graph::Output::Values& column,
                      graph::ReportOptions& options) {
  if (column.column->name == "component" || !options.communities.empty()) return;
  options.communities = std::get<Buffer<graph::Vertex>*>(column.values)->span();
  for (const auto& [key, fact] : step.output.remarks.facts) {
    if (key == "modularity") options.modularity = std::get<double>(fact);
  }
}

}  // namespace

void write_graph_page(const GraphTask& task, std::span<const GraphStep> steps,
                      io::OutputFile& file) {
  const GraphFlags& flags = task.flags;
  ProgressBar bar("drawing");
  graph::ReportOptions options{
      .title = (flags.file == "-" ? "Standard input" : flags.file.filename().string()) +
               (flags.largest_component ? ": the largest component" : ""),
      .name_of = [&](graph::Vertex v) { return task.ids.text(v); },
      .run = {flags.tuning, bar.callback()}};
  std::list<Buffer<double>> converted;
  const auto as_doubles = [&]<class T>(const Buffer<T>* values) -> std::span<const double> {
    const std::span<double> copy = converted.emplace_back(values->device(), values->size()).span();
    std::ranges::transform(values->span(), copy.begin(),
                           [](T v) { return static_cast<double>(v); });
    return copy;
  };
  for (const GraphStep& step : steps) {
    for (const graph::Output::Values& each : step.output.columns) {
      const graph::Column& column = *each.column;
      if (!column.rows.empty() || !column.per.empty()) continue;
      if (column.kind == graph::Column::Kind::group) take_communities(step, each, options);
      if (column.name == "x") options.x = std::visit(as_doubles, each.values);
      if (column.name == "y") options.y = std::visit(as_doubles, each.values);
      if (column.kind != graph::Column::Kind::score) continue;
      const bool is_one_of_several = step.output.columns.size() > 1;
      options.scores.push_back({is_one_of_several ? column.name : step.algorithm->call,
                                std::visit(as_doubles, each.values)});
    }
  }
  task.job.under_the_cap([&] { graph::write_report(task.graph, file, options); });
}

}  // namespace yoke::cli
