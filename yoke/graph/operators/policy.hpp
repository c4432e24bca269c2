#pragma once

#include <algorithm>
#include <cstdint>

#include <yoke/core/portable.hpp>
#include <yoke/graph/options.hpp>
#include <yoke/graph/storage/sets.hpp>

/// The choices that the engine makes for each step. They are the same on every processor but for
/// their thresholds, and none changes an answer.
namespace yoke::graph::detail {

/// What depends on the processor. Sizes of steps are in edges.
struct Thresholds {
  /// Lists no longer than this are shared out well enough as wholes.
  Offset short_list;
  /// A step smaller than this is mostly overhead, so doing some work early or twice costs nothing.
  Offset quiet_step;
  /// A step larger than this keeps the processor busy, so work done twice is time lost.
  Offset busy_step;
  /// Marks pay for their pass over all vertices when a step has this many edges for each, and at
  /// least `least_for_marks` in all.
  float edges_for_marks;
  Offset least_for_marks;
  /// Refilling the near pile takes as long as this many edges for each vertex.
  float edges_for_refill;
  /// Where lists are short enough to follow up, it also takes one edge for so many of the graph's.
  Offset short_arcs_per_refill;
  /// How far threads may follow up their own finds before they share them out again.
  unsigned follow_rounds;
  /// The same for a drain, whose frontier must have at most `drain_vertices`. In a larger one, some
  /// threads would have to stop early, and the others would run far ahead of them.
  unsigned drain_rounds;
  Offset drain_vertices;
  /// A pull that must go through a whole list takes as long as this many arcs for each in the list,
  /// because the other threads wait for it.
  Offset long_list_cost;
};

/// All that a step needs to know besides its own arguments.
struct StepContext {
  Tuning tuning;
  Thresholds thresholds;
  Vertex owned;
  Vertex local;  ///< With the ghosts.
  Offset words;  ///< Those of a bitmap that a step can change.
  bool in_parts;
  /// False if a vertex that has been accepted must be shared before it is advanced.
  bool may_follow;
  /// The range of priorities within which few vertices can improve each other.
  double narrow_pile;
};

/// What changes from one step to the next when a graph is in parts.
struct RoundState {
  std::uint32_t round;
  Direction direction;
  Offset words;
  bool may_follow = true;
};

/// A pull tests this many vertices in the time that it takes for one arc.
inline constexpr Offset tests_per_pulled_arc = 8;
/// Pushing an arc reads a vertex's data where a pull reads a bit.
inline constexpr Offset lone_push_cost = 2;
/// In parts, most targets are ghosts, which must then be found, sent and merged.
inline constexpr Offset shared_push_cost = 4;

/// Whether a push that costs so much takes longer than the least that a pull can.
YOKE_FN inline bool outweighs_tests(Offset push, Offset vertices) {
  return push > vertices / tests_per_pulled_arc;
}

/// Beamer's choice (SC 2012), from the cost of each direction in units of one pulled arc. A pull
/// tests every vertex, and each that is still waiting tries arcs until it meets one of the
/// frontier's. `longest_list` is the cost of a pull through the longest list, which is the less
/// likely the more has been explored.
YOKE_FN inline bool should_pull(Direction direction, const Counts& frontier, const Counts& seen,
                                const Counts& graph, Offset push_cost, Offset longest_list = 0) {
  if (direction != Direction::automatic) return direction == Direction::pull;
  const Offset push = push_cost * frontier.edges;
  if (!outweighs_tests(push, graph.vertices)) return false;
  const Offset tests = graph.vertices / tests_per_pulled_arc;
  // If vertices come back to the frontier, nothing says how many are still waiting.
  const Counts known = seen + frontier;
  if (known.vertices > graph.vertices || known.edges > graph.edges) return push > graph.edges;
  const auto unexplored = static_cast<float>(graph.edges - known.edges);
  const float tries = 1 + unexplored / static_cast<float>(frontier.edges);
  const auto waiting = static_cast<float>(graph.vertices - known.vertices);
  const float straggler =
      static_cast<float>(longest_list) * unexplored / static_cast<float>(graph.edges);
  return static_cast<float>(push - tests) > std::min(unexplored, waiting * tries) + straggler;
}

YOKE_FN inline bool should_split_lists(const StepContext& context, const Adjacency& lists,
                                       Offset edges) {
  if (context.tuning.balance != Balance::automatic) return context.tuning.balance == Balance::edges;
  return std::min<Offset>(lists.max_degree, edges) > context.thresholds.short_list;
}

YOKE_FN inline bool should_mark(const StepContext& context, Offset edges) {
  if (context.tuning.idempotence != Choice::automatic) {
    return context.tuning.idempotence == Choice::on;
  }
  return edges > context.thresholds.least_for_marks &&
         static_cast<float>(edges) >
             context.thresholds.edges_for_marks * static_cast<float>(context.owned);
}

/// Whether threads should go on to advance what they have just accepted, without a barrier between
/// (bucket fusion: Zhang et al., CGO 2020). A long list would hold up all the others.
YOKE_FN inline bool should_follow(const StepContext& context, const Adjacency& lists) {
  return context.may_follow && lists.max_degree <= context.thresholds.short_list;
}

/// How many rounds of follow-ups a step of a drain may have.
YOKE_FN inline unsigned drain_rounds(const StepContext& context, const Counts& frontier) {
  const bool follows = context.may_follow && frontier.vertices <= context.thresholds.drain_vertices;
  return follows ? context.thresholds.drain_rounds : 0;
}

/// An estimate of all the work that a step of this size does, if it has priorities.
YOKE_FN inline Offset with_follow_ups(const StepContext& context, const Adjacency& lists,
                                      Offset work) {
  return should_follow(context, lists) ? work * (1 + context.thresholds.follow_rounds / 2) : work;
}

/// The time that a refill of the near pile takes, in edges.
YOKE_FN inline Offset refill_cost(const StepContext& context) {
  return static_cast<Offset>(context.thresholds.edges_for_refill *
                             static_cast<float>(context.owned));
}

/// What the near pile has cost so far besides its edges.
YOKE_FN inline Offset pile_overhead(const StepContext& context, const Adjacency& lists,
                                    const Piles& piles) {
  // Where degrees are high, most vertices wait in the far pile, and each refill reads their keys.
  const Offset share =
      should_follow(context, lists) ? context.thresholds.short_arcs_per_refill : 256;
  const Offset refill = std::max(refill_cost(context), lists.arcs / share);
  return refill + piles.steps * context.thresholds.quiet_step;
}

/// The width of the next near pile. Wide piles redo work and narrow ones leave the processor idle,
/// so the width follows how the last pile's work compared with its overhead.
YOKE_FN inline double next_pile_width(const StepContext& context, const Adjacency& lists,
                                      const Piles& piles) {
  if (context.tuning.pile_width > 0) return context.tuning.pile_width;
  if (piles.width == 0) return context.narrow_pile;
  const Offset overhead = pile_overhead(context, lists, piles);
  if (piles.edges < overhead) return 2 * piles.width;
  if (piles.edges < 4 * overhead || piles.width <= context.narrow_pile) return piles.width;
  return std::max(context.narrow_pile, piles.width / 2);
}

/// Whether a few doublings have led from the narrow width to this one. If it took many, the weights
/// here are on another scale than the graph's typical one.
YOKE_FN inline bool is_nearly_narrow(const StepContext& context, double width) {
  return width <= 16 * context.narrow_pile;
}

/// Whether a pile that was widened over a run of small steps has run into a dense part of the
/// graph.
YOKE_FN inline bool pile_is_crowded(const StepContext& context, const FrontierState& frontier) {
  const double width = frontier.piles.width;
  return context.tuning.pile_width == 0 && width > context.narrow_pile &&
         frontier.counts.edges > context.thresholds.busy_step &&
         frontier.counts.edges > refill_cost(context) * (is_nearly_narrow(context, width) ? 1 : 8);
}

/// Whether a pile has been busy for many steps, and is not dying out. It is then too wide for the
/// weights in this part of the graph, and the search is turning into Bellman-Ford's.
YOKE_FN inline bool pile_is_deep(const StepContext& context, const Adjacency& lists,
                                 const FrontierState& frontier) {
  const Piles& piles = frontier.piles;
  return piles.steps >= 24 && context.tuning.pile_width == 0 &&
         piles.edges > 8 * pile_overhead(context, lists, piles) &&
         2 * piles.steps * with_follow_ups(context, lists, frontier.counts.edges) > piles.edges;
}

}  // namespace yoke::graph::detail
