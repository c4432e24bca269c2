#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <yoke/core/detail/explained_shortage.hpp>
#include <yoke/core/error.hpp>
#include <yoke/core/memory.hpp>
#include <yoke/geo/names.hpp>
#include <yoke/geo/plan.hpp>
#include <yoke/geo/planner/maps.hpp>
#include <yoke/geo/planner/program.hpp>
#include <yoke/geo/planner/search.hpp>

namespace yoke::geo {
namespace {

using detail::PredictedMaps;
using detail::Workload;

void check_memory(const Workload& work, const PredictedMaps& maps, Distribution distribution) {
  const auto node = detail::overfull_node(work, maps);
  if (!node) return;
  const std::string message = fmt::format(
      "the {} distribution needs {} of memory on node {} ('{}'), which has {}; use the planned "
      "distribution, more nodes or fewer points",
      name_of(distribution), format_bytes(maps.bytes[*node]), *node, work.nodes[*node].name,
      format_bytes(work.nodes[*node].memory));
  throw yoke::detail::ExplainedShortage(message, maps.bytes[*node]);
}

/// Notes, kind by kind, the nodes that have tiles in just the given phases but could do more.
void note_absent(const Workload& work, bool generates, bool factorises, Plan& plan) {
  constexpr std::size_t max_named = 6;
  std::vector<std::string> kinds;
  std::size_t node = 0;
  for (const NodeKind& kind : work.scaled.nodes) {
    std::size_t count = 0;
    for (const std::size_t end = node + kind.count; node < end; ++node) {
      const detail::Machine& machine = work.nodes[node];
      const bool could = (!generates && machine.generates()) ||
                         (!factorises && (machine.factorises(true) || machine.factorises(false)));
      count += could && (plan.nodes[node].generated_tiles > 0) == generates &&
               (plan.nodes[node].factorised_tiles > 0) == factorises;
    }
    if (count == 0) continue;
    kinds.push_back(kind.count == 1
                        ? fmt::format("'{}'", kind.name)
                        : fmt::format("{} of the {} '{}' nodes", count, kind.count, kind.name));
  }
  if (kinds.empty()) return;
  if (kinds.size() > max_named + 1) {
    kinds[max_named] = fmt::format("and nodes of {} more kinds", kinds.size() - max_named);
    kinds.resize(max_named + 1);
  }
  const char* const phase = generates    ? " of the factorisation"
                            : factorises ? " of the generation"
                                         : "";
  plan.warnings.push_back(
      fmt::format("Left out{}, as they would not shorten the predicted time: {}.", phase,
                  fmt::join(kinds, ", ")));
}

void adopt(const Workload& work, PredictedMaps maps, Plan& plan) {
  const auto generated = detail::count_tiles(maps.generation, work.nodes.size());
  const auto factorised = detail::count_tiles(maps.factorisation, work.nodes.size());
  for (std::size_t node = 0; node < work.nodes.size(); ++node) {
    plan.nodes.push_back(
        {work.nodes[node].name, generated[node], factorised[node], maps.bytes[node]});
  }
  plan.predicted_seconds = maps.seconds;
  plan.transfers = detail::count_transfers(maps.generation, maps.factorisation);
  plan.transfers_lower_bound = detail::fewest_transfers(generated, factorised);
  plan.generation = std::move(maps.generation);
  plan.factorisation = std::move(maps.factorisation);
}

}  // namespace

Plan make_plan(const Cluster& cluster, const PlanOptions& options) {
  const Workload work(cluster, options.points, options.tile);
  Plan plan{.points = options.points, .tile = work.tile, .distribution = options.distribution};
  PredictedMaps maps = detail::block_cyclic(work);
  plan.block_cyclic_seconds = maps.seconds;
  if (options.distribution == Distribution::planned) {
    adopt(work, detail::planned(work, maps, plan.warnings), plan);
    note_absent(work, false, false, plan);
    note_absent(work, true, false, plan);
    note_absent(work, false, true, plan);
  } else {
    if (options.distribution == Distribution::one_d_one_d) maps = detail::one_d_one_d(work);
    check_memory(work, maps, options.distribution);
    adopt(work, std::move(maps), plan);
  }

  const detail::LpSolution optimum = detail::solve_program(work.scaled, work.side, work.last_row);
  plan.lp_objective = optimum.objective;
  plan.lp_seconds = optimum.seconds;
  if (!optimum.exact) {
    plan.warnings.emplace_back(
        "The linear program's figures are estimates: to solve it quickly, neighbouring steps or "
        "nearly alike workers were taken together.");
  }
  return plan;
}

}  // namespace yoke::geo
