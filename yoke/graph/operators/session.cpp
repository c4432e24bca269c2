#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <yoke/graph/combine.hpp>
#include <yoke/graph/operators/session.hpp>

namespace yoke::graph::detail {
namespace {

/// Over a range of weights this wide, a vertex improves about this many others (Meyer and Sanders).
constexpr double improvements_in_a_narrow_pile = 4;

/// A GPU gathers this many arcs in a few times as long as it takes to start on them.
constexpr Offset least_slice = 32 << 20;
constexpr int max_slices = 4;

/// A part could visit this many arcs in the time that a round of exchanges takes.
constexpr Offset gpu_exchange_arcs = 1 << 19;
constexpr Offset cpu_exchange_arcs = 1 << 10;

}  // namespace

RunContext::RunContext(Graph whole, RunOptions run_options, yoke::detail::Communicator* link)
    : graph(std::move(whole)),
      options(std::move(run_options)),
      part(
          &graph.storage().parts.at(link != nullptr ? graph.group().local_index(link->rank()) : 0)),
      device(link != nullptr ? link->device() : graph.device()) {
  if (!(options.tuning.pile_width >= 0)) throw InputError("a pile's width must not be negative");
  if (graph.parts() != (link != nullptr ? link->size() : 1)) {
    throw InputError("a graph in parts needs an engine for each: use graph::run");
  }
  if (link == nullptr) return;
  exchange.emplace(*part, *link, options.tuning.list_touched);
  census.emplace(*part, graph.storage().summary, options.tuning.direction, *link);
  if (!exchange->is_first()) options.progress = nullptr;
}

StepContext RunContext::context(const Thresholds& thresholds) const {
  const Summary& summary = graph.storage().summary;
  const double narrow = improvements_in_a_narrow_pile * summary.typical_weight / summary.branching;
  return {.tuning = options.tuning,
          .thresholds = thresholds,
          .owned = part->owned,
          .local = part->with_ghosts(),
          .words = (Offset{part->with_ghosts()} + word_bits - 1) / word_bits,
          .in_parts = exchange.has_value(),
          .may_follow = true,
          .narrow_pile = std::max(narrow, summary.min_positive_weight / 2)};
}

StepContext RunContext::context_of_all_parts() const {
  // All parts must choose alike, so nothing here may depend on a rank's threads or its GPU.
  Offset local = 0;
  for (const PartSize& size : graph.part_sizes()) local += size.vertices + size.ghosts;
  const bool on_gpus = device.is_cuda();
  const Offset exchange_cost =
      on_gpus ? graph.parts() * gpu_exchange_arcs : graph.parts() * cpu_exchange_arcs + local / 256;
  StepContext all = context({.short_list = 128,
                             .quiet_step = exchange_cost,
                             .busy_step = 16 * exchange_cost,
                             .edges_for_refill = on_gpus ? 1 : 0.03F,
                             .short_arcs_per_refill = on_gpus ? Offset{28} : 256,
                             .follow_rounds = 16});
  all.owned = graph.vertices();
  return all;
}

Edges RunContext::replicated_edges() {
  if (exchange && !hubs) {
    const Replicas* const replicas =
        replicas_of(*part, options.tuning.replicate_hubs, exchange->link());
    if (replicas != nullptr) hubs.emplace(*part, *replicas, *exchange);
  }
  return {hubs ? hubs->lists() : part->edges().out, part->edges().in};
}

Offset RunContext::over_parts(Offset count) {
  return exchange ? exchange->combine(count, combine::sum) : count;
}

int RunContext::slices_for(const Adjacency& lists) const {
  const Edges own = part->edges();
  const bool are_own = lists.offsets == own.in.offsets || lists.offsets == own.out.offsets;
  if (!are_own || options.tuning.overlap == Choice::off || !exchange->has_mirrors()) return 1;
  if (options.tuning.overlap == Choice::on) return max_slices;
  const Offset slices = device.is_cuda() ? graph.arcs() / graph.parts() / least_slice : 1;
  return static_cast<int>(std::clamp<Offset>(slices, 1, max_slices));
}

Offset RunContext::worth_mending() const {
  const Choice listing = options.tuning.list_touched;
  if (listing != Choice::automatic) return listing == Choice::on ? part->with_ghosts() : 0;
  return part->with_ghosts() / (device.is_cuda() ? 1024 : 256);
}

bool RunContext::looks_ahead() const {
  const Choice overlap = options.tuning.overlap;
  return overlap == Choice::automatic ? device.is_cuda() : overlap == Choice::on;
}

bool RunContext::spreads_slowly() const {
  constexpr double low_branching = 8;
  constexpr Vertex short_list = 128;
  return !exchange && options.tuning.direction == Direction::automatic &&
         graph.storage().summary.branching <= low_branching && part->out.max_degree <= short_list;
}

void RunContext::require_one_part(std::string_view algorithm) const {
  if (!exchange) return;
  throw InputError(fmt::format("{} cannot run on a graph that is split into parts", algorithm));
}

void RunContext::report(const Progress& progress) {
  reported_ = progress;
  yoke::detail::report(options.progress, progress);
}

void RunContext::report_round(std::uint32_t round) const {
  yoke::detail::report(options.progress, reported_.value_or(Progress{"rounds", round, 0}));
}

}  // namespace yoke::graph::detail
