#include <cmath>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/names.hpp>
#include <yoke/geo/planner/workload.hpp>

namespace yoke::geo::detail {
namespace {

/// Keeps the bytes of the largest matrix within 64 bits.
constexpr std::size_t largest_tile = 100'000;
/// The fewest tiles a side that need each kernel.
constexpr PerKernel needed_from{{1, 1, 2, 2, 3}};

void check_kind(const NodeKind& kind) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError(fmt::format("the nodes '{}' {}", kind.name, cause));
  };
  if (kind.count == 0) refuse("have a count of 0; give 1 or more, or remove them");
  if (kind.workers.empty()) refuse("have no workers; give some, or remove the nodes");
  for (const Workers& workers : kind.workers) {
    if (workers.count == 0) refuse("have workers with a count of 0; give 1 or more");
    for (const Kernel kernel : all_kernels) {
      if (workers[kernel] && !(*workers[kernel] >= 1e-15 && *workers[kernel] <= 1e15)) {
        refuse(fmt::format("take {} seconds for {}; a time must be positive, from 1e-15 to 1e15",
                           *workers[kernel], name_of(kernel)));
      }
    }
  }
}

bool can_run(const Cluster& cluster, Kernel kernel) {
  return std::ranges::any_of(cluster.nodes, [&](const NodeKind& kind) {
    return std::ranges::any_of(kind.workers,
                               [&](const Workers& workers) { return workers[kernel].has_value(); });
  });
}

std::size_t checked_side(std::size_t points, std::size_t tile) {
  if (points == 0) throw InputError("a plan needs at least one point");
  const std::size_t side = (points - 1) / tile + 1;
  if (side > max_tiles_a_side) {
    throw InputError(fmt::format(
        "{} points in tiles of {} make {} tiles a side, and a plan can have at most {}; use tiles "
        "of {} or more",
        points, tile, side, max_tiles_a_side, (points - 1) / max_tiles_a_side + 1));
  }
  return side;
}

Cluster with_tile(Cluster cluster, std::size_t tile) {
  for (NodeKind& kind : cluster.nodes) {
    for (Workers& workers : kind.workers) rescale(workers, cluster.tile, tile);
  }
  cluster.tile = tile;
  return cluster;
}

/// What each task costs a node whose groups of workers are worth their rates at `marginal`, and a
/// second in all: each kernel is bought from the group that sells it cheapest.
PerKernel prices_at(const std::vector<PerKernel>& groups, Kernel marginal, double total_rate) {
  PerKernel prices;
  for (const Kernel kernel : all_kernels) {
    double least = never;
    for (const PerKernel& group : groups) {
      if (group[kernel] > 0) least = std::min(least, group[marginal] / total_rate / group[kernel]);
    }
    prices[kernel] = least == never ? 0 : least;
  }
  return prices;
}

}  // namespace

PerKernel rates_of(const Workers& workers) {
  PerKernel rates;
  for (const Kernel kernel : all_kernels) {
    if (workers[kernel]) rates[kernel] = static_cast<double>(workers.count) / *workers[kernel];
  }
  return rates;
}

Machine::Machine(const NodeKind& kind) : name(kind.name), memory(kind.memory) {
  quickest.values.fill(never);
  for (const Workers& group : kind.workers) {
    workers += group.count;
    groups.push_back(rates_of(group));
    for (const Kernel kernel : all_kernels) {
      rate[kernel] += groups.back()[kernel];
      quickest[kernel] = std::min(quickest[kernel], group[kernel].value_or(never));
    }
  }
  // Sharing tasks among unlike workers is a linear program, and each set of prices solves its dual.
  // With one group or two, the dearest set gives the optimum; with more, a bound on it.
  for (const Kernel kernel : all_kernels) {
    if (rate[kernel] > 0 && (groups.size() > 1 || prices_.empty())) {
      prices_.push_back(prices_at(groups, kernel, rate[kernel]));
    }
  }
}

void check_nodes(const Cluster& cluster, std::size_t side) {
  if (cluster.nodes.empty()) throw InputError("the cluster has no nodes");
  std::size_t nodes = 0;
  for (const NodeKind& kind : cluster.nodes) {
    check_kind(kind);
    if (kind.count > max_nodes - nodes) {
      throw InputError(fmt::format(
          "the cluster has more than {} nodes, the most that a plan can have", max_nodes));
    }
    nodes += kind.count;
  }
  for (const Kernel kernel : all_kernels) {
    if (static_cast<double>(side) >= needed_from[kernel] && !can_run(cluster, kernel)) {
      throw InputError(fmt::format("no worker of the cluster can run {}; give some a time for it",
                                   name_of(kernel)));
    }
  }
}

Workload::Workload(const Cluster& cluster, std::size_t points, std::size_t tile_side)
    : tile(tile_side == 0 ? cluster.tile : tile_side) {
  check_nodes(cluster, max_tiles_a_side);
  if (cluster.tile == 0) throw InputError("the cluster's tile is 0; give the side that was timed");
  if (tile > largest_tile) {
    throw InputError(fmt::format("a tile's side can be at most {}, not {}", largest_tile, tile));
  }
  if (!(std::isfinite(cluster.network_bytes_per_second) && cluster.network_bytes_per_second >= 1)) {
    throw InputError(
        fmt::format("the network's bytes per second must be finite and at least 1, not {}",
                    cluster.network_bytes_per_second));
  }
  side = checked_side(points, tile);
  last_row = static_cast<double>(points - (side - 1) * tile) / static_cast<double>(tile);
  tile_bytes = sizeof(double) * tile * tile;
  hop_seconds = static_cast<double>(tile_bytes) / cluster.network_bytes_per_second;
  scaled = with_tile(cluster, tile);
  for (const NodeKind& kind : scaled.nodes) nodes.insert(nodes.end(), kind.count, Machine(kind));
  for (const bool diagonal : {true, false}) {
    if (std::ranges::none_of(nodes,
                             [&](const Machine& node) { return node.factorises(diagonal); })) {
      throw InputError(fmt::format("no node can run both {}, which write the same tiles",
                                   diagonal ? "potrf and syrk" : "trsm and gemm"));
    }
  }
}

}  // namespace yoke::geo::detail
