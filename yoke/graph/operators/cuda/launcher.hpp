#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <yoke/core/detail/downloads.hpp>
#include <yoke/graph/operators/cuda/launch.hpp>
#include <yoke/graph/operators/session.hpp>

namespace yoke::graph::detail::gpu {

/// The host's side of a device loop: what to launch with, and what to do when the kernel hands
/// back.
class Launcher {
 public:
  Launcher(RunContext& session, int multiprocessors);

  /// Gives a set a slot in the loop's state.
  template <class State>
  void bind(SetRef<State>& ref) {
    ref.slot = slot_for(std::as_writable_bytes(std::span(&ref.owner->state, 1)),
                        [owner = ref.owner] { owner->grow(); });
  }

  [[nodiscard]] unsigned blocks() const { return blocks_; }
  [[nodiscard]] unsigned block_threads() const { return block_threads_; }
  [[nodiscard]] std::uint32_t round() const { return launch_.state.round; }
  [[nodiscard]] StepOutcome outcome() const { return launch_.state.outcome; }

  /// Makes the next launch one of this step alone.
  void aim(std::uint32_t step, const RoundState& round_state);

  /// The argument for the next launch.
  const LoopLaunch& prepare();

  /// Whether a launch of so many steps, which surely ends by itself, has nothing to tell the host.
  [[nodiscard]] bool can_leave(std::size_t steps) const;

  /// Waits for the kernel and sees to what it needs. True if the loop is to be launched again.
  /// `also` is a copy for which the same wait serves.
  bool take_back(const yoke::detail::Transfer& also = {});

 private:
  struct Binding {
    std::span<std::byte> state;
    std::uint32_t slot;
    std::function<void()> grow;
  };

  std::uint32_t slot_for(std::span<std::byte> state, std::function<void()> grow);
  void plan_next_stint();

  RunContext* session_;
  unsigned blocks_;
  unsigned block_threads_ = max_block_threads;
  std::uint32_t allowance_;
  LoopLaunch launch_{};
  std::vector<Binding> bindings_;
  std::chrono::steady_clock::time_point launched_;
};

}  // namespace yoke::graph::detail::gpu
