// What tests/python cannot reach of building graphs, and of making one from another.

#include <cstdint>
#include <random>
#include <vector>

#include <gmock/gmock.h>

#include <yoke/graph/placement.hpp>
#include <yoke/graph/storage/storage.hpp>
#include <yoke/graph/transform.hpp>
#include <yoke/io/edge_arrays.hpp>

#include "../support/devices.hpp"
#include "same_summary.hpp"

namespace yoke::test {
namespace {

using Building = DeviceTest;
YOKE_ON_EACH_DEVICE(Building);

struct RandomEdges {
  explicit RandomEdges(std::size_t count) {
    std::mt19937_64 random(count);
    for (std::size_t i = 0; i < count; ++i) {
      sources.push_back(static_cast<std::int64_t>(random() % 2000) << 40);
      targets.push_back(static_cast<std::int64_t>(random() % 2000) << 40);
      weights.push_back(static_cast<float>(random() % 1000) / 7);
    }
  }

  [[nodiscard]] graph::Graph on(const Device& device, bool directed) const {
    const auto numbers = [](const auto& values) { return io::Numbers::of(std::span(values)); };
    Coo edges = std::move(io::number_edges(numbers(sources), numbers(targets), {}, device)->edges);
    edges.values = io::finite_numbers("weights", numbers(weights), device);
    return {io::arcs_of_edges(std::move(edges), device, {directed}), device, {directed}};
  }

  std::vector<std::int64_t> sources;
  std::vector<std::int64_t> targets;
  std::vector<float> weights;
};

void expect_same_graph(const graph::Graph& found, const graph::Graph& expected) {
  expect_same_summary(found, expected);
  for (const bool is_reversed : {false, true}) {
    const Coo one = graph::edge_list(is_reversed ? graph::reverse(found) : found);
    const Coo other = graph::edge_list(is_reversed ? graph::reverse(expected) : expected);
    EXPECT_TRUE(one.row_of.to_vector() == other.row_of.to_vector());
    EXPECT_TRUE(one.column_of.to_vector() == other.column_of.to_vector());
    EXPECT_TRUE(one.values.to_vector() == other.values.to_vector());
  }
}

TEST_P(Building, AGraphIsThatOfOneThreadHoweverLittleRoomAGpuHasBesideIt) {
  const RandomEdges edges(device().is_cuda() ? 400'000 : 40'000);
  for (const bool directed : {false, true}) {
    const graph::Graph expected = edges.on(Device::cpu(1), directed);
    expect_same_graph(edges.on(device(), directed).with_strengths(), expected.with_strengths());
    if (!device().is_cuda()) continue;
    const std::size_t size = expected.arcs() * (directed ? 24 : 12);
    for (const double room : {1.05, 1.4, 1.8, 2.2, 3.0, 6.0}) {
      const Device gpu = Device::cuda();
      const std::size_t all = gpu.memory().capacity();
      gpu.memory().set_capacity(static_cast<std::size_t>(room * static_cast<double>(size)));
      const graph::Graph built = edges.on(gpu, directed);
      gpu.memory().set_capacity(all);
      expect_same_graph(built, expected);
    }
  }
}

TEST_P(Building, FlagsChooseVerticesOrArcs) {
  const auto on_device = [&]<class T>(const std::vector<T>& values) {
    return Buffer<T>(device(), std::span(values));
  };
  using Flags = std::vector<std::uint8_t>;
  using testing::ElementsAre;
  const graph::Graph path(
      compress({4, 4, on_device(std::vector<Index>{0, 1, 2}),
                on_device(std::vector<Index>{1, 2, 3}), on_device(std::vector{5.0, 6.0, 7.0})},
               device(), {.mirror = true}),
      device(), {.directed = false});

  const auto [part, vertices] = graph::subgraph_where(path, on_device(Flags{1, 0, 9, 1}));
  EXPECT_THAT(vertices.to_vector(), ElementsAre(0, 2, 3));
  EXPECT_THAT(graph::adjacency_matrix(part).offsets.to_vector(), ElementsAre(0, 0, 1, 2));
  const graph::Graph ends = graph::edge_subgraph(path, on_device(Flags{1, 1, 0, 0, 1, 1}));
  EXPECT_THAT(graph::edge_list(ends).values.to_vector(), ElementsAre(5, 7));

  EXPECT_THROW(graph::edge_subgraph(path, on_device(Flags{1, 0, 0, 0, 0, 0})), InputError);
  EXPECT_THROW(graph::subgraph_where(path, on_device(Flags{1})), InputError);
  EXPECT_THROW(graph::subgraph(path, on_device(std::vector<Index>{1, 4})), InputError);
}

TEST(Placement, OnlyMuchWorkIsWorthAGpu) {
  const io::GraphSize tiny{.vertices = 3, .arcs = 6};
  const io::GraphSize middling{.vertices = 8000, .arcs = 400'000, .is_sorted = true};
  const io::GraphSize large{.vertices = 4'000'000, .arcs = 128'000'000};
  EXPECT_FALSE(graph::is_worth_a_gpu({tiny, 100}, 1));
  EXPECT_FALSE(graph::is_worth_a_gpu({middling, 1}, 16));
  EXPECT_EQ(graph::is_worth_a_gpu({middling, 3 * 8000}, 16), YOKE_HAS_CUDA != 0);
  EXPECT_EQ(graph::is_worth_a_gpu({large, 50}, 16), YOKE_HAS_CUDA != 0);
}

}  // namespace
}  // namespace yoke::test
