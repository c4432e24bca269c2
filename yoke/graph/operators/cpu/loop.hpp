#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <yoke/graph/operators/cpu/executor.hpp>
#include <yoke/graph/operators/loop_in_parts.hpp>
#include <yoke/graph/operators/perform.hpp>
#include <yoke/graph/operators/session.hpp>

namespace yoke::graph::detail {
namespace cpu {

/// Performs a step on this part alone, giving its sets the room that it asks for.
template <class AnyStep>
StepOutcome perform_here(Executor& executor, const AnyStep& step) {
  for (;;) {
    const StepOutcome outcome = perform(executor, step);
    if (outcome == StepOutcome::again) {
      executor.report();
    } else if (outcome == StepOutcome::grow) {
      for_each_set(step, [](auto ref) { ref.owner->grow(); });
    } else {
      return outcome;
    }
  }
}

/// See loop_in_parts.hpp.
struct Stepper {
  Executor& executor;

  template <class AnyStep>
  StepOutcome take(std::uint32_t /*index*/, const AnyStep& step,
                   const RoundState& round_state) const {
    executor.aim(round_state);
    return perform_here(executor, step);
  }

  template <class AnyStep, class Then>
  void take_before(std::uint32_t index, const AnyStep& step, const RoundState& round_state,
                   Then then) const {
    take(index, step, round_state);
    const auto [to, from, bytes] = then();
    std::copy_n(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(to));
  }

  template <class AnyStep, class Meanwhile>
  void take_aside(const AnyStep& step, const RoundState& round_state, Meanwhile meanwhile) const {
    meanwhile();
    take(0, step, round_state);
  }

  template <class AnyStep>
  void take_extra(const AnyStep& step, const RoundState& round_state) const {
    take(0, step, round_state);
  }
};

}  // namespace cpu

struct OnCpu {
  template <class Body>
  static void for_each(const Device& device, Offset count, Body body) {
    yoke::detail::for_each_index(device, count, body);
  }

  template <class... Steps>
  static std::uint32_t loop([[maybe_unused]] RunContext& session,
                            [[maybe_unused]] const Steps&... steps) {
#ifdef __CUDA_ARCH__
    return 0;  // nvcc's pass for the GPU must not see operators joined to the CPU's executor.
#else
    cpu::Executor executor(session);
    if (cpu::Stepper stepper{executor}; session.exchange) {
      return LoopInParts(session, stepper).run(steps...);
    }
    while (((cpu::perform_here(executor, steps) == StepOutcome::next) && ...)) {
      executor.next_round();
    }
    return executor.step().index;
#endif
  }
};

}  // namespace yoke::graph::detail
