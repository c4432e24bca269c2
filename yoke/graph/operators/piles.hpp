#pragma once

#include <yoke/graph/operators/members.hpp>

/// A frontier with priorities: the near and far piles of Davidson et al. (IPDPS 2014). The frontier
/// itself is the near pile, and the far pile is a bitmap, which costs nothing to keep free of
/// repeats.
namespace yoke::graph::detail {

/// Sorts accepted vertices into the piles.
template <class Key>
struct PileSorter {
  Key key;
  Word* far;
  double threshold;
  Vertex owned;

  /// Ghosts count as near, so that they are sent to their owners at once.
  [[nodiscard]] YOKE_FN bool is_near(Vertex v) const { return v >= owned || !(key(v) > threshold); }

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

/// Divides the vertices of `candidates` between the piles; the near pile becomes theirs alone.
template <class Team, class Key, class Candidates>
YOKE_FN void deal(Team& team, FrontierState& frontier, const Adjacency& lists, Key key,
                  Candidates candidates) {
  Word* const near = frontier.current.bits;
  Word* const far = frontier.piles.far;
  const PileSorter<Key> sorter{key, far, frontier.piles.threshold, team.context().owned};
  const Tally tally = team.sift(
      lists, candidates, [&](Vertex v) { return sorter.is_near(v); },
      [&](Offset word, Word offered, Word kept) {
        near[word] = kept;
        if (offered != 0) far[word] = (far[word] | offered) & ~kept;
      });
  team.once([&] { note_rewritten(frontier, tally, lists); });
}

struct Lowest {
  double key;
  bool found;
};

struct LowestRule {
  template <class T>
  YOKE_FN static T identity() {
    return {combine::Min::identity<double>(), false};
  }
  YOKE_FN Lowest operator()(const Lowest& a, const Lowest& b) const {
    return {b.key < a.key ? b.key : a.key, a.found || b.found};
  }
};

template <class Team, class Key>
YOKE_FN Lowest lowest_key(Team& team, const Word* bits, Key key) {
  return team.template reduce<Lowest>(team.context().words, LowestRule{}, [&](Offset word) {
    auto lowest = LowestRule::identity<Lowest>();
    for_each_bit(word, bits[word],
                 [&](Vertex v) { lowest = LowestRule{}(lowest, {key(v), true}); });
    return lowest;
  });
}

YOKE_FN inline bool piles_need_care(const Context& context, const FrontierState& frontier) {
  return frontier.piles.width == 0 || frontier.tally.vertices == 0 || frontier.piles.unsorted ||
         pile_is_crowded(context, frontier);
}

/// Moves the threshold until the near pile is fit to advance. It is left empty only if both are,
/// or if all that other parts brought proves to be far.
template <class Team, class Key>
YOKE_FN void tend_piles(Team& team, FrontierState& frontier, const Adjacency& lists, Key key) {
  const Context& context = team.context();
  Piles& piles = frontier.piles;
  const bool refill = frontier.tally.vertices == 0;
  const Word* const from = refill ? piles.far : frontier.current.bits;
  const bool crowded = !refill && pile_is_crowded(context, frontier);
  const bool sorts_only = !refill && piles.width != 0 && !crowded;
  const double width = crowded ? context.narrow_pile : next_pile_width(context, piles);

  // A refill first tries the next range of keys, which saves a pass unless that range is empty.
  Lowest lowest{piles.threshold, true};
  for (bool search = !refill || piles.width == 0; lowest.found; search = true) {
    if (search && !sorts_only) lowest = lowest_key(team, from, key);
    team.once([&] {
      piles.unsorted = false;
      if (sorts_only) return;
      const double threshold = lowest.found ? lowest.key + width : piles.threshold;
      piles = {piles.far, threshold, lowest.found ? width : 0, 0, 0, lowest.found};
    });
    if (!lowest.found) return;
    deal(team, frontier, lists, key, [&](Offset word) { return from[word]; });
    if (frontier.tally.vertices > 0 || sorts_only) return;
  }
}

}  // namespace yoke::graph::detail
