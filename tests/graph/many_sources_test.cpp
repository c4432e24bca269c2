// Searches from many sources, in each of the ways that the engine can run them.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include <gtest/gtest.h>

#include <yoke/graph/betweenness.hpp>
#include <yoke/graph/bfs.hpp>
#include <yoke/graph/closeness.hpp>
#include <yoke/graph/searches.hpp>

#include "samples.hpp"

namespace yoke::test {
namespace {

class ManySources : public GraphTest {
 protected:
  /// Apart, and packed into words.
  static std::vector<graph::RunOptions> ways() {
    return {{{.direction = graph::Direction::push}}, {{.direction = graph::Direction::pull}}};
  }
};

TEST_P(ManySources, DistancesAndDependenciesAreThoseOfSingleSearches) {
  for_each_sample([](const Sample& sample, const graph::Graph& graph) {
    const std::vector<Vertex> sources = sample_vertices(graph, 40);
    std::vector<graph::Depth> depths;
    std::vector<double> dependencies(graph.vertices());
    for (const Vertex source : sources) {
      const auto row = reference::depths(sample.lists, source);
      depths.insert(depths.end(), row.begin(), row.end());
      const auto one = reference::dependencies(sample.lists, source);
      for (Vertex v = 0; v < one.size(); ++v) dependencies[v] += one[v];
    }
    std::vector<graph::Depth> near = depths;
    std::ranges::replace_if(near, [](graph::Depth depth) { return depth > 2; }, graph::unreached);
    for (const graph::RunOptions& run : ways()) {
      EXPECT_EQ(bfs(graph, sources, {.each = true, .run = run}).depths.to_vector(), depths);
      EXPECT_EQ(bfs(graph, sources, {.cutoff = 2, .each = true, .run = run}).depths.to_vector(),
                near);
      const auto found = betweenness(graph, {.sources = sources, .run = run}).centralities;
      EXPECT_LT(reference::worst_error(found.to_vector(), dependencies, 1e-9), 1e-11);
    }
  });
}

TEST_P(ManySources, PackingChangesNeitherEdgesNorEndpoints) {
  for_each_sample([](const Sample& /*sample*/, const graph::Graph& graph) {
    for (const bool edges : {false, true}) {
      const auto found = [&](const graph::RunOptions& run) {
        return betweenness(graph, {.samples = 40, .edges = edges, .endpoints = !edges, .run = run})
            .centralities.to_vector();
      };
      EXPECT_LT(reference::worst_error(found(ways()[0]), found(ways()[1]), 1e-9), 1e-11);
    }
  });
}

TEST_P(ManySources, FewerSearchesRunAtOnceUnderACap) {
  const graph::Graph graph = load(lattice(30));
  MemoryBudget& memory = graph.device().memory();
  for (const graph::RunOptions& run : ways()) {
    const graph::BetweennessOptions options{.samples = 80, .run = run};
    memory.begin_work();
    const auto expected = betweenness(graph, options).centralities.to_vector();
    const std::size_t cap = 44 * std::size_t{graph.vertices()};
    memory.begin_work(cap);
    const auto found = betweenness(graph, options).centralities.to_vector();
    EXPECT_LE(memory.peak(), cap);
    EXPECT_LT(reference::worst_error(found, expected, 1), 1e-12);
  }
  memory.begin_work();
}

TEST_P(ManySources, ProgressCountsSourcesAndCanCancel) {
  const graph::Graph graph = load(lattice(12));
  const std::size_t held = graph.device().memory().held();
  for (graph::RunOptions run : ways()) {
    Progress last;
    run.progress = [&](const Progress& progress) {
      EXPECT_GE(progress.done, last.done);
      last = progress;
      return true;
    };
    closeness(graph, {.run = run});
    EXPECT_EQ(std::tie(last.unit, last.done, last.total), std::tuple("sources", 144, 144));
    run.progress = [](const Progress& /*progress*/) { return false; };
    EXPECT_THROW(betweenness(graph, {.run = run}), Cancelled);
    EXPECT_EQ(graph.device().memory().held(), held);
  }
}

INSTANTIATE_TEST_SUITE_P(On, ManySources, whole_devices(), place_name);

TEST(SampledSources, AreTheStartOfAShuffleOfAllTheVertices) {
  const graph::Graph graph = load_on(Device::cpu(1), lattice(12));
  const Vertex vertices = graph.vertices();
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    std::vector<Vertex> shuffled(vertices);
    std::iota(shuffled.begin(), shuffled.end(), 0);
    EXPECT_EQ(sample_vertices(graph, 0, seed), shuffled);
    EXPECT_EQ(sample_vertices(graph, vertices + 1, seed), shuffled);
    std::mt19937_64 random(seed);
    for (Vertex i = 0; i + 1 < vertices; ++i) {
      std::swap(shuffled[i], shuffled[i + random() % (vertices - i)]);
      EXPECT_EQ(sample_vertices(graph, i + 1, seed),
                std::vector(shuffled.begin(), shuffled.begin() + i + 1));
    }
  }
}

}  // namespace
}  // namespace yoke::test
