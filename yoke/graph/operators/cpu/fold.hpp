#pragma once

#include <algorithm>
#include <ranges>
#include <span>
#include <vector>

#include <yoke/graph/operators/cpu/threads.hpp>
#include <yoke/graph/operators/executor.hpp>

/// Walking lists on the CPU.
namespace yoke::graph::detail::cpu {

/// Combines `value` over the arcs of `v` from position `begin` up to `end`.
template <class Rule, class Value>
auto fold_list(const Adjacency& lists, Vertex v, Offset begin, Offset end, Rule rule,
               const Value& value) {
  using T = ResultOf<Value, Edge>;
  const Vertex* const neighbours = lists.neighbours;
  T combined = Rule::template identity<T>();
  for (Offset e = begin; e < end; ++e) {
    combined = rule(combined, value(Edge{v, neighbours[e], e, lists.weight(e)}));
  }
  return combined;
}

/// A listed frontier's lists lie anywhere: ask for those that are coming, first where they start.
inline void prefetch_ahead(const Walk& work, Offset i) {
  constexpr Offset ahead = 4;
  const Vertex* const list = work.members.list;
  if (list == nullptr || i + 2 * ahead >= work.members.counts.vertices) return;
  __builtin_prefetch(work.lists.offsets + list[i + 2 * ahead]);
  __builtin_prefetch(work.lists.begin(list[i + ahead]));
}

template <class Total, class Rule, class Value, class Finish, class TotalRule>
Total fold_whole_lists(const Threads& threads, const Walk& work, Rule rule, const Value& value,
                       const Finish& finish, TotalRule total_rule) {
  const Offset size = work.members.counts.vertices;
  const Offset tasks = std::min(threads.tasks_for_walk(EdgeShare::units(work.members)), size + 1);
  return threads.reduce<Total>(tasks, total_rule, [&](Offset task) {
    const Offset* const offsets = work.lists.offsets;
    const Offset end = task_begin(task + 1, tasks, size);
    auto total = TotalRule::template identity<Total>();
    for (Offset i = task_begin(task, tasks, size); i < end; ++i) {
      prefetch_ahead(work, i);
      const Vertex v = work.members[i];
      const auto combined = fold_list(work.lists, v, offsets[v], offsets[v + 1], rule, value);
      total = total_rule(total, finish(v, combined));
    }
    return total;
  });
}

template <class Total, class Rule, class Value, class Finish, class TotalRule>
Total fold_equal_shares(const Threads& threads, const Walk& work, Rule rule, const Value& value,
                        const Finish& finish, TotalRule total_rule) {
  using T = ResultOf<Value, Edge>;
  /// Part of a list that crosses from one share into the next. Each share has two places for them.
  struct Piece {
    Vertex vertex = no_vertex;
    T value;
  };
  const Members& members = work.members;
  const Offset units = EdgeShare::units(members);
  const Offset tasks = Threads::tasks_for(units);
  std::vector<Piece> pieces(2 * tasks);

  auto total = threads.reduce<Total>(tasks, total_rule, [&](Offset task) {
    const EdgeShare share{task_begin(task, tasks, units), task_begin(task + 1, tasks, units)};
    const auto indices = std::views::iota(Offset{0}, members.counts.vertices);
    const auto has_begun = [&](Offset i) { return EdgeShare::place(members, i) <= share.begin; };
    const auto begun =
        static_cast<Offset>(std::ranges::partition_point(indices, has_begun) - indices.begin());
    auto sum = TotalRule::template identity<Total>();
    for (Offset i = std::max<Offset>(begun, 1) - 1; i < members.counts.vertices; ++i) {
      const Offset place = EdgeShare::place(members, i);
      if (place >= share.end) break;
      prefetch_ahead(work, i);
      const Vertex v = members[i];
      const Offset first = work.lists.offsets[v];
      const Vertex degree = work.lists.degree(v);
      const Vertex to = EdgeShare::edges_before(share.end, place, degree);
      const T combined =
          fold_list(work.lists, v, first + EdgeShare::edges_before(share.begin, place, degree),
                    first + to, rule, value);
      if (place < share.begin || to < degree) {
        pieces[2 * task + (place < share.begin ? 0 : 1)] = {v, combined};
      } else {
        sum = total_rule(sum, finish(v, combined));
      }
    }
    return sum;
  });

  std::erase_if(pieces, [](const Piece& piece) { return piece.vertex == no_vertex; });
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (i + 1 < pieces.size() && pieces[i + 1].vertex == pieces[i].vertex) {
      pieces[i + 1].value = rule(pieces[i].value, pieces[i + 1].value);
    } else {
      total = total_rule(total, finish(pieces[i].vertex, pieces[i].value));
    }
  }
  return total;
}

/// Each thread marks a member's neighbours in a bitmap of its own, and walks their lists.
template <class Rule, class Value, class Finish>
void intersect_lists(const Threads& threads, const Members& members, const Adjacency& lists,
                     Offset words, Rule rule, const Value& value, const Finish& finish) {
  using T = ResultOf<Value, Triangle>;
  const Offset size = members.counts.vertices;
  const Offset tasks = Threads::tasks_for(EdgeShare::units(members));
  std::vector<std::vector<Word>> bitmaps(threads.count());
  threads.run(tasks, [&](Offset task) {
    std::vector<Word>& bitmap = bitmaps[yoke::detail::worker()];
    bitmap.resize(words);
    Word* const marked = bitmap.data();
    for (Offset i = task_begin(task, tasks, size); i < task_begin(task + 1, tasks, size); ++i) {
      const Vertex u = members[i];
      const std::span list(lists.begin(u), lists.end(u));
      const auto close = [&](const Edge& edge) -> T {
        if (has_bit(marked, edge.target)) return value(Triangle{u, edge.source, edge.target});
        return Rule::template identity<T>();
      };
      for (const Vertex v : list) {
        marked[v / word_bits] |= bit_of(v);
        __builtin_prefetch(lists.begin(v));
      }
      for (Offset e = lists.offsets[u]; e < lists.offsets[u + 1]; ++e) {
        const Vertex v = lists.neighbours[e];
        finish(Edge{u, v, e, lists.weight(e)},
               fold_list(lists, v, lists.offsets[v], lists.offsets[v + 1], rule, close));
      }
      for (const Vertex v : list) marked[v / word_bits] = 0;
    }
  });
}

}  // namespace yoke::graph::detail::cpu
