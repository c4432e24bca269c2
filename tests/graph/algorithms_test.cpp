// Every algorithm against its plain reference, on every sample, in every place, with every tuning.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <yoke/graph/betweenness.hpp>
#include <yoke/graph/bfs.hpp>
#include <yoke/graph/clustering.hpp>
#include <yoke/graph/components.hpp>
#include <yoke/graph/kcore.hpp>
#include <yoke/graph/label_propagation.hpp>
#include <yoke/graph/pagerank.hpp>
#include <yoke/graph/sssp.hpp>
#include <yoke/graph/triangles.hpp>

#include "samples.hpp"

namespace yoke::test {
namespace {

using graph::Graph;
using graph::RunOptions;
using reference::as_lengths;
using reference::worst_error;

class Algorithms : public GraphTest {};
class OnePartAlgorithms : public GraphTest {};

TEST_P(Algorithms, BfsFindsTheDepthsAndATreeOfThem) {
  for_each_sample([](const Sample& sample, const Graph& graph) {
    for (const Vertex source : {graph.busiest_vertex(), graph.vertices() / 2}) {
      const auto depths = reference::depths(sample.lists, source);
      for_each_tuning([&](const RunOptions& run) {
        EXPECT_EQ(bfs(graph, source, {.run = run}).depths.to_vector(), depths);
        const auto tree = bfs(graph, source, {.parents = true, .run = run});
        EXPECT_EQ(tree.depths.to_vector(), depths);
        EXPECT_TRUE(reference::is_path_tree(sample.lists, source, as_lengths(depths),
                                            tree.parents.to_vector(), false));
      });
    }
  });
}

TEST_P(Algorithms, TraversedEdgesAreThoseOfTheVerticesReached) {
  for (const bool directed : {true, false}) {
    const Graph graph = load(sample_of("", 6, {{0, 1}, {1, 1}, {1, 2}, {3, 2}, {4, 5}}, directed));
    EXPECT_EQ(traversed_edges(graph, bfs(graph, 0)), directed ? 3 : 4);
  }
}

TEST_P(Algorithms, SsspFindsDijkstrasDistancesAndATreeOfThem) {
  for_each_sample([](const Sample& sample, const Graph& graph) {
    const Vertex source = graph.busiest_vertex();
    const auto distances = reference::distances(sample.lists, source);
    for_each_tuning([&](const RunOptions& run) {
      EXPECT_EQ(sssp(graph, source, {.run = run}).distances.to_vector(), distances);
      const auto tree = sssp(graph, source, {.parents = true, .run = run});
      EXPECT_EQ(tree.distances.to_vector(), distances);
      EXPECT_TRUE(
          reference::is_path_tree(sample.lists, source, distances, tree.parents.to_vector(), true));
    });
  });
}

TEST_P(Algorithms, BetweennessFromOneSourceIsItsDependencies) {
  for_each_sample([](const Sample& sample, const Graph& graph) {
    const Vertex source = graph.busiest_vertex();
    const auto expected = reference::dependencies(sample.lists, source);
    for_each_tuning([&](const RunOptions& run) {
      const auto found = betweenness(graph, {.source = source, .run = run});
      EXPECT_LT(worst_error(found.centralities.to_vector(), expected, 1e-9), 1e-11);
    });
  });
}

TEST_P(Algorithms, BetweennessAddsUpAllSourcesAndIsHalvedIfUndirected) {
  for (const Sample& sample : {samples().at(2), lattice(6)}) {
    std::vector<double> expected(sample.lists.size());
    for (Vertex source = 0; source < expected.size(); ++source) {
      const auto one = reference::dependencies(sample.lists, source);
      for (Vertex v = 0; v < one.size(); ++v) expected[v] += one[v] / (sample.directed ? 1 : 2);
    }
    EXPECT_LT(worst_error(betweenness(load(sample)).centralities.to_vector(), expected, 1), 1e-12);
  }
}

TEST_P(Algorithms, SampledBetweennessIsScaledUpToAllSources) {
  // On a ring every source adds the same total, whichever are drawn.
  std::vector<Arc> ring(21);
  for (Vertex v = 0; v < 21; ++v) ring[v] = {v, (v + 1) % 21};
  const Graph graph = load(sample_of("", 21, ring, false));
  const auto found = betweenness(graph, {.samples = 4}).centralities.to_vector();
  EXPECT_NEAR(std::reduce(found.begin(), found.end()), 21 * 45, 1e-9);
  EXPECT_NE(found, betweenness(graph, {.samples = 4, .seed = 2}).centralities.to_vector());
}

TEST_P(Algorithms, PageRankConvergesToTheFixedPointInDoublePrecision) {
  for_each_sample([](const Sample& sample, const Graph& graph) {
    const auto in = reference::reversed(sample.lists);
    for (const bool weighted : {false, true}) {
      const auto found =
          pagerank(graph, {.damping = 0.7, .tolerance = 1e-15, .weighted = weighted});
      const auto expected = reference::ranks(sample.lists, in, {110, 0.7, weighted, {}});
      EXPECT_TRUE(found.converged);
      EXPECT_LT(worst_error(found.ranks.to_vector(), expected, 0), 1e-11);
    }
  });
}

TEST_P(Algorithms, PageRankRunsExactlyTheIterationsAskedFor) {
  for_each_sample([](const Sample& sample, const Graph& graph) {
    const auto expected = reference::ranks(sample.lists, reference::reversed(sample.lists), {3});
    for_each_tuning([&](const RunOptions& run) {
      const auto found = pagerank(graph, {.iterations = 3, .run = run});
      EXPECT_EQ(found.iterations, 3);
      EXPECT_LT(worst_error(found.ranks.to_vector(), expected, 0), 1e-6);
    });
  });
}

TEST_P(Algorithms, PersonalisedPageRankRestartsWhereItIsTold) {
  for_each_sample([](const Sample& sample, const Graph& graph) {
    std::vector<double> weights(graph.vertices());
    weights[graph.busiest_vertex()] += 6;
    weights.back() += 2;
    reference::Walk walk{110, 0.7, false, weights};
    for (double& share : walk.restart) share /= 8;
    const auto expected = reference::ranks(sample.lists, reference::reversed(sample.lists), walk);
    const auto found =
        pagerank(graph, {.damping = 0.7, .tolerance = 1e-15, .personalization = weights});
    EXPECT_LT(worst_error(found.ranks.to_vector(), expected, 1e-4), 1e-10);
  });
}

TEST_P(Algorithms, PageRankSaysWhenItHasNotConverged) {
  const auto found = pagerank(load(lattice(9)), {.max_iterations = 2});
  EXPECT_FALSE(found.converged);
  EXPECT_EQ(found.iterations, 2);
}

TEST_P(Algorithms, CoresAreThoseOfTheSimpleGraph) {
  for_each_sample([](const Sample& sample, const Graph& graph) {
    const auto expected = reference::cores(reference::simple(sample.lists));
    for_each_tuning(
        [&](const RunOptions& run) { EXPECT_EQ(kcore(graph, {run}).cores.to_vector(), expected); });
  });
}

TEST_P(Algorithms, LabelsAreTheSmallestOfTheMostFrequent) {
  for_each_sample([](const Sample& sample, const Graph& graph) {
    const auto expected = reference::labels(sample.lists, sample.directed, 3);
    for_each_tuning([&](const RunOptions& run) {
      EXPECT_EQ(label_propagation(graph, {3, run}).labels.to_vector(), expected);
    });
  });
}

TEST_P(Algorithms, ComponentsAreNamedByTheirSmallestVertex) {
  for_each_sample([](const Sample& sample, const Graph& graph) {
    const auto weak = reference::weak_components(sample.lists);
    const auto strong = reference::strong_components(sample.lists);
    for_each_tuning([&](const RunOptions& run) {
      EXPECT_EQ(connected_components(graph, {run}).components.to_vector(), weak);
      EXPECT_EQ(strong_components(graph, {run}).components.to_vector(), strong);
    });
  });
}

TEST_P(Algorithms, LongComponentsCostFewExchanges) {
  const Sample sample = lattice(150);
  const Graph graph = load(sample);
  graph.group().begin_work(0, true);
  EXPECT_EQ(connected_components(graph).components.to_vector(),
            reference::weak_components(sample.lists));
  EXPECT_LT(graph.group().usage().front().supersteps.size(), 250);
  graph.group().begin_work();
}

TEST_P(Algorithms, TrianglesAreThoseOfTheSimpleGraph) {
  for_each_sample([](const Sample& sample, const Graph& graph) {
    const auto expected = reference::triangles(reference::simple(sample.lists));
    const auto check = [&](const RunOptions& run) {
      const auto found = triangles(graph, {run});
      EXPECT_EQ(found.triangles.to_vector(), expected);
      EXPECT_EQ(3 * found.total, std::reduce(expected.begin(), expected.end()));
    };
    // In parts, no step walks arcs, so there is nothing to tune.
    if (graph.parts() > 1) return check({});
    for_each_tuning(check);
  });
}

TEST_P(Algorithms, ClusteringCountsTheArcsAmongNeighbours) {
  for_each_sample([](const Sample& sample, const Graph& graph) {
    EXPECT_EQ(local_clustering(graph).coefficients.to_vector(),
              reference::clustering(sample.lists));
  });
}

TEST_P(OnePartAlgorithms, AGraphWithNoVerticesGivesEmptyResults) {
  for (const bool directed : {true, false}) {
    const Graph graph = load(sample_of("", 0, {}, directed));
    EXPECT_THROW(bfs(graph, 0), InputError);
    EXPECT_TRUE(betweenness(graph).centralities.empty());
    EXPECT_TRUE(pagerank(graph).ranks.empty());
    EXPECT_TRUE(connected_components(graph).components.empty());
    EXPECT_TRUE(strong_components(graph).components.empty());
    EXPECT_EQ(triangles(graph).total, 0);
    EXPECT_TRUE(local_clustering(graph).coefficients.empty());
    EXPECT_TRUE(kcore(graph).cores.empty());
    EXPECT_TRUE(label_propagation(graph).labels.empty());
  }
}

TEST_P(Algorithms, BadArgumentsAreRefused) {
  const Graph graph = load(sample_of("", 3, {{0, 1, -1}, {1, 2}}, true));
  const std::vector<double> too_few{1, 1};
  const std::vector<double> zeros(3);
  EXPECT_THROW(bfs(graph, 3), InputError);
  EXPECT_THROW(sssp(graph, 0, {.cutoff = 1}), InputError);
  EXPECT_THROW(betweenness(graph, {.source = 3}), InputError);
  EXPECT_THROW(pagerank(graph, {.damping = 1.5}), InputError);
  EXPECT_THROW(pagerank(graph, {.weighted = true}), InputError);
  EXPECT_THROW(pagerank(graph, {.personalization = too_few}), InputError);
  EXPECT_THROW(pagerank(graph, {.personalization = zeros}), InputError);
  EXPECT_THROW(load(sample_of("", 2, {{0, 1, NAN}}, true)), InputError);
  Sample one_way = sample_of("", 3, {{0, 1}, {1, 2}, {2, 0}}, true);
  one_way.directed = false;
  EXPECT_THROW(load(one_way), InputError);
}

TEST_P(Algorithms, TheProgressCallbackCanCancelALongLoop) {
  const RunOptions run{.progress = [](const Progress& progress) { return progress.done < 50; }};
  EXPECT_THROW(pagerank(load(lattice(9)), {.iterations = 2000000000, .run = run}), Cancelled);
}

TEST_P(Algorithms, ACapOnMemoryIsKeptAndAFailedCallHoldsNothing) {
  const Graph graph = load(lattice(100));
  const MemoryBudget& memory = graph.device().memory();
  const std::size_t held = memory.held();
  graph.group().begin_work(30000);
  EXPECT_THROW(betweenness(graph, {.source = 0}), OutOfMemory);
  EXPECT_LE(memory.peak(), 30000);
  EXPECT_EQ(memory.held(), held);
  graph.group().begin_work();
}

TEST_P(OnePartAlgorithms, JustEnoughMemoryHoldsLessWhileFrontiersAreSmall) {
  // A GPU's lists start with room for 2^18 vertices.
  const Graph graph = load(lattice(GetParam().cuda ? 1200 : 300));
  const auto peak = [&](bool just_enough) {
    device().memory().begin_work();
    bfs(graph, 0, {.run = {{.just_enough_memory = just_enough}}});
    return device().memory().peak();
  };
  EXPECT_LT(2 * peak(true), peak(false));
}

TEST(Parts, AnAlgorithmThatNeedsTheWholeGraphSaysSo) {
  const Device cpu = Device::cpu(2);
  const Graph graph({2, 2, Buffer<Offset>(cpu, 3, 0), {}, {}}, cpu, {.parts = 2});
  EXPECT_THROW(betweenness(graph, {.endpoints = true}), InputError);
}

INSTANTIATE_TEST_SUITE_P(On, Algorithms, all_places(), place_name);
INSTANTIATE_TEST_SUITE_P(On, OnePartAlgorithms, whole_devices(), place_name);

}  // namespace
}  // namespace yoke::test
