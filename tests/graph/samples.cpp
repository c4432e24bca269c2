#include "samples.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <random>
#include <tuple>

namespace yoke::test {
namespace {

using Random = std::mt19937_64;
using Weigh = std::function<double(Random&)>;

double whole_weight(Random& random) { return static_cast<double>(random() % 100 + 1); }
double real_weight(Random& random) { return static_cast<double>(random() % 100000) / 7000; }
double often_zero(Random& random) { return static_cast<double>(random() % 2); }

/// With `skew` above 1, a few vertices get most of the arcs. Loops and lone vertices occur.
Sample random_graph(std::string name, Vertex vertices, Offset count, int skew, bool directed,
                    const Weigh& weigh) {
  Random random(vertices + count);
  const auto pick = [&] {
    Offset bound = vertices;
    for (int i = 0; i < skew; ++i) bound = random() % bound + 1;
    return static_cast<Vertex>(bound * 7919 % vertices);
  };
  std::vector<Arc> arcs(count);
  for (Arc& arc : arcs) arc = {pick(), pick(), weigh(random)};
  return sample_of(std::move(name), vertices, std::move(arcs), directed);
}

/// Two hubs whose lists are longer than any warp takes, on a rim.
Sample wheel(Vertex rim) {
  Random random(rim);
  std::vector<Arc> arcs;
  for (Vertex v = 0; v < rim; ++v) {
    arcs.push_back({rim, v, whole_weight(random)});
    if (v % 2 == 0) arcs.push_back({v, rim + 1, whole_weight(random)});
    if (v % 5 != 0) arcs.push_back({v, (v + 1) % rim, whole_weight(random)});
  }
  return sample_of("wheel", rim + 2, std::move(arcs), true);
}

/// Cycles of three, each with an arc to the one before: many levels, and many strong components.
Sample necklace(Vertex cycles) {
  std::vector<Arc> arcs;
  for (Vertex v = 0; v < 3 * cycles; ++v) {
    arcs.push_back({v, v / 3 * 3 + (v + 1) % 3, 4e9});
    if (v % 3 == 2 && v > 3) arcs.push_back({v, v - 5, 0.5});
  }
  arcs.push_back({3 * cycles - 1, 3 * cycles - 2, 1e15});
  return sample_of("necklace", 3 * cycles, std::move(arcs), true);
}

Sample road(Vertex side) {
  Random random(side);
  std::vector<Arc> arcs;
  for (Vertex v = 0; v < side * side; ++v) {
    if (v % side + 1 < side && random() % 4 != 0) arcs.push_back({v, v + 1, whole_weight(random)});
    if (v / side + 1 < side && random() % 4 != 0)
      arcs.push_back({v, v + side, whole_weight(random)});
  }
  return sample_of("road", side * side, std::move(arcs), false);
}

Sample without_weights(Sample sample) {
  sample.lists.weights.clear();
  return sample;
}

}  // namespace

Sample sample_of(std::string name, Vertex vertices, std::vector<Arc> arcs, bool directed) {
  for (std::size_t i = 0, listed = arcs.size(); !directed && i < listed; ++i) {
    arcs.push_back({arcs[i].to, arcs[i].from, arcs[i].weight});
  }
  std::ranges::sort(arcs, {}, [](const Arc& a) { return std::tuple(a.from, a.to, a.weight); });
  const auto repeats = std::ranges::unique(arcs, {}, [](Arc a) { return std::pair(a.from, a.to); });
  arcs.erase(repeats.begin(), repeats.end());
  reference::Lists lists{std::vector<Offset>(vertices + 1), {}, {}};
  for (const Arc& arc : arcs) {
    ++lists.offsets[arc.from + 1];
    lists.targets.push_back(arc.to);
    lists.weights.push_back(arc.weight);
  }
  std::partial_sum(lists.offsets.begin(), lists.offsets.end(), lists.offsets.begin());
  return {std::move(name), directed, std::move(lists)};
}

Sample lattice(Vertex side) {
  std::vector<Arc> arcs;
  for (Vertex v = 0; v < side * side; ++v) {
    if (v % side + 1 < side) arcs.push_back({v, v + 1});
    if (v / side + 1 < side) arcs.push_back({v, v + side});
  }
  return sample_of("lattice", side * side, std::move(arcs), false);
}

const std::vector<Sample>& samples() {
  static const std::vector<Sample> all{
      sample_of("one vertex", 1, {}, false),
      sample_of("one loop", 3, {{1, 1}}, true),
      random_graph("tiny", 33, 60, 1, true, real_weight),
      random_graph("sparse", 3001, 3500, 1, false, whole_weight),
      random_graph("zero weights", 2000, 6000, 1, true, often_zero),
      without_weights(random_graph("dense", 300, 25000, 1, false, whole_weight)),
      random_graph("uniform", 20000, 120000, 1, false, real_weight),
      random_graph("skewed", 12000, 60000, 4, false, whole_weight),
      random_graph("skewed and directed", 9000, 50000, 3, true, real_weight),
      wheel(20000),
      necklace(200),
      road(70),
  };
  return all;
}

const std::vector<std::pair<std::string, graph::RunOptions>>& tunings() {
  using graph::Balance;
  using graph::Choice;
  using graph::Direction;
  static const std::vector<std::pair<std::string, graph::RunOptions>> all{
      {"defaults", {}},
      {"pull, in slices",
       {{.direction = Direction::pull,
         .pile_width = 3,
         .overlap = Choice::on,
         .list_touched = Choice::off,
         .replicate_hubs = Choice::off}}},
      {"whole lists, atomics, listed halo",
       {{.direction = Direction::push,
         .balance = Balance::vertices,
         .idempotence = Choice::off,
         .list_touched = Choice::on}}},
      {"equal shares, marks, listed halo, replicas",
       {{.direction = Direction::push,
         .balance = Balance::edges,
         .idempotence = Choice::on,
         .list_touched = Choice::on,
         .replicate_hubs = Choice::on}}},
      {"one pile, all the memory, looking ahead",
       {{.pile_width = std::numeric_limits<double>::infinity(),
         .just_enough_memory = false,
         .overlap = Choice::on}}},
      {"a size that is too small, host loop, looking ahead",
       {{.just_enough_memory = false,
         .frontier_size = 1,
         .device_loop = false,
         .overlap = Choice::on,
         .list_touched = Choice::on}}},
  };
  return all;
}

void GraphTest::SetUp() {
  if (GetParam().cuda && Device::cuda_count() == 0) GTEST_SKIP() << "there is no GPU";
}

const Device& GraphTest::device() {
  // More threads than most machines that run the tests have, to bring out races.
  static const Device cpu = Device::cpu(3);
  if (!GetParam().cuda) return cpu;
  static const Device gpu = Device::cuda();
  return gpu;
}

Group GraphTest::group() {
  const Place& place = GetParam();
  if (place.parts == 1) return device();
  if (!place.cuda) return Group::of_parts(device(), place.parts);
  static std::vector<Device> gpus;
  while (std::ssize(gpus) < place.parts) gpus.push_back(Device::cuda(0, 2));
  return Group(std::vector(gpus.begin(), gpus.begin() + place.parts));
}

graph::Graph load_on(const Group& group, const Sample& sample, graph::Partitioner partitioner) {
  const reference::Lists& lists = sample.lists;
  const Device host = group.devices().front().host();
  return {{lists.size(), lists.size(), Buffer<Offset>(host, lists.offsets),
           Buffer<Index>(host, lists.targets), Buffer<double>(host, lists.weights)},
          group,
          {.directed = sample.directed, .partitioner = partitioner}};
}

graph::Graph GraphTest::load(const Sample& sample) {
  return load_on(group(), sample, GetParam().partitioner);
}

}  // namespace yoke::test
