#pragma once

#include <yoke/core/buffer.hpp>
#include <yoke/core/portable.hpp>

namespace yoke::graph {

/// What a function captures to read a Scalar, as `*view`. Valid while the scalar lives.
template <class T>
class ScalarView {
 public:
  explicit ScalarView(const T* data) : data_(data) {}

  YOKE_FN const T& operator*() const { return *data_; }
  YOKE_FN const T* operator->() const { return data_; }

 private:
  const T* data_;
};

/// One value for the whole graph, made by an engine. A step that sends its results `into` a scalar
/// replaces it, when the step ends, by all those results combined by Rule.
template <class T, class Rule>
class Scalar {
 public:
  Scalar(const Device& device, const T& initial) : value_(device, 1, initial) {}

  [[nodiscard]] ScalarView<T> view() const { return ScalarView<T>(value_.data()); }
  /// Waits for the device.
  [[nodiscard]] T value() const { return value_.get(0); }

  /// Not part of the public interface.
  [[nodiscard]] T* place() { return value_.data(); }

 private:
  Buffer<T> value_;
};

}  // namespace yoke::graph
