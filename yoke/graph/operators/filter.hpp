#pragma once

#include <yoke/graph/operators/members.hpp>

namespace yoke::graph::detail {

/// Makes a frontier the result of another set's filter, with no history.
template <class Executor>
YOKE_FN void start_afresh(Executor& executor, FrontierState& frontier) {
  Word* const far = frontier.piles.far;
  if (frontier.piles.in_use)
    executor.for_each(executor.context().words, [&](Offset w) { far[w] = 0; });
  executor.once([&] {
    frontier.seen = {};
    frontier.piles = {far};
  });
}

template <class Executor, class From, class Keep>
YOKE_FN StepOutcome perform(Executor& executor, const Filter<From, Keep, FrontierRef>& step) {
  FrontierState& output = executor.state(step.output);
  const auto keep = [&, now = executor.step()](auto member) {
    return call(step.keep, now, member);
  };

  if constexpr (std::is_same_v<From, AllRef>) {
    const Vertex owned = executor.context().owned;
    if constexpr (Executor::lists_as_it_filters) {
      if (output.listed && output.counts.vertices == 0) {
        replace(executor, output, step.out, Everyone{}, None{}, [&](auto& within, auto emit) {
          within.for_each(owned, [&](Offset v) {
            if (keep(static_cast<Vertex>(v))) emit(static_cast<Vertex>(v));
          });
        });
        start_afresh(executor, output);
        return StepOutcome::next;
      }
    }
    rewrite(executor, output, step.out, [&](Offset word) { return bits_below(word, owned); }, keep);
  } else if constexpr (std::is_same_v<From, FrontierRef>) {
    const FrontierState& input = executor.state(step.from);
    if (&input == &output && input.listed) {
      const Members members = members_of(executor, step.from, step.out);
      replace(executor, output, step.out, Everyone{}, None{}, [&](auto& within, auto emit) {
        within.for_each(members.counts.vertices, [&](Offset i) {
          if (keep(members[i])) emit(members[i]);
        });
      });
    } else {
      const Word* const bits = input.current.bits;
      rewrite(executor, output, step.out, [&](Offset word) { return bits[word]; }, keep);
    }
    if (&input == &output) return StepOutcome::next;
  } else {
    const auto members = members_of(executor, step.from, step.out);
    std::uint8_t* const marks = output.marks;
    executor.for_each(members.counts.vertices, [&](Offset i) {
      const auto member = members[i];
      if (!keep(member)) return;
      if constexpr (std::is_same_v<From, EdgeFrontierRef>) {
        atomic::poke<std::uint8_t>(marks + member.target, 1);
      } else {
        marks[member] = 1;
      }
    });
    adopt_marks(executor, output, step.out);
  }
  start_afresh(executor, output);
  return StepOutcome::next;
}

template <class Executor, class From, class Keep, class Into>
YOKE_FN StepOutcome perform(Executor& executor, const Filter<From, Keep, Into>& step) {
  static_assert(std::is_same_v<Into, EdgeFrontierRef>,
                "only a frontier can be filtered in place: add .into(frontier)");
  EdgeFrontierState& edges = executor.state(step.from);
  Edge* const input = edges.current;
  Edge* const output = edges.next;
  const Step now = executor.step();
  const Offset size = executor.count([&](auto& within, auto ticket) {
    within.for_each(edges.size, [&](Offset i) {
      if (call(step.keep, now, input[i])) output[ticket()] = input[i];
    });
  });
  executor.once([&] { edges = {output, input, size, edges.capacity, 0}; });
  return StepOutcome::next;
}

template <class Executor, class From, class Keep, class Into>
YOKE_FN Offset workload(Executor& executor, const Filter<From, Keep, Into>& step) {
  if constexpr (std::is_same_v<From, Into>) {
    if (step.from.owner == step.output.owner)
      return workload_of(executor, step.from, step.out, false);
  }
  return unbounded;
}

}  // namespace yoke::graph::detail
