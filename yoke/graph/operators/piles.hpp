#pragma once

#include <algorithm>
#include <cstdint>

#include <yoke/graph/operators/members.hpp>

/// A frontier with priorities: the near and far piles of Davidson et al. (IPDPS 2014). The frontier
/// itself is the near pile, and the far pile is a bitmap, which costs nothing to keep free of
/// repeats.
namespace yoke::graph::detail {

/// Sorts accepted vertices into the piles.
template <class Key, bool MeetsGhosts>
struct PileSorter {
  Key key;
  Word* far;
  double threshold;
  Vertex owned;

  /// Ghosts wait in the far pile until they are sent to their owners.
  [[nodiscard]] YOKE_FN bool is_near(Vertex v) const {
    return (!MeetsGhosts || v < owned) && !(key(v) > threshold);
  }

  /// Whether `v` is near. It joins the far pile if not, and leaves it if so.
  YOKE_FN bool operator()(Vertex v) const {
    const bool near = is_near(v);
    if (near) {
      atomic::clear_bits(far + v / word_bits, bit_of(v));
    } else {
      atomic::set_bits(far + v / word_bits, bit_of(v));
    }
    return near;
  }
};

/// The same for an advance without keys, in which only the ghosts wait.
struct GhostSorter {
  /// Its answer does not depend on what the rest of the step writes.
  static constexpr bool knows_at_once = true;

  Word* far;
  Vertex owned;

  YOKE_FN bool operator()(Vertex v) const {
    if (v >= owned) atomic::set_bits(far + v / word_bits, bit_of(v));
    return v < owned;
  }

  /// The same for a word of vertices that no other thread has.
  [[nodiscard]] YOKE_FN Word owned_of(Offset word, Word offered) const {
    if (word * word_bits < owned || offered == 0) return offered;
    far[word] |= offered;
    return 0;
  }
};

/// Divides the vertices of `candidates` between the piles; the near pile becomes theirs alone.
template <class Executor, class Key, class Candidates>
YOKE_FN void deal(Executor& executor, FrontierState& frontier, const Adjacency& lists, Key key,
                  Candidates candidates) {
  Word* const near = frontier.current.bits;
  Word* const far = frontier.piles.far;
  const PileSorter<Key, Executor::meets_ghosts> sorter{key, far, frontier.piles.threshold,
                                                       executor.context().owned};
  const Counts counts = executor.filter_bitmap(
      lists, candidates, [&](Vertex v) { return sorter.is_near(v); },
      [&](Offset word, Word offered, Word kept) {
        near[word] = kept;
        if (offered != 0) far[word] = (far[word] | offered) & ~kept;
      });
  executor.once([&] { note_rewritten(frontier, counts, lists); });
}

struct KeyRange {
  double lowest;
  double highest;
  bool found;
};

struct KeyRangeRule {
  template <class T>
  YOKE_FN static T identity() {
    return {combine::Min::identity<double>(), -combine::Min::identity<double>(), false};
  }
  YOKE_FN KeyRange operator()(const KeyRange& a, const KeyRange& b) const {
    return {b.lowest < a.lowest ? b.lowest : a.lowest,
            b.highest > a.highest ? b.highest : a.highest, a.found || b.found};
  }
};

template <class Executor, class Key>
YOKE_FN KeyRange key_range(Executor& executor, const Word* bits, Key key) {
  return executor.template reduce<KeyRange>(executor.context().words, KeyRangeRule{},
                                            [&](Offset word) {
                                              auto range = KeyRangeRule::identity<KeyRange>();
                                              for_each_bit(word, bits[word], [&](Vertex v) {
                                                const double its = key(v);
                                                range = KeyRangeRule{}(range, {its, its, true});
                                              });
                                              return range;
                                            });
}

/// What the piles need before the near one is advanced.
enum class PileCare : std::uint8_t {
  none,
  refill,  ///< The near pile is empty.
  start,   ///< There is no threshold yet.
  narrow,  ///< See `pile_is_crowded`.
  split,   ///< See `pile_is_deep`. At least half of the near pile is to wait.
};

YOKE_FN inline PileCare care_for(const StepContext& context, const Adjacency& lists,
                                 const FrontierState& frontier) {
  const Piles& piles = frontier.piles;
  if (frontier.counts.vertices == 0) return PileCare::refill;
  if (piles.width == 0) return PileCare::start;
  if (pile_is_crowded(context, frontier)) return PileCare::narrow;
  return pile_is_deep(context, lists, frontier) ? PileCare::split : PileCare::none;
}

/// Enough to divide a width by 2^72.
inline constexpr std::uint32_t max_split_attempts = 8;

/// 2 to the power of `doublings`, or as near as is of any use.
YOKE_FN inline double doubled(std::uint32_t doublings) {
  return static_cast<double>(Offset{1} << (doublings < 60 ? doublings : 60));
}

/// Sets the threshold for one attempt at making the near pile fit to advance. Widths move in ever
/// larger strides, so that few passes lead from one scale of weights to any other.
YOKE_FN inline void move_threshold(const StepContext& context, const Adjacency& lists, Piles& piles,
                                   PileCare care, const KeyRange& keys, std::uint32_t attempt) {
  if (!keys.found) {
    piles = {piles.far, piles.threshold};
    return;
  }
  double width = piles.width;
  std::uint32_t misses = 0;
  if (care == PileCare::narrow && is_nearly_narrow(context, width)) {
    width = context.narrow_pile;
  } else if (care == PileCare::narrow || care == PileCare::split) {
    const double cut = std::min(width, keys.highest - keys.lowest) / doubled(2 + 2 * attempt);
    if (care == PileCare::narrow) {
      width = cut > context.narrow_pile && cut < width ? cut : context.narrow_pile;
    } else if (cut > 0) {
      width = cut;
    }
  } else if (attempt == 0) {
    width = next_pile_width(context, lists, piles);
    // A refill's second attempt takes this for the sign that the last pile was quiet.
    if (width > piles.width && piles.width != 0) misses = piles.misses + 1;
  } else if (piles.misses > 0) {
    misses = piles.misses;
    width = std::max(width, std::min(keys.lowest - piles.threshold, width * doubled(misses - 1)));
  }
  piles = {piles.far, keys.lowest + width, width, 0, 0, misses, true};
}

/// The passes over one part's piles. See PilesInParts for those of all parts together.
template <class Executor, class Key>
struct OwnPiles {
  Executor& executor;
  FrontierState& frontier;
  const Adjacency& lists;
  Key key;

  [[nodiscard]] YOKE_FN const Word* pile(bool far) const {
    return far ? frontier.piles.far : frontier.current.bits;
  }
  [[nodiscard]] YOKE_FN KeyRange range_of(bool far) const {
    return key_range(executor, pile(far), key);
  }
  YOKE_FN void deal_from(bool far) const {
    const Word* const from = pile(far);
    deal(executor, frontier, lists, key, [&](Offset word) { return from[word]; });
  }
  template <class Change>
  YOKE_FN void once(Change change) const {
    executor.once(change);
  }
};

/// Moves the threshold until the near pile is fit to advance. It is left empty only if both are.
template <class Passes>
YOKE_FN void advance_threshold(const StepContext& context, const Adjacency& lists,
                               FrontierState& frontier, PileCare care, Passes&& passes) {
  Piles& piles = frontier.piles;
  const bool refill = care == PileCare::refill;
  const Offset half = frontier.counts.vertices / 2;

  for (std::uint32_t attempt = 0;; ++attempt) {
    // A refill first tries the next range of keys, which saves a pass unless that range is empty.
    const bool guesses = refill && attempt == 0 && piles.width != 0;
    KeyRange keys{piles.threshold, piles.threshold, true};
    if (!guesses) keys = passes.range_of(refill);
    const bool can_split = keys.lowest < keys.highest && attempt + 1 < max_split_attempts;
    passes.once([&] { move_threshold(context, lists, piles, care, keys, attempt); });
    if (!keys.found) return;
    passes.deal_from(refill);

    if (refill) {
      if (frontier.counts.vertices == 0) continue;
      if (guesses) passes.once([&] { piles.misses = 0; });
    } else if (care == PileCare::narrow) {
      if (pile_is_crowded(context, frontier)) continue;
    } else if (care == PileCare::split) {
      if (can_split && frontier.counts.vertices > half) continue;
    }
    return;
  }
}

/// One of those passes as a step of its own, as parts must confer between them.
template <class Key>
struct PilePass {
  FrontierRef from;
  Adjacency out;
  Key key;
  bool is_far;
  KeyRange* range;  ///< Where the pile's range of keys goes. If it is null, the pile is dealt.
};

template <class Executor, class Key>
YOKE_FN StepOutcome perform(Executor& executor, const PilePass<Key>& step) {
  const auto key = [&, now = executor.step()](Vertex v) {
    return static_cast<double>(call(step.key, now, v));
  };
  const OwnPiles<Executor, decltype(key)> piles{executor, executor.state(step.from), step.out, key};
  if (step.range != nullptr) {
    executor.publish(step.range, piles.range_of(step.is_far));
  } else {
    piles.deal_from(step.is_far);
  }
  return StepOutcome::next;
}

template <class Executor, class Key>
YOKE_FN Offset workload(Executor& /*executor*/, const PilePass<Key>& /*step*/) {
  return unbounded;
}

}  // namespace yoke::graph::detail
