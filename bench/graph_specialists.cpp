#include "graph_specialists.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include <fmt/format.h>

namespace yoke::bench {
namespace {

constexpr std::array<Cell*, 5> cells{bfs_cell, components_cell, strong_components_cell,
                                     triangles_cell, kcore_cell};

/// The best peer's milliseconds for each cell; docs/benchmarks.md has their source.
struct PeerRow {
  const char* graph;
  std::array<double, cells.size()> milliseconds;
};

constexpr std::array rows{
    PeerRow{"tolokers", {0.087, 0.059, 0.558, 0.093, 8.87}},
    PeerRow{"cnr-2000", {0.302, 0.111, 3.91, 0.159, 6.98}},
    PeerRow{"USA-road-d-NY", {2.14, 0.069, 1.54, 0.043, 0.335}},
    PeerRow{"soc-Slashdot0902", {0.097, 0.064, 1.66, 0.043, 2.94}},
    PeerRow{"mdual", {0.648, 0.062, 0.386, 0.032, 0.272}},
    PeerRow{"kron-22", {0.310, 0.434, 6.46, 30.0, 65.4}},
    PeerRow{"road-22", {22.1, 0.505, 6.94, 0.109, 1.31}},
    PeerRow{"urand-22", {0.422, 0.320, 6.21, 5.75, 2.98}},
};

}  // namespace

void print_beside_specialists(const std::filesystem::path& folder,
                              std::span<const Workload> generated) {
  const std::string rule = "| --- | --- | --- | --- | --- | --- |\n";
  fmt::print(
      "\n| ms (specialist's ms, speed-up) | BFS: BLEST | components: GConn, ECL-CC | strong "
      "components: ECL-SCC | triangles: WeTriC, TRUST | k-core: KCoreGPU |\n{}",
      rule);
  std::string firsts =
      "| first call, ms | BFS | components | strong components | triangles | k-core |\n" + rule;
  GeometricMean mean;
  for (const PeerRow& row : rows) {
    const auto found = std::ranges::find(generated, row.graph, &Workload::name);
    std::optional<Workload> real;
    if (found == generated.end()) {
      real = read_workload(folder / (std::string(row.graph) + ".npz"), generated[0].graph.device());
    }
    std::string line = fmt::format("| {} |", row.graph);
    firsts += line;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const Measurement ours = cells.at(i)(real ? *real : *found, {});
      const double peer = row.milliseconds.at(i);
      line += fmt::format(" {} ({}, {:.2f}×) |", digits(ours.milliseconds), peer,
                          peer / ours.milliseconds);
      firsts += fmt::format(" {} |", digits(ours.first_milliseconds));
      mean.add(peer / ours.milliseconds);
    }
    fmt::print("{}\n", line);
    firsts += "\n";
  }
  fmt::print("\nGeometric mean of the speed-ups: {:.2f}.\n\n{}", mean.value(), firsts);
}

}  // namespace yoke::bench
