// A projection of scaling to many GPUs, from one. The parts take turns on it, so each is timed as
// if it had a GPU to itself, and a model of the network gives the time for the bytes that they
// send.
//
// usage: graph_scaling [strong|weak-edge|weak-vertex [SCALE [PARTS…]]]

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include <fmt/format.h>

#include <yoke/core/detail/draws.hpp>
#include <yoke/graph/betweenness.hpp>
#include <yoke/graph/bfs.hpp>
#include <yoke/graph/components.hpp>
#include <yoke/graph/pagerank.hpp>
#include <yoke/graph/sssp.hpp>

#include "measure.hpp"
#include "projection.hpp"

namespace yoke::bench {
namespace {

using graph::Graph;

struct Algorithm {
  const char* name;
  /// Runs it, calls `done`, and then fetches the result.
  std::function<std::vector<double>(const Graph&, const std::function<void()>& done)> run;
};

template <class Call>
Algorithm algorithm(const char* name, Call call) {
  return {name, [call](const Graph& graph, const std::function<void()>& done) {
            const auto result = call(graph);
            graph.device().synchronize();
            done();
            const auto values = result.to_vector();
            return std::vector<double>(values.begin(), values.end());
          }};
}

std::vector<Algorithm> algorithms() {
  return {
      algorithm("BFS", [](const Graph& g) { return bfs(g, g.busiest_vertex()).depths; }),
      algorithm("SSSP", [](const Graph& g) { return sssp(g, g.busiest_vertex()).distances; }),
      algorithm("components", [](const Graph& g) { return connected_components(g).components; }),
      algorithm("betweenness",
                [](const Graph& g) { return betweenness(g, {g.busiest_vertex()}).centralities; }),
      algorithm("PageRank", [](const Graph& g) { return pagerank(g, {.iterations = 20}).ranks; })};
}

Csr<double> kronecker(unsigned scale, Offset edges_each, const Device& host) {
  Csr<double> arcs = compress(detail::draws::kronecker(scale, edges_each << scale, host), host,
                              {Repeats::min, true});
  detail::draws::give_values(arcs, host, [](Offset from, Offset to) {
    return static_cast<double>(1 + detail::mix(std::min(from, to), std::max(from, to)) % 255);
  });
  return arcs;
}

Csr<double> copy_of(const Csr<double>& arcs, const Device& host) {
  return {arcs.rows, arcs.cols, arcs.offsets.copy_to(host), arcs.columns.copy_to(host),
          arcs.values.copy_to(host)};
}

/// From four runs, whose answer must be that of one device.
Projection measure(const Algorithm& algorithm, const Graph& split,
                   const std::vector<double>& right) {
  std::vector<PartUsage> best;
  for (int run = 0; run < 4; ++run) {
    split.group().begin_work(0, true);
    const std::vector<double> found = algorithm.run(split, [&] {
      const std::vector<PartUsage> next = split.group().usage();
      if (keep_least(best, next)) return;
      if (best.empty() || project(next).seconds() < project(best).seconds()) best = next;
    });
    const auto agree = [](double a, double b) { return a == b || std::abs(a - b) <= 1e-6 * b; };
    if (!std::ranges::equal(found, right, agree)) {
      throw Error(fmt::format("{} is wrong in {} parts", algorithm.name, split.parts()));
    }
  }
  return project(best);
}

double seconds_alone(const Algorithm& algorithm, const Graph& whole, std::vector<double>& result) {
  std::chrono::duration<double> best{INFINITY};
  for (int run = 0; run < 3; ++run) {
    const auto start = std::chrono::steady_clock::now();
    result = algorithm.run(whole, [&] {
      best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
    });
  }
  return best.count();
}

void run(const std::vector<std::string>& words) {
  const std::string& kind = words[0];
  if (kind != "strong" && kind != "weak-edge" && kind != "weak-vertex") {
    throw InputError("name the scaling: strong, weak-edge or weak-vertex");
  }
  const unsigned scale = words.size() > 1      ? std::stoi(words[1])
                         : kind == "strong"    ? 24
                         : kind == "weak-edge" ? 18
                                               : 19;
  std::vector<unsigned> counts{2, 4, 8, 16, 32, 64};
  if (words.size() > 2) counts.clear();
  for (std::size_t i = 2; i < words.size(); ++i) counts.push_back(std::stoi(words[i]));

  const Device device = Device::best();
  const Device host = device.host();
  const auto graph_for = [&](unsigned parts) {
    return kronecker(scale + (kind == "weak-vertex" ? std::bit_width(parts - 1) : 0),
                     kind == "weak-edge" ? 16 * parts : 16, host);
  };
  Csr<double> arcs = graph_for(1);
  const Graph base(copy_of(arcs, host), device, {.directed = false});
  std::vector<Device> devices;
  Table table;
  for (const unsigned parts : counts) {
    if (kind != "strong") arcs = graph_for(parts);
    while (devices.size() < parts)
      devices.push_back(device.is_cuda() ? Device::cuda() : Device::cpu());
    const Graph whole =
        kind == "strong" ? base : Graph(copy_of(arcs, host), device, {.directed = false});
    const Graph split(copy_of(arcs, host),
                      Group(std::vector(devices.begin(), devices.begin() + parts)),
                      {.directed = false});
    // The speed-up is in arcs a second, over one device on the first graph.
    const double growth = static_cast<double>(split.arcs()) / static_cast<double>(base.arcs());
    table.add_column(std::to_string(parts));
    for (const Algorithm& each : algorithms()) {
      std::vector<double> right;
      const double alone = seconds_alone(each, base, right);
      if (kind != "strong") right = each.run(whole, [] {});
      const Projection time = measure(each, split, right);
      fmt::print(stderr, "one device {} ms; {} stretches: busy {}, meeting {}, sending {}\n",
                 digits(1e3 * alone), time.supersteps, digits(1e3 * time.busy),
                 digits(1e3 * time.collective), digits(1e3 * time.sending));
      table.set(each.name, fmt::format("{:.2g}", growth * alone / time.seconds()));
    }
  }
  table.print(fmt::format("{}, projected from {}", kind, device.model()));
}

}  // namespace
}  // namespace yoke::bench

int main(int argc, char** argv) {
  return yoke::bench::run_benchmark({argv, static_cast<std::size_t>(argc)}, {"strong"},
                                    yoke::bench::run);
}
