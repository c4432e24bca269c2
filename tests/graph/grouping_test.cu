// Reduction by key, contraction, arrays on edges and random numbers, as a user's program meets
// them.

#include <algorithm>
#include <map>
#include <tuple>

#include <yoke/graph/communities.hpp>
#include <yoke/graph/contraction.hpp>
#include <yoke/graph/random.hpp>
#include <yoke/graph/run.hpp>

#include "samples.hpp"

namespace yoke::test {

/// Some numbers for each vertex that depend on all of its keys, their totals and their ranks.
struct KeyDigest {
  double totals;
  Offset keys;
  Offset ranks;

  YOKE_FN KeyDigest operator+(const KeyDigest& other) const {
    return {totals + other.totals, keys + other.keys, ranks + other.ranks};
  }
  bool operator==(const KeyDigest&) const = default;
};

YOKE_FN inline Vertex key_of(Vertex source, Vertex keys) {
  return source % 11 == 3 ? graph::no_vertex : source % keys;
}

/// The least source under each key, by a rule for which no processor has an instruction.
template <class Engine>
Buffer<KeyDigest> digest_keys(Engine& engine, Vertex keys) {
  auto digests = engine.vertex_array(KeyDigest{});
  const auto digest = digests.view();
  const auto ids = engine.ids();
  const auto entry = [=] YOKE_FN(graph::Edge edge) {
    const Vertex source = ids.global(edge.source);
    return graph::Keyed<double>{key_of(source, keys), source + 0.5};
  };
  const auto value = [] YOKE_FN(graph::KeyTotal<double> least) {
    return KeyDigest{least.total, least.key, least.rank};
  };
  const auto keep = [=] YOKE_FN(Vertex v, KeyDigest all) { digest.store(v, all); };
  const graph::KeyTables tables(engine);
  const auto step = graph::gather_by_key(engine.vertices(), tables, graph::combine::min, entry,
                                         graph::combine::sum, value, keep);
  engine.run(step);
  engine.run(step);  // The tables must have been left empty.
  return engine.result(std::move(digests));
}

using ArcWeights = std::map<std::pair<Vertex, Vertex>, double>;

ArcWeights arcs_in(const Csr<double>& matrix) {
  const auto offsets = matrix.offsets.to_vector();
  const auto targets = matrix.columns.to_vector();
  const auto weights = matrix.values.to_vector();
  ArcWeights arcs;
  for (Vertex v = 0; v < matrix.rows; ++v) {
    for (Offset e = offsets[v]; e < offsets[v + 1]; ++e)
      EXPECT_TRUE(arcs.emplace(std::pair(v, targets[e]), weights[e]).second);
  }
  return arcs;
}

/// Sums of these carry from the low word into the high one.
struct Heavy {
  YOKE_FN std::int64_t operator()(double /*weight*/) const { return 0xF0000001; }
};

template <class Engine>
ArcWeights contract_arcs(Engine& engine, const Buffer<Vertex>& labels) {
  const graph::Multigraph fine{engine.graph().vertices(), engine.edges().out};
  graph::Multigraph coarse = graph::contract(engine, fine, labels.data(), Heavy{}).graph;
  return arcs_in({coarse.vertices, coarse.vertices, std::move(coarse.offsets),
                  std::move(coarse.neighbours), std::move(coarse.weights)});
}

template <class Engine>
Buffer<double> draw_for_arcs(Engine& engine) {
  auto draws = engine.edge_array(-1.0);
  const auto draw = draws.view();
  const graph::Random random(7);
  engine.run(graph::advance(engine.vertices(), [=] YOKE_FN(graph::Edge edge) {
    draw.store(edge.index, random.stream(edge.source).uniform(edge.target));
  }));
  return engine.result(std::move(draws));
}

namespace {

using Grouping = GraphTest;
INSTANTIATE_TEST_SUITE_P(On, Grouping, all_places(), place_name);
using WholeGrouping = GraphTest;
INSTANTIATE_TEST_SUITE_P(On, WholeGrouping, whole_devices(), place_name);

/// Lists of lengths on both sides of each limit at which a GPU takes more threads.
const Sample& stars() {
  static const Sample sample = [] {
    std::vector<Arc> arcs;
    Vertex hub = 0;
    for (const Vertex limit : {6, 12, 96, 192, 384, 768, 3072, 6144, 18432}) {
      for (const Vertex length : {limit, limit + 1}) {
        for (Vertex i = 0; i < length; ++i) arcs.push_back({20 + i, hub});
        ++hub;
      }
    }
    return sample_of("stars", 18500, arcs, false);
  }();
  return sample;
}

TEST_P(Grouping, EachKeyIsCombinedOnceInListsOfAnyLength) {
  const auto check = [](const Sample& sample, const graph::Graph& graph) {
    const reference::Lists in = reference::reversed(sample.lists);
    for (const Vertex keys : {5U, 1U << 30}) {
      std::vector<KeyDigest> expected(graph.vertices());
      for (Vertex v = 0; v < graph.vertices(); ++v) {
        std::map<Vertex, Vertex> least;
        for (const Vertex source : in[v]) least.emplace(key_of(source, keys), source);
        least.erase(graph::no_vertex);
        for (Offset rank = 0; const auto& [key, source] : least)
          expected[v] = expected[v] + KeyDigest{source + 0.5, key, rank++};
      }
      const auto digest = [&](auto& engine) { return digest_keys(engine, keys); };
      EXPECT_TRUE(graph::run(graph, digest).to_vector() == expected) << keys << " keys";
    }
  };
  check(stars(), load(stars()));
  for_each_sample([&](const Sample& sample, const graph::Graph& graph) {
    if (graph.arcs() < 20000) check(sample, graph);
  });
}

TEST_P(WholeGrouping, AContractionSumsTheArcsBetweenGroups) {
  const auto check = [](const Sample& sample, const graph::Graph& graph) {
    if (graph.vertices() < 20) return;
    std::vector<Vertex> labels(graph.vertices());
    for (Vertex v = 0; v < labels.size(); ++v) labels[v] = 2 * (v % 7) + 1;
    ArcWeights edges;
    ArcWeights heavy;
    for (Vertex u = 0; u < labels.size(); ++u) {
      for (const Vertex v : sample.lists[u]) {
        if (sample.directed || u % 7 != v % 7 || u <= v) ++edges[{u % 7, v % 7}];
        if (u % 7 != v % 7 && u % 7 != 6 && v % 7 != 6) heavy[{u % 7, v % 7}] += 0xF0000001;
      }
    }
    const graph::Contracted groups =
        contract(graph, Buffer<Vertex>(device(), std::span(std::as_const(labels))));
    EXPECT_EQ(arcs_in(groups.graph.storage().parts.front().out.matrix), edges);
    EXPECT_EQ(groups.labels.to_vector(), (std::vector<Vertex>{1, 3, 5, 7, 9, 11, 13}));
    EXPECT_EQ(groups.sizes.get(6), graph.vertices() / 7);
    EXPECT_EQ(groups.vertex_of.get(19), 5);

    std::ranges::replace(labels, 13U, graph::no_vertex);
    const Buffer<Vertex> some(device(), std::span(std::as_const(labels)));
    EXPECT_EQ(graph::run(graph, [&](auto& engine) { return contract_arcs(engine, some); }), heavy);
    EXPECT_THROW(contract(graph, some), InputError);
  };
  for_each_sample(check);
  check(stars(), load(stars()));
}

TEST_P(WholeGrouping, RandomNumbersOnEdgesAreUniformAndTheSameOnEveryDevice) {
  const Sample sample = lattice(100);
  const auto draws =
      graph::run(load(sample), [](auto& engine) { return draw_for_arcs(engine); }).to_vector();
  ASSERT_EQ(draws.size(), sample.lists.targets.size());
  std::vector<double> counts(100);
  for (Vertex u = 0, arc = 0; u < sample.lists.size(); ++u) {
    for (const Vertex v : sample.lists[u]) {
      ASSERT_EQ(draws[arc], graph::Random(7).stream(u).uniform(v));
      ++counts.at(static_cast<std::size_t>(100 * draws[arc++]));
    }
  }
  const double mean = static_cast<double>(draws.size()) / 100;
  double chi_square = 0;
  for (const double count : counts) chi_square += (count - mean) * (count - mean) / mean;
  EXPECT_NEAR(chi_square, 99, 50);
}

}  // namespace
}  // namespace yoke::test
