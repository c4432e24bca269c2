// What must hold of every algorithm. A new one is tested here as soon as it is registered.

#include <array>
#include <map>
#include <numeric>
#include <set>

#include <gmock/gmock.h>

#include <yoke/graph/bfs.hpp>
#include <yoke/graph/combination.hpp>
#include <yoke/graph/registry.hpp>
#include <yoke/graph/sssp.hpp>
#include <yoke/graph/vertex_error.hpp>

#include "samples.hpp"

namespace yoke::test {
namespace {

using graph::Algorithm;
using graph::Arguments;
using graph::Parameter;

using EveryAlgorithm = GraphTest;
INSTANTIATE_TEST_SUITE_P(On, EveryAlgorithm, all_places(), place_name);

/// Values to try for a parameter. Those of numbers are only for one that has no default.
std::vector<graph::Argument> samples_for(const Parameter& parameter) {
  static constexpr std::array<graph::VertexPair, 2> two_pairs{{{0, 2}, {1, 0}}};
  const std::span<const Vertex> two(two_pairs[0]);
  using enum Parameter::Type;
  switch (parameter.type) {
    case flag:
      return {!parameter.is_on_by_default()};
    case vertex:
      return {std::uint64_t{0}};
    case vertices:
      return {two.first(1), two};
    case Parameter::Type::pairs:
      return {std::span<const graph::VertexPair>(two_pairs)};
    case choice:
      return {parameter.choices.begin(), parameter.choices.end()};
    case counts:
      return {std::vector<std::uint32_t>{3, 2}};
    case count:
      if (parameter.is_required) return {std::uint64_t{3}};
      return {};
    default:
      return {};
  }
}

/// The defaults, and then each flag set, each choice made, and each list or vertex given.
std::vector<Arguments> ways_to_call(const Algorithm& algorithm) {
  Arguments required;
  for (const Parameter& parameter : algorithm.parameters) {
    if (parameter.is_required) required[parameter.name] = samples_for(parameter).at(0);
  }
  std::vector<Arguments> ways{required};
  for (const Parameter& parameter : algorithm.parameters) {
    const std::vector<graph::Argument> values = samples_for(parameter);
    for (std::size_t i = parameter.is_required ? 1 : 0; i < values.size(); ++i)
      ways.emplace_back(required)[parameter.name] = values[i];
  }
  return ways;
}

std::vector<double> values_of(const graph::Output::Values& column) {
  const auto as_doubles = [](const auto* buffer) {
    const auto values = buffer->to_vector();
    return std::vector<double>(values.begin(), values.end());
  };
  return std::visit(as_doubles, column.values);
}

/// Equally good parents may differ, so a vertex for each vertex need only have the right size.
void expect_same_columns(const graph::Output& found, const graph::Output& expected,
                         Vertex vertices) {
  ASSERT_EQ(found.columns.size(), expected.columns.size());
  ASSERT_FALSE(found.columns.empty());
  for (std::size_t i = 0; i < found.columns.size(); ++i) {
    const std::vector<double> values = values_of(found.columns[i]);
    const graph::Column& column = *found.columns[i].column;
    ASSERT_EQ(values.size(), expected.columns[i].size());
    if (column.rows.empty() && column.per.empty()) {
      ASSERT_EQ(values.size(), vertices);
    }
    if (column.rows.empty() && column.kind == graph::Column::Kind::vertex) continue;
    EXPECT_THAT(values, testing::Pointwise(testing::NanSensitiveDoubleNear(1e-7),
                                           values_of(expected.columns[i])));
  }
}

Sample ring_with_chords(bool directed, Vertex size = 60) {
  std::vector<Arc> arcs{{3, 3, 2}};
  for (Vertex v = 0; v + 4 < size; ++v) {
    arcs.push_back({v, (v + 1) % (size - 4), 0.5 + 0.25 * (v % 5)});
    if (v % 3 == 0) arcs.push_back({v, (v + 2) % (size - 4), 0.25 * (1 + v % 7)});
  }
  return sample_of("ring with chords", size, arcs, directed);
}

TEST_P(EveryAlgorithm, GivesWhatOneThreadGivesOrSaysThatItNeedsTheWholeGraph) {
  for (const bool directed : {false, true}) {
    const Sample sample = ring_with_chords(directed);
    const graph::Graph here = load(sample);
    const graph::Graph plain = load_on(Device::cpu(1), sample);
    for (const Algorithm& algorithm : graph::algorithms()) {
      for (const Arguments& arguments : ways_to_call(algorithm)) {
        SCOPED_TRACE(algorithm.name);
        if (algorithm.needs_whole_graph(arguments) && here.parts() > 1) {
          EXPECT_THROW(std::ignore = algorithm.run(here, arguments), InputError);
        } else {
          expect_same_columns(algorithm.run(here, arguments), algorithm.run(plain, arguments),
                              here.vertices());
        }
      }
    }
  }
}

/// Makes each column whole, once its shares are seen to hold the same values at their vertices.
void gather_columns(const graph::Output& output) {
  for (const graph::Output::Values& column : output.columns) {
    const auto gather = [&]<class T>(Buffer<T>* first) {
      const graph::Shares<T> shares = output.shares<T>(column);
      Buffer<T> whole = shares.gather();
      const std::vector<T> all = whole.to_vector();
      const auto expect_at = [&](std::span<const Vertex> vertices, const std::vector<T>& found) {
        std::vector<double> expected;
        for (const Vertex v : vertices) expected.push_back(static_cast<double>(all[v]));
        EXPECT_THAT(std::vector<double>(found.begin(), found.end()),
                    testing::Pointwise(testing::NanSensitiveDoubleEq(), expected));
      };
      for (int i = 0; i < shares.local_parts(); ++i) {
        EXPECT_EQ(std::get<Buffer<T>*>(column.shares[i])->device(),
                  shares.graph().group().devices()[i]);
        expect_at(shares.vertices(i).to_vector(), shares.values(i).to_vector());
      }
      const std::vector<Vertex> some{19, 0, 11, 0};
      expect_at(some, shares.at(some));
      *first = std::move(whole);
    };
    std::visit(gather, column.values);
  }
}

TEST_P(EveryAlgorithm, CanLeaveItsResultOnTheParts) {
  const graph::Graph here = load(ring_with_chords(true, 20));
  const graph::Graph plain = load_on(Device::cpu(1), ring_with_chords(true, 20));
  graph::PartResults parts;
  for (const Algorithm& algorithm : graph::algorithms()) {
    for (const Arguments& arguments : ways_to_call(algorithm)) {
      SCOPED_TRACE(algorithm.name);
      if (here.parts() == 1 || algorithm.needs_whole_graph(arguments)) continue;
      const auto run = [&] { return algorithm.run(here, arguments, {.on_parts = &parts}); };
      if (arguments.contains("each")) {
        EXPECT_THROW(run(), InputError);
        continue;
      }
      const graph::Output found = run();
      const graph::Output expected = algorithm.run(plain, arguments);
      if (found.traversed_edges) {
        EXPECT_EQ(found.traversed_edges(), expected.traversed_edges());
      }
      gather_columns(found);
      expect_same_columns(found, expected, here.vertices());
    }
  }
}

TEST_P(EveryAlgorithm, FindsPathsAndCyclesInResultsOnTheParts) {
  const auto chain = [](double weight, double back) {
    std::vector<Arc> arcs{{39, 38, back}};
    for (Vertex v = 0; v < 39; ++v) arcs.push_back({v, v + 1, v == 5 ? weight : 1});
    return load(sample_of("chain", 41, arcs, true));
  };
  std::vector<Vertex> path(30);
  std::iota(path.begin(), path.end(), 2);
  graph::PartResults parts;
  const graph::RunOptions run{.on_parts = &parts};
  for (const double weight : {3.0, -3.0}) {
    const graph::Graph line = chain(weight, 1);
    EXPECT_EQ(graph::bfs(line, 2, {.target = 31, .run = run}).path, path);
    EXPECT_THAT(graph::bfs(line, 2, {.target = 40, .run = run}).path, testing::IsEmpty());
    const graph::SsspResult result = graph::sssp(line, 2, {.target = 31, .run = run});
    EXPECT_EQ(result.path, path);
    EXPECT_THAT(parts.shares(result, &graph::SsspResult::distances).at(std::vector<Vertex>{31, 35}),
                testing::ElementsAre(28 + weight, testing::IsNan()));
    EXPECT_THROW(std::ignore = parts.shares(result, &graph::SsspResult::parents), InputError);
  }
  EXPECT_THROW(graph::sssp(chain(1, -2), 0, {.run = run}), graph::VertexError);

  // The first part's share alone is not a result of the graph.
  const graph::Graph line = chain(1, 1);
  const graph::BfsResult search = graph::bfs(line, 2, {.run = run});
  EXPECT_EQ(graph::traversed_edges(parts.shares(search, &graph::BfsResult::depths)), 38);
  if (line.parts() == 1) return;
  EXPECT_THROW(graph::traversed_edges(line, search), InputError);
  EXPECT_THROW(std::ignore = parts.shares(search.depths), InputError);
}

TEST_P(EveryAlgorithm, TakesAGraphWithoutEdges) {
  const graph::Graph lone = load(sample_of("lone", 3, {}, true));
  for (const Algorithm& algorithm : graph::algorithms()) {
    if (algorithm.needs.whole_graph && lone.parts() > 1) continue;
    const graph::Output output = algorithm.run(lone, ways_to_call(algorithm).front());
    if (!output.columns.at(0).column->rows.empty()) continue;
    EXPECT_EQ(output.columns.at(0).size(), 3) << algorithm.name;
  }
}

TEST(Registry, RefusesArgumentsThatAnAlgorithmCannotTake) {
  const graph::Graph ring = load_on(Device::cpu(1), ring_with_chords(true));
  const auto run = [&](const char* name, const Arguments& arguments) {
    std::ignore = graph::find_algorithm(name).run(ring, arguments);
  };
  EXPECT_THROW(run("bfs", {}), InputError);
  EXPECT_THROW(run("bfs", {{"source", std::uint64_t{1} << 32}}), InputError);
  EXPECT_THROW(run("kcore", {{"damping", 0.5}}), InputError);
  EXPECT_THROW(run("pagerank", {{"damping", true}}), InputError);
  EXPECT_THROW(run("pagerank", {{"damping", 1.5}}), InputError);
  EXPECT_THROW(run("walk", {}), InputError);
}

/// The command declares a flag once, so algorithms that share one must take the same kind of text.
TEST(Registry, HasOneMeaningForEachName) {
  const auto kind_of = [](const Parameter& parameter) {
    if (parameter.type == Parameter::Type::vertices) return Parameter::Type::vertex;
    return parameter.type == Parameter::Type::count ? Parameter::Type::number : parameter.type;
  };
  std::set<std::string> names;
  std::map<std::string, Parameter> parameters;
  for (const Algorithm& algorithm : graph::algorithms()) {
    EXPECT_TRUE(names.insert(algorithm.name).second) << algorithm.name;
    EXPECT_FALSE(algorithm.summary.empty() || algorithm.details.empty() || algorithm.method.empty())
        << algorithm.name;
    for (const Parameter& parameter : algorithm.parameters) {
      const Parameter& first = parameters.emplace(parameter.name, parameter).first->second;
      EXPECT_EQ(first.flag, parameter.flag);
      EXPECT_EQ(kind_of(first), kind_of(parameter)) << parameter.name;
      for (const std::string& other : parameter.excludes)
        EXPECT_NE(algorithm.parameter(other), nullptr);
      EXPECT_TRUE(parameter.qualifies.empty() ||
                  algorithm.parameter(parameter.qualifies) != nullptr);
    }
  }
}

TEST(Registry, ReadsAGraphSoThatItSuitsSeveralAlgorithms) {
  const auto reading_for = [](const char* one, const char* other, const Arguments& arguments) {
    io::ReadGraphOptions reading;
    graph::Combination({&graph::find_algorithm(one), &graph::find_algorithm(other)})
        .prepare(reading, arguments);
    return std::pair(reading.weights, reading.undirected);
  };
  const Arguments weighted{{"weighted", true}};
  EXPECT_EQ(reading_for("kcore", "triangles", {}), std::pair(io::Weights::ignore, true));
  EXPECT_EQ(reading_for("kcore", "pagerank", weighted), std::pair(io::Weights::strengths, false));
  EXPECT_EQ(reading_for("degree", "pagerank", weighted).first, io::Weights::strengths);
  EXPECT_EQ(reading_for("sssp", "pagerank", weighted).first, io::Weights::keep);
  EXPECT_THROW(reading_for("cc", "connected_components", {}), InputError);
}

TEST(Registry, NamesTheVerticesOfAnErrorAndShortensALongList) {
  const graph::VertexError error("a cycle: {}.", {2, 0, 2}, " -> ");
  EXPECT_STREQ(error.what(), "a cycle: 2 -> 0 -> 2.");
  EXPECT_EQ(error.message([](Vertex v) { return v == 0 ? "{}" : "b"; }), "a cycle: b -> {} -> b.");
  std::vector<Vertex> many(1000);
  std::iota(many.begin(), many.end(), 0);
  EXPECT_THAT(graph::VertexError("{}", many).what(), testing::HasSubstr("19, (960 more), 980"));
}

}  // namespace
}  // namespace yoke::test
