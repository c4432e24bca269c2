#pragma once

#include <yoke/graph/halo/updates.hpp>
#include <yoke/graph/operators/members.hpp>

/// The steps that steer a loop, and those that keep its history.
namespace yoke::graph::detail {

template <class Executor>
YOKE_FN StepOutcome perform(Executor& executor, const Record& step) {
  if (!prepare(executor, step.from, step.out)) return StepOutcome::grow;
  const FrontierState& frontier = executor.state(step.from);
  LevelsState& levels = executor.state(step.output);
  // Only lists that may be split need to know where each member's edges start.
  const bool with_starts = should_split_lists(executor.context(), step.out, unbounded);
  const Level level{levels.top.begin + levels.top.counts.vertices, frontier.counts,
                    with_starts ? frontier.measured : nullptr};
  const Offset end = level.begin + level.counts.vertices;
  if (end > levels.capacity || levels.depth == levels.depth_capacity) {
    executor.once([&] { levels.wanted = end; });
    return StepOutcome::grow;
  }
  executor.for_each(level.counts.vertices + 1, [&](Offset i) {
    if (i == level.counts.vertices) {
      levels.below[levels.depth] = levels.top;
    } else {
      levels.list[level.begin + i] = frontier.current.list[i];
      if (with_starts) levels.starts[level.begin + i] = frontier.current.starts[i];
    }
  });
  executor.once([&] {
    levels.top = level;
    ++levels.depth;
  });
  return StepOutcome::next;
}

template <class Executor>
YOKE_FN Offset workload(Executor& executor, const Record& step) {
  return workload_of(executor, step.from, step.out, false);
}

template <class Executor>
YOKE_FN StepOutcome perform(Executor& executor, const Pop& step) {
  LevelsState& levels = executor.state(step.from);
  executor.once([&] {
    if (levels.depth > 0) levels.top = levels.below[--levels.depth];
  });
  return StepOutcome::next;
}

YOKE_FN inline bool is_empty(const FrontierState& frontier) {
  return frontier.counts.vertices == 0 && !frontier.piles.in_use;
}
YOKE_FN inline bool is_empty(const EdgeFrontierState& edges) { return edges.size == 0; }
YOKE_FN inline bool is_empty(const LevelsState& levels) { return levels.depth == 0; }

template <class Executor, class From>
YOKE_FN StepOutcome perform(Executor& executor, const UntilEmpty<From>& step) {
  return is_empty(executor.state(step.from)) ? StepOutcome::stop : StepOutcome::next;
}

template <class Executor, class Done>
YOKE_FN StepOutcome perform(Executor& executor, const Until<Done>& step) {
  return call(step.done, executor.step()) ? StepOutcome::stop : StepOutcome::next;
}

/// A condition that a loop in parts can test without its device.
struct AtRound {
  std::uint32_t round;

  YOKE_FN bool operator()(Step step) const { return step.index == round; }
};

/// Counts and lists a frontier whose bitmap was changed from outside.
struct CountAndCompact {
  FrontierRef from;
  Adjacency out;
};

template <class Executor>
YOKE_FN StepOutcome perform(Executor& executor, const CountAndCompact& step) {
  FrontierState& frontier = executor.state(step.from);
  executor.once([&] { frontier.listed = false; });
  recount(executor, frontier, step.out);
  return StepOutcome::next;
}

template <class Executor>
YOKE_FN Offset workload(Executor& /*executor*/, const CountAndCompact& /*step*/) {
  return unbounded;
}

/// Takes the ghosts out of a listed frontier, and adds the vertices that other parts accepted.
struct Admit {
  FrontierRef from;
  Adjacency out;
  const Arrival* arrivals;
  Offset count;
};

template <class Executor>
YOKE_FN StepOutcome perform(Executor& executor, const Admit& step) {
  FrontierState& frontier = executor.state(step.from);
  const Vertex* const list = frontier.current.list;
  const Offset size = frontier.counts.vertices;
  const Vertex owned = executor.context().owned;
  replace(executor, frontier, step.out, Everyone{}, None{}, [&](auto& within, auto emit) {
    within.for_each(size + step.count, [&](Offset i) {
      const Arrival next = i < size ? Arrival{list[i], list[i] < owned} : step.arrivals[i - size];
      if (next.joins_frontier != 0) emit(next.vertex);
    });
  });
  return StepOutcome::next;
}

template <class Executor>
YOKE_FN Offset workload(Executor& executor, const Admit& step) {
  return executor.state(step.from).counts.vertices + step.count;
}

/// The last step of a sequence that runs once.
struct Stop {};

template <class Executor>
YOKE_FN StepOutcome perform(Executor& /*executor*/, const Stop& /*step*/) {
  return StepOutcome::stop;
}

}  // namespace yoke::graph::detail
