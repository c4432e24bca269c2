// The algorithms that read beyond a part's halo: they must give one device's results, from no more
// than a share of its memory.

#include <algorithm>
#include <functional>
#include <vector>

#include <gmock/gmock.h>

#include <yoke/graph/clustering.hpp>
#include <yoke/graph/communities.hpp>
#include <yoke/graph/triangles.hpp>

#include "samples.hpp"

namespace yoke::test {
namespace {

using BeyondHalo = GraphTest;
INSTANTIATE_TEST_SUITE_P(On, BeyondHalo, all_places(), place_name);

/// A ring in which each vertex is joined to the next `reach`.
Sample thick_ring(Vertex size, Vertex reach) {
  std::vector<Arc> arcs;
  for (Vertex v = 0; v < size; ++v) {
    for (Vertex gap = 1; gap <= reach; ++gap) arcs.push_back({v, (v + gap) % size, 1.0 + v % 3});
  }
  return sample_of("thick ring", size, arcs, false);
}

/// The most working memory that any of so many parts takes, each on a CPU device of its own.
std::size_t peak_of_parts(int parts, const Sample& sample, graph::Partitioner partitioner,
                          const std::function<void(const graph::Graph&)>& call) {
  std::vector<Device> devices(parts, Device::cpu(1));
  std::ranges::generate(devices, [] { return Device::cpu(1); });
  const graph::Graph graph = load_on(Group(devices), sample, partitioner);
  graph.group().begin_work();
  call(graph);
  return std::ranges::max(graph.group().usage(), {}, &PartUsage::peak_bytes).peak_bytes;
}

TEST_P(BeyondHalo, WeightedClusteringIsThatOfOneThread) {
  for_each_sample([](const Sample& sample, const graph::Graph& graph) {
    if (!graph.weighted() || graph.arcs() > 60000) return;
    const auto expected = local_clustering(load_on(Device::cpu(1), sample), {.weighted = true});
    EXPECT_LT(
        reference::worst_error(local_clustering(graph, {.weighted = true}).coefficients.to_vector(),
                               expected.coefficients.to_vector(), 1e-300),
        1e-12);
  });
}

void expect_communities_of_one_thread(const Sample& sample, const graph::Graph& graph,
                                      const graph::CommunityOptions& options) {
  const graph::CommunityResult expected = leiden(load_on(Device::cpu(1), sample), options);
  const graph::CommunityResult found = leiden(graph, options);
  EXPECT_TRUE(found.communities.to_vector() == expected.communities.to_vector());
  EXPECT_EQ(found.count, expected.count);
  EXPECT_EQ(found.modularity, expected.modularity);
  EXPECT_EQ(modularity(graph, expected.communities, {options.resolution, options.weighted}),
            expected.modularity);
}

TEST_P(BeyondHalo, ASeedGivesTheCommunitiesOfOneThread) {
  // The registry's tests have a small graph. Here contracted levels stay in parts too.
  for (const Sample& sample : samples()) {
    if (sample.name != "zero weights" && sample.name != "road") continue;
    SCOPED_TRACE(sample.name);
    const graph::Graph graph = load(sample);
    expect_communities_of_one_thread(sample, graph,
                                     {.resolution = 1.5, .seed = 5, .weighted = true});
  }
}

TEST_P(BeyondHalo, ALongCommunityStaysInOnePiece) {
  const graph::CommunityResult found = louvain(load(thick_ring(3000, 1)), {.resolution = 0});
  EXPECT_EQ(found.count, 1);
  EXPECT_THAT(found.communities.to_vector(), testing::Each(0));
}

TEST_P(BeyondHalo, ModularityRefusesBadLabels) {
  const graph::Graph ring = load(thick_ring(9, 1));
  EXPECT_THROW(modularity(ring, Buffer<Vertex>(device(), 9, 9)), InputError);
  EXPECT_THROW(modularity(ring, Buffer<Vertex>(device(), 8, 0)), InputError);
  EXPECT_EQ(modularity(ring, Buffer<Vertex>(device(), 9, 8)), 0);
}

TEST(PartsMemory, LeidenTakesAShare) {
  const Sample sample = thick_ring(20000, 4);
  const auto search = [](const graph::Graph& graph) { std::ignore = leiden(graph); };
  EXPECT_LT(peak_of_parts(8, sample, graph::Partitioner::block, search),
            peak_of_parts(1, sample, graph::Partitioner::block, search) / 3);
}

/// With a random partition, every part needs the list of every vertex.
TEST(PartsMemory, TrianglesNeverHoldAllTheListsThatTheyNeed) {
  const Sample sample = thick_ring(1500, 60);
  const auto count = [](const graph::Graph& graph) {
    EXPECT_EQ(triangles(graph).total, 1500 * 60 * 59 / 2);
  };
  const std::size_t all_lists = sample.lists.targets.size() * sizeof(Vertex);
  EXPECT_LT(peak_of_parts(16, sample, graph::Partitioner::random, count), all_lists / 2);
}

}  // namespace
}  // namespace yoke::test
