#pragma once

#include <cstdint>

#include <yoke/graph/operators/cpu/team.hpp>
#include <yoke/graph/operators/perform.hpp>
#include <yoke/graph/operators/session.hpp>
#include <yoke/graph/partition/loop.hpp>

namespace yoke::graph::detail {
namespace cpu {

/// Performs a step on this part alone, giving its sets the room that it asks for.
template <class AnyStep>
Outcome perform_here(Team& team, const AnyStep& step) {
  for (;;) {
    const Outcome outcome = perform(team, step);
    if (outcome != Outcome::grow) return outcome;
    for_each_set(step, [](auto ref) { ref.owner->grow(); });
  }
}

/// See partition/loop.hpp.
struct Stepper {
  Team& team;

  template <class AnyStep>
  Outcome take(std::uint32_t /*index*/, const AnyStep& step, const Turn& turn) const {
    team.aim(turn);
    return perform_here(team, step);
  }

  template <class AnyStep, class Meanwhile>
  void take_aside(const AnyStep& step, const Turn& turn, Meanwhile meanwhile) const {
    meanwhile();
    take(0, step, turn);
  }

  /// A template, so that nvcc's pass for the GPU does not see it.
  template <class AnyStep = Census>
  void census(const AnyStep& step, const Turn& turn) const {
    take(0, step, turn);
  }
};

}  // namespace cpu

struct OnCpu {
  template <class Body>
  static void for_each(const Device& device, Offset count, Body body) {
    yoke::detail::for_each_index(device, count, body);
  }

  template <class... Steps>
  static std::uint32_t loop([[maybe_unused]] Session& session,
                            [[maybe_unused]] const Steps&... steps) {
#ifdef __CUDA_ARCH__
    return 0;  // nvcc's pass for the GPU must not see operators joined to the CPU's team.
#else
    cpu::Team team(session);
    if (cpu::Stepper stepper{team}; session.exchange) {
      return LoopInParts(session, stepper).run(steps...);
    }
    while (((cpu::perform_here(team, steps) == Outcome::next) && ...)) {
      team.next_round();
      session.report_round(team.step().index);
    }
    return team.step().index;
#endif
  }
};

}  // namespace yoke::graph::detail
