#pragma once

#include <utility>

#include <yoke/core/buffer.hpp>
#include <yoke/graph/vertex_array.hpp>

namespace yoke::graph {

/// What a function captures to read and write an EdgeArray, at an `Edge::index`.
template <class T>
using EdgeView = ArrayView<T, Offset>;

/// One value for each arc of some lists, made by an engine. An undirected edge is two arcs, and so
/// has two values. Parts do not exchange these arrays.
///
/// ```
/// auto shares = engine.edge_array(0.0);
/// const auto share = shares.view();
/// const Adjacency out = engine.edges().out;
/// engine.run(advance(engine.vertices(), [=] YOKE_FN(Edge edge) {
///   share.store(edge.index, 1.0 / out.degree(edge.source));
/// }));
/// ```
template <class T>
class EdgeArray {
 public:
  explicit EdgeArray(Buffer<T> values) : values_(std::move(values)) {}

  [[nodiscard]] EdgeView<T> view() { return EdgeView<T>(values_.data()); }

  /// Gives up the values. Engines' `result` is the way to call this.
  [[nodiscard]] Buffer<T> release() && { return std::move(values_); }

 private:
  Buffer<T> values_;
};

}  // namespace yoke::graph
