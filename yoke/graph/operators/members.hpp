#pragma once

#include <cstring>

#include <yoke/graph/operators/executor.hpp>

/// Turning each kind of set into Members, and changing a frontier between its forms.
namespace yoke::graph::detail {

/// The workload of a step that passes over all vertices, or may have to.
inline constexpr Offset unbounded = ~Offset{0};

struct Everyone {
  YOKE_FN bool operator()(Vertex /*v*/) const { return true; }
};

template <class Executor>
YOKE_FN void recount(Executor& executor, FrontierState& frontier, const Adjacency& lists) {
  const Counts counts = executor.count_and_compact(frontier, lists);
  executor.once([&] {
    frontier.counts = counts;
    frontier.measured = lists.offsets;
    frontier.listed = counts.vertices <= frontier.capacity;
    frontier.wanted = counts.vertices;
  });
}

/// Whether a frontier's list will do for a walk of `lists`. Only splitting needs their own degrees.
YOKE_FN inline bool is_ready(const StepContext& context, const FrontierState& frontier,
                             const Adjacency& lists) {
  return frontier.listed &&
         (frontier.measured == lists.offsets || !should_split_lists(context, lists, unbounded));
}

/// Makes a set ready for `members_of`. False if it needs more room first.
template <class Executor>
YOKE_FN bool prepare(Executor& executor, FrontierRef ref, const Adjacency& lists) {
  FrontierState& frontier = executor.state(ref);
  if (!is_ready(executor.context(), frontier, lists)) recount(executor, frontier, lists);
  return frontier.listed;
}

template <class Executor, class Ref>
YOKE_FN bool prepare(Executor& /*executor*/, Ref /*ref*/, const Adjacency& /*lists*/) {
  return true;
}

/// Members of a list whose degrees were summed by `measured`. For other lists, the edges are a
/// bound.
YOKE_FN inline Members listed_members(const Vertex* list, const Offset* starts, Counts counts,
                                      const Offset* measured, const Adjacency& lists) {
  if (measured == lists.offsets) return {list, starts, counts};
  return {
      list, nullptr, {counts.vertices, std::min(lists.arcs, counts.vertices * lists.max_degree)}};
}

template <class Executor>
YOKE_FN Members members_of(Executor& executor, AllRef ref, const Adjacency& lists) {
  const StepContext& context = executor.context();
  return {nullptr, lists.offsets, {ref.with_ghosts ? context.local : context.owned, lists.arcs}};
}

template <class Executor>
YOKE_FN Members members_of(Executor& /*executor*/, const Members& slice,
                           const Adjacency& /*lists*/) {
  return slice;
}

template <class Executor>
YOKE_FN IndexRange members_of(Executor& /*executor*/, const IndexRange& range,
                              const Adjacency& /*lists*/) {
  return range;
}

template <class Executor>
YOKE_FN Members members_of(Executor& executor, FrontierRef ref, const Adjacency& lists) {
  const FrontierState& frontier = executor.state(ref);
  return listed_members(frontier.current.list, frontier.current.starts, frontier.counts,
                        frontier.measured, lists);
}

template <class Executor>
YOKE_FN Members members_of(Executor& executor, LevelsRef ref, const Adjacency& lists) {
  const LevelsState& levels = executor.state(ref);
  const Level& top = levels.top;
  return listed_members(levels.list + top.begin, levels.starts + top.begin, top.counts,
                        top.measured, lists);
}

struct EdgeMembers {
  const Edge* list;
  Counts counts;

  YOKE_FN Edge operator[](Offset i) const { return list[i]; }
};

template <class Executor>
YOKE_FN EdgeMembers members_of(Executor& executor, EdgeFrontierRef ref,
                               const Adjacency& /*lists*/) {
  const EdgeFrontierState& edges = executor.state(ref);
  return {edges.current, {edges.size, 0}};
}

template <class Executor, class Ref>
YOKE_FN Walk work_of(Executor& executor, Ref ref, const Adjacency& lists) {
  const Members members = members_of(executor, ref, lists);
  const bool split = members.starts != nullptr &&
                     should_split_lists(executor.context(), lists, members.counts.edges);
  return {members, lists, split};
}

/// How many members a step would go through, and with `walks`, how many of their edges too.
template <class Executor, class Ref>
YOKE_FN Offset workload_of(Executor& executor, Ref ref, const Adjacency& lists, bool walks) {
  if constexpr (std::is_same_v<Ref, FrontierRef>) {
    if (!is_ready(executor.context(), executor.state(ref), lists)) return unbounded;
  }
  const Counts counts = members_of(executor, ref, lists).counts;
  return counts.vertices + (walks ? counts.edges : 0);
}

/// Notes that `current.bits` has been rewritten.
YOKE_FN inline void note_rewritten(FrontierState& frontier, const Counts& counts,
                                   const Adjacency& lists) {
  frontier.counts = counts;
  frontier.measured = lists.offsets;
  frontier.listed = false;
}

/// Makes the side that a step has written the one that the next step reads.
YOKE_FN inline void turn_over(FrontierState& frontier) {
  const FrontierBuffers written = frontier.next;
  frontier.next = frontier.current;
  frontier.current = written;
}

/// Replaces a listed frontier by the vertices that `produce` emits. See `collect` in executor.hpp.
template <class Executor, class Near, class Follow, class Produce>
YOKE_FN void replace(Executor& executor, FrontierState& frontier, const Adjacency& lists,
                     Near is_near, Follow follow, Produce produce) {
  const Collected collected = executor.collect(frontier, lists, is_near, follow, produce);
  executor.once([&] {
    turn_over(frontier);
    note_rewritten(frontier, collected.counts, lists);
    frontier.listed = collected.counted && collected.counts.vertices <= frontier.capacity;
  });
  if (!collected.counted) recount(executor, frontier, lists);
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
template <class Executor, class Candidates, class Keep>
YOKE_FN void rewrite(Executor& executor, FrontierState& frontier, const Adjacency& lists,
                     Candidates candidates, Keep keep) {
  Word* const bits = frontier.current.bits;
  const Counts counts = executor.filter_bitmap(
      lists, candidates, keep, [&](Offset word, Word, Word kept) { bits[word] = kept; });
  executor.once([&] { note_rewritten(frontier, counts, lists); });
}

/// Makes a frontier the vertices that are marked.
template <class Executor>
YOKE_FN void adopt_marks(Executor& executor, FrontierState& frontier, const Adjacency& lists) {
  std::uint8_t* const marks = frontier.marks;
  rewrite(
      executor, frontier, lists, [&](Offset word) { return take_marks(marks, word); }, Everyone{});
}

}  // namespace yoke::graph::detail
