#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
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
///   take_before(index, step, round_state, then)
///                                             the same, if its sets have room. `then` may queue
///                                             work behind it, but must not read their state. It
///                                             returns a copy to the host, to be made after that
///   take_extra(step, round_state)             a step of the engine's own
///   take_aside(step, round_state, meanwhile)  the same; calls `meanwhile` while a GPU works on it
template <class Stepper>
class LoopInParts {
 public:
  LoopInParts(RunContext& session, Stepper& stepper)
      : session_(session),
        exchange_(*session.exchange),
        census_(*session.census),
        stepper_(stepper) {
    census_.forget();
  }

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
    if constexpr (has_frontier<AnyStep>) {
      forget_counts();
      step.output.owner->state.is_fresh = false;
    }
    // A filter may replace its set, and any other step may be the first to list it.
    constexpr bool filters = requires { step.keep; };
    const std::optional<StepReach> filtered = filters ? reach_of(step) : std::nullopt;
    const StepOutcome outcome = stepper_.take(index_, step, round_state(at_ghosts));
    if constexpr (requires { step.output.place; }) publish(step.output, local_value(step.output));
    if constexpr (calls_functions<AnyStep>) {
      if (const auto reach = filters ? filtered : reach_of(step)) exchange_.confine(*reach);
      if constexpr (std::is_same_v<decltype(step.from), EdgeFrontierRef> && has_frontier<AnyStep>) {
        hand_over_members(step.output, step.out);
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
    bool empty = false;
    if constexpr (std::is_same_v<From, FrontierRef>) {
      empty = piled_ == &set       ? piles_->is_empty()
              : census_.knows(set) ? census_.is_empty()
                                   : is_empty_everywhere(set);
    } else {
      empty = is_empty_everywhere(set);
    }
    return empty ? StepOutcome::stop : StepOutcome::next;
  }

  template <class State>
  bool is_empty_everywhere(const State& set) {
    return session_.over_parts(is_empty(set) ? 0 : 1) == 0;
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
      session_.report_round(round_);
      has_run = true;
    }
    if (has_run) exchange_all();
    return StepOutcome::next;
  }

  /// One count at its end serves the test for emptiness and the next choice of direction.
  template <class AnyAdvance>
  void advance_once(const AnyAdvance& step) {
    constexpr bool can_pull = Visitor<AnyAdvance>::can_pull;
    FrontierState& frontier = step.from.owner->state;
    piled_ = nullptr;
    if (can_pull && all_pull(step.from, step.edges.out)) {
      pull(step);
    } else {
      push_and_merge(step);
    }
    frontier.is_fresh = false;
    if (can_pull && !census_.knows(frontier)) count(step.from, step.edges.out);
  }

  /// A new frontier usually holds a few sources, so it is pushed without a meeting to count it.
  bool all_pull(FrontierRef ref, const Adjacency& lists) {
    const FrontierState& frontier = ref.owner->state;
    if (frontier.is_fresh && session_.options.tuning.direction != Direction::pull) {
      if (frontier.listed) measure(ref, lists);
      return false;
    }
    if (!census_.knows_direction(frontier, lists)) {
      census_.forget();
      count(ref, lists);
    }
    return census_.pulls();
  }

  template <class AnyAdvance>
  void pull(const AnyAdvance& step) {
    if constexpr (Visitor<AnyAdvance>::drains) refresh();
    FrontierState& frontier = step.from.owner->state;
    Word* const own = std::exchange(frontier.current.bits, census_.with_ghosts(frontier));
    const Word* const written = frontier.next.bits;
    census_.forget();
    stepper_.take_before(index_, step, round_state(false, Direction::pull), [&, this] {
      if (session_.looks_ahead() && census_.foresees_pull()) census_.pack(written);
      return yoke::detail::Transfer{};
    });
    frontier.next.bits = own;
  }

  template <class AnyAdvance>
  void push_and_merge(const AnyAdvance& step) {
    using Bound = Visitor<AnyAdvance>;
    FrontierState& frontier = step.from.owner->state;
    const Adjacency& lists = step.edges.out;
    HubBroadcast* const hubs = hubs_for(lists);
    if (hubs != nullptr) {
      share_hubs(*hubs, exchange_.link().all_gather(hubs->pack(frontier.current.bits).count),
                 frontier);
    }
    push_and_search(step, hubs, Bound::drains || Bound::accepts_all);
    const MergeOutcome merged = merge_into(frontier, census_.share_of(frontier, lists));
    census_.note_merge(frontier, lists, Bound::can_pull, merged.all);
    const bool packs =
        Bound::can_pull && session_.looks_ahead() && census_.foresees_pull(merged.all);
    if (packs && !merged.is_listed) census_.pack(frontier.current.bits);
    if (merged.arrivals > 0) admit(step.from, lists, merged);
    if (packs && merged.is_listed) census_.pack(frontier.current.bits);
  }

  template <class AnyAdvance>
  void advance_piles(const AnyAdvance& step) {
    FrontierState& frontier = step.from.owner->state;
    const Adjacency& lists = step.edges.out;
    HubBroadcast* const hubs = hubs_for(lists);
    const auto pass = [&, this](bool is_far, KeyRange* range) {
      using Pass = PilePass<decltype(step.priority)>;
      stepper_.take_extra(Pass{step.from, lists, step.priority, is_far, range}, round_state());
    };
    if (!is_lone_search_ || !piles_) {
      measure(step.from, lists);
      piles_ = std::make_unique<PilesInParts>(session_, frontier, lists, hubs);
      piles_->count();
    }
    PilesInParts& piles = *piles_;
    forget_counts();
    frontier.is_fresh = false;
    piled_ = &frontier;
    if (!piles.make_ready(pass)) return;

    if (hubs != nullptr) share_hubs(*hubs, piles.hub_counts(), frontier);
    if (frontier.counts.vertices > 0) {
      push_and_search(step, hubs, is_lone_search_);
    } else {
      exchange_.search_ghosts({frontier.piles.far, is_lone_search_});
    }
    piles.note_step();
    if (exchange_.merge_found({frontier.current.bits}).arrivals > 0) pass(false, nullptr);
    refresh();
    piles.count();
  }

  /// The ghosts that a push accepts wait in the far pile's bitmap, where the search finds them.
  template <class AnyAdvance>
  void push_and_search(const AnyAdvance& step, const HubBroadcast* hubs, bool only_accepted) {
    FrontierState& frontier = step.from.owner->state;
    const Adjacency& lists = step.edges.out;
    frontier.wanted = frontier.counts.vertices;
    step.from.owner->grow();
    const FrontierState before = frontier;
    const auto confine = [&, this] {
      constexpr bool follows_up = Visitor<AnyAdvance>::drains || Visitor<AnyAdvance>::has_piles;
      if (follows_up || before.measured != lists.offsets) return;
      exchange_.confine(reach_of_push(before, frontier, lists));
    };
    const auto search = [&, this] { exchange_.search_ghosts({before.piles.far, only_accepted}); };
    RoundState round = round_state(true);
    round.may_follow = hubs == nullptr;
    if (only_accepted && session_.looks_ahead()) {
      stepper_.take_before(index_, step, round, [&, this] {
        search();
        return exchange_.headers_to_read();
      });
      confine();
    } else {
      stepper_.take(index_, step, round);
      confine();
      search();
    }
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
    const Offset arrivals = hubs.deliver(counts, frontier.current.bits);
    if (arrivals == 0) return;
    frontier.counts.vertices += arrivals;  // At most, until the push counts them.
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
      stepper_.take_aside(piece, round_state(), [&, this] { exchange_.refresh(); });
      exchange_.prepare_refresh(true);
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

  void count(FrontierRef ref, const Adjacency& lists) {
    measure(ref, lists);
    census_.count(ref.owner->state, lists);
  }

  void measure(FrontierRef ref, const Adjacency& lists) {
    if (ref.owner->state.measured != lists.offsets) count_here(ref, lists);
  }

  void count_here(FrontierRef ref, const Adjacency& lists) {
    stepper_.take_extra(CountAndCompact{ref, lists}, round_state());
  }

  void forget_counts() {
    census_.forget();
    piled_ = nullptr;
  }

  /// For a step that has put ghosts in the frontier itself.
  void hand_over_members(FrontierRef ref, const Adjacency& lists) {
    FrontierState& frontier = ref.owner->state;
    exchange_.search_ghosts({frontier.current.bits});
    const MergeOutcome merged = merge_into(frontier, {});
    if (merged.arrivals > 0 || merged.told) admit(ref, lists, merged);
  }

  /// A small frontier's list is mended, and a large one's is made anew from its bitmap.
  MergeOutcome merge_into(const FrontierState& frontier, const FrontierTotals& share) {
    const Offset room = session_.worth_mending();
    const bool is_small = frontier.listed && frontier.counts.vertices < room;
    return exchange_.merge_found({frontier.current.bits, is_small ? room : 0, share});
  }

  void admit(FrontierRef ref, const Adjacency& lists, const MergeOutcome& merged) {
    if (!merged.is_listed) return count_here(ref, lists);
    stepper_.take_extra(Admit{ref, lists, merged.list, merged.arrivals}, round_state());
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
  FrontierCensus& census_;
  Stepper& stepper_;
  std::uint32_t round_ = 0;
  std::uint32_t index_ = 0;
  std::unique_ptr<PilesInParts> piles_;
  /// Null once a step may have changed what `piles_` knows.
  const FrontierState* piled_ = nullptr;
  /// Whether the loop has only one step besides the test of its frontier.
  bool is_lone_search_ = false;
};

}  // namespace yoke::graph::detail
