// Faults that users have met in other libraries. Those that come from reading files are with the
// readers' tests.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include <yoke/graph/betweenness.hpp>
#include <yoke/graph/bfs.hpp>
#include <yoke/graph/components.hpp>
#include <yoke/graph/generate.hpp>
#include <yoke/graph/kcore.hpp>
#include <yoke/graph/pagerank.hpp>
#include <yoke/graph/sssp.hpp>
#include <yoke/graph/triangles.hpp>

#include "samples.hpp"

namespace yoke::test {
namespace {

using graph::Graph;
using testing::DoubleNear;
using testing::ElementsAre;

class Traps : public GraphTest {
 protected:
  static Sample generated(const char* name) {
    return {name, false, reference::lists_of(graph::generate(name, device().host()))};
  }
};

TEST_P(Traps, PathCountsDoNotOverflowOnALattice) {
  // Counts pass the range of a double at a side of 515. Five parts take each level slowly.
  const Sample sample = lattice(GetParam().parts == 5 ? 520 : 600);
  const auto found = betweenness(load(sample), {.source = 0}).centralities.to_vector();
  EXPECT_LT(reference::worst_error(found, reference::dependencies(sample.lists, 0), 1e-9), 1e-11);
}

TEST_P(Traps, PathCountsDoNotOverflowEvenALongDouble) {
  // A chain of 9000 stages of 4 ways each has 2^18000 paths, and all go through each stage's start.
  // Five parts take each of its 18,000 levels very slowly, so they only go past a double's range.
  const Vertex stages = GetParam().parts == 5 ? 600 : 9000;
  std::vector<Arc> arcs;
  for (Vertex v = 0; v < 5 * stages; ++v) {
    if (v % 5 != 0) arcs.insert(arcs.end(), {{v - v % 5, v}, {v, v - v % 5 + 5}});
  }
  const Graph graph = load(sample_of("", 5 * stages + 1, arcs, true));
  const auto found = betweenness(graph, {.source = 0}).centralities.to_vector();
  for (Vertex stage = 1; stage < stages; ++stage) {
    const double beyond = 5.0 * (stages - stage);
    ASSERT_NEAR(found[5 * stage], beyond, 1e-7);
    ASSERT_NEAR(found[5 * stage + 1], (beyond - 4) / 4, 1e-7);
  }
}

TEST_P(Traps, BetweennessIsRightAroundTheDepthAtWhichCountsWiden) {
  for (Vertex depth = 28; depth <= 32; ++depth) {
    // Layers of three, each joined to all of the next.
    std::vector<Arc> arcs;
    for (Vertex v = 0; v < 3 * depth; ++v) {
      for (Vertex k = 3; k < 6; ++k) arcs.push_back({v, v - v % 3 + k});
    }
    const Sample sample = sample_of("", 3 * depth + 3, arcs, true);
    const auto found = betweenness(load(sample), {.source = 0}).centralities.to_vector();
    EXPECT_LT(reference::worst_error(found, reference::dependencies(sample.lists, 0), 1e-9), 1e-13);
  }
}

TEST_P(Traps, ParentsAgreeWithDistancesHoweverTheRacesGo) {
  for (const double scale : {1.0, 0.1}) {
    Sample sample = generated("kron-13");
    for (double& weight : sample.lists.weights) weight *= scale;
    const Graph graph = load(sample);
    const Vertex source = graph.busiest_vertex();
    const auto distances = reference::distances(sample.lists, source);
    for (int attempt = 0; attempt < 10; ++attempt) {
      const auto found = sssp(graph, source, {.parents = true, .run = {{.pile_width = INFINITY}}});
      ASSERT_EQ(found.distances.to_vector(), distances);
      ASSERT_TRUE(reference::is_path_tree(sample.lists, source, distances,
                                          found.parents.to_vector(), true));
    }
  }
}

TEST_P(Traps, IdempotentSearchesNeverGiveAWrongDepth) {
  const Sample sample = generated("kron-14");
  const Graph graph = load(sample);
  const graph::Tuning idempotent{.direction = graph::Direction::push,
                                 .idempotence = graph::Choice::on};
  for (Vertex source = 0; source < 40; ++source) {
    ASSERT_EQ(bfs(graph, source, {.run = {idempotent}}).depths.to_vector(),
              reference::depths(sample.lists, source));
  }
}

TEST_P(Traps, SsspEndsFromAVertexWithNoWayOut) {
  const Graph graph = load(sample_of("", 3, {{0, 1, 2}, {2, 1, 3}}, true));
  EXPECT_THAT(sssp(graph, 1).distances.to_vector(), ElementsAre(INFINITY, 0, INFINITY));
}

TEST_P(Traps, SsspEndsWithATreeOnACycleOfZeroWeights) {
  const Graph graph = load(sample_of("", 4, {{3, 2, 0}, {2, 1, 0}, {1, 0, 0}, {0, 2, 0}}, true));
  const auto found = sssp(graph, 3, {.parents = true});
  EXPECT_THAT(found.distances.to_vector(), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(found.parents.to_vector(), ElementsAre(1, 2, 3, 3));
}

TEST_P(Traps, SsspSumsWholeWeightsBeyond32Bits) {
  const Graph graph = load(sample_of("", 3, {{0, 1, 3e9}, {1, 2, 3e9 + 1}}, true));
  EXPECT_THAT(sssp(graph, 0).distances.to_vector(), ElementsAre(0, 3e9, 6e9 + 1));
}

TEST_P(Traps, TheRankOfADanglingVertexIsNotLost) {
  // r0 = 0.075 + 0.425 r1, and r0 + r1 = 1.
  EXPECT_THAT(pagerank(load(sample_of("", 2, {{0, 1}}, true))).ranks.to_vector(),
              ElementsAre(DoubleNear(20.0 / 57, 1e-9), DoubleNear(37.0 / 57, 1e-9)));
}

TEST_P(Traps, LoopsAndMutualArcsAddNoTrianglesOrCores) {
  for (const bool directed : {true, false}) {
    const Graph graph = load(sample_of(
        "", 5, {{0, 0}, {0, 1}, {1, 0}, {1, 1}, {1, 2}, {2, 0}, {2, 3}, {3, 2}, {3, 3}, {4, 4}},
        directed));
    EXPECT_THAT(triangles(graph).triangles.to_vector(), ElementsAre(1, 1, 1, 0, 0));
    EXPECT_THAT(kcore(graph).cores.to_vector(), ElementsAre(2, 2, 2, 1, 0));
  }
}

/// A clique with a loop at each vertex, whose last vertex has an edge to one more.
Csr<double> clique_with_a_tail(Vertex clique, const Device& host) {
  const Offset square = Offset{clique} * clique;
  Csr<double> arcs{clique + 1,
                   clique + 1,
                   Buffer<Offset>(host, clique + 2),
                   Buffer<Index>(host, square + 2),
                   {}};
#pragma omp parallel for
  for (Vertex v = 0; v < clique; ++v) {
    arcs.offsets.data()[v] = Offset{v} * clique;
    const auto row = arcs.columns.span().subspan(Offset{v} * clique, clique);
    std::iota(row.begin(), row.end(), 0);
  }
  arcs.columns.set(square, clique);
  arcs.columns.set(square + 1, clique - 1);
  arcs.offsets.set(clique, square + 1);
  arcs.offsets.set(clique + 1, square + 2);
  return arcs;
}

class OnePartTraps : public GraphTest {};

TEST_P(OnePartTraps, NothingWrapsBeyondTwoBillionArcs) {
  constexpr Vertex clique = 46400;
  const Device wide = GetParam().cuda ? Device::cuda() : Device::cpu();
  if (std::min(wide.memory().available(), wide.host().memory().available()) < (Offset{14} << 30)) {
    GTEST_SKIP() << "this needs 14 GiB of memory";
  }
  const Graph graph(clique_with_a_tail(clique, wide.host()), wide, {.directed = false});
  ASSERT_GT(graph.arcs(), Offset{1} << 31);

  for (const auto direction : {graph::Direction::push, graph::Direction::automatic}) {
    const auto search = bfs(graph, 0, {.parents = true, .run = {{.direction = direction}}});
    EXPECT_EQ(search.depths.get(clique), 2);
    EXPECT_EQ(search.parents.get(clique), clique - 1);
    EXPECT_EQ(traversed_edges(graph, search), Offset{clique} * (clique + 1) / 2 + 1);
  }
  EXPECT_EQ(connected_components(graph).components.get(clique), 0);
  const double tail = (0.15 + 0.85 / (clique + 1)) / (clique + 1);
  EXPECT_NEAR(pagerank(graph, {.iterations = 1}).ranks.get(clique), tail, tail * 1e-9);
}

TEST_P(Traps, AnswersAreThoseOfOneCpuThread) {
  const Sample sample = generated("road-14");
  const Graph graph = load(sample);
  const Graph alone(graph::generate("road-14", Device::cpu(1)), Device::cpu(1),
                    {.directed = false});
  const Vertex source = graph.busiest_vertex();
  EXPECT_EQ(bfs(graph, source).depths.to_vector(), bfs(alone, source).depths.to_vector());
  EXPECT_EQ(sssp(graph, source).distances.to_vector(), sssp(alone, source).distances.to_vector());
  EXPECT_EQ(kcore(graph).cores.to_vector(), kcore(alone).cores.to_vector());
  EXPECT_LT(reference::worst_error(betweenness(graph, {source}).centralities.to_vector(),
                                   betweenness(alone, {source}).centralities.to_vector(), 1e-9),
            1e-12);
  EXPECT_LT(reference::worst_error(pagerank(graph).ranks.to_vector(),
                                   pagerank(alone).ranks.to_vector(), 0),
            1e-12);
}

INSTANTIATE_TEST_SUITE_P(On, Traps, all_places(), place_name);
INSTANTIATE_TEST_SUITE_P(On, OnePartTraps, whole_devices(), place_name);

}  // namespace
}  // namespace yoke::test
