#pragma once

#include <cstring>

#include <yoke/graph/operators/team.hpp>

/// Turning each kind of set into Members, and changing a frontier between its forms.
namespace yoke::graph::detail {

/// The workload of a step that passes over all vertices, or may have to.
inline constexpr Offset unbounded = ~Offset{0};

struct Everyone {
  YOKE_FN bool operator()(Vertex /*v*/) const { return true; }
};

template <class Team>
YOKE_FN void take_census(Team& team, FrontierState& frontier, const Adjacency& lists) {
  const Tally tally = team.census(frontier, lists);
  team.once([&] {
    frontier.tally = tally;
    frontier.measured = lists.offsets;
    frontier.listed = tally.vertices <= frontier.capacity;
    frontier.wanted = tally.vertices;
  });
}

/// Whether a frontier's list will do for a walk of `lists`. Only splitting needs their own degrees.
YOKE_FN inline bool is_ready(const Context& context, const FrontierState& frontier,
                             const Adjacency& lists) {
  return frontier.listed &&
         (frontier.measured == lists.offsets || !should_split_lists(context, lists, unbounded));
}

/// Makes a set ready for `members_of`. False if it needs more room first.
template <class Team>
YOKE_FN bool prepare(Team& team, FrontierRef ref, const Adjacency& lists) {
  FrontierState& frontier = team.state(ref);
  if (!is_ready(team.context(), frontier, lists)) take_census(team, frontier, lists);
  return frontier.listed;
}

template <class Team, class Ref>
YOKE_FN bool prepare(Team& /*team*/, Ref /*ref*/, const Adjacency& /*lists*/) {
  return true;
}

/// Members of a list whose degrees were summed by `measured`. For other lists, the edges are a
/// bound.
YOKE_FN inline Members listed_members(const Vertex* list, const Offset* starts, Tally tally,
                                      const Offset* measured, const Adjacency& lists) {
  if (measured == lists.offsets) return {list, starts, tally};
  return {list, nullptr, {tally.vertices, std::min(lists.arcs, tally.vertices * lists.max_degree)}};
}

template <class Team>
YOKE_FN Members members_of(Team& team, AllRef ref, const Adjacency& lists) {
  const Context& context = team.context();
  return {nullptr, lists.offsets, {ref.with_ghosts ? context.local : context.owned, lists.arcs}};
}

template <class Team>
YOKE_FN Members members_of(Team& /*team*/, const Members& slice, const Adjacency& /*lists*/) {
  return slice;
}

template <class Team>
YOKE_FN Members members_of(Team& team, FrontierRef ref, const Adjacency& lists) {
  const FrontierState& frontier = team.state(ref);
  return listed_members(frontier.current.list, frontier.current.starts, frontier.tally,
                        frontier.measured, lists);
}

template <class Team>
YOKE_FN Members members_of(Team& team, LevelsRef ref, const Adjacency& lists) {
  const LevelsState& levels = team.state(ref);
  const Level& top = levels.top;
  return listed_members(levels.list + top.begin, levels.starts + top.begin, top.tally, top.measured,
                        lists);
}

struct EdgeMembers {
  const Edge* list;
  Tally tally;

  YOKE_FN Edge operator[](Offset i) const { return list[i]; }
};

template <class Team>
YOKE_FN EdgeMembers members_of(Team& team, EdgeFrontierRef ref, const Adjacency& /*lists*/) {
  const EdgeFrontierState& edges = team.state(ref);
  return {edges.current, {edges.size, 0}};
}

template <class Team, class Ref>
YOKE_FN Work work_of(Team& team, Ref ref, const Adjacency& lists) {
  const Members members = members_of(team, ref, lists);
  const bool split =
      members.starts != nullptr && should_split_lists(team.context(), lists, members.tally.edges);
  return {members, lists, split};
}

/// How many members a step would go through, and with `walks`, how many of their edges too.
template <class Team, class Ref>
YOKE_FN Offset workload_of(Team& team, Ref ref, const Adjacency& lists, bool walks) {
  if constexpr (std::is_same_v<Ref, FrontierRef>) {
    if (!is_ready(team.context(), team.state(ref), lists)) return unbounded;
  }
  const Tally tally = members_of(team, ref, lists).tally;
  return tally.vertices + (walks ? tally.edges : 0);
}

/// Notes that `current.bits` has been rewritten.
YOKE_FN inline void note_rewritten(FrontierState& frontier, const Tally& tally,
                                   const Adjacency& lists) {
  frontier.tally = tally;
  frontier.measured = lists.offsets;
  frontier.listed = false;
}

/// Makes the side that a step has written the one that the next step reads.
YOKE_FN inline void turn_over(FrontierState& frontier) {
  const Side written = frontier.next;
  frontier.next = frontier.current;
  frontier.current = written;
}

/// Replaces a listed frontier by the vertices that `produce` emits. See `collect` in team.hpp.
template <class Team, class Near, class Follow, class Produce>
YOKE_FN void replace(Team& team, FrontierState& frontier, const Adjacency& lists, Near is_near,
                     Follow follow, Produce produce) {
  const Collected collected = team.collect(frontier, lists, is_near, follow, produce);
  team.once([&] {
    turn_over(frontier);
    note_rewritten(frontier, collected.tally, lists);
    frontier.listed = collected.tallied && collected.tally.vertices <= frontier.capacity;
  });
  if (!collected.tallied) take_census(team, frontier, lists);
}

/// Reads and clears the marks of one word's vertices.
YOKE_FN inline Word take_marks(std::uint8_t* marks, Offset word) {
  struct alignas(16) Row {
    std::uint32_t quads[word_bits / 4];
  };
  void* const place = __builtin_assume_aligned(marks + word * word_bits, alignof(Row));
  Row row;
  std::memcpy(&row, place, sizeof(row));
  Word bits = 0;
  for (Vertex i = 0; i < word_bits / 4; ++i) {
    // Each byte is 0 or 1; the product moves the four of them next to each other, to bits 24 to 27.
    bits |= (row.quads[i] * 0x01020408U >> 24) << (4 * i);
  }
  row = {};
  if (bits != 0) std::memcpy(place, &row, sizeof(row));
  return bits;
}

/// Makes a frontier the candidates that pass `keep`.
template <class Team, class Candidates, class Keep>
YOKE_FN void rewrite(Team& team, FrontierState& frontier, const Adjacency& lists,
                     Candidates candidates, Keep keep) {
  Word* const bits = frontier.current.bits;
  const Tally tally =
      team.sift(lists, candidates, keep, [&](Offset word, Word, Word kept) { bits[word] = kept; });
  team.once([&] { note_rewritten(frontier, tally, lists); });
}

/// Makes a frontier the vertices that are marked.
template <class Team>
YOKE_FN void adopt_marks(Team& team, FrontierState& frontier, const Adjacency& lists) {
  std::uint8_t* const marks = frontier.marks;
  rewrite(team, frontier, lists, [&](Offset word) { return take_marks(marks, word); }, Everyone{});
}

}  // namespace yoke::graph::detail
