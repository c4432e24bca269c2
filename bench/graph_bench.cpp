// usage: graph_bench [SCALE [cpu]]
//
// Prints, as Markdown, the time of each algorithm on kron-, urand- and road-SCALE, beside the
// peers' at scale 22, and on a GPU what each of the engine's optimisations buys. At that scale a
// GPU is also set beside specialised codes, on the real graphs in $YOKE_TEST_DATA too. Every answer
// is checked.

#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <future>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "graph_cells.hpp"
#include "graph_specialists.hpp"

namespace yoke::bench {
namespace {

using graph::Balance;
using graph::Choice;
using graph::Direction;
using Workloads = std::array<Workload, 3>;
using Times = std::array<double, 3>;

constexpr int peers_scale = 22;
constexpr double absent = std::numeric_limits<double>::quiet_NaN();

/// The peers' milliseconds on kron-22, urand-22 and road-22; docs/benchmarks.md has their source.
struct Row {
  const char* name;
  Cell* cell;
  Times gunrock;
  Times gap;
  bool peers_strongest = false;  ///< On the first two graphs.
};

constexpr Times none{absent, absent, absent};
constexpr std::array rows{
    Row{"BFS", bfs_cell, {0.67, 0.90, 388}, {24.5, 32.5, 115}, true},
    Row{"SSSP", sssp_cell, {7.5, 17.4, 603}, {252, 412, 65}, true},
    Row{"betweenness, one source", betweenness_cell, {8.3, 7.5, absent}, {507, 771, 221}, true},
    Row{"PageRank, one iteration", pagerank_cell, {1.85, 1.91, 0.30}, none, true},
    Row{"components", components_cell, none, {42.5, 70, 34}},
    Row{"triangles", triangles_cell, {3231, 16.6, 0.51}, none},
    Row{"k-core", kcore_cell, {2504, 71, 8.3}, none},
};

struct Variant {
  const char* name;
  Cell* cell;
  graph::Tuning tuning;
};

constexpr std::array variants{
    Variant{"BFS", bfs_cell, {}},
    Variant{"– written by a user", user_bfs_cell, {}},
    Variant{"– loop on the host", bfs_cell, {.device_loop = false}},
    Variant{"– all the memory at once", bfs_cell, {.just_enough_memory = false}},
    Variant{"– pull only", bfs_cell, {.direction = Direction::pull}},
    Variant{"– push only", bfs_cell, {.direction = Direction::push}},
    Variant{"– push, thread, warp and block", bfs_cell, {Direction::push, Balance::vertices}},
    Variant{"– push, equal shares", bfs_cell, {Direction::push, Balance::edges}},
    Variant{"– push, idempotent", bfs_cell, {Direction::push, Balance::automatic, Choice::on}},
    Variant{"– push, atomic", bfs_cell, {Direction::push, Balance::automatic, Choice::off}},
    Variant{"SSSP", sssp_cell, {}},
    Variant{"– one pile", sssp_cell, {.pile_width = std::numeric_limits<double>::infinity()}},
    Variant{"PageRank, one iteration", pagerank_cell, {}},
    Variant{"– thread, warp and block", pagerank_cell, {.balance = Balance::vertices}},
    Variant{"– equal shares", pagerank_cell, {.balance = Balance::edges}},
};

void print_head(std::string_view corner, const Workloads& workloads) {
  fmt::print("\n| {} | {} | {} | {} |\n| --- | --- | --- | --- |\n", corner, workloads[0].name,
             workloads[1].name, workloads[2].name);
}

/// A GPU is set against the better of the two peers, and the CPU against GAP.
void print_algorithms(const Workloads& workloads, bool with_peers, bool cuda) {
  print_head(with_peers ? "ms (peer's ms, speed-up)" : "ms", workloads);
  GeometricMean all;
  GeometricMean strongest;
  for (const Row& row : rows) {
    std::string line = fmt::format("| {} |", row.name);
    for (std::size_t i = 0; i < workloads.size(); ++i) {
      const double ours = row.cell(workloads.at(i), {}).milliseconds;
      const double peer = std::fmin(cuda ? row.gunrock.at(i) : absent, row.gap.at(i));
      line += fmt::format(" {}", digits(ours));
      if (with_peers && !std::isnan(peer)) {
        line += fmt::format(" ({} {}, {:.1f}×)", peer == row.gap.at(i) ? "GAP" : "Gunrock", peer,
                            peer / ours);
        all.add(peer / ours);
        if (row.peers_strongest && i < 2) strongest.add(peer / ours);
      }
      line += " |";
    }
    fmt::print("{}\n", line);
    std::fflush(stdout);
  }
  if (!with_peers) return;
  fmt::print("\nGeometric mean of the speed-ups: {:.2f}. ", all.value());
  fmt::print("On the first four rows of kron and urand: {:.2f}.\n", strongest.value());
}

void print_variants(const Workloads& workloads, std::size_t count) {
  print_head("ms, peak memory", workloads);
  for (const Variant& variant : std::span(variants).first(count)) {
    fmt::print("| {} |", variant.name);
    for (const Workload& workload : workloads) {
      const Measurement found = variant.cell(workload, variant.tuning);
      fmt::print(" {}, {} MiB |", digits(found.milliseconds), found.peak_bytes >> 20);
    }
    fmt::print("\n");
    std::fflush(stdout);
  }
}

void run(const std::vector<std::string>& arguments) {
  const bool cpu = arguments.size() > 1 && arguments[1] == "cpu";
  if (arguments.size() > (cpu ? 2 : 1)) throw InputError("usage: graph_bench [SCALE [cpu]]");
  const Device device = cpu ? Device::cpu() : Device::best();
  const std::string scale = !arguments.empty() ? arguments[0] : device.is_cuda() ? "22" : "18";
  auto kron = std::async(std::launch::async, make_workload, "kron-" + scale, device);
  auto urand = std::async(std::launch::async, make_workload, "urand-" + scale, device);
  auto road = std::async(std::launch::async, make_workload, "road-" + scale, device);
  const Workloads workloads{kron.get(), urand.get(), road.get()};
  const bool with_peers = scale == std::to_string(peers_scale);
  fmt::print("On {}, with {} threads of {}.\n", device.model(), device.threads(),
             device.host().model());
  print_algorithms(workloads, with_peers, device.is_cuda());
  if (with_peers && device.is_cuda()) {
    const char* const data = std::getenv("YOKE_TEST_DATA");
    print_beside_specialists(
        std::filesystem::path(data != nullptr ? data : "../shared/data") / "graph/large",
        workloads);
  }
  print_variants(workloads, device.is_cuda() ? variants.size() : 2);
}

}  // namespace
}  // namespace yoke::bench

int main(int argc, char** argv) try {
  yoke::bench::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "graph_bench: %s\n", error.what());
  return 1;
}
