#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include <yoke/graph/operators/perform.hpp>
#include <yoke/graph/operators/piles_in_parts.hpp>
#include <yoke/graph/operators/reach.hpp>
#include <yoke/graph/operators/session.hpp>

/// A loop on a graph that is in parts: each step is taken by the part's own processor, and then
/// what it did to ghosts is exchanged. Between steps, no frontier has a ghost in either of its
/// bitmaps.
namespace yoke::graph::detail {

/// A Stepper takes single steps on one processor:
///
///   take(index, step, round_state)            that step of the loop's; returns its StepOutcome
///   take_extra(step, round_state)             a step of the engine's own
///   take_aside(step, round_state, meanwhile)  the same; calls `meanwhile` while a GPU works on it
template <class Stepper>
class LoopInParts {
 public:
  LoopInParts(RunContext& session, Stepper& stepper)
      : session_(session), exchange_(*session.exchange), stepper_(stepper) {}

  template <class... Steps>
  std::uint32_t run(const Steps&... steps) {
    is_lone_search_ =
        sizeof...(Steps) == 2 && (std::is_same_v<Steps, UntilEmpty<FrontierRef>> || ...);
    for (;; session_.report_round(++round_)) {
      index_ = 0;
      if (!((take(steps) == StepOutcome::next && ++index_ > 0) && ...)) break;
    }
    if (is_lone_search_ && piles_) exchange_all();
    return round_;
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
    if constexpr (requires { step.edges; }) refuse_replicated(step.edges.out);
    if constexpr (requires { step.in; }) refuse_replicated(step.in);
    const bool at_ghosts = touches_ghosts(step);
    if constexpr (has_frontier<AnyStep>) forget_counts();
    // A filter may replace its set, and any other step may be the first to list it.
    constexpr bool filters = requires { step.keep; };
    const std::optional<StepReach> filtered = filters ? reach_of(step) : std::nullopt;
    const StepOutcome outcome = stepper_.take(index_, step, round_state(at_ghosts));
    if constexpr (requires { step.output.place; }) publish(step.output, local_value(step.output));
    if constexpr (calls_functions<AnyStep>) {
      if (const auto reach = filters ? filtered : reach_of(step)) exchange_.confine(*reach);
      if constexpr (std::is_same_v<decltype(step.from), EdgeFrontierRef> && has_frontier<AnyStep>) {
        settle(step.output, step.out, step.output.owner->state.current.bits);
      } else if (at_ghosts) {
        exchange_.merge_ghosts();
      }
      refresh();
    }
    return outcome;
  }

  static StepOutcome take(const Stop& /*step*/) { return StepOutcome::stop; }
  StepOutcome take(const Until<AtRound>& step) {
    return step.done({round_}) ? StepOutcome::stop : StepOutcome::next;
  }

  template <class From>
  StepOutcome take(const UntilEmpty<From>& step) {
    const auto& set = step.from.owner->state;
    const bool known = static_cast<const void*>(counted_) == &set;
    const bool empty = static_cast<const void*>(piled_) == &set ? piles_->is_empty()
                       : known ? whole_.waiting == 0
                               : session_.over_parts(is_empty(set) ? 0 : 1) == 0;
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
    if constexpr (Visitor<Advance<Parts...>>::has_piles) {
      advance_piles(step);
    } else {
      advance_once(step);
      refresh();
      recount_for(step);
    }
    return StepOutcome::next;
  }

  /// Nothing else sees the arrays until it ends, so only the ghosts that it accepts are sent
  /// meanwhile.
  template <class AnyAdvance>
  StepOutcome take(const Drain<AnyAdvance>& step) {
    bool has_run = false;
    while (take(UntilEmpty<FrontierRef>{step.from}) == StepOutcome::next) {
      advance_once(step);
      recount_for(step);
      session_.report_round(round_);
      has_run = true;
    }
    if (has_run) exchange_all();
    return StepOutcome::next;
  }

  template <class AnyAdvance>
  void advance_once(const AnyAdvance& step) {
    FrontierState& frontier = step.from.owner->state;
    const Adjacency& lists = step.edges.out;
    if (Visitor<AnyAdvance>::can_pull && all_pull(step.from, lists)) {
      if constexpr (Visitor<AnyAdvance>::drains) refresh();
      exchange_.mirror(frontier.current.bits);
      stepper_.take(index_, step, round_state(false, Direction::pull));
      exchange_.clear_ghosts(frontier.next.bits);
      return;
    }
    HubBroadcast* const hubs = hubs_for(lists);
    if (hubs != nullptr) {
      share_hubs(*hubs, exchange_.link().all_gather(hubs->pack(frontier.current.bits).count),
                 frontier);
    }
    const FrontierState before = frontier;
    push(step, hubs);
    if constexpr (Visitor<AnyAdvance>::drains) {
      settle(step.from, lists, frontier.piles.far);
    } else {
      if (before.measured == lists.offsets)
        exchange_.confine(reach_of_push(before, frontier, lists));
      settle(step.from, lists, frontier.current.bits);
    }
  }

  template <class AnyAdvance>
  void advance_piles(const AnyAdvance& step) {
    FrontierState& frontier = step.from.owner->state;
    const Adjacency& lists = step.edges.out;
    HubBroadcast* const hubs = hubs_for(lists);
    const auto pass = [&](bool is_far, KeyRange* range) {
      using Pass = PilePass<decltype(step.priority)>;
      stepper_.take_extra(Pass{step.from, lists, step.priority, is_far, range}, round_state());
    };
    if (!is_lone_search_ || !piles_) {
      if (frontier.measured != lists.offsets) count_here(step.from, lists);
      piles_ = std::make_unique<PilesInParts>(session_, frontier, lists, hubs);
      piles_->count();
    }
    PilesInParts& piles = *piles_;
    forget_counts();
    piled_ = &frontier;
    if (!piles.make_ready(pass)) return;

    if (hubs != nullptr) share_hubs(*hubs, piles.hub_counts(), frontier);
    if (frontier.counts.vertices > 0 || frontier.measured == nullptr) push(step, hubs);
    piles.note_step();
    const Handover handover{frontier.piles.far, frontier.current.bits, 0, is_lone_search_};
    if (exchange_.merge_ghosts(handover).arrivals > 0) pass(false, nullptr);
    refresh();
    piles.count();
  }

  template <class AnyAdvance>
  void push(const AnyAdvance& step, const HubBroadcast* hubs) {
    RoundState round = round_state(true);
    round.may_follow = hubs == nullptr;
    stepper_.take(index_, step, round);
  }

  [[nodiscard]] HubBroadcast* hubs_for(const Adjacency& lists) const {
    auto& hubs = session_.hubs;
    return hubs && hubs->lists().offsets == lists.offsets ? &*hubs : nullptr;
  }

  void refuse_replicated(const Adjacency& lists) const {
    if (hubs_for(lists) == nullptr) return;
    throw InputError("only an advance that replaces its frontier can follow replicated edges");
  }

  static void share_hubs(HubBroadcast& hubs, const std::vector<Offset>& counts,
                         FrontierState& frontier) {
    if (!hubs.deliver(counts, frontier.current.bits)) return;
    frontier.measured = nullptr;
    frontier.listed = false;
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
    if (frontier.measured != lists.offsets) count_here(ref, lists);
    const Counts graph{session_.part->owned, lists.arcs};
    whole_ = exchange_.combine(
        Whole{frontier.counts, frontier.seen, graph, is_empty(frontier) ? 0U : 1U}, combine::sum);
    piled_ = nullptr;
    counted_ = &frontier;
    counted_by_ = &lists;
  }

  void count_here(FrontierRef ref, const Adjacency& lists) {
    stepper_.take_extra(CountAndCompact{ref, lists}, round_state());
  }

  void forget_counts() { counted_ = piled_ = nullptr; }

  template <class AnyAdvance>
  void recount_for(const AnyAdvance& step) {
    forget_counts();
    if constexpr (Visitor<AnyAdvance>::can_pull) count(step.from, step.edges.out);
  }

  /// Hands the ghosts that a step accepted to their owners. A small frontier's list is mended, and
  /// a large one's is made anew from its bitmap.
  void settle(FrontierRef ref, const Adjacency& lists, Word* accepted) {
    FrontierState& frontier = ref.owner->state;
    const Offset room = session_.worth_mending();
    const bool is_small = frontier.listed && frontier.counts.vertices < room;
    const bool sets_aside = accepted != frontier.current.bits;
    const MergeOutcome merged =
        exchange_.merge_ghosts({accepted, frontier.current.bits, is_small ? room : 0, sets_aside});
    if (merged.arrivals == 0 && (sets_aside || !merged.told)) return;
    if (merged.is_listed) {
      stepper_.take_extra(Admit{ref, lists, merged.list, merged.arrivals}, round_state());
    } else {
      count_here(ref, lists);
    }
  }

  void exchange_all() {
    exchange_.merge_ghosts();
    refresh();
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
  std::unique_ptr<PilesInParts> piles_;
  const FrontierState* piled_ = nullptr;  ///< As `counted_`, for `piles_`.
  /// Whether the loop has only one step besides the test of its frontier.
  bool is_lone_search_ = false;
};

}  // namespace yoke::graph::detail
