#pragma once

#include <cstdint>
#include <type_traits>

#include <yoke/core/detail/atomic.hpp>
#include <yoke/graph/operators.hpp>
#include <yoke/graph/operators/policy.hpp>

/// The seam between operators and processors.
///
/// Each operator is written once, as `perform(executor, step)`. An executor is the threads of a CPU
/// or of a GPU kernel. On a GPU every thread runs `perform`, and all take the same branches, since
/// they decide only by state and by what the executor's calls return. Each of those is a barrier:
///
///   once(change)              runs `change`, the only way in which state may be altered
///   for_each(n, body)         calls body(i) for every i below n
///   reduce<T>(n, rule, body)  and combines what it returns
///   fold(work, rule, value, finish, total)
///                             walks the members' lists: combines value(Edge) over each, with the
///                             member as source, and combines finish(member, that) over all
///   filter_bitmap(lists, candidates, keep, settle)
///                             for each word w of a bitmap, calls settle(w, offered, kept), where
///                             offered is candidates(w) and kept its bits that pass keep(vertex)
///   count_and_compact(frontier, lists)
///                             counts the bitmap; if the list has room, writes it and
///                             clears `next`
///   collect(frontier, lists, is_near, follow, produce)
///                             produce(executor, emit) names vertices. Those that are near go to
///                             `next`, once each, unless the executor advances them itself, as
///                             `follow` allows. Clears `current`, which must be listed
///   pull(frontier, edges, wants, visit)
///                             writes the whole of `next.bits`
///   intersect(members, lists, rule, value, finish)
///                             as the operator of that name
///   count(produce)            produce(executor, ticket) draws numbers from 0; returns how many
///
/// An executor also gives `context()`, `step()`, `state(ref)` and `publish(place, value)`.
namespace yoke::graph::detail {

namespace atomic = yoke::detail::atomic;

enum class StepOutcome : std::uint8_t {
  next,   ///< Go on to the next step.
  stop,   ///< The loop is over.
  again,  ///< The step has made progress, and is to be taken once more.
  grow,   ///< A set needs more room. Nothing has changed, and the step is to be tried again.
};

/// Members and the lists to walk from them.
struct Walk {
  Members members;
  Adjacency lists;
  bool split;  ///< Whether to share out edges equally, which needs `members.starts`.
};

/// Lets an executor advance what it has just accepted, for up to so many rounds without a barrier.
template <class Visit>
struct FollowUp {
  Visit visit;
  unsigned rounds;
};

struct Collected {
  Counts counts;
  bool counted;  ///< False if the executor could only set bits, and kept neither count nor list.
};

template <class T>
inline constexpr bool given = !std::is_same_v<T, None>;

/// The rule of a fold that has nothing to combine.
struct Discard {
  template <class T>
  YOKE_FN static T identity() {
    return {};
  }
  YOKE_FN None operator()(None /*a*/, None /*b*/) const { return {}; }
};

/// Calls a user's function, with the Step if it takes one.
template <class Function, class... Arguments>
YOKE_FN decltype(auto) call(const Function& function, Step step, Arguments... arguments) {
  if constexpr (std::is_invocable_v<const Function&, Arguments..., Step>) {
    return function(arguments..., step);
  } else {
    return function(arguments...);
  }
}

/// A class, because clang would not let an alias that device code uses mention `declval`.
template <class Function, class... Arguments>
struct CallResult {
  using Type =
      decltype(call(std::declval<const Function&>(), Step{}, std::declval<Arguments>()...));
};

template <class Function, class... Arguments>
using ResultOf = std::remove_cvref_t<typename CallResult<Function, Arguments...>::Type>;

/// Calls `body(Edge)` for every arc in the members' lists.
template <class Executor, class Body>
YOKE_FN void walk(Executor& executor, const Walk& work, Body body) {
  const auto value = [&](const Edge& edge) {
    body(edge);
    return None{};
  };
  executor.fold(work, Discard{}, value, [](Vertex, None) { return None{}; }, Discard{});
}

/// An equal share of some members' lists. Each member weighs one unit, which comes just before
/// those of its edges, so that a run of empty lists is shared out too.
struct EdgeShare {
  Offset begin;
  Offset end;

  YOKE_FN static Offset units(const Members& members) {
    return members.counts.vertices + members.counts.edges;
  }
  /// Where member i's own unit lies.
  YOKE_FN static Offset place(const Members& members, Offset i) { return members.starts[i] + i; }

  /// How many of a list's edges come before `unit`, if its member's own unit is at `place`.
  YOKE_FN static Vertex edges_before(Offset unit, Offset place, Vertex degree) {
    return unit <= place ? 0 : static_cast<Vertex>(std::min<Offset>(unit - place - 1, degree));
  }
};

/// Calls `visit(ref)` for each set that a step names.
template <class AnyStep, class Visit>
void for_each_set(AnyStep& step, Visit visit) {
  const auto offer = [&](auto& ref) {
    if constexpr (requires { ref.owner; }) visit(ref);
  };
  if constexpr (requires { step.from; }) offer(step.from);
  if constexpr (requires { step.output; }) offer(step.output);
}

}  // namespace yoke::graph::detail
