#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/core/machine.hpp>
#include <yoke/geo/ranks/survey.hpp>
#include <yoke/geo/ranks/timing.hpp>

namespace yoke::geo::detail {
namespace {

/// The workers of all ranks, as if they were one machine's. Only the first rank gets them.
Crew whole_crew(Team& team, const Crew& own) {
  Crew whole;
  for (const packet::Message& message : team.gather(own.cpu_workers, own.gpus)) {
    Crew theirs;
    packet::unpack(message, theirs.cpu_workers, theirs.gpus);
    whole.cpu_workers += theirs.cpu_workers;
    whole.gpus.insert(whole.gpus.end(), theirs.gpus.begin(), theirs.gpus.end());
  }
  whole.cpu_matters = cpu_matters(whole.cpu_workers, whole.gpus);
  return whole;
}

/// A kind of node for each rank.
Cluster gather_cluster(Team& team, std::size_t tile, const std::vector<Workers>& workers,
                       std::size_t memory) {
  Cluster cluster{tile, team.network_speed(), {}};
  // To the planner, 0 would mean no limit.
  for (const packet::Message& message :
       team.gather(yoke::detail::host_name(), std::max<std::size_t>(memory, 1), workers)) {
    NodeKind& node = cluster.nodes.emplace_back();
    packet::unpack(message, node.name, node.memory, node.workers);
    node.name = name_of_rank(cluster.nodes.size() - 1, node.name);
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
  std::vector<NodeShare> used;
  std::vector<std::uint32_t> rank_of;
  for (const NodeShare& node : plan.nodes) {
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

/// Only the first rank gets it.
Plan plan_for(Team& team, Demand demand, Execution execution, const Device& device) {
  if (execution.tile == 0) {
    const Crew crew = whole_crew(team, crew_of(execution, device));
    if (team.is_first()) execution.tile = tile_for(demand.sites, crew, execution, team.size());
    team.share(execution.tile);
  }
  execution.tile = std::min(execution.tile, demand.sites);
  demand.share_bytes = 0;
  const std::size_t memory = [&] {
    const Layout all_but_the_tiles(demand, execution, device);
    return device.host().memory().available();
  }();
  const Cluster cluster = gather_cluster(team, execution.tile,
                                         time_workers(execution, device, Cached::will_do), memory);
  if (!team.is_first()) return {};
  return make_plan(cluster, {.points = demand.sites, .distribution = execution.distribution});
}

}  // namespace

Cluster probe(Team& team, std::size_t tile) {
  constexpr std::size_t many_sites = 100'000;
  Execution execution{.tile = tile, .more_gpus = team.more_gpus()};
  const Crew crew = whole_crew(team, crew_of(execution, team.device()));
  if (tile == 0 && team.is_first()) {
    execution.tile = tile_for(many_sites, crew, execution, team.size());
  }
  team.share(execution.tile);
  return gather_cluster(team, execution.tile, time_workers(execution, team.device(), Cached::never),
                        team.device().host().memory().available());
}

Arrangement arrange(Team& team, Demand demand, Execution execution, const Device& device) {
  if (team.size() == 1 && !execution.plan) return {demand, std::move(execution), device, {}, {}};
  bool has_plan = execution.plan != nullptr;
  team.share(demand, has_plan, execution.precision, execution.accuracy, execution.tile,
             execution.synchronous, execution.generate_on, execution.trace);
  Plan plan;
  if (!has_plan) {
    plan = plan_for(team, demand, execution, device);
  } else if (team.is_first()) {
    plan = for_ranks(*execution.plan, demand.sites, team.size());
  }
  std::vector<std::uint64_t> bytes(plan.nodes.size());
  std::ranges::transform(plan.nodes, bytes.begin(), &NodeShare::bytes);
  team.share(plan.tile, plan.generation.nodes, plan.factorisation.nodes, bytes);

  if (team.size() > 1) demand.share_bytes = bytes[team.rank()];
  execution.tile = plan.tile;
  execution.plan = std::make_shared<const Plan>(plan);
  return {demand, std::move(execution), device, std::move(plan.generation),
          std::move(plan.factorisation)};
}

}  // namespace yoke::geo::detail
