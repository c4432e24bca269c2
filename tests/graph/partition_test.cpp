#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <numeric>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <yoke/core/error.hpp>
#include <yoke/graph/generate.hpp>
#include <yoke/graph/partition/blocks.hpp>
#include <yoke/graph/storage/storage.hpp>

#include "same_summary.hpp"

namespace yoke::graph {
namespace {

using detail::HaloMap;
using detail::Lists;
using detail::Part;
using testing::HasSubstr;
using testing::ThrowsMessage;

using Arcs = std::map<std::pair<Vertex, Vertex>, double>;

const Device& cpu() {
  static const Device device = Device::cpu(2);
  return device;
}

struct Plain {
  std::string name;
  Vertex vertices = 0;
  bool directed = false;
  bool weighted = false;
  Arcs arcs;

  void join(Vertex from, Vertex to, double weight = 1) {
    arcs[{from, to}] = weighted ? weight : 1;
    if (!directed) arcs[{to, from}] = arcs[{from, to}];
  }

  [[nodiscard]] Csr<double> matrix() const {
    std::vector<Index> rows;
    std::vector<Index> columns;
    std::vector<double> values;
    for (const auto& [ends, weight] : arcs) {
      rows.push_back(ends.first);
      columns.push_back(ends.second);
      if (weighted) values.push_back(weight);
    }
    return compress({vertices, vertices, {cpu(), rows}, {cpu(), columns}, {cpu(), values}}, cpu());
  }
};

Plain drawn(Vertex vertices, int edges, bool directed, bool weighted) {
  Plain plain{"drawn on " + std::to_string(vertices), vertices, directed, weighted, {}};
  std::mt19937 random(vertices);
  const auto below = [&](Vertex bound) { return static_cast<Vertex>(random() % bound); };
  for (int i = 0; i < edges; ++i) {
    const Vertex from = below(1 + below(vertices));
    const Vertex to = below(vertices);
    plain.join(from, to, below(40) / 4.0 - 1);
  }
  return plain;
}

Plain star(Vertex vertices, bool directed) {
  Plain plain{"star", vertices, directed, true, {}};
  for (Vertex v = 1; v < vertices; ++v) plain.join(0, v, v + 1);
  return plain;
}

Plain grid(Vertex side) {
  Plain plain{"grid", side * side, false, false, {}};
  for (Vertex v = 0; v < plain.vertices; ++v) {
    if (v % side != 0) plain.join(v, v - 1);
    if (v >= side) plain.join(v, v - side);
  }
  return plain;
}

std::vector<Plain> shapes() {
  std::vector<Plain> all{grid(12)};
  for (const bool directed : {false, true}) {
    all.insert(all.end(), {drawn(0, 0, directed, false), drawn(1, 1, directed, true),
                           drawn(3, 4, directed, true), drawn(40, 0, directed, false),
                           drawn(64, 3, directed, true), drawn(301, 900, directed, false),
                           drawn(700, 5000, directed, true), star(100, directed)});
  }
  return all;
}

std::vector<Vertex> padded(std::vector<Vertex> run) {
  while (run.size() % 32 != 0) run.push_back(no_vertex);
  return run;
}

/// What storage.hpp promises, worked out plainly from the owner of each vertex.
struct Reference {
  const Plain& plain;
  std::vector<int> owners;

  [[nodiscard]] std::vector<Vertex> owned(int part) const {
    std::vector<Vertex> ids;
    for (Vertex v = 0; v < plain.vertices; ++v) {
      if (owners[v] == part) ids.push_back(v);
    }
    return ids;
  }

  [[nodiscard]] std::vector<Vertex> ghosts(int part, int owner) const {
    std::set<Vertex> ids;
    for (const auto& [ends, weight] : plain.arcs) {
      for (const auto& [near, far] : {ends, {ends.second, ends.first}}) {
        if (part != owner && owners[near] == part && owners[far] == owner) ids.insert(far);
      }
    }
    return {ids.begin(), ids.end()};
  }

  /// With the owned end first.
  [[nodiscard]] Arcs arcs(int part, bool incoming) const {
    Arcs result;
    for (const auto& [ends, weight] : plain.arcs) {
      const auto turned = incoming ? std::pair(ends.second, ends.first) : ends;
      if (owners[turned.first] == part) result[turned] = weight;
    }
    return result;
  }
};

std::vector<Vertex> ids_of(const Part& part) {
  if (!part.halo.ghost_starts.empty()) return part.halo.ids.to_vector();
  std::vector<Vertex> ids(part.owned);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

std::vector<int> owners_in(const Graph& graph) {
  std::vector<int> owners(graph.vertices(), -1);
  for (int p = 0; p < graph.parts(); ++p) {
    const Part& part = graph.storage().parts[p];
    const std::vector<Vertex> ids = ids_of(part);
    for (Vertex v = 0; v < part.owned; ++v) EXPECT_EQ(std::exchange(owners.at(ids[v]), p), -1);
  }
  EXPECT_EQ(std::ranges::count(owners, -1), 0);
  return owners;
}

void expect_lists(const Lists& lists, const std::vector<Vertex>& ids, const Arcs& expected) {
  const Csr<double>& source = lists.matrix;
  const Lists copy =
      detail::lists_of({source.rows, source.cols, source.offsets.copy_to(cpu()),
                        source.columns.copy_to(cpu()), source.values.copy_to(cpu())});
  ASSERT_EQ(source.rows, ids.size());
  ASSERT_NO_THROW(validate(copy.matrix));
  EXPECT_EQ(lists.max_degree, copy.max_degree);
  const Adjacency view = copy.view();
  Arcs actual;
  for (Vertex v = 0; v < source.rows; ++v) {
    for (Offset e = view.offsets[v]; e < view.offsets[v + 1]; ++e) {
      actual[{ids[v], ids[view.neighbours[e]]}] = view.weight(e);
    }
  }
  EXPECT_EQ(actual, expected);
}

void expect_halo(const HaloMap& halo, const Reference& reference, int part, int parts) {
  const auto append = [](auto& all, const auto& run) {
    all.insert(all.end(), run.begin(), run.end());
  };
  std::vector<Vertex> ids = padded(reference.owned(part));
  std::vector<Vertex> shared;
  std::vector<Vertex> by_part;
  std::vector<Vertex> ghost_starts{static_cast<Vertex>(ids.size())};
  std::vector<Offset> shared_starts{0};
  for (int other = 0; other < parts; ++other) {
    append(ids, padded(reference.ghosts(part, other)));
    append(shared, padded(reference.ghosts(other, part)));
    append(by_part, reference.owned(other));
    ghost_starts.push_back(static_cast<Vertex>(ids.size()));
    shared_starts.push_back(shared.size());
  }
  for (Vertex& v : shared) {
    if (v != no_vertex) v = static_cast<Vertex>(std::ranges::find(ids, v) - ids.begin());
  }
  EXPECT_EQ(halo.ids.to_vector(), ids);
  EXPECT_EQ(halo.ghost_starts, ghost_starts);
  EXPECT_EQ(halo.shared.to_vector(), shared);
  EXPECT_EQ(halo.shared_starts, shared_starts);
  EXPECT_EQ(halo.owned_in_runs, std::ranges::is_sorted(by_part));
  EXPECT_TRUE(halo.ids_by_part.empty());
}

void expect_part(const Graph& graph, const Reference& reference, int p) {
  const Part& part = graph.storage().parts[p];
  const std::vector<Vertex> ids = ids_of(part);
  const Arcs arcs = reference.arcs(p, false);
  expect_lists(part.out, ids, arcs);
  ASSERT_EQ(part.in.has_value(), reference.plain.directed);
  if (part.in) expect_lists(*part.in, ids, reference.arcs(p, true));
  if (graph.parts() > 1) expect_halo(part.halo, reference, p, graph.parts());
  EXPECT_EQ(part.out.matrix.offsets.device(), graph.group().devices()[p]);

  for (Vertex v = 0; v <= graph.vertices(); ++v) {
    const auto place = std::ranges::find(ids, v);
    ASSERT_EQ(part.find(v), place == ids.end() ? no_vertex : place - ids.begin());
  }
  EXPECT_EQ(part.find(no_vertex), no_vertex);

  const PartSize& size = graph.part_sizes().at(p);
  const auto is_cut = [&](const auto& arc) { return reference.owners[arc.first.second] != p; };
  EXPECT_EQ(size.vertices, reference.owned(p).size());
  EXPECT_EQ(size.vertices + size.ghosts, std::ssize(ids) - std::ranges::count(ids, no_vertex));
  EXPECT_EQ(size.arcs, arcs.size());
  EXPECT_EQ(size.cut_arcs, std::ranges::count_if(arcs, is_cut));
}

/// Leaves the first part empty, if there are others.
OwnerOf own_partitioner(int parts) {
  return [parts](Vertex v) { return parts == 1 ? 0 : 1 + static_cast<int>(v / 3) % (parts - 1); };
}

void expect_all_promises(const Group& group) {
  using Choice = decltype(GraphOptions::partitioner);
  for (const Plain& plain : shapes()) {
    const Graph whole(plain.matrix(), cpu(), {.directed = plain.directed});
    int number = 0;
    for (const Choice& choice :
         {Choice(Partitioner::block), Choice(Partitioner::random), Choice(Partitioner::metis),
          Choice(own_partitioner(group.size())),
          Choice([&](Vertex v) { return std::min(static_cast<int>(v / 50), group.size() - 1); })}) {
      SCOPED_TRACE(plain.name + ", partitioner " + std::to_string(number++));
      const Graph graph(plain.matrix(), group, {.directed = plain.directed, .partitioner = choice});
      ASSERT_EQ(graph.parts(), group.size());
      test::expect_same_summary(graph, whole);
      const Reference reference{plain, owners_in(graph)};
      for (int p = 0; p < graph.parts(); ++p) expect_part(graph, reference, p);
    }
  }
}

Graph split(const Plain& plain, int parts, decltype(GraphOptions::partitioner) partitioner) {
  return {plain.matrix(), cpu(), {plain.directed, parts, std::move(partitioner)}};
}

Offset edge_cut(const Graph& graph) {
  Offset cut = 0;
  for (const PartSize& size : graph.part_sizes()) cut += size.cut_arcs;
  return cut;
}

/// The heaviest part's vertices and arcs, over the mean.
double imbalance(const Graph& graph) {
  Offset most = 0;
  for (const PartSize& size : graph.part_sizes()) most = std::max(most, size.vertices + size.arcs);
  return static_cast<double>(most * graph.parts()) /
         static_cast<double>(graph.vertices() + graph.arcs());
}

class Parts : public testing::TestWithParam<int> {};

TEST_P(Parts, HoldWhatTheirOwnersImply) { expect_all_promises(Group::of_parts(cpu(), GetParam())); }

TEST_P(Parts, HoldTheSameOnAGpu) {
  if (Device::cuda_count() == 0) GTEST_SKIP() << "there is no GPU";
  std::vector<Device> devices;
  std::generate_n(std::back_inserter(devices), GetParam(), [] { return Device::cuda(0, 1); });
  expect_all_promises(Group(devices));
}

TEST_P(Parts, AreThoseThatTheUserChose) {
  const OwnerOf owner_of = own_partitioner(GetParam());
  const std::vector<int> owners = owners_in(split(grid(9), GetParam(), owner_of));
  for (Vertex v = 0; v < owners.size(); ++v) EXPECT_EQ(owners[v], owner_of(v));
}

TEST_P(Parts, HaveAboutTheSameLoad) {
  const Plain skewed = drawn(5000, 30000, true, false);
  EXPECT_LT(imbalance(split(skewed, GetParam(), Partitioner::block)), 1.01);
  EXPECT_LT(imbalance(split(skewed, GetParam(), Partitioner::metis)), 1.05);
  EXPECT_LT(imbalance(split(skewed, GetParam(), Partitioner::random)), 1.15);
}

TEST_P(Parts, RefuseAnUndirectedGraphWithAnArcOneWay) {
  Plain plain = grid(9);
  plain.arcs[{0, 80}] = 1;
  EXPECT_THAT([&] { split(plain, GetParam(), Partitioner::block); },
              ThrowsMessage<InputError>(HasSubstr("both directions")));
}

TEST_P(Parts, RefuseAWeightThatIsNotFinite) {
  Plain plain = drawn(100, 300, true, true);
  plain.join(99, 0, std::nan(""));
  EXPECT_THAT([&] { split(plain, GetParam(), Partitioner::block); },
              ThrowsMessage<InputError>(HasSubstr("finite")));
}

TEST_P(Parts, RefuseAnOwnerThatIsNoPart) {
  for (const int wrong : {-1, GetParam()}) {
    EXPECT_THAT([&] { split(grid(9), GetParam(), [=](Vertex v) { return v == 70 ? wrong : 0; }); },
                ThrowsMessage<InputError>(HasSubstr("vertex 70 in part " + std::to_string(wrong))));
  }
}

TEST_P(Parts, EvenOutLopsidedBlocks) {
  const Plain plain = drawn(700, 5000, true, true);
  const Group group = Group::of_parts(cpu(), GetParam());
  const std::vector<RowBlock<double>> even = detail::local_blocks(plain.matrix(), group);
  group.run([&](detail::Communicator& link) {
    const RowBlock<double>& expected = even[link.rank()];
    RowBlock<double> block{std::vector<Index>(link.size() + 1, plain.vertices),
                           link.rank() == 0 ? plain.matrix() : Plain{}.matrix()};
    block.starts.front() = 0;
    block.rows.cols = plain.vertices;
    detail::check_block(block, link);
    block = detail::balance(std::move(block), link);
    EXPECT_EQ(block.starts, expected.starts);
    EXPECT_EQ(block.rows.columns.to_vector(), expected.rows.columns.to_vector());
  });
}

INSTANTIATE_TEST_SUITE_P(Of, Parts, testing::Values(1, 2, 3, 5), testing::PrintToStringParamName());

TEST(ManyParts, NeedNoMemoryForEveryVertex) {
  const Plain plain = drawn(1 << 18, 2000, false, true);
  for (const Partitioner partitioner : {Partitioner::block, Partitioner::random}) {
    const Group group = Group::of_parts(cpu(), 48);
    group.begin_work();
    const Graph graph(plain.matrix(), group, {.directed = false, .partitioner = partitioner});
    for (const PartUsage& part : group.usage()) EXPECT_LT(part.peak_bytes, plain.vertices);
    // So few of the vertices meet in a part that it keeps them in a sorted list.
    const Reference reference{plain, owners_in(graph)};
    for (const int p : {0, 47}) {
      const Part& part = graph.storage().parts[p];
      expect_lists(part.out, ids_of(part), reference.arcs(p, false));
    }
  }
}

TEST(Blocks, MustFitTheirStarts) {
  const auto check = [](auto change) {
    const Group group = Group::of_parts(cpu(), 2);
    std::vector<RowBlock<double>> blocks = detail::local_blocks(grid(4).matrix(), group);
    change(blocks[1]);
    group.run([&](detail::Communicator& link) { detail::check_block(blocks[link.rank()], link); });
  };
  EXPECT_THAT([&] { check([](auto& block) { block.starts.pop_back(); }); },
              ThrowsMessage<InputError>(HasSubstr("need 3 starts")));
  EXPECT_THAT([&] { check([](auto& block) { ++block.starts[1]; }); },
              ThrowsMessage<InputError>(HasSubstr("the block of rank 1 must be")));
  EXPECT_THAT([&] { check([](auto& block) { block.rows.columns.set(0, 15); }); },
              ThrowsMessage<InputError>(HasSubstr("in the block that starts at row")));
  EXPECT_THAT([&] { check([](auto& block) { block = {{0, 0, 16}, grid(4).matrix()}; }); },
              ThrowsMessage<InputError>(HasSubstr("the ranks disagree")));
}

TEST(Metis, CutsAGridFarLessThanChanceDoes) {
  const Plain plain = grid(60);
  EXPECT_LT(20 * edge_cut(split(plain, 5, Partitioner::metis)),
            edge_cut(split(plain, 5, Partitioner::random)));
}

TEST(Metis, CanBeCancelled) {
  const Device cpu = Device::cpu(1);
  const graph::GraphOptions options{.parts = 2,
                                    .partitioner = Partitioner::metis,
                                    .progress = [](const Progress&) { return false; }};
  EXPECT_THROW(graph::Graph(graph::generate("road-16", cpu), cpu, options), Cancelled);
}

TEST(Metis, ChoosesTheSameEachTime) {
  const Plain plain = drawn(2000, 6000, true, false);
  EXPECT_EQ(owners_in(split(plain, 3, Partitioner::metis)),
            owners_in(split(plain, 3, Partitioner::metis)));
}

TEST(Metis, PrintsNothingWhenAHubOutweighsManyParts) {
  testing::internal::CaptureStdout();
  for (const int parts : {3, 5, 16}) {
    for (Vertex vertices = 2; vertices < 100; vertices += 3) {
      split(star(vertices, true), parts, Partitioner::metis);
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
}

}  // namespace
}  // namespace yoke::graph
