#pragma once

#include <cstdint>
#include <type_traits>

#include <yoke/graph/operators/perform.hpp>
#include <yoke/graph/operators/session.hpp>

/// A loop on a graph that is in parts: each step is taken by the part's own processor, and then
/// what it did to ghosts is exchanged. Between steps, no frontier has a ghost in either of its
/// bitmaps.
namespace yoke::graph::detail {

/// A Stepper takes single steps on one processor:
///
///   take(index, step, round_state)            that step of the loop's; returns its StepOutcome
///   take_aside(step, turn, meanwhile)  another step; calls `meanwhile` while a GPU works on it
///   count_and_compact(step, round_state)
template <class Stepper>
class LoopInParts {
 public:
  LoopInParts(RunContext& session, Stepper& stepper)
      : session_(session), exchange_(*session.exchange), stepper_(stepper) {}

  template <class... Steps>
  std::uint32_t run(const Steps&... steps) {
    for (;; session_.report_round(++round_)) {
      index_ = 0;
      if (!((take(steps) == StepOutcome::next && ++index_ > 0) && ...)) return round_;
    }
  }

 private:
  /// A frontier over all parts.
  struct Whole {
    Counts counts;
    Counts seen;
    Counts graph;
    Offset waiting;  ///< Parts in which it is not empty.

    YOKE_FN Whole operator+(const Whole& other) const {
      return {counts + other.counts, seen + other.seen, graph + other.graph,
              waiting + other.waiting};
    }
  };

  [[nodiscard]] RoundState round_state(bool with_ghosts = false,
                                       Direction direction = Direction::push) const {
    const Part& part = *session_.part;
    const Offset vertices = with_ghosts ? part.with_ghosts() : part.owned;
    return {round_, direction, (vertices + word_bits - 1) / word_bits};
  }

  template <class AnyStep>
  StepOutcome take(const AnyStep& step) {
    return take_whole(step);
  }

  template <class AnyStep>
  StepOutcome take_whole(const AnyStep& step) {
    const bool at_ghosts = touches_ghosts(step);
    if constexpr (has_frontier<AnyStep>) counted_ = nullptr;
    const StepOutcome outcome = stepper_.take(index_, step, round_state(at_ghosts));
    if constexpr (requires { step.output.place; }) publish(step.output, local_value(step.output));
    if constexpr (calls_functions<AnyStep>) {
      if constexpr (std::is_same_v<decltype(step.from), EdgeFrontierRef> && has_frontier<AnyStep>) {
        settle(step.output, step.out);
      } else if (at_ghosts) {
        exchange_.merge_ghosts(nullptr);
      }
      refresh();
    }
    return outcome;
  }

  static StepOutcome take(const Stop& /*step*/) { return StepOutcome::stop; }

  template <class From>
  StepOutcome take(const UntilEmpty<From>& step) {
    const auto& set = step.from.owner->state;
    const bool known = static_cast<const void*>(counted_) == &set;
    const bool empty = (known ? whole_.waiting : session_.over_parts(is_empty(set) ? 0 : 1)) == 0;
    return empty ? StepOutcome::stop : StepOutcome::next;
  }

  template <class... Parts>
  StepOutcome take(const Intersect<Parts...>& /*step*/) {
    session_.require_one_part("intersect");
    return StepOutcome::stop;
  }

  template <class... Parts>
    requires Visitor<Advance<Parts...>>::replaces
  StepOutcome take(const Advance<Parts...>& step) {
    FrontierState& frontier = step.from.owner->state;
    if (Visitor<Advance<Parts...>>::can_pull && all_pull(step.from, step.edges.out)) {
      exchange_.mirror(frontier.current.bits);
      stepper_.take(index_, step, round_state(false, Direction::pull));
      exchange_.clear_ghosts(frontier.next.bits);
    } else {
      stepper_.take(index_, step, round_state(true));
      const bool changed = settle(step.from, step.edges.out);
      frontier.piles.unsorted = changed && Visitor<Advance<Parts...>>::has_piles;
    }
    if constexpr (Visitor<Advance<Parts...>>::can_pull) {
      count(step.from, step.edges.out);
    } else {
      counted_ = nullptr;
    }
    refresh();
    return StepOutcome::next;
  }

  template <class AnyAdvance>
  StepOutcome take(const Drain<AnyAdvance>& step) {
    while (take(UntilEmpty<FrontierRef>{step.from}) == StepOutcome::next) {
      take(static_cast<const AnyAdvance&>(step));
      session_.report_round(round_);
    }
    return StepOutcome::next;
  }

  /// A large gather goes a slice at a time, and each one's results travel while the next is made.
  template <class Rule, class Value, class Finish, class Into>
  StepOutcome take(const Gather<AllRef, Rule, Value, Finish, Into>& step) {
    const int count = step.from.with_ghosts ? 1 : session_.slices_for(step.in);
    if (count == 1) return take_whole(step);

    // The scalar keeps its value until the step ends, as the functions may read it.
    auto subtotals = subtotals_for(step.output, count);
    int slice = 0;
    for (const Members& members : exchange_.slices(step.in, count)) {
      Gather<Members, Rule, Value, Finish, Into> piece{members, step.in, step.value, step.finish};
      if constexpr (given<Into>) piece.output.place = subtotals.data() + slice++;
      stepper_.take_aside(piece, round_state(), [&] { exchange_.refresh(); });
      exchange_.prepare_refresh();
    }
    exchange_.refresh();
    if constexpr (given<Into>) publish(step.output, total_of(step.output, subtotals));
    return StepOutcome::next;
  }

  template <class AnyStep>
  static constexpr bool calls_functions = requires(AnyStep step) {
    step.from;
  } && !std::is_same_v<AnyStep, Record> && !std::is_same_v<AnyStep, Pop>;
  template <class AnyStep>
  static constexpr bool has_frontier = requires(AnyStep step) { FrontierRef{step.output}; };

  /// Whether a step's functions may write at ghosts.
  template <class AnyStep>
  static bool touches_ghosts(const AnyStep& step) {
    if constexpr (requires { step.from.with_ghosts; }) {
      if (step.from.with_ghosts) return true;
    }
    return requires { step.visit; } || requires { step.from.owner->state.size; };
  }

  /// A part that pushed would miss the arcs into one that pulled, so all go the same way.
  bool all_pull(FrontierRef ref, const Adjacency& lists) {
    if (counted_ != &ref.owner->state || counted_by_ != &lists) count(ref, lists);
    return should_pull(session_.options.tuning.direction, whole_.counts, whole_.seen, whole_.graph);
  }

  void count(FrontierRef ref, const Adjacency& lists) {
    const FrontierState& frontier = ref.owner->state;
    if (frontier.measured != lists.offsets) stepper_.count_and_compact({ref, lists}, round_state());
    const Counts graph{session_.part->owned, lists.arcs};
    whole_ = exchange_.combine(
        Whole{frontier.counts, frontier.seen, graph, is_empty(frontier) ? 0U : 1U}, combine::sum);
    counted_ = &frontier;
    counted_by_ = &lists;
  }

  /// Hands a frontier's ghosts to their owners, and says whether that may have changed it.
  bool settle(FrontierRef ref, const Adjacency& lists) {
    const bool changed = exchange_.merge_ghosts(ref.owner->state.current.bits);
    if (changed) stepper_.count_and_compact({ref, lists}, round_state());
    return changed;
  }

  void refresh() {
    exchange_.prepare_refresh();
    exchange_.refresh();
  }

  template <class T, class Rule>
  [[nodiscard]] T local_value(ScalarRef<T, Rule> scalar) const {
    T value;
    session_.device.backend().copy(&value, scalar.place, sizeof(T));
    return value;
  }

  template <class T, class Rule>
  void publish(ScalarRef<T, Rule> scalar, const T& ours) {
    const T total = exchange_.combine(ours, Rule{});
    session_.device.backend().copy(scalar.place, &total, sizeof(T));
  }

  static None subtotals_for(None /*output*/, int /*count*/) { return {}; }
  template <class T, class Rule>
  [[nodiscard]] Buffer<T> subtotals_for(ScalarRef<T, Rule> /*scalar*/, int count) const {
    return Buffer<T>(session_.device, count);
  }

  template <class T, class Rule>
  static T total_of(ScalarRef<T, Rule> /*scalar*/, const Buffer<T>& subtotals) {
    T total = Rule::template identity<T>();
    for (std::size_t i = 0; i < subtotals.size(); ++i) total = Rule{}(total, subtotals.get(i));
    return total;
  }

  RunContext& session_;
  Exchange& exchange_;
  Stepper& stepper_;
  std::uint32_t round_ = 0;
  std::uint32_t index_ = 0;
  /// One count serves the test for emptiness and the next choice of direction.
  Whole whole_{};
  const FrontierState* counted_ = nullptr;  ///< Null once a step may have changed it.
  const Adjacency* counted_by_ = nullptr;   ///< Within the step that made the count.
};

}  // namespace yoke::graph::detail
