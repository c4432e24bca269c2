#pragma once

#include <cstddef>
#include <type_traits>
#include <vector>

#include <yoke/graph/engine.hpp>
#include <yoke/graph/operators/by_key.hpp>
#include <yoke/graph/operators/cpu/by_key.hpp>

#ifdef __CUDACC__
#include <yoke/graph/operators/cuda/by_key.cuh>
#endif

/// A reduction by key over each vertex's neighbours.
namespace yoke::graph {

/// The hash tables in which `gather_by_key` counts the keys of some lists. One serves any number of
/// steps. On the CPU each thread takes up to 300 bytes for each key of one vertex. A GPU takes 26
/// bytes for each arc in a list of more than a few thousand, and next to nothing for the others.
class KeyTables {
 public:
  /// For the arcs that enter the graph's vertices.
  template <class Engine>
  explicit KeyTables(Engine& engine)
      : KeyTables(engine, engine.edges().in, engine.local_vertices()) {}

  /// For other lists, of so many vertices. They may be in any order, and repeat a neighbour.
  template <class Engine>
  KeyTables(Engine& engine, const Adjacency& lists, Vertex vertices) : lists_(lists) {
    if constexpr (std::is_same_v<Engine, CpuEngine>) {
      for (int i = 0; i < engine.device().threads(); ++i) of_threads_.emplace_back(engine.device());
      ref_.of_threads = of_threads_.data();
    } else {
#ifdef __CUDACC__
      ref_ = detail::gpu::make_key_tables(engine, lists, vertices, memory_);
#endif
    }
    ref_.mean_degree = lists.arcs / (Offset{vertices} + 1);
  }

  [[nodiscard]] const Adjacency& lists() const { return lists_; }
  /// Not part of the public interface.
  [[nodiscard]] detail::KeyTablesRef ref() const { return ref_; }

 private:
  Adjacency lists_;
  detail::KeyTablesRef ref_;
  std::vector<detail::cpu::KeyTable> of_threads_;
  Buffer<std::byte> memory_;
};

/// For each vertex of a set, groups the arcs in its list by a key. `entry(Edge)` returns an arc's
/// key and value as a Keyed, and `key_rule` combines the values under each key. Then it goes on as
/// `gather` does, with keys for arcs: `rule` combines `value(KeyTotal)` over the distinct keys, and
/// `finish(Vertex, combined)` gets the result. A vertex's calls of `entry` all end before its first
/// call of `value`.
///
/// This step counts the distinct labels among each vertex's neighbours:
///
/// ```
/// const KeyTables tables(engine);
/// engine.run(gather_by_key(
///     engine.vertices(), tables,
///     combine::sum, [=] YOKE_FN(Edge edge) { return Keyed<int>{label[edge.source], 1}; },
///     combine::sum, [] YOKE_FN(KeyTotal<int>) { return 1; },
///     [=] YOKE_FN(Vertex v, int labels) { variety.store(v, labels); }));
/// ```
template <class Set, class KeyRule, class Entry, class Rule, class Value, class Finish>
detail::GatherByKey<detail::RefTo<Set>, KeyRule, Entry, Rule, Value, Finish> gather_by_key(
    const Set& set, const KeyTables& tables, KeyRule /*key_rule*/, Entry entry, Rule /*rule*/,
    Value value, Finish finish) {
  return {set.ref(), tables.lists(), tables.ref(), entry, value, finish};
}

}  // namespace yoke::graph
