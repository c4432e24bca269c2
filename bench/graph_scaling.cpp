// A projection of scaling to many GPUs, from one. The parts take turns on it, so each is timed as
// if it had a GPU to itself, and a model of the network gives the time for the bytes that they
// send.
//
// usage: graph_scaling [strong|weak-edge|weak-vertex [SCALE [PARTS…]]]
//        graph_scaling cpu SCALE
//
// `cpu` prints lines of JSON for ranks.py. Alone, it times 4 threads and projects 4 parts of 4
// threads each. Under mpirun, it times ranks of 4 threads.

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <fmt/format.h>

#include <yoke/core/detail/draws.hpp>
#include <yoke/core/detail/loops.hpp>
#include <yoke/core/ranks.hpp>
#include <yoke/graph/betweenness.hpp>
#include <yoke/graph/bfs.hpp>
#include <yoke/graph/components.hpp>
#include <yoke/graph/generate.hpp>
#include <yoke/graph/pagerank.hpp>
#include <yoke/graph/shares.hpp>
#include <yoke/graph/sssp.hpp>
#include <yoke/graph/transform.hpp>

#include "measure.hpp"
#include "projection.hpp"

namespace yoke::bench {
namespace {

using graph::Graph;
using graph::RunOptions;

/// What a run calls as it goes. Its result stays on the parts until it is gathered.
struct Observer {
  std::function<void()> computed = [] {};
  std::function<void()> gathered;    ///< If it is null, the result is never gathered.
  Buffer<double>* answer = nullptr;  ///< On the host, and only in the first rank.
};

struct Algorithm {
  const char* name;
  std::function<void(const Graph&, const Observer&)> run;
};

template <class Call, class Result, class T>
Algorithm algorithm(const char* name, Buffer<T> Result::* member, Call call) {
  return {name, [call, member](const Graph& graph, const Observer& observer) {
            graph::PartResults parts;
            const Result result = call(graph, RunOptions{.on_parts = &parts});
            graph.device().synchronize();
            observer.computed();
            if (!observer.gathered) return;
            Buffer<T> whole = parts.shares(result, member).gather();
            observer.gathered();
            if (observer.answer == nullptr) return;
            const Device host = graph.group().host();
            whole = std::move(whole).move_to(host);
            *observer.answer = Buffer<double>(host, whole.size());
            detail::for_each_index(host, whole.size(), [&](std::size_t v) {
              observer.answer->data()[v] = whole.data()[v];
            });
          }};
}

std::vector<Algorithm> algorithms() {
  using Run = const RunOptions&;
  return {
      algorithm("BFS", &graph::BfsResult::depths,
                [](const Graph& g, Run run) { return bfs(g, g.busiest_vertex(), {.run = run}); }),
      algorithm("SSSP", &graph::SsspResult::distances,
                [](const Graph& g, Run run) { return sssp(g, g.busiest_vertex(), {.run = run}); }),
      algorithm("components", &graph::ComponentsResult::components,
                [](const Graph& g, Run run) { return connected_components(g, {.run = run}); }),
      algorithm("betweenness", &graph::BetweennessResult::centralities,
                [](const Graph& g, Run run) {
                  return betweenness(g, {.source = g.busiest_vertex(), .run = run});
                }),
      algorithm(
          "PageRank", &graph::PageRankResult::ranks,
          [](const Graph& g, Run run) { return pagerank(g, {.iterations = 20, .run = run}); }),
      algorithm("SSSP without replicas", &graph::SsspResult::distances,
                [](const Graph& g, RunOptions run) {
                  run.tuning.replicate_hubs = graph::Choice::off;
                  return sssp(g, g.busiest_vertex(), {.run = run});
                })};
}

/// On the host. A GPU draws the usual graphs, if there is one.
Csr<double> kronecker(unsigned scale, Offset edges_each, const Device& best) {
  const Device host = best.host();
  Csr<double> arcs;
  if (edges_each == 16) {
    const Graph drawn = graph::kronecker(scale, best);
    const Csr<double> lent = adjacency_matrix(drawn);
    arcs = {lent.rows, lent.cols, lent.offsets.copy_to(host), lent.columns.copy_to(host), {}};
  } else {
    arcs = compress(detail::draws::kronecker(scale, edges_each << scale, host), host,
                    {Repeats::min, true});
  }
  detail::draws::give_values(arcs, host, [](Offset from, Offset to) {
    return static_cast<double>(1 + detail::mix(std::min(from, to), std::max(from, to)) % 255);
  });
  return arcs;
}

/// `arcs` must outlive it.
Graph graph_of(const Csr<double>& arcs, const Group& group) {
  const Device host = group.host();
  return {Csr<double>{arcs.rows, arcs.cols, detail::borrowed(arcs.offsets, host),
                      detail::borrowed(arcs.columns, host), detail::borrowed(arcs.values, host)},
          group,
          {.directed = false}};
}

struct Timed {
  double seconds = INFINITY;
  double first_seconds = 0;
  double with_gathering = INFINITY;
  Buffer<double> answer;
};

/// The least of some runs, each until the slowest rank is done.
Timed time_runs(const Algorithm& algorithm, const Graph& graph, int runs) {
  Timed timed;
  for (int run = 0; run < runs; ++run) {
    ranks::barrier();
    const auto start = std::chrono::steady_clock::now();
    const auto note = [&](double& least) {
      ranks::barrier();
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      least = std::min(least, taken.count());
    };
    algorithm.run(graph, {[&] { note(timed.seconds); }, [&] { note(timed.with_gathering); },
                          run + 1 == runs ? &timed.answer : nullptr});
    if (run == 0) timed.first_seconds = timed.seconds;
  }
  return timed;
}

struct Projected {
  Projection computing;
  double with_gathering = 0;
  Offset bytes = 0;
};

/// From some runs, whose answer must be that of one device.
Projected project_runs(const Algorithm& algorithm, const Graph& split, const Buffer<double>& right,
                       int runs) {
  std::vector<PartUsage> computing;
  std::vector<PartUsage> before_gathering;
  std::vector<PartUsage> gathering;
  const auto note = [&](std::vector<PartUsage>& best) {
    const std::vector<PartUsage> next = split.group().usage();
    split.group().begin_work(0, true);
    if (keep_least(best, next)) return;
    if (best.empty() || project(next).seconds() < project(best).seconds()) best = next;
  };
  Buffer<double> found;
  split.group().begin_work(0, true);
  // These are kept apart, as a GPU's pool must remap its memory after it has held a whole result.
  for (int run = 0; run < runs; ++run) algorithm.run(split, {[&] { note(computing); }});
  for (int run = 0; run < runs; ++run) {
    algorithm.run(split, {[&] { note(before_gathering); }, [&] { note(gathering); },
                          run + 1 == runs ? &found : nullptr});
  }
  const auto agree = [](double a, double b) { return a == b || std::abs(a - b) <= 1e-6 * b; };
  if (!std::ranges::equal(found.span(), right.span(), agree)) {
    throw Error(fmt::format("{} is wrong in {} parts", algorithm.name, split.parts()));
  }
  Projected projected{project(computing),
                      project(before_gathering).seconds() + project(gathering).seconds()};
  for (const PartUsage& part : computing) projected.bytes += part.bytes_sent;
  for (std::size_t i = 0; i < projected.computing.supersteps && std::getenv("YOKE_BENCH_STEPS");
       ++i) {
    double busy = 0;
    for (const PartUsage& part : computing) busy = std::max(busy, part.supersteps[i].busy_seconds);
    fmt::print(stderr, "{:.0f}{}", 1e6 * busy,
               i + 1 < projected.computing.supersteps ? " " : " µs\n");
  }
  return projected;
}

std::vector<Timed> time_all(const Graph& whole, int runs) {
  std::vector<Timed> all;
  for (const Algorithm& each : algorithms()) all.push_back(time_runs(each, whole, runs));
  return all;
}

void project_gpus(const std::string& kind, unsigned scale, const std::vector<unsigned>& counts) {
  Csr<double> arcs = kronecker(scale, 16, Device::best());
  const auto base_arcs = static_cast<double>(arcs.entries());
  // Each Device keeps the memory that it has used, so each step opens its own.
  const std::vector<Timed> alone = time_all(graph_of(arcs, Device::best()), 3);
  Table table;
  for (const unsigned parts : counts) {
    std::vector<Timed> grown;
    if (kind != "strong") {
      arcs = kronecker(scale + (kind == "weak-vertex" ? std::bit_width(parts - 1) : 0),
                       kind == "weak-edge" ? 16 * parts : 16, Device::best());
      grown = time_all(graph_of(arcs, Device::best()), 1);
    }
    std::vector<Device> devices;
    while (devices.size() < parts) devices.push_back(Device::best());
    const Graph split = graph_of(arcs, Group(devices));
    table.add_column(std::to_string(parts));
    for (std::size_t i = 0; const Algorithm& each : algorithms()) {
      const Projected time =
          project_runs(each, split, (grown.empty() ? alone : grown)[i].answer, 4);
      const Projection& own = time.computing;
      const double one = alone[i++].seconds;
      fmt::print(stderr,
                 "one device {} ms; {} supersteps: busy {}, collectives {}, sending {}; {} MB\n",
                 digits(1e3 * one), own.supersteps, digits(1e3 * own.busy),
                 digits(1e3 * own.collective), digits(1e3 * own.sending), time.bytes / 1000000);
      // The speed-up is in arcs a second, over one device on the first graph.
      const double work = static_cast<double>(split.arcs()) / base_arcs * one;
      table.set(each.name,
                fmt::format("{:.2f} ({:.2f})", work / own.seconds(), work / time.with_gathering));
    }
  }
  table.print(fmt::format("{}, projected from {} (with gathering)", kind, Device::best().model()));
}

void measure_cpus(unsigned scale) {
  constexpr int threads = 4;
  constexpr int parts = 4;
  constexpr int runs = 3;
  const Csr<double> arcs = kronecker(scale, 16, Device::best());
  const Group group = Group::of_ranks(Device::cpu(threads));
  const Graph graph = graph_of(arcs, group);
  std::optional<Graph> split;
  if (group.size() == 1)
    split = graph_of(arcs, Group::of_parts(Device::cpu(parts * threads), parts));
  std::vector<Algorithm> searches = algorithms();
  searches.resize(3);
  for (const Algorithm& each : searches) {
    const Timed timed = time_runs(each, graph, runs);
    if (!group.is_first()) continue;
    const Offset digest = detail::sum_over(group.host(), timed.answer.size(), [&](std::size_t v) {
      return detail::mix(v, std::bit_cast<std::uint64_t>(timed.answer.data()[v]));
    });
    const double projected =
        split ? project_runs(each, *split, timed.answer, runs).computing.seconds() : 0;
    fmt::print(R"({{"name": "{}", "seconds": {}, "first_seconds": {}, "with_gathering": {}, )"
               R"("projected": {}, "digest": {}}})"
               "\n",
               each.name, timed.seconds, timed.first_seconds, timed.with_gathering, projected,
               digest);
    std::fflush(stdout);
  }
}

void run(const std::vector<std::string>& words) {
  const std::string& kind = words[0];
  if (kind != "strong" && kind != "weak-edge" && kind != "weak-vertex" && kind != "cpu") {
    throw InputError("name the scaling: strong, weak-edge, weak-vertex or cpu");
  }
  const unsigned scale = words.size() > 1        ? std::stoi(words[1])
                         : kind == "weak-edge"   ? 18
                         : kind == "weak-vertex" ? 19
                                                 : 24;
  if (kind == "cpu") return measure_cpus(scale);
  std::vector<unsigned> counts{2, 4, 8, 16, 32, 64};
  if (words.size() > 2) counts.clear();
  for (std::size_t i = 2; i < words.size(); ++i) counts.push_back(std::stoi(words[i]));
  project_gpus(kind, scale, counts);
}

}  // namespace
}  // namespace yoke::bench

int main(int argc, char** argv) {
  return yoke::bench::run_benchmark({argv, static_cast<std::size_t>(argc)}, {"strong"},
                                    yoke::bench::run);
}
