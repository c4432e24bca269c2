#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/core/machine.hpp>
#include <yoke/geo/ranks/probe.hpp>
#include <yoke/geo/ranks/timing.hpp>

namespace yoke::geo::detail {
namespace {

/// The workers of all ranks, as if they were one machine's. Only the first rank gets them.
WorkerSet combined_workers(RankGroup& rank_group, const WorkerSet& own) {
  WorkerSet whole;
  for (const auto& [cpu_workers, gpus] : rank_group.gather(own.cpu_workers, own.gpus)) {
    whole.cpu_workers += cpu_workers;
    whole.gpus.insert(whole.gpus.end(), gpus.begin(), gpus.end());
  }
  whole.cpu_matters = cpu_matters(whole.cpu_workers, whole.gpus);
  return whole;
}

/// A kind of node for each rank.
Cluster gather_cluster(RankGroup& rank_group, std::size_t tile, const std::vector<Workers>& workers,
                       std::size_t memory) {
  Cluster cluster{tile, rank_group.network_speed(), {}};
  // To the planner, 0 would mean no limit.
  for (const auto& [host, bytes, timed] :
       rank_group.gather(yoke::host_name(), std::max<std::size_t>(memory, 1), workers)) {
    cluster.nodes.push_back({.name = fmt::format("rank {} on {}", cluster.nodes.size(), host),
                             .memory = bytes,
                             .workers = timed});
  }
  return cluster;
}

/// Whoever follows a plan that leaves nodes out asks only for the rest, which then move up.
Plan for_ranks(Plan plan, std::size_t sites, std::size_t ranks) {
  if (!suits(plan, sites)) {
    throw InputError(fmt::format("the plan is for {} points, but there are {}; make one for those",
                                 plan.points, sites));
  }
  const std::size_t side = plan.factorisation.side;
  for (const TileMap* map : {&plan.generation, &plan.factorisation}) {
    if (map->nodes.size() != side * (side + 1) / 2 ||
        std::ranges::max(map->nodes) >= plan.nodes.size()) {
      throw InputError("the plan's maps do not give every tile one of its nodes");
    }
  }
  if (plan.nodes.size() == ranks) return plan;
  std::vector<NodeAllocation> used;
  std::vector<std::uint32_t> rank_of;
  for (const NodeAllocation& node : plan.nodes) {
    rank_of.push_back(static_cast<std::uint32_t>(used.size()));
    if (node.generated_tiles + node.factorised_tiles > 0) used.push_back(node);
  }
  if (used.size() != ranks) {
    throw InputError(
        fmt::format("the plan uses {} of its {} nodes, and needs a rank for each, not {} in all",
                    used.size(), plan.nodes.size(), ranks));
  }
  plan.nodes = std::move(used);
  for (TileMap* map : {&plan.generation, &plan.factorisation}) {
    for (std::uint32_t& node : map->nodes) node = rank_of[node];
  }
  return plan;
}

/// The bytes that are left for tiles, beside the least of all else that the call needs.
std::size_t room_for_tiles(ProblemSize problem, const Execution& execution, const Device& device) {
  problem.share_bytes = 1;
  problem.batch = problem.places > 0 ? side_multiple : 0;
  problem.batches = 1;
  const Layout all_but_the_tiles(problem, execution, device);
  return device.host().memory().available();
}

/// Smaller tiles need less room for copies.
Plan plan_with_any_tile(const Cluster& cluster, PlanOptions options) {
  constexpr std::size_t smallest_tile = 32;
  for (options.tile = cluster.tile;; options.tile = padded(options.tile / 2)) {
    try {
      return make_plan(cluster, options);
    } catch (const OutOfMemory&) {
      if (options.tile / 2 < std::max(smallest_tile, least_tile(options.points))) throw;
    }
  }
}

/// Only the first rank gets it.
Plan plan_for(RankGroup& rank_group, const ProblemSize& problem, Execution execution,
              const Device& device) {
  const bool any_tile = execution.tile == 0;
  if (any_tile) {
    const WorkerSet worker_set = combined_workers(rank_group, worker_set_of(execution, device));
    if (rank_group.is_first())
      execution.tile = tile_for(problem.sites, worker_set, execution, rank_group.size());
    rank_group.broadcast(execution.tile);
  }
  execution.tile = std::min(execution.tile, problem.sites);
  const std::size_t room = room_for_tiles(problem, execution, device);
  std::vector<Workers> timed = time_workers(rank_group, execution, device, CachePolicy::reuse);
  for (Workers& workers : timed) {
    if (auto& seconds = workers[Kernel::generate]) *seconds *= problem.entry_cost;
  }
  const Cluster cluster = gather_cluster(rank_group, execution.tile, timed, room);
  if (!rank_group.is_first()) return {};
  const PlanOptions options{.points = problem.sites, .distribution = execution.distribution};
  return any_tile ? plan_with_any_tile(cluster, options) : make_plan(cluster, options);
}

/// As large and as many as every rank has room for.
void agree_on_batches(RankGroup& rank_group, ProblemSize& problem, const Execution& execution,
                      const Device& device) {
  const Layout own(problem, execution, device);
  problem.batch = own.batch;
  problem.batches = own.batches;
  for (const auto& [batch, batches] : rank_group.gather(own.batch, own.batches)) {
    problem.batch = std::min(problem.batch, batch);
    problem.batches = std::min(problem.batches, batches);
  }
  rank_group.broadcast(problem.batch, problem.batches);
}

}  // namespace

Cluster probe(RankGroup& rank_group, std::size_t tile) {
  constexpr std::size_t many_sites = 100'000;
  Execution execution{.tile = tile, .more_gpus = rank_group.more_gpus()};
  const WorkerSet worker_set =
      combined_workers(rank_group, worker_set_of(execution, rank_group.device()));
  if (tile == 0 && rank_group.is_first()) {
    execution.tile = tile_for(many_sites, worker_set, execution, rank_group.size());
  }
  rank_group.broadcast(execution.tile);
  return gather_cluster(
      rank_group, execution.tile,
      time_workers(rank_group, execution, rank_group.device(), CachePolicy::refresh),
      rank_group.device().host().memory().available());
}

RankAssignment assign_work(RankGroup& rank_group, ProblemSize problem, Execution execution,
                           const Device& device) {
  if (rank_group.size() == 1 && !execution.plan)
    return {problem, std::move(execution), device, {}, {}};
  bool has_plan = execution.plan != nullptr;
  rank_group.broadcast(problem, has_plan, execution.precision, execution.accuracy, execution.tile,
                       execution.synchronous, execution.generate_on, execution.trace);
  Plan plan;
  if (!has_plan) {
    plan = plan_for(rank_group, problem, execution, device);
  } else if (rank_group.is_first()) {
    plan = for_ranks(*execution.plan, problem.sites, rank_group.size());
  }
  std::vector<std::uint64_t> bytes(plan.nodes.size());
  std::ranges::transform(plan.nodes, bytes.begin(), &NodeAllocation::bytes);
  rank_group.broadcast(plan.tile, plan.generation.nodes, plan.factorisation.nodes, bytes);

  if (rank_group.size() > 1) problem.share_bytes = bytes[rank_group.rank()];
  execution.tile = plan.tile;
  if (problem.places > 0) agree_on_batches(rank_group, problem, execution, device);
  execution.plan = std::make_shared<const Plan>(plan);
  return {problem, std::move(execution), device, std::move(plan.generation),
          std::move(plan.factorisation)};
}

}  // namespace yoke::geo::detail
