// Inputs on which careless work grows faster than the graph. These tests check answers, and
// count work where it can be counted; bench/cliffs.py times the same kinds.

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include <gtest/gtest.h>

#include <yoke/graph/betweenness.hpp>
#include <yoke/graph/components.hpp>
#include <yoke/graph/kcore.hpp>
#include <yoke/graph/run.hpp>
#include <yoke/graph/sssp.hpp>
#include <yoke/graph/triangles.hpp>

#include "samples.hpp"

namespace yoke::test {
namespace {

using graph::Graph;

/// A factor for the weight of an edge, from the edge's place in 0 to 1, and a random number there.
using Scale = std::function<double(double place, double draw)>;

const std::vector<std::pair<const char*, Scale>>& outliers() {
  static const std::vector<std::pair<const char*, Scale>> all{
      {"a few heavy", [](double, double draw) { return draw < 1e-3 ? 1e12 : 1; }},
      {"a third heavy", [](double, double draw) { return draw < 0.3 ? 1e200 : 1; }},
      {"a few tiny", [](double, double draw) { return draw < 1e-3 ? 1e-300 : 1; }},
      {"most tiny", [](double, double draw) { return draw < 0.7 ? 1e-9 : 1; }},
      {"most of the graph heavy", [](double place, double) { return place > 0.45 ? 1e9 : 1; }},
      {"most of the graph tiny", [](double place, double) { return place < 0.6 ? 1e-200 : 1; }},
      {"every scale", [](double, double draw) { return std::pow(10, 24 * draw - 12); }},
  };
  return all;
}

Sample scaled_lattice(Vertex side, const Scale& scale) {
  std::mt19937_64 random(side);
  std::uniform_real_distribution<double> uniform;
  std::vector<Arc> arcs;
  const auto join = [&](Vertex v, Vertex w) {
    const double factor = scale(1.0 * v / side / side, uniform(random));
    arcs.push_back({v, w, factor * (1 + 99 * uniform(random))});
  };
  for (Vertex v = 0; v < side * side; ++v) {
    if (v % side + 1 < side) join(v, v + 1);
    if (v / side + 1 < side) join(v, v + side);
  }
  return sample_of("", side * side, std::move(arcs), false);
}

/// How often a search by priority on one thread visits each arc, on average.
double visits_per_arc(const Sample& sample) {
  const reference::Lists& lists = sample.lists;
  const Device cpu = Device::cpu(1);
  const Graph graph({lists.size(), lists.size(), Buffer<Offset>(cpu, lists.offsets),
                     Buffer<Index>(cpu, lists.targets), Buffer<double>(cpu, lists.weights)},
                    cpu, {.directed = false});
  graph::CpuEngine engine(graph, {});
  auto distances = engine.vertex_array(double{INFINITY}, graph::combine::min);
  distances.set(0, 0);
  const auto distance = distances.view();
  const auto frontier = engine.frontier_of(0);
  double visits = 0;
  const auto relax = [&](graph::Edge edge) {
    ++visits;
    return distance.lower(edge.target, distance[edge.source] + edge.weight);
  };
  engine.loop(advance(frontier, relax).by_priority([=](Vertex v) { return distance[v]; }),
              until_empty(frontier));
  return visits / static_cast<double>(graph.arcs());
}

TEST(Walk, OutlyingWeightsDoNotTurnSsspIntoBellmanFord) {
  const double plain = visits_per_arc(scaled_lattice(400, [](double, double) { return 1; }));
  for (const auto& [name, scale] : outliers()) {
    EXPECT_LT(visits_per_arc(scaled_lattice(400, scale)), 3 * plain) << name;
  }
}

class Growth : public GraphTest {};

TEST_P(Growth, SsspIsRightOnWeightsOfAnyScales) {
  for (const auto& [name, scale] : outliers()) {
    const Sample sample = scaled_lattice(90, scale);
    EXPECT_EQ(sssp(load(sample), 0).distances.to_vector(), reference::distances(sample.lists, 0))
        << name;
  }
}

TEST_P(Growth, KCorePeelsADeepDirectedGraphWithAHub) {
  std::vector<Arc> arcs;
  for (Vertex v = 0; v < 700; ++v) {
    arcs.push_back({v + 1, v});
    if (v >= 300) arcs.push_back({v, 701});
  }
  const Sample sample = sample_of("", 40000, arcs, true);
  EXPECT_EQ(kcore(load(sample)).cores.to_vector(),
            reference::cores(reference::simple(sample.lists)));
}

TEST_P(Growth, StrongComponentsAreRightWhetherOrNotEveryArcHasItsOpposite) {
  std::vector<Arc> arcs;
  for (Vertex v = 0; v < 600; ++v) {
    if (v % 200 != 199) arcs.insert(arcs.end(), {{v, v + 1}, {v + 1, v}});
  }
  // The first change keeps every degree in equal to the degree out.
  for (const auto& more : {std::vector<Arc>{}, {{0, 200}, {200, 400}, {400, 0}}, {{599, 600}}}) {
    arcs.insert(arcs.end(), more.begin(), more.end());
    const Sample sample = sample_of("", 601, arcs, true);
    const Graph graph = load(sample);
    for (int call = 0; call < 2; ++call) {
      EXPECT_EQ(strong_components(graph).components.to_vector(),
                reference::strong_components(sample.lists));
    }
  }
}

TEST_P(Growth, TrianglesAreRightAmongHubsAndOthersUnderAnyMemoryCap) {
  // Overlapping cliques, of which a cap leaves only some in the matrix of hubs.
  std::vector<Arc> arcs;
  for (Vertex v = 0; v < 3000; ++v) {
    for (Vertex gap = 1; gap <= 2 + v % 1000 / 20; ++gap) arcs.push_back({v, (v + gap) % 3000});
  }
  const Sample sample = sample_of("", 3000, arcs, false);
  const auto expected = reference::triangles(sample.lists);
  for (const std::size_t cap : {0, 4 << 20, 5 << 18}) {
    const Graph graph = load(sample);
    graph.device().memory().begin_work(cap);
    for (int call = 0; call < 2; ++call) {
      const auto found = triangles(graph);
      EXPECT_EQ(found.triangles.to_vector(), expected) << cap;
      EXPECT_EQ(3 * found.total, std::reduce(expected.begin(), expected.end()));
    }
    graph.device().memory().begin_work();
  }
}

void expect_betweenness(const Graph& graph, const Sample& sample) {
  std::vector<double> expected(sample.lists.size());
  for (Vertex source = 0; source < expected.size(); ++source) {
    const auto one = reference::dependencies(sample.lists, source);
    for (Vertex v = 0; v < one.size(); ++v) expected[v] += one[v] / (sample.directed ? 1 : 2);
  }
  EXPECT_LT(reference::worst_error(betweenness(graph).centralities.to_vector(), expected, 1),
            1e-11);
}

TEST_P(Growth, BetweennessIsRightOnManyComponentsOfAllDepths) {
  // A ladder too deep for counts in doubles, a longer component that is shallow, and small ones.
  std::vector<Arc> arcs;
  for (Vertex v = 0; v < 68; ++v) arcs.insert(arcs.end(), {{v, v + 2}, {v, v ^ 1}});
  for (Vertex v = 1; v < 90; ++v) arcs.push_back({100 + v / 3, 100 + v});
  for (Vertex v = 200; v < 1400; v += 5) {
    arcs.insert(arcs.end(), {{v, v + 1}, {v, v + 2}, {v + 1, v + 3}, {v + 2, v + 3}});
  }
  for (const bool directed : {false, true}) {
    const Sample sample = sample_of("", 2000, arcs, directed);
    expect_betweenness(load(sample), sample);
  }
}

TEST_P(Growth, BetweennessIsRightWhereEachSourceReachesLittleOfOneComponent) {
  std::vector<Arc> arcs;
  for (Vertex v = 1; v < 60; ++v) arcs.insert(arcs.end(), {{v, v / 4}, {v, 60}});
  // A ladder leads into it, on which the counts of paths grow and some searches are deep.
  for (Vertex v = 61; v < 125; ++v) arcs.insert(arcs.end(), {{v, v + 2}, {v, v + 1}});
  arcs.push_back({126, 59});
  const Sample sample = sample_of("", 800, arcs, true);
  expect_betweenness(load(sample), sample);
}

TEST_P(Growth, BetweennessTakesNoMoreStepsForMoreComponents) {
  const auto steps = [](Vertex paths) {
    std::vector<Arc> arcs;
    for (Vertex v = 0; v < 3 * paths; v += 3) arcs.insert(arcs.end(), {{v, v + 1}, {v + 1, v + 2}});
    int reports = 0;
    const graph::RunOptions run{.progress = [&](const Progress&) { return ++reports > 0; }};
    const auto found = betweenness(load(sample_of("", 3 * paths, arcs, false)), {.run = run});
    EXPECT_EQ(std::ranges::count(found.centralities.to_vector(), 1), paths);
    return reports;
  };
  EXPECT_LT(steps(3000), 2 * steps(300));
}

INSTANTIATE_TEST_SUITE_P(On, Growth, all_places(), place_name);

}  // namespace
}  // namespace yoke::test
