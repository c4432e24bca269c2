#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include <yoke/graph/operators/cuda/launcher.hpp>

namespace yoke::graph::detail::gpu {
namespace {

/// Steps in a loop's first launch: enough to finish a search of a graph with a small diameter.
constexpr std::uint32_t first_allowance = 128;
/// Later launches last about this long, so that the caller can show progress and cancel.
constexpr std::chrono::milliseconds stint{50};
/// A block does about one edge a thread in less time than a barrier among all blocks takes.
constexpr Offset solo_workload = 1024;
/// Every warp works out each step's choices, so a run of steps this small is quicker with few
/// warps.
constexpr Offset small_workload = 32768;
constexpr unsigned small_block_threads = 256;
/// No step on a graph of fewer vertices and arcs than this takes long, so a first launch has more.
constexpr Offset small_graph = 8 << 20;
constexpr std::uint32_t first_allowance_if_small = 1024;

/// From sweeps on an H200, over skewed, uniform and road-like graphs. Each lies on a wide plateau.
Thresholds thresholds_for(unsigned blocks) {
  return {.short_list = 128,
          .quiet_step = Offset{64} * blocks,
          .busy_step = Offset{65536} * blocks,
          .edges_for_marks = 1,
          .least_for_marks = Offset{32768} * blocks,
          .edges_for_refill = 1,
          .short_arcs_per_refill = 28,
          .follow_rounds = 16,
          .drain_rounds = 32,
          .drain_vertices = Offset{256} * blocks,
          .long_list_cost = 512};
}

LaunchScratch* scratch_of(RunContext& session) {
  if (session.scratch.empty()) {
    session.scratch = Buffer<std::byte>(session.device, sizeof(LaunchScratch));
  }
  return reinterpret_cast<LaunchScratch*>(session.scratch.data());
}

}  // namespace

Launcher::Launcher(RunContext& session, int multiprocessors)
    : session_(&session),
      blocks_(std::min<unsigned>(multiprocessors, max_blocks)),
      allowance_(session.options.tuning.device_loop ? first_allowance : 1) {
  const bool is_small = session.graph.arcs() + session.graph.vertices() < small_graph;
  if (is_small && session.options.tuning.device_loop) allowance_ = first_allowance_if_small;
  launch_.context = session.context(thresholds_for(blocks_));
  launch_.scratch = scratch_of(session);
  launch_.solo_workload = solo_workload;
}

std::uint32_t Launcher::slot_for(std::span<std::byte> state, std::function<void()> grow) {
  std::size_t slot = 0;
  for (const Binding& binding : bindings_) {
    if (binding.state.data() == state.data()) return binding.slot;
    slot += binding.state.size();
  }
  if (slot + state.size() > sizeof(LoopState::sets)) {
    throw InputError("a loop on a GPU has room for 6 frontiers and stacks of levels in all");
  }
  bindings_.push_back({state, static_cast<std::uint32_t>(slot), std::move(grow)});
  return bindings_.back().slot;
}

void Launcher::aim(std::uint32_t step, const RoundState& round_state) {
  allowance_ = 1;
  launch_.state.step = step;
  launch_.state.round = round_state.round;
  launch_.context.tuning.direction = round_state.direction;
  launch_.context.words = round_state.words;
  launch_.context.may_follow = round_state.may_follow;
}

const LoopLaunch& Launcher::prepare() {
  LoopState& state = launch_.state;
  state.outcome = StepOutcome::next;
  state.allowance = allowance_;
  state.workload = 0;
  launch_.clears_counters = !bindings_.empty() && !std::exchange(session_->counters_cleared, true);
  state.counter = session_->counter_in_turn;
  for (const Binding& binding : bindings_) {
    std::ranges::copy(binding.state, state.sets + binding.slot);
  }
  launched_ = std::chrono::steady_clock::now();
  return launch_;
}

bool Launcher::can_leave(std::size_t steps) const {
  return bindings_.empty() && steps <= allowance_;
}

bool Launcher::take_back(const yoke::detail::Transfer& also) {
  LoopState& state = launch_.state;
  const yoke::detail::Transfer own{&state, &launch_.scratch->final_state, sizeof(state)};
  if (session_->exchange) {
    yoke::detail::download_together(session_->device, std::array{own, also});
  } else {
    session_->device.backend().copy(own.to, own.from, own.bytes);
  }
  for (const Binding& binding : bindings_) {
    std::memcpy(binding.state.data(), state.sets + binding.slot, binding.state.size());
  }
  session_->counter_in_turn = state.counter;
  if (state.outcome == StepOutcome::stop) return false;
  if (state.outcome == StepOutcome::grow) {
    for (const Binding& binding : bindings_) binding.grow();
  } else if (session_->options.tuning.device_loop && !session_->exchange) {
    plan_next_stint();
  }
  session_->report_round(state.round);
  return true;
}

void Launcher::plan_next_stint() {
  const bool small = launch_.state.workload / allowance_ < small_workload;
  block_threads_ = small ? small_block_threads : max_block_threads;
  const auto elapsed = std::chrono::steady_clock::now() - launched_;
  if (elapsed < stint / 2) allowance_ = std::min(2 * allowance_, std::uint32_t{1} << 30);
  if (elapsed > stint * 2) allowance_ = std::max(allowance_ / 2, std::uint32_t{1});
}

}  // namespace yoke::graph::detail::gpu
