#pragma once

#include <cstdint>

#include <yoke/graph/operators/cpu/team.hpp>
#include <yoke/graph/operators/perform.hpp>
#include <yoke/graph/operators/session.hpp>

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

template <class AnyStep>
Outcome perform_with_others(Team& team, Session& /*session*/, Exchange& exchange,
                            const AnyStep& step) {
  const Outcome outcome = perform_here(team, step);
  if constexpr (requires { workload(team, step); }) exchange.settle(nullptr);
  return outcome;
}

template <class From>
Outcome perform_with_others(Team& team, Session& session, Exchange& /*exchange*/,
                            const UntilEmpty<From>& step) {
  return session.over_parts(is_empty(team.state(step.from)) ? 0 : 1) == 0 ? Outcome::stop
                                                                          : Outcome::next;
}

/// Hands a frontier's ghosts to their owners.
template <class Ref>
void settle_frontier(Team& team, Exchange& exchange, Ref ref, const Adjacency& lists) {
  FrontierState& frontier = team.state(ref);
  exchange.settle(frontier.current.bits);
  take_census(team, frontier, lists);
}

template <class Keep>
Outcome perform_with_others(Team& team, Session& /*session*/, Exchange& exchange,
                            const Filter<EdgeFrontierRef, Keep, FrontierRef>& step) {
  perform_here(team, step);
  settle_frontier(team, exchange, step.output, step.out);
  return Outcome::next;
}

template <class... Parts>
  requires Visitor<Advance<Parts...>>::replaces
Outcome perform_with_others(Team& team, Session& session, Exchange& exchange,
                            const Advance<Parts...>& step) {
  if constexpr (Visitor<Advance<Parts...>>::can_pull) {
    // A part that pushed would miss the arcs into one that pulled, so all go the same way.
    FrontierState& frontier = team.state(step.from);
    if (frontier.measured != step.edges.out.offsets) take_census(team, frontier, step.edges.out);
    const auto whole = [&](const Tally& tally) { return exchange.combine(tally, combine::sum); };
    const Tally size = whole(frontier.tally);
    const Tally seen = whole(frontier.seen);
    const Tally graph = whole({team.context().owned, step.edges.out.arcs});
    const bool pulls = should_pull(session.options.tuning.direction, size, seen, graph);
    team.force(pulls ? Direction::pull : Direction::push);
    if (pulls) exchange.mirror(frontier.current.bits);
  }
  perform_here(team, step);
  settle_frontier(team, exchange, step.from, step.edges.out);
  return Outcome::next;
}

}  // namespace cpu

struct OnCpu {
  template <class... Steps>
  static std::uint32_t loop([[maybe_unused]] Session& session,
                            [[maybe_unused]] const Steps&... steps) {
#ifdef __CUDA_ARCH__
    return 0;  // nvcc's pass for the GPU must not see operators joined to the CPU's team.
#else
    cpu::Team team(session);
    const auto goes_on = [&](const auto& step) {
      return Outcome::next ==
             (session.exchange ? cpu::perform_with_others(team, session, *session.exchange, step)
                               : cpu::perform_here(team, step));
    };
    while ((goes_on(steps) && ...)) {
      team.next_round();
      session.report_round(team.step().index);
    }
    return team.step().index;
#endif
  }
};

}  // namespace yoke::graph::detail
