#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include <yoke/graph/algorithms/betweenness.hpp>
#include <yoke/graph/betweenness.hpp>
#include <yoke/graph/run.hpp>

namespace yoke::graph {

namespace {

/// `count` distinct vertices, the same for one seed with any standard library.
std::vector<Vertex> sample_vertices(Vertex vertices, Vertex count, std::uint64_t seed) {
  std::vector<Vertex> sample(vertices);
  std::iota(sample.begin(), sample.end(), 0);
  std::mt19937_64 random(seed);
  for (Vertex i = 0; count < vertices && i < count; ++i) {
    std::swap(sample[i], sample[i + random() % (vertices - i)]);
  }
  sample.resize(count);
  return sample;
}

}  // namespace

BetweennessResult betweenness(const Graph& graph, const BetweennessOptions& options) {
  std::vector<Vertex> sources;
  double weight = 1;
  if (options.source) {
    if (options.samples != 0) throw InputError("give one source or a number of samples, not both");
    detail::require_vertex(graph.storage().summary, *options.source);
    sources = {*options.source};
  } else {
    const Vertex all = graph.vertices();
    const Vertex count = options.samples == 0 ? all : std::min(options.samples, all);
    sources = sample_vertices(all, count, options.seed);
    weight = (graph.directed() ? 1.0 : 0.5) * all / std::max(1U, count);
  }
  const auto sum = [&](auto& engine) { return detail::sum_dependencies(engine, sources, weight); };
  return run_linked(graph, sum, options.run);
}

}  // namespace yoke::graph
