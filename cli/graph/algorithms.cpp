#include "algorithms.hpp"

#include <limits>

#include <yoke/graph/betweenness.hpp>
#include <yoke/graph/bfs.hpp>
#include <yoke/graph/clustering.hpp>
#include <yoke/graph/components.hpp>
#include <yoke/graph/kcore.hpp>
#include <yoke/graph/label_propagation.hpp>
#include <yoke/graph/pagerank.hpp>
#include <yoke/graph/sssp.hpp>
#include <yoke/graph/triangles.hpp>
#include <yoke/io/vertex_values.hpp>

#include "../common/ranks.hpp"
#include "../common/terminal.hpp"
#include "summary.hpp"
#include "task.hpp"

namespace yoke::cli {
namespace {

void bfs(const Task& task) {
  const graph::Vertex source = task.source();
  auto result = task.compute(graph::bfs, source, {.parents = task.flags.parents});
  const auto edges = static_cast<double>(graph::traversed_edges(task.graph, result));
  task.report.record("gteps", edges / task.job.seconds() / 1e9);
  const auto depths = task.fetch(result.depths);
  deliver_paths(task, source, {"depth", io::Depths{depths}}, depths, graph::unreached,
                task.fetch(result.parents));
}

void sssp(const Task& task) {
  const graph::Vertex source = task.source();
  auto result = task.compute(graph::sssp, source, {.parents = task.flags.parents});
  const auto distances = task.fetch(result.distances);
  deliver_paths(task, source, {"distance", distances}, distances,
                std::numeric_limits<double>::infinity(), task.fetch(result.parents));
}

void cc(const Task& task) {
  auto result = task.compute(graph::connected_components);
  deliver_groups(task, "component", task.fetch(result.components));
}

void scc(const Task& task) {
  auto result = task.compute(graph::strong_components);
  deliver_groups(task, "component", task.fetch(result.components));
}

void bc(const Task& task) {
  graph::BetweennessOptions options = task.flags.betweenness;
  if (task.flags.source) options.source = task.source();
  auto result = task.compute(graph::betweenness, options);
  deliver_scores(task, "centrality", task.fetch(result.centralities));
}

void pagerank(const Task& task) {
  Buffer<double> personalization;
  if (!task.flags.personalize.empty()) {
    personalization = task.job.load([&](const ProgressCallback&) {
      return io::read_vertex_values(task.flags.personalize, task.ids, task.job.group().host());
    });
    refuse_differing_file(task.flags.personalize, std::as_bytes(personalization.span()));
  }
  graph::PageRankOptions options = task.flags.pagerank;
  options.iterations = task.flags.iterations;
  options.personalization = personalization.span();
  auto result = task.compute(graph::pagerank, options);

  const std::string iterations = counted(result.iterations, "iteration");
  if (!result.converged && !options.iterations) {
    note("PageRank did not converge in " + iterations + "; raise --max-iterations or --tolerance");
  }
  task.report.record("iterations", as_fact(result.iterations));
  task.report.record("converged", result.converged);
  task.report.say((result.converged ? "Converged in " : "Stopped after ") + iterations + ".");
  deliver_scores(task, "rank", task.fetch(result.ranks));
}

void triangles(const Task& task) {
  auto result = task.compute(graph::triangles);
  task.report.record("triangles", result.total);
  task.report.say("Found " + counted(result.total, "triangle") + ".");
  deliver_scores(task, "triangles", task.fetch(result.triangles));
}

void kcore(const Task& task) {
  auto result = task.compute(graph::kcore);
  deliver_scores(task, "core", task.fetch(result.cores));
}

void lcc(const Task& task) {
  auto result = task.compute(graph::local_clustering);
  deliver_scores(task, "coefficient", task.fetch(result.coefficients));
}

void cdlp(const Task& task) {
  graph::LabelPropagationOptions options;
  options.iterations = task.flags.iterations.value_or(options.iterations);
  auto result = task.compute(graph::label_propagation, options);
  task.report.record("iterations", as_fact(options.iterations));
  deliver_groups(task, "label", task.fetch(result.labels));
}

}  // namespace

const std::vector<Algorithm>& algorithms() {
  static const std::vector<Algorithm> all{
      {"bfs", "breadth-first search: hops from a source", bfs, {"--source", "--parents"}},
      {"sssp",
       "shortest paths from a source, by weight",
       sssp,
       {"--source", "--parents", "--pile-width"},
       Needs::weights},
      {"cc", "connected components, ignoring directions", cc, {}},
      {"scc", "strongly connected components", scc, {}},
      {"bc", "betweenness centrality", bc, {"--source", "--samples", "--seed"}},
      {"pagerank",
       "PageRank, also weighted and personalised",
       pagerank,
       {"--weighted", "--damping", "--personalize", "--tolerance", "--iterations",
        "--max-iterations"}},
      {"triangles",
       "triangles at each vertex, and in all",
       triangles,
       {},
       Needs::no_directions,
       false},
      {"kcore", "core numbers", kcore, {}, Needs::no_directions},
      {"lcc", "local clustering coefficients", lcc, {}, Needs::nothing, false},
      {"cdlp", "communities by label propagation", cdlp, {"--iterations"}},
  };
  return all;
}

}  // namespace yoke::cli
