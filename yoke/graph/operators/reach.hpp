#pragma once

#include <optional>
#include <type_traits>

#include <yoke/graph/halo/touched.hpp>
#include <yoke/graph/operators/members.hpp>

/// Where a step of one part may have written. Nothing stands for anywhere.
namespace yoke::graph::detail {

/// Lets `members_of` read the sets between steps.
struct SetsOnHost {
  template <class State>
  [[nodiscard]] YOKE_FN State& state(SetRef<State> ref) const {
    return ref.owner->state;
  }
};

/// The members of a set, and with `walks`, their neighbours.
template <class Ref>
std::optional<StepReach> reach_over(const Ref& set, const Adjacency& lists, bool walks) {
  if constexpr (std::is_same_v<Ref, FrontierRef>) {
    if (!set.owner->state.listed) return std::nullopt;
  }
  if constexpr (std::is_same_v<Ref, FrontierRef> || std::is_same_v<Ref, LevelsRef> ||
                std::is_same_v<Ref, Members>) {
    SetsOnHost host;
    const Members members = members_of(host, set, lists);
    if (members.list == nullptr) return std::nullopt;
    return StepReach{members, walks ? lists : Adjacency{}};
  } else {
    return std::nullopt;
  }
}

template <class AnyStep>
std::optional<StepReach> reach_of(const AnyStep& /*step*/) {
  return std::nullopt;
}

template <class... Parts>
std::optional<StepReach> reach_of(const Advance<Parts...>& step) {
  return reach_over(step.from, step.edges.out, true);
}

template <class... Parts>
std::optional<StepReach> reach_of(const Compute<Parts...>& step) {
  return reach_over(step.from, step.out, false);
}

template <class... Parts>
std::optional<StepReach> reach_of(const Filter<Parts...>& step) {
  return reach_over(step.from, step.out, false);
}

template <class... Parts>
std::optional<StepReach> reach_of(const Gather<Parts...>& step) {
  return reach_over(step.from, step.in, true);
}

/// Of a push that has turned a measured frontier from `before` to `after`. It listed the old
/// members if they were not yet, and their list is intact until the next step.
inline StepReach reach_of_push(const FrontierState& before, const FrontierState& after,
                               const Adjacency& lists) {
  const FrontierBuffers& old =
      after.current.bits == before.current.bits ? after.current : after.next;
  return {{old.list, old.starts, before.counts}, lists};
}

}  // namespace yoke::graph::detail
