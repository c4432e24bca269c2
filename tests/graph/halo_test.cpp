// What the parts of a graph send each other, and that sending less changes no answer.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include <yoke/graph/bfs.hpp>
#include <yoke/graph/components.hpp>
#include <yoke/graph/generate.hpp>
#include <yoke/graph/run.hpp>
#include <yoke/graph/sssp.hpp>

#include "samples.hpp"

namespace yoke::test {
namespace {

using graph::Choice;
using graph::Edge;
using graph::Graph;
using graph::RunOptions;
namespace combine = graph::combine;

class Halo : public GraphTest {};

struct Traffic {
  Offset bytes = 0;
  std::size_t supersteps = 0;
};

/// Of a call whose results stay on the parts.
Traffic traffic_of(const Graph& graph, graph::Tuning tuning,
                   const std::function<void(const RunOptions&)>& call) {
  graph::PartResults parts;
  graph.group().begin_work(0, true);
  call({.tuning = tuning, .on_parts = &parts});
  Traffic traffic;
  for (const PartUsage& part : graph.group().usage()) {
    traffic = {traffic.bytes + part.bytes_sent, part.supersteps.size()};
  }
  graph.group().begin_work();
  return traffic;
}

Graph kronecker_on(const Group& group) {
  return {graph::generate("kron-16", group.host()), group, {.directed = false}};
}

/// A clique of 40 from vertex `first` on, with a leaf at each member.
void add_core(std::vector<Arc>& arcs, Vertex first) {
  for (Vertex v = first; v < first + 40; ++v) {
    for (Vertex w = first; w < v; ++w) arcs.push_back({v, w});
    arcs.push_back({v + 40, v});
  }
}

/// With `zigzags`, its arcs point each way in turn.
void add_path(std::vector<Arc>& arcs, Vertex first, Vertex last, bool zigzags) {
  for (Vertex v = first; v < last; ++v) {
    arcs.push_back(zigzags && v % 2 == 0 ? Arc{v + 1, v} : Arc{v, v + 1});
  }
}

Graph path_in_two_parts(Vertex length) {
  std::vector<Arc> arcs;
  add_path(arcs, 0, length, false);
  return load_on(Group::of_parts(Device::cpu(2), 2), sample_of("path", length + 1, arcs, false));
}

TEST_P(Halo, ComponentsAreRightWhateverLiesBesideTheGiantOne) {
  for (const bool directed : {false, true}) {
    for (const Vertex length : {3, 12, 300}) {
      for (const Vertex start : {1079, 1200}) {  // A tail of the core, or apart from it.
        std::vector<Arc> arcs{{7, 3}, {3, 9}, {5000, 5000}, {5999, 2}};
        add_core(arcs, 1000);
        add_core(arcs, 3000);
        add_path(arcs, start, start + length, directed);
        const Sample sample = sample_of("cores", 6000, arcs, directed);
        EXPECT_EQ(connected_components(load(sample)).components.to_vector(),
                  reference::weak_components(sample.lists))
            << directed << ' ' << length << ' ' << start;
      }
    }
  }
}

TEST_P(Halo, ShortestPathsNeedNoReplicasWhereMemoryIsShort) {
  const Graph whole = kronecker_on(device());
  const Graph split = kronecker_on(group());
  const auto expected = sssp(whole, whole.busiest_vertex()).distances.to_vector();
  const auto search = [&](Choice replicate) {
    return sssp(split, split.busiest_vertex(), {.run = {{.replicate_hubs = replicate}}})
        .distances.to_vector();
  };
  // This is less than the replicas of all parts take, at 12 bytes for each arc.
  const Offset cap = 10 * split.arcs() / (GetParam().cuda ? split.parts() : 1);
  split.group().begin_work(cap);
  EXPECT_EQ(search(Choice::automatic), expected);
  split.group().begin_work();
  EXPECT_EQ(search(Choice::on), expected);
}

INSTANTIATE_TEST_SUITE_P(On, Halo, all_places(), place_name);

TEST(HaloTraffic, FallsWithReplicasAndWithBitsForComponents) {
  const Graph graph = kronecker_on(Group::of_parts(Device::cpu(2), 8));
  const auto search = [&](const RunOptions& run) {
    static_cast<void>(sssp(graph, graph.busiest_vertex(), {.run = run}));
  };
  EXPECT_LT(2 * traffic_of(graph, {}, search).bytes,
            traffic_of(graph, {.replicate_hubs = Choice::off}, search).bytes);

  Offset ghosts = 0;
  for (const graph::PartSize& part : graph.part_sizes()) ghosts += part.ghosts;
  const auto label = [&](const RunOptions& run) {
    static_cast<void>(connected_components(graph, {run}));
  };
  EXPECT_LT(traffic_of(graph, {}, label).bytes, 2 * ghosts);
}

TEST(HaloTraffic, PartsRunOnThroughADeepGraph) {
  constexpr Vertex length = 4000;
  const Graph graph = path_in_two_parts(length);
  const auto search = [&](const RunOptions& run) {
    static_cast<void>(sssp(graph, 0, {.run = run}));
  };
  EXPECT_LT(traffic_of(graph, {}, search).supersteps, length / 2);
}

TEST(HaloTraffic, ALevelOfASearchTakesOneMeeting) {
  const Graph path = path_in_two_parts(1000);
  const Graph skewed = kronecker_on(Group::of_parts(Device::cpu(2), 4));
  for (const Graph* graph : {&path, &skewed}) {
    const Vertex source = graph->busiest_vertex();
    std::vector<graph::Depth> depths = bfs(*graph, source).depths.to_vector();
    std::erase(depths, graph::unreached);
    const auto search = [&](const RunOptions& run) {
      static_cast<void>(bfs(*graph, source, {.run = run}));
    };
    // A few large or last levels take two.
    EXPECT_LE(traffic_of(*graph, {.overlap = Choice::on}, search).supersteps,
              std::ranges::max(depths) + 8);
  }
}

TEST(ReplicatedEdges, ServeEveryAdvanceThatReplacesItsFrontierAndNoOtherStep) {
  const Graph graph = kronecker_on(Group::of_parts(Device::cpu(2), 3));
  const Vertex source = graph.busiest_vertex();
  const auto hops = [&](int way) {
    const auto search = [&](auto& engine) {
      auto depths = engine.vertex_array(graph::unreached, combine::min);
      depths.set(source, 0);
      const auto depth = depths.view();
      const auto frontier = engine.frontier_of(source);
      const graph::Edges edges = engine.replicated_edges();
      const auto relax = [=](Edge e) { return depth.lower(e.target, depth[e.source] + 1); };
      if (way == 0) engine.loop(advance(frontier, relax).along(edges), until_empty(frontier));
      if (way == 1) engine.run(graph::drain(advance(frontier, relax).along(edges)));
      if (way == 2) engine.run(advance(frontier, [](Edge) {}).along(edges));
      return engine.result(std::move(depths));
    };
    return run(graph, search, {{.replicate_hubs = Choice::on}}).to_vector();
  };
  const auto expected = bfs(graph, source).depths.to_vector();
  EXPECT_EQ(hops(0), expected);
  EXPECT_EQ(hops(1), expected);
  EXPECT_THROW(hops(2), InputError);
}

TEST(Frontiers, MayStartFromADifferentListInEachPart) {
  const Graph graph = kronecker_on(Group::of_parts(Device::cpu(2), 3));
  const Vertex source = graph.busiest_vertex();
  const auto search = [&](auto& engine) {
    auto depths = engine.vertex_array(graph::unreached, combine::min);
    depths.set(source, 0);
    const auto depth = depths.view();
    const auto frontier = engine.frontier(std::vector(1 + engine.local_part(), source));
    const auto reach = [=](Edge e, graph::Step s) { return depth.lower(e.target, s.index + 1); };
    const auto is_new = [=](Vertex v) { return depth[v] == graph::unreached; };
    engine.loop(advance(frontier, reach).towards(is_new), until_empty(frontier));
    return engine.result(std::move(depths));
  };
  EXPECT_EQ(run(graph, search).to_vector(), bfs(graph, source).depths.to_vector());
}

TEST(ListedHalo, StillSendsWhatWasWrittenBetweenSteps) {
  const Graph graph =
      load_on(Group::of_parts(Device::cpu(2), 3), lattice(9), graph::Partitioner::random);
  const auto sum_over_arcs = [](auto& engine) {
    auto values = engine.vertex_array(Offset{0}, graph::Ghosts::mirrored);
    auto total = engine.scalar(Offset{0}, combine::sum);
    const auto value = values.view();
    const auto nobody = engine.frontier();
    engine.for_each(engine.graph().part_sizes()[engine.local_part()].vertices,
                    [=](Offset v) { value.store(static_cast<Vertex>(v), 1); });
    engine.run(compute(nobody, [](Vertex) {}),
               gather(
                   engine.vertices(), combine::sum, [=](Edge e) { return value[e.source]; },
                   [](Vertex, Offset sum) { return sum; })
                   .into(total));
    return total.value();
  };
  EXPECT_EQ(run(graph, sum_over_arcs, {{.list_touched = Choice::on}}), graph.arcs());
}

}  // namespace
}  // namespace yoke::test
