#include "graph_cells.hpp"

#include <algorithm>
#include <chrono>
#include <random>
#include <thread>

#include <fmt/format.h>

#include <yoke/graph/betweenness.hpp>
#include <yoke/graph/bfs.hpp>
#include <yoke/graph/components.hpp>
#include <yoke/graph/generate.hpp>
#include <yoke/graph/kcore.hpp>
#include <yoke/graph/pagerank.hpp>
#include <yoke/graph/run.hpp>
#include <yoke/graph/sssp.hpp>
#include <yoke/graph/triangles.hpp>
#include <yoke/io/matrix_file.hpp>

#include "../examples/hops.hpp"
#include "../tests/graph/reference.hpp"

namespace yoke::bench {
namespace {

namespace reference = test::reference;
using graph::Tuning;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr std::uint32_t pagerank_iterations = 20;
/// A cell is run until it has had this long or this many runs, and at least three times.
constexpr Milliseconds time_for_a_cell{300};
constexpr std::size_t max_runs = 21;

/// Times `call` from its start, allocation included, until its result is ready on the device.
template <class Call, class Check>
Measurement measure(const Workload& workload, const char* what, Call call, Check is_right) {
  const Device& device = workload.graph.device();
  const auto check = [&](const auto& result) {
    if (!is_right(result.to_vector())) throw Error(workload.name + ": " + what + " is wrong");
  };
  const auto timed = [&](Milliseconds& time) {
    const auto start = std::chrono::steady_clock::now();
    auto result = call();
    device.synchronize();
    time = std::chrono::steady_clock::now() - start;
    return result;
  };
  Milliseconds first{};
  check(timed(first));
  device.memory().begin_work();
  std::vector<Milliseconds> times;
  for (Milliseconds total{0};;) {
    const auto result = timed(times.emplace_back());
    total += times.back();
    if (times.size() < 3 || (times.size() < max_runs && total < time_for_a_cell)) continue;
    check(result);
    std::ranges::sort(times);
    return {times[times.size() / 2].count(), first.count(), device.memory().peak()};
  }
}

template <class T>
auto equals(const std::vector<T>& expected) {
  return [&](const std::vector<T>& found) { return found == expected; };
}

auto is_within(double tolerance, const std::vector<double>& expected) {
  return [&, tolerance](const std::vector<double>& found) {
    return reference::worst_error(found, expected, 1e-12) < tolerance;
  };
}

Csr<double> matrix_of(const reference::Lists& lists, const Device& host) {
  return {lists.size(), lists.size(), Buffer<Offset>(host, lists.offsets),
          Buffer<Index>(host, lists.targets), Buffer<double>(host, lists.weights)};
}

reference::Lists random_half(const reference::Lists& lists) {
  std::mt19937 random(1);
  reference::Lists half{{0}};
  for (graph::Vertex v = 0; v < lists.size(); ++v) {
    for (const graph::Vertex w : lists[v]) {
      if (random() % 2 == 0) half.targets.push_back(w);
    }
    half.offsets.push_back(half.targets.size());
  }
  return half;
}

Workload with_answers(const std::string& name, const reference::Lists& lists,
                      const reference::Lists& directed, const Device& device) {
  Workload workload{name,
                    graph::Graph(matrix_of(lists, device.host()), device, {.directed = false}),
                    graph::Graph(matrix_of(directed, device.host()), device),
                    {}};
  const graph::Vertex source = workload.graph.busiest_vertex();
  Answers& answers = workload.answers;
  std::jthread references[] = {
      std::jthread([&] { answers.depths = reference::depths(lists, source); }),
      std::jthread([&] { answers.distances = reference::distances(lists, source); }),
      std::jthread([&] { answers.dependencies = reference::dependencies(lists, source); }),
      std::jthread([&] { answers.components = reference::weak_components(lists); }),
      std::jthread([&] { answers.strong_components = reference::strong_components(directed); }),
      std::jthread([&] { answers.cores = reference::cores(lists); }),
      std::jthread([&] {
        answers.ranks = reference::ranks(lists, lists, {pagerank_iterations});
        answers.triangles = reference::triangles(lists);
      })};
  for (std::jthread& thread : references) thread.join();
  return workload;
}

}  // namespace

Workload make_workload(const std::string& name, const Device& device) {
  const reference::Lists lists = reference::lists_of(graph::generate(name, device.host()));
  return with_answers(name, lists, random_half(lists), device);
}

Workload read_workload(const std::filesystem::path& file, const Device& device) {
  const reference::Lists lists = reference::lists_of(io::read_matrix(file, device.host()).matrix);
  return with_answers(file.stem(), reference::simple(lists), lists, device);
}

std::string digits(double value) {
  return fmt::format(fmt::runtime(value < 100 ? "{:.3g}" : "{:.0f}"), value);
}

Measurement bfs_cell(const Workload& w, const Tuning& tuning) {
  const auto call = [&] {
    return bfs(w.graph, w.graph.busiest_vertex(), {.run = {tuning}}).depths;
  };
  return measure(w, "BFS", call, equals(w.answers.depths));
}

Measurement user_bfs_cell(const Workload& w, const Tuning& tuning) {
  const auto search = [&](auto& engine) { return hops(engine, w.graph.busiest_vertex()); };
  const auto call = [&] { return run_linked(w.graph, search, {tuning}); };
  return measure(w, "a user's BFS", call, equals(w.answers.depths));
}

Measurement sssp_cell(const Workload& w, const Tuning& tuning) {
  const auto call = [&] {
    return sssp(w.graph, w.graph.busiest_vertex(), {.run = {tuning}}).distances;
  };
  return measure(w, "SSSP", call, equals(w.answers.distances));
}

Measurement betweenness_cell(const Workload& w, const Tuning& tuning) {
  const auto call = [&] {
    return betweenness(w.graph, {.source = w.graph.busiest_vertex(), .run = {tuning}}).centralities;
  };
  return measure(w, "betweenness", call, is_within(1e-10, w.answers.dependencies));
}

Measurement pagerank_cell(const Workload& w, const Tuning& tuning) {
  const auto call = [&] {
    return pagerank(w.graph, {.iterations = pagerank_iterations, .run = {tuning}}).ranks;
  };
  Measurement all = measure(w, "PageRank", call, is_within(1e-7, w.answers.ranks));
  all.milliseconds /= pagerank_iterations;
  return all;
}

Measurement components_cell(const Workload& w, const Tuning& tuning) {
  const auto call = [&] { return connected_components(w.graph, {{tuning}}).components; };
  return measure(w, "the components", call, equals(w.answers.components));
}

Measurement strong_components_cell(const Workload& w, const Tuning& tuning) {
  const auto call = [&] { return strong_components(w.directed, {{tuning}}).components; };
  return measure(w, "the strong components", call, equals(w.answers.strong_components));
}

Measurement triangles_cell(const Workload& w, const Tuning& tuning) {
  const auto call = [&] { return triangles(w.graph, {{tuning}}).triangles; };
  return measure(w, "the count of triangles", call, equals(w.answers.triangles));
}

Measurement kcore_cell(const Workload& w, const Tuning& tuning) {
  const auto call = [&] { return kcore(w.graph, {{tuning}}).cores; };
  return measure(w, "the k-core", call, equals(w.answers.cores));
}

}  // namespace yoke::bench
