#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include <yoke/core/buffer.hpp>
#include <yoke/core/detail/atomic.hpp>
#include <yoke/graph/halo/exchange.hpp>
#include <yoke/graph/storage/storage.hpp>
#include <yoke/graph/tagged.hpp>

namespace yoke::graph {

/// What a function captures to read and write an array. Valid while the array lives.
///
/// A write is sure to be seen only by later steps. Within a step, `claim`, `lower`, `raise` and
/// `add` are atomic; plain reads may be out of date.
template <class T, class Place>
class ArrayView {
 public:
  explicit ArrayView(T* data) : data_(data) {}

  YOKE_FN T operator[](Place v) const { return detail::atomic::peek(data_ + v); }

  /// A plain store. Racing stores are safe if any of their values will do and T fits in a word.
  YOKE_FN void store(Place v, T value) const { detail::atomic::poke(data_ + v, value); }

  /// Replaces `expected` by `value`. True for exactly one of the callers that race to do so.
  YOKE_FN bool claim(Place v, T expected, T value) const {
    return (*this)[v] == expected &&
           detail::atomic::compare_and_swap(data_ + v, expected, value) == expected;
  }

  /// Stores `value` if it is less than what is there, and says whether it was.
  YOKE_FN bool lower(Place v, T value) const {
    if constexpr (std::is_arithmetic_v<T>) {
      return detail::atomic::lower(data_ + v, value);
    } else {
      return detail::improve(data_ + v, value, [](const T& a, const T& b) { return a < b; });
    }
  }

  /// Stores `value` if it is greater than what is there, and says whether it was.
  YOKE_FN bool raise(Place v, T value) const {
    if constexpr (std::is_arithmetic_v<T>) {
      return detail::atomic::raise(data_ + v, value);
    } else {
      return detail::improve(data_ + v, value, [](const T& a, const T& b) { return b < a; });
    }
  }

  /// Returns the sum so far, with `amount`. At a ghost that is this step's additions alone.
  YOKE_FN T add(Place v, T amount) const { return detail::atomic::add(data_ + v, amount) + amount; }

  /// The value as it is now, never out of date, for a loop that waits on other threads' writes.
  [[nodiscard]] YOKE_FN T latest(Place v) const { return detail::atomic::load(data_ + v); }

 private:
  T* data_;
};

template <class T>
using VertexView = ArrayView<T, Vertex>;

/// Whether, when a graph is in parts, an owner sends its value to its ghosts after every step.
/// Mirror an array that is read at the source of a gathered or pulled edge, or whose exact value
/// is needed at the target of a pushed one.
enum class Ghosts : std::uint8_t { stale, mirrored };

/// One value for each vertex, made by an engine. Vertices here have the graph's own numbers.
template <class T>
class VertexArray {
 public:
  VertexArray(const detail::Part& part, Buffer<T> values,
              std::shared_ptr<detail::SharedArray> shared)
      : part_(&part), values_(std::move(values)), shared_(std::move(shared)) {}

  [[nodiscard]] VertexView<T> view() { return VertexView<T>(values_.data()); }

  void set(Vertex vertex, const T& value) {
    if (part_->halo.ghost_starts.empty())
      detail::require_vertex({.vertices = part_->owned}, vertex);
    const Vertex v = part_->find(vertex);
    if (v == no_vertex || (v >= part_->owned && !(shared_ && shared_->mirrored))) return;
    values_.set(v, value);
    if (shared_ && shared_->mirrored) shared_->written_aside = true;
    if (v < part_->owned || shared_->agreed.empty()) return;
    // The owner has the same value, so it needs no update.
    const Vertex ghost = v - part_->halo.ghost_starts.front();
    values_.device().backend().copy(shared_->agreed.data() + ghost * sizeof(T), &value, sizeof(T));
  }

  /// Gives up the values, in the part's own order. Engines' `result` is the way to call this.
  [[nodiscard]] Buffer<T> release() && {
    shared_.reset();
    return std::move(values_);
  }

 private:
  const detail::Part* part_;
  Buffer<T> values_;
  std::shared_ptr<detail::SharedArray> shared_;
};

}  // namespace yoke::graph
