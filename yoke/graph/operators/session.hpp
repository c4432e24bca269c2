#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <yoke/core/detail/communicator.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/graph/halo/exchange.hpp>
#include <yoke/graph/halo/hubs.hpp>
#include <yoke/graph/operators/census.hpp>
#include <yoke/graph/operators/policy.hpp>
#include <yoke/graph/options.hpp>

namespace yoke::graph::detail {

/// What an engine holds, whatever its processor.
class RunContext {
 public:
  RunContext(Graph whole, RunOptions run_options, yoke::detail::Communicator* link);

  [[nodiscard]] StepContext context(const Thresholds& thresholds) const;
  /// The same for the choices that all parts make together, as if they were one processor.
  [[nodiscard]] StepContext context_of_all_parts() const;
  [[nodiscard]] Edges replicated_edges();
  [[nodiscard]] Offset over_parts(Offset count);
  /// How many slices to make of a gather over these lists; the same in all parts.
  [[nodiscard]] int slices_for(const Adjacency& lists) const;
  /// A frontier with fewer members and arrivals than this is quicker to mend than to list anew.
  [[nodiscard]] Offset worth_mending() const;
  /// Whether to prepare an exchange before the host knows how the step before it has ended.
  [[nodiscard]] bool looks_ahead() const;
  [[nodiscard]] bool spreads_slowly() const;
  void require_one_part(std::string_view algorithm) const;

  void report(const Progress& progress);
  /// Gives the caller a chance to cancel a loop.
  void report_round(std::uint32_t round) const;

  Graph graph;
  RunOptions options;
  const Part* part;
  Device device;
  std::optional<Exchange> exchange;
  std::optional<FrontierCensus> census;
  std::optional<HubBroadcast> hubs;  ///< Once an algorithm has asked for replicated edges.
  /// What a GPU keeps from one loop to the next; see gpu::LaunchScratch.
  Buffer<std::byte> scratch;
  std::uint32_t counter_in_turn = 0;
  bool counters_cleared = false;

 private:
  std::optional<Progress> reported_;
};

}  // namespace yoke::graph::detail
