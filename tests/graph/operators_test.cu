// The operators as a user's program meets them, through graph::run, and the examples.

#include <algorithm>
#include <atomic>
#include <functional>
#include <numeric>
#include <type_traits>
#include <utility>

#include <yoke/graph/many_sources.hpp>
#include <yoke/graph/run.hpp>

#include "../../examples/widest_path.hpp"
#include "samples.hpp"

namespace yoke::test {

using graph::Edge;
using graph::Graph;
using graph::RunOptions;
namespace combine = graph::combine;

struct EdgeCounts {
  Offset rising = 0;   ///< Arcs from an even vertex to a higher one,
  Offset odd = 0;      ///< those of them that end at an odd vertex,
  Offset sum = 0;      ///< the sum of those arcs' targets,
  Offset targets = 0;  ///< and how many of the targets are distinct multiples of 3.

  bool operator==(const EdgeCounts&) const = default;
};

template <class Engine>
EdgeCounts count_edges(Engine& engine) {
  auto vertices = engine.frontier();
  auto edges = engine.edge_frontier();
  auto sum = engine.scalar(Offset{0}, combine::sum);
  const auto ids = engine.ids();
  const auto is_even = [=] YOKE_FN(Vertex v) { return ids.global(v) % 2 == 0; };
  const auto rises = [=] YOKE_FN(Edge e) { return ids.global(e.target) > ids.global(e.source); };
  const auto ends_odd = [=] YOKE_FN(Edge e) { return ids.global(e.target) % 2 == 1; };
  const auto ends_at_a_third = [=] YOKE_FN(Edge e) { return ids.global(e.target) % 3 == 0; };
  const auto target = [=] YOKE_FN(Edge e) { return Offset{ids.global(e.target)}; };

  engine.run(filter(engine.vertices(), is_even).into(vertices),
             advance(vertices, rises).into(edges));
  const Offset rising = engine.size(edges);
  engine.run(filter(edges, ends_odd), compute(edges, target).into(sum),
             filter(edges, ends_at_a_third).into(vertices));
  return {rising, engine.size(edges), sum.value(), engine.size(vertices)};
}

/// For each vertex, 100 and one more for each arc into it from the given vertices.
template <class Engine>
Buffer<Vertex> count_arrivals(Engine& engine, const std::vector<Vertex>& sources) {
  auto counts = engine.vertex_array(Vertex{100}, combine::sum);
  const auto count = counts.view();
  const auto frontier = engine.frontier(sources);
  engine.run(advance(frontier, [=] YOKE_FN(Edge edge) { count.add(edge.target, 1); }));
  return engine.result(std::move(counts));
}

/// For each vertex, how often a drain from `source` visits an arc into it, in each of two rounds of
/// one loop. A vertex is accepted once in a round, so each arc that it can reach is visited once.
template <class Engine>
Buffer<Vertex> count_drained_arcs(Engine& engine, Vertex source) {
  auto counts = engine.vertex_array(Vertex{0}, combine::sum);
  auto rounds = engine.vertex_array(Vertex{0}, combine::max);
  auto frontier = engine.frontier();
  const auto count = counts.view();
  const auto round = rounds.view();
  const auto ids = engine.ids();
  const auto is_source = [=] YOKE_FN(Vertex v, graph::Step step) {
    return ids.global(v) == source && round.raise(v, step.index + 1);
  };
  const auto reach = [=] YOKE_FN(Edge edge, graph::Step step) {
    count.add(edge.target, 1);
    return round.raise(edge.target, step.index + 1);
  };
  engine.loop(filter(engine.vertices(), is_source).into(frontier),
              graph::drain(advance(frontier, reach)),
              graph::until([=] YOKE_FN(graph::Step step) { return step.index == 1; }));
  return engine.result(std::move(counts));
}

/// How many vertices end a walk of exactly two arcs. Every arc is accepted, so targets repeat.
template <class Engine>
Offset count_second_targets(Engine& engine) {
  auto frontier = engine.frontier();
  const auto accept = [] YOKE_FN(Edge) { return true; };
  engine.run(filter(engine.vertices(), [] YOKE_FN(Vertex) { return true; }).into(frontier),
             advance(frontier, accept), advance(frontier, accept));
  return engine.size(frontier);
}

/// The frontier's size after two advances from all vertices. The first accepts the targets that it
/// lowers, which can only be ghosts whose owners know better. The second accepts all, and lowers
/// none.
template <class Engine>
std::pair<Offset, Offset> count_known_targets(Engine& engine, bool has_two_arrays) {
  auto firsts = engine.vertex_array(1, combine::min);
  auto seconds = has_two_arrays ? engine.vertex_array(1, combine::min) : engine.vertex_array(1);
  auto frontier = engine.frontier();
  const auto first = firsts.view();
  const auto second = seconds.view();
  const auto lower = [=] YOKE_FN(Vertex v) {
    second.lower(v, 0);
    return first.lower(v, 0);
  };
  const auto start = filter(engine.vertices(), [] YOKE_FN(Vertex) { return true; }).into(frontier);
  engine.run(compute(engine.vertices(), [=] YOKE_FN(Vertex v) { lower(v); }), start,
             advance(frontier, [=] YOKE_FN(Edge edge) { return lower(edge.target); }));
  const Offset lowered = engine.size(frontier);
  engine.run(start, advance(frontier, [] YOKE_FN(Edge) { return std::true_type{}; }));
  return {lowered, engine.size(frontier)};
}

/// The sizes of a search's levels from the last to the first, each filtered off the stack.
template <class Engine>
std::vector<Offset> level_sizes(Engine& engine, Vertex source) {
  auto seen = engine.vertex_array(0, combine::max);
  seen.set(source, 1);
  const auto is_seen = seen.view();
  auto frontier = engine.frontier_of(source);
  auto levels = engine.levels();
  const auto reach = [=] YOKE_FN(Edge edge) { return is_seen.claim(edge.target, 0, 1); };
  std::vector<Offset> sizes(
      engine.loop(until_empty(frontier), record(frontier, levels), advance(frontier, reach)));
  for (Offset& size : sizes) {
    engine.run(filter(levels, [] YOKE_FN(Vertex) { return true; }).into(frontier), pop(levels));
    size = engine.size(frontier);
  }
  EXPECT_EQ(engine.loop(until_empty(levels), pop(levels)), 0);
  return sizes;
}

/// The sum of w + 1 over all triangles, and the number of arcs that were finished.
template <class Engine>
std::pair<Offset, Offset> sum_shared_neighbours(Engine& engine) {
  auto totals = engine.vertex_array(Offset{0});
  const auto total = totals.view();
  const auto third = [] YOKE_FN(graph::Triangle t) { return Offset{t.w} + 1; };
  const auto finish = [=] YOKE_FN(Edge, Offset sum) {
    total.add(0, sum);
    total.add(1, 1);
  };
  engine.run(intersect(engine.vertices(), combine::sum, third, finish));
  const auto result = engine.result(std::move(totals));
  return {result.get(0), result.get(1)};
}

/// For each vertex, the sum of its distances from the sources, each times its number from 1.
template <class Engine>
Buffer<double> weigh_distances(Engine& engine, const graph::Searches& searches) {
  return sum_over_sources(
      engine, searches, [] YOKE_FN(graph::Route route) { return (route.row + 1) * route.length; });
}

/// The traffic on each arc, if each source sends as much to an even vertex as its number from 1.
template <class Engine>
Buffer<double> traffic_to_even_vertices(Engine& engine, const graph::Searches& searches) {
  const auto demand = []
      YOKE_FN(graph::Route route) { return route.target % 2 == 0 ? route.row + 1 : 0; };
  return route_flows(engine, searches, graph::FlowsAt::arcs, demand);
}

namespace {

class Operators : public GraphTest {};

std::vector<bool> targets_of(const reference::Lists& lists, const std::vector<bool>& sources) {
  std::vector<bool> targets(lists.size());
  for (Vertex v = 0; v < lists.size(); ++v) {
    for (const Vertex w : lists[v]) targets[w] = targets[w] || sources[v];
  }
  return targets;
}

TEST_P(Operators, EdgeFrontiersAreFilledFilteredReducedAndTurnedIntoTargets) {
  for_each_sample([](const Sample& sample, const Graph& graph) {
    EdgeCounts expected;
    std::vector<bool> is_target(graph.vertices());
    for (Vertex v = 0; v < graph.vertices(); v += 2) {
      for (const Vertex w : sample.lists[v]) {
        expected.rising += w > v ? 1 : 0;
        if (w <= v || w % 2 == 0) continue;
        ++expected.odd;
        expected.sum += w;
        is_target[w] = w % 3 == 0;
      }
    }
    expected.targets = std::ranges::count(is_target, true);
    for_each_tuning([&](const RunOptions& options) {
      EXPECT_EQ(run(graph, [](auto& engine) { return count_edges(engine); }, options), expected);
    });
  });
}

TEST_P(Operators, AnAdvanceVisitsEachArcOnceEvenIfASourceIsGivenTwice) {
  for_each_sample([](const Sample& sample, const Graph& graph) {
    std::vector<Vertex> sources{0};
    std::vector<Vertex> expected(graph.vertices(), 100);
    for (Vertex v = 0; v < graph.vertices(); v += 2) {
      sources.push_back(v);
      for (const Vertex w : sample.lists[v]) ++expected[w];
    }
    const auto count = [&](auto& engine) { return count_arrivals(engine, sources); };
    for_each_tuning([&](const RunOptions& options) {
      EXPECT_EQ(run(graph, count, options).to_vector(), expected);
    });
  });
}

TEST_P(Operators, AFrontierHoldsATargetOnceHoweverOftenItIsAccepted) {
  const auto check = [](const Sample& sample, const Graph& graph) {
    const std::vector<bool> all(graph.vertices(), true);
    const Offset expected =
        std::ranges::count(targets_of(sample.lists, targets_of(sample.lists, all)), true);
    const auto count = [](auto& engine) { return count_second_targets(engine); };
    for_each_tuning(
        [&](const RunOptions& options) { EXPECT_EQ(run(graph, count, options), expected); });
  };
  for_each_sample(check);
  // More acceptances than all of a GPU's blocks can stage.
  const Sample large = lattice(800);
  check(large, load(large));
}

TEST_P(Operators, AGhostBringsItsOwnerIntoTheFrontierUnlessThatKnewItsUpdates) {
  for_each_sample([](const Sample& sample, const Graph& graph) {
    const std::vector<bool> all(graph.vertices(), true);
    const std::pair<Offset, Offset> expected{
        0, std::ranges::count(targets_of(sample.lists, all), true)};
    for (const bool has_two_arrays : {false, true}) {
      const auto count = [&](auto& engine) { return count_known_targets(engine, has_two_arrays); };
      for_each_tuning(
          [&](const RunOptions& options) { EXPECT_EQ(run(graph, count, options), expected); });
    }
  });
}

TEST_P(Operators, LevelsComeOffTheStackInReverse) {
  for_each_sample([](const Sample& sample, const Graph& graph) {
    std::vector<Offset> expected;
    for (const graph::Depth depth : reference::depths(sample.lists, graph.busiest_vertex())) {
      if (depth == graph::unreached) continue;
      expected.resize(std::max<std::size_t>(expected.size(), depth + 1));
      ++expected[depth];
    }
    std::ranges::reverse(expected);
    EXPECT_EQ(run(graph, [&](auto& engine) { return level_sizes(engine, graph.busiest_vertex()); }),
              expected);
  });
}

TEST_P(Operators, AnIntersectionFindsEverySharedNeighbourOfListsOfAnyLength) {
  const auto sum = [](auto& engine) { return sum_shared_neighbours(engine); };
  for_each_sample([&](const Sample& sample, const Graph& graph) {
    if (graph.vertices() < 2) return;
    if (graph.parts() > 1) {
      EXPECT_THROW(run(graph, sum), InputError);
      return;
    }
    Offset expected = 0;
    for (Vertex u = 0; u < graph.vertices(); ++u) {
      for (const Vertex v : sample.lists[u]) {
        for (const Vertex w : sample.lists[v]) expected += sample.lists.find(u, w) ? w + 1 : 0;
      }
    }
    EXPECT_EQ(run(graph, sum), std::pair(expected, graph.arcs()));
  });
}

TEST_P(Operators, ADrainAdvancesEachAcceptedVertexOnceWithinOneRoundOfItsLoop) {
  for_each_sample([](const Sample& sample, const Graph& graph) {
    const Vertex source = graph.busiest_vertex();
    const auto depths = reference::depths(sample.lists, source);
    std::vector<Vertex> least(graph.vertices());
    for (Vertex v = 0; v < graph.vertices(); ++v) {
      for (const Vertex w : sample.lists[v]) least[w] += depths[v] != graph::unreached ? 2 : 0;
    }
    const auto found =
        run(graph, [&](auto& engine) { return count_drained_arcs(engine, source); }).to_vector();
    // In parts, a vertex is also accepted at each of its ghosts.
    if (graph.parts() == 1) {
      EXPECT_EQ(found, least);
    } else {
      EXPECT_TRUE(std::ranges::equal(found, least, std::greater_equal{}));
    }
  });
}

TEST_P(Operators, AGraphKeepsADerivedLayoutUnlessItIsInPartsOrMemoryIsShort) {
  struct Layout {
    Buffer<std::byte> bytes;
  };
  const auto builds_in_two_calls = [](std::size_t cap) {
    const Graph graph = load(lattice(8));
    std::atomic<int> builds = 0;
    const auto use = [&](auto& engine) {
      graph::derived<Layout>(engine, [&] {
        ++builds;
        return Layout{Buffer<std::byte>(engine.device(), 1 << 20)};
      });
    };
    graph.device().memory().begin_work(cap);
    run(graph, use);
    run(graph, use);
    graph.device().memory().begin_work();
    return builds / graph.parts();
  };
  EXPECT_EQ(builds_in_two_calls(0), GetParam().parts == 1 ? 1 : 2);
  if (GetParam().parts == 1) {
    EXPECT_EQ(builds_in_two_calls(2 << 20), 2);
  }
}

TEST_P(Operators, TheTrafficFromManySourcesTravelsAsFarAsItsRoutesAreLong) {
  const Sample& sample = samples().at(2);
  const Graph graph = load(sample);
  const std::vector<Vertex> sources = sample_vertices(graph);
  for (const graph::Searches& searches :
       {graph::Searches{sources, true, 15}, graph::Searches{sources, false, 3, graph::Choice::on},
        graph::Searches{sources, false, 3, graph::Choice::off}}) {
    const auto weigh = [&](auto& engine) { return weigh_distances(engine, searches); };
    if (graph.parts() > 1) {
      EXPECT_THROW(run(graph, weigh), InputError);
      continue;
    }
    std::vector<double> expected(graph.vertices());
    for (const Vertex source : sources) {
      const auto lengths = searches.weighted
                               ? reference::distances(sample.lists, source)
                               : reference::as_lengths(reference::depths(sample.lists, source));
      for (Vertex v = 0; v < lengths.size(); ++v) {
        if (lengths[v] <= searches.cutoff) expected[v] += (source + 1) * lengths[v];
      }
    }
    EXPECT_LT(reference::worst_error(run(graph, weigh).to_vector(), expected, 1), 1e-12);

    const auto send = [&](auto& engine) { return traffic_to_even_vertices(engine, searches); };
    const std::vector<double> flows = run(graph, send).to_vector();
    double left = 0;
    for (Vertex v = 0; v < expected.size(); v += 2) left += expected[v];
    for (Offset arc = 0; arc < flows.size(); ++arc) {
      left -= flows[arc] * (searches.weighted ? sample.lists.weights[arc] : 1);
    }
    EXPECT_NEAR(left, 0, 1e-7);
  }
}

TEST_P(Operators, TheExampleFindsTheWidestPaths) {
  for_each_sample([](const Sample& sample, const Graph& graph) {
    const Vertex source = graph.busiest_vertex();
    const auto expected = reference::widths(sample.lists, source);
    const auto search = [&](auto& engine) { return widest_paths(engine, source); };
    for_each_tuning([&](const RunOptions& options) {
      EXPECT_EQ(run(graph, search, options).to_vector(), expected);
    });
  });
}

INSTANTIATE_TEST_SUITE_P(On, Operators, all_places(), place_name);

}  // namespace
}  // namespace yoke::test
