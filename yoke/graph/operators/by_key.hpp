#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <yoke/graph/operators/members.hpp>

/// What the two processors' versions of `gather_by_key` share.
namespace yoke::graph {

/// What an arc adds under a key. With the key no_vertex, it adds nothing.
template <class T>
struct Keyed {
  Vertex key;
  T value;
};

/// All that a vertex's arcs added under one key.
template <class T>
struct KeyTotal {
  Vertex vertex;
  Vertex key;
  T total;
  Vertex rank;  ///< It numbers the vertex's keys from 0, in no particular order.
};

namespace detail {

namespace cpu {
class KeyTable;
}
namespace gpu {
struct LongLists;
}

/// A view of KeyTables. Only the members for the engine's processor are set.
struct KeyTablesRef {
  cpu::KeyTable* of_threads = nullptr;
  gpu::LongLists* long_lists = nullptr;
  std::size_t shared_bytes = 0;
  unsigned arcs_per_lane = 0;
  Offset mean_degree = 0;
};

struct SameVertex {
  YOKE_FN Vertex operator()(Offset member) const { return static_cast<Vertex>(member); }
};

template <class From, class KeyRule, class Entry, class Rule, class Value, class Finish,
          class Pick = SameVertex, class Visit = None>
struct [[nodiscard]] GatherByKey {
  From from;
  Adjacency in;
  KeyTablesRef tables;
  Entry entry;
  Value value;
  Finish finish;
  Pick pick{};
  Visit then_visit{};

  /// Gathers at the vertex that `choose(member)` returns, unless that is no_vertex. No two members
  /// may choose the same vertex.
  template <class Choose>
  GatherByKey<From, KeyRule, Entry, Rule, Value, Finish, Choose, Visit> at(Choose choose) const {
    return {from, in, tables, entry, value, finish, choose, then_visit};
  }

  /// Calls `again(Edge)` for the same arcs of each vertex for which `finish` returns true. It sees
  /// what that call of `finish` wrote.
  template <class Again>
  GatherByKey<From, KeyRule, Entry, Rule, Value, Finish, Pick, Again> then(Again again) const {
    return {from, in, tables, entry, value, finish, pick, again};
  }
};

/// A step's functions as the processors call them. Tables hold totals as 64 bits, in which 0 is the
/// rule's identity, so that a table of zeros is empty for every step.
template <class From, class KeyRule, class Entry, class Rule, class Value, class Finish, class Pick,
          class Visit>
struct KeyedCalls {
  using Total = decltype(ResultOf<Entry, Edge>::value);
  using Combined = ResultOf<Value, KeyTotal<Total>>;
  using CombineRule = Rule;
  static_assert(sizeof(Total) <= sizeof(std::uint64_t), "a key's total can have 8 bytes at most");
  static constexpr bool adds_integers =
      std::is_integral_v<Total> && std::is_same_v<KeyRule, combine::Sum>;
  static constexpr bool visits = given<Visit>;

  const GatherByKey<From, KeyRule, Entry, Rule, Value, Finish, Pick, Visit>& step;
  Step now;

  YOKE_FN static std::uint64_t bits_of(const Total& total) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &total, sizeof(Total));
    return bits;
  }
  YOKE_FN static std::uint64_t encode(const Total& total) {
    return bits_of(total) ^ bits_of(KeyRule::template identity<Total>());
  }
  YOKE_FN static Total decode(std::uint64_t code) {
    code ^= bits_of(KeyRule::template identity<Total>());
    Total total;
    std::memcpy(static_cast<void*>(&total), &code, sizeof(Total));
    return total;
  }
  YOKE_FN static std::uint64_t merge(std::uint64_t a, std::uint64_t b) {
    return encode(KeyRule{}(decode(a), decode(b)));
  }
  YOKE_FN static Combined nothing() { return Rule::template identity<Combined>(); }

  template <class Member>
  [[nodiscard]] YOKE_FN Vertex pick(Member member) const {
    return call(step.pick, now, member);
  }
  [[nodiscard]] YOKE_FN Edge edge(Vertex v, Offset arc) const {
    return {step.in.neighbours[arc], v, arc, step.in.weight(arc)};
  }
  [[nodiscard]] YOKE_FN Keyed<std::uint64_t> entry(const Edge& arc) const {
    const Keyed<Total> keyed = call(step.entry, now, arc);
    return {keyed.key, encode(keyed.value)};
  }
  [[nodiscard]] YOKE_FN Combined value(Vertex v, Vertex key, std::uint64_t code,
                                       Vertex rank) const {
    return call(step.value, now, KeyTotal<Total>{v, key, decode(code), rank});
  }
  /// Whether the vertex's arcs are to be visited.
  [[nodiscard]] YOKE_FN bool finish(Vertex v, const Combined& combined) const {
    if constexpr (visits) {
      return call(step.finish, now, v, combined);
    } else {
      call(step.finish, now, v, combined);
      return false;
    }
  }
  YOKE_FN void visit([[maybe_unused]] const Edge& arc) const {
    if constexpr (visits) call(step.then_visit, now, arc);
  }
};

template <class Executor, class... Parts>
YOKE_FN Offset workload(Executor& executor, const GatherByKey<Parts...>& step) {
  if constexpr (std::is_same_v<decltype(step.from), IndexRange>) {
    return step.from.counts.vertices * (1 + step.tables.mean_degree);
  } else {
    return workload_of(executor, step.from, step.in, true);
  }
}

template <class Executor, class... Parts>
YOKE_FN StepOutcome perform(Executor& executor, const GatherByKey<Parts...>& step) {
  if (!prepare(executor, step.from, step.in)) return StepOutcome::grow;
  // The executor's namespace has the version for its processor.
  fold_by_key(executor, members_of(executor, step.from, step.in),
              KeyedCalls<Parts...>{step, executor.step()});
  return StepOutcome::next;
}

}  // namespace detail
}  // namespace yoke::graph
