#pragma once

#include <type_traits>

#include <yoke/graph/drain.hpp>
#include <yoke/graph/operators/members.hpp>
#include <yoke/graph/operators/piles.hpp>

namespace yoke::graph::detail {

template <class From, class Visit, class Wants, class Priority, class Into>
constexpr bool replaces_frontier(const Advance<From, Visit, Wants, Priority, Into>* /*step*/) {
  return !given<Into> && !std::is_void_v<ResultOf<Visit, Edge>>;
}

/// An advance's functions, bound to the step that calls them.
template <class AnyAdvance>
struct Visitor {
  static constexpr bool replaces = replaces_frontier(static_cast<const AnyAdvance*>(nullptr));
  static constexpr bool has_test = given<decltype(AnyAdvance::wants)>;
  static constexpr bool has_piles = given<decltype(AnyAdvance::priority)>;
  static constexpr bool drains = requires { AnyAdvance::drains; };
  static constexpr bool can_pull = has_test && !has_piles;
  static constexpr bool accepts_all =
      std::is_same_v<ResultOf<decltype(AnyAdvance::visit), Edge>, std::true_type>;

  const AnyAdvance& advance;
  Step step;

  [[nodiscard]] YOKE_FN bool wants(Vertex v) const {
    if constexpr (has_test) {
      return call(advance.wants, step, v);
    } else {
      return true;
    }
  }

  /// Tests the target and visits the edge; true if the visit accepts it.
  YOKE_FN bool operator()(const Edge& edge) const { return wants(edge.target) && visit(edge); }

  [[nodiscard]] YOKE_FN bool visit(const Edge& edge) const {
    if constexpr (accepts_all || std::is_void_v<ResultOf<decltype(advance.visit), Edge>>) {
      call(advance.visit, step, edge);
      return accepts_all;
    } else {
      return call(advance.visit, step, edge);
    }
  }

  [[nodiscard]] YOKE_FN auto key() const {
    return [self = *this](Vertex v) {
      return static_cast<double>(call(self.advance.priority, self.step, v));
    };
  }
};

/// Whether a step is an advance that sets ghosts aside only on an executor that `meets_ghosts`.
/// Drains do so on any.
template <class AnyStep>
inline constexpr bool is_replacing_advance = false;
template <class... Parts>
inline constexpr bool is_replacing_advance<Advance<Parts...>> =
    Visitor<Advance<Parts...>>::replaces;

/// An idempotent push: accepting a target is a plain store of a byte, however many threads do it.
/// One pass over the bytes then makes the frontier.
template <class Executor, class AnyAdvance>
YOKE_FN void push_to_marks(Executor& executor, FrontierState& frontier, const Walk& work,
                           const Visitor<AnyAdvance>& visitor) {
  std::uint8_t* const marks = frontier.marks;
  walk(executor, work, [&](const Edge& edge) {
    if (visitor(edge)) atomic::poke<std::uint8_t>(marks + edge.target, 1);
  });
  if constexpr (Visitor<AnyAdvance>::has_piles) {
    deal(executor, frontier, work.lists, visitor.key(),
         [&](Offset word) { return take_marks(marks, word); });
  } else if constexpr (is_replacing_advance<AnyAdvance> && !Executor::meets_ghosts) {
    adopt_marks(executor, frontier, work.lists);
  } else {
    const GhostSorter sorter{frontier.piles.far, executor.context().owned};
    const auto owned = [&](Offset word) { return sorter.owned_of(word, take_marks(marks, word)); };
    rewrite(executor, frontier, work.lists, owned, Everyone{});
  }
}

/// A push that lists its targets as it goes, and so costs nothing for vertices that it misses.
template <class Executor, class AnyAdvance>
YOKE_FN void push_to_list(Executor& executor, FrontierState& frontier, const Walk& work,
                          const Visitor<AnyAdvance>& visitor) {
  const auto produce = [&](auto& within, auto emit) {
    walk(within, work, [&](const Edge& edge) {
      if (visitor(edge)) emit(edge.target);
    });
  };
  using Follow = FollowUp<Visitor<AnyAdvance>>;
  const StepContext& context = executor.context();
  if constexpr (Visitor<AnyAdvance>::has_piles) {
    const PileSorter<decltype(visitor.key()), Executor::meets_ghosts> sorter{
        visitor.key(), frontier.piles.far, frontier.piles.threshold, context.owned};
    const Follow follow{visitor,
                        should_follow(context, work.lists) ? context.thresholds.follow_rounds : 0};
    replace(executor, frontier, work.lists, sorter, follow, produce);
  } else if constexpr (Visitor<AnyAdvance>::drains) {
    const Follow follow{visitor, drain_rounds(context, frontier.counts)};
    replace(executor, frontier, work.lists, GhostSorter{frontier.piles.far, context.owned}, follow,
            produce);
  } else if constexpr (Executor::meets_ghosts) {
    replace(executor, frontier, work.lists, GhostSorter{frontier.piles.far, context.owned}, None{},
            produce);
  } else {
    replace(executor, frontier, work.lists, Everyone{}, None{}, produce);
  }
}

template <class Executor, class AnyAdvance>
YOKE_FN void pull(Executor& executor, FrontierState& frontier, const Visitor<AnyAdvance>& visitor) {
  const Edges& edges = visitor.advance.edges;
  const Counts counts = executor.pull(
      frontier, edges, [&](Vertex v) { return visitor.wants(v); },
      [&](const Edge& edge) { return visitor.visit(edge); });
  executor.once([&] {
    frontier.seen = frontier.seen + frontier.counts;
    turn_over(frontier);
    note_rewritten(frontier, counts, edges.out);
  });
}

template <class AnyAdvance>
YOKE_FN bool will_pull(const StepContext& context, const FrontierState& frontier,
                       const AnyAdvance& step) {
  if constexpr (Visitor<AnyAdvance>::can_pull) {
    return should_pull(context.tuning.direction, frontier.counts, frontier.seen,
                       {context.owned, step.edges.out.arcs}, lone_push_cost,
                       step.edges.in.max_degree * context.thresholds.long_list_cost);
  } else {
    return false;
  }
}

/// Parts see to their piles together, between steps.
template <class Executor>
YOKE_FN PileCare own_care(const Executor& executor, const Adjacency& lists,
                          const FrontierState& frontier) {
  const StepContext& context = executor.context();
  return Executor::meets_ghosts && context.in_parts ? PileCare::none
                                                    : care_for(context, lists, frontier);
}

template <class Executor, class AnyAdvance>
YOKE_FN StepOutcome advance_frontier(Executor& executor, const AnyAdvance& step) {
  static_assert(std::is_same_v<decltype(step.from), FrontierRef>,
                "only a Frontier can take the targets that a visit accepts: return nothing");
  using Bound = Visitor<AnyAdvance>;
  const Bound visitor{step, executor.step()};
  const Adjacency& lists = step.edges.out;
  FrontierState& frontier = executor.state(step.from);

  if (frontier.measured != lists.offsets) recount(executor, frontier, lists);
  if constexpr (Bound::has_piles) {
    if (const PileCare care = own_care(executor, lists, frontier); care != PileCare::none) {
      const OwnPiles<Executor, decltype(visitor.key())> piles{executor, frontier, lists,
                                                              visitor.key()};
      advance_threshold(executor.context(), lists, frontier, care, piles);
    }
    if (frontier.counts.vertices == 0) return StepOutcome::next;
  } else if constexpr (Bound::can_pull) {
    if (will_pull(executor.context(), frontier, step)) {
      pull(executor, frontier, visitor);
      return StepOutcome::next;
    }
  }
  if (!prepare(executor, step.from, lists)) return StepOutcome::grow;

  const Walk work = work_of(executor, step.from, lists);
  if constexpr (Bound::has_test || Bound::has_piles) {
    executor.once([&] {
      frontier.seen = frontier.seen + work.members.counts;
      frontier.piles.edges += with_follow_ups(executor.context(), lists, work.members.counts.edges);
      ++frontier.piles.steps;
    });
  }
  if (should_mark(executor.context(), work.members.counts.edges)) {
    push_to_marks(executor, frontier, work, visitor);
  } else {
    push_to_list(executor, frontier, work, visitor);
  }
  return StepOutcome::next;
}

template <class Executor, class AnyAdvance>
YOKE_FN StepOutcome advance_to_edges(Executor& executor, const AnyAdvance& step, const Walk& work) {
  const Visitor<AnyAdvance> visitor{step, executor.step()};
  EdgeFrontierState& accepted = executor.state(step.output);
  if (accepted.capacity < work.members.counts.edges) {
    executor.once([&] { accepted.wanted = work.members.counts.edges; });
    return StepOutcome::grow;
  }
  Edge* const list = accepted.current;
  const Offset size = executor.count([&](auto& within, auto ticket) {
    walk(within, work, [&](const Edge& edge) {
      if (visitor(edge)) list[ticket()] = edge;
    });
  });
  executor.once([&] { accepted.size = size; });
  return StepOutcome::next;
}

template <class Executor, class... Parts>
YOKE_FN StepOutcome perform(Executor& executor, const Advance<Parts...>& step) {
  using Bound = Visitor<Advance<Parts...>>;
  if constexpr (Bound::replaces) {
    return advance_frontier(executor, step);
  } else {
    static_assert(!Bound::has_piles, "priorities need a visit that accepts targets");
    if (!prepare(executor, step.from, step.edges.out)) return StepOutcome::grow;
    const Walk work = work_of(executor, step.from, step.edges.out);
    if constexpr (given<decltype(step.output)>) {
      return advance_to_edges(executor, step, work);
    } else {
      walk(executor, work, Bound{step, executor.step()});
      return StepOutcome::next;
    }
  }
}

template <class Executor, class... Parts>
YOKE_FN Offset workload(Executor& executor, const Advance<Parts...>& step) {
  using Bound = Visitor<Advance<Parts...>>;
  if constexpr (Bound::replaces) {
    const StepContext& context = executor.context();
    const FrontierState& frontier = executor.state(step.from);
    const bool dense =
        frontier.measured != step.edges.out.offsets ||
        (Bound::has_piles && own_care(executor, step.edges.out, frontier) != PileCare::none) ||
        will_pull(context, frontier, step) || should_mark(context, frontier.counts.edges);
    if (dense) return unbounded;
    if (Bound::has_piles && frontier.listed) {
      return with_follow_ups(context, step.edges.out,
                             frontier.counts.vertices + frontier.counts.edges);
    }
  }
  return workload_of(executor, step.from, step.edges.out, true);
}

template <class Executor, class AnyAdvance>
YOKE_FN StepOutcome perform(Executor& executor, const Drain<AnyAdvance>& step) {
  static_assert(Visitor<AnyAdvance>::replaces, "a drain needs a visit that accepts targets");
  const FrontierState& frontier = executor.state(step.from);
  if (frontier.counts.vertices == 0 && !executor.context().in_parts) return StepOutcome::next;
  if (advance_frontier(executor, step) == StepOutcome::grow) return StepOutcome::grow;
  const bool goes_on = frontier.counts.vertices > 0 && !executor.context().in_parts;
  return goes_on ? StepOutcome::again : StepOutcome::next;
}

/// However small its frontier is, the follow-ups may give every thread work.
template <class Executor, class AnyAdvance>
YOKE_FN Offset workload(Executor& executor, const Drain<AnyAdvance>& step) {
  const Offset size = workload(executor, static_cast<const AnyAdvance&>(step));
  return std::max(size, executor.context().thresholds.quiet_step);
}

}  // namespace yoke::graph::detail
