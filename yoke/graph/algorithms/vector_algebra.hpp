#pragma once

#include <cmath>
#include <limits>
#include <span>

#include <yoke/graph/engine.hpp>

/// Vertex arrays as vectors, and the arcs as a matrix. Everything is one of two steps, so that few
/// kernels are compiled.
namespace yoke::graph::detail {

using Vector = VertexView<double>;

/// Sums over the new values of a Blend.
struct BlendSums {
  double squares;
  double size;     ///< Of their magnitudes.
  double product;  ///< With those of `x`.
  double change;   ///< Of the magnitudes of their differences from those of `x`.

  YOKE_FN BlendSums operator+(const BlendSums& other) const {
    return {squares + other.squares, size + other.size, product + other.product,
            change + other.change};
  }
};

/// Makes `out` the sum of multiples of `x` and `y`, either of which it may be, and of any product.
struct Blend {
  Vector out;
  double of_x;
  Vector x;
  double of_y;
  Vector y;
  double floor = -std::numeric_limits<double>::infinity();

  YOKE_FN BlendSums operator()(Vertex v, double product) const {
    const double old = x[v];
    const double sum = product + of_x * old + of_y * y[v];
    const double value = sum < floor ? floor : sum;
    out.store(v, value);
    return {value * value, std::abs(value), value * old, std::abs(value - old)};
  }

  YOKE_FN BlendSums operator()(Vertex v) const { return (*this)(v, 0); }
};

/// Makes `out` a multiple of `x`.
inline Blend scaled(Vector out, double factor, Vector x) { return {out, factor, x, 0, x}; }

struct MatrixTerm {
  Vector input;
  double factor;

  YOKE_FN double operator()(Edge edge) const { return edge.weight * factor * input[edge.source]; }
};

template <class Engine>
class VectorAlgebra {
 public:
  VectorAlgebra(Engine& engine, bool weighted)
      : engine_(engine), edges_(engine.edges()), sums_(engine.scalar(BlendSums{}, combine::sum)) {
    if (!weighted) edges_.in.weights = edges_.out.weights = nullptr;
  }

  /// A vector of `values`, which are in host memory, or if there are none, of `otherwise`.
  VertexArray<double> vector(double otherwise = 0, std::span<const double> values = {}) {
    auto array = engine_.vertex_array(otherwise, Ghosts::mirrored);
    if (values.empty()) return array;
    auto given = engine_.vertex_array_of(values);
    blend(scaled(array.view(), 1, given.view()));
    return array;
  }

  BlendSums blend(const Blend& how) {
    engine_.run(compute(engine_.vertices(), how).into(sums_));
    return sums_.value();
  }

  /// Blends, with the product of `factor` and the sum of `input` over the arcs that enter each
  /// vertex, or that leave it if `backwards`. The blend must not write the input.
  BlendSums multiply(double factor, Vector input, const Blend& how, bool backwards = false) {
    engine_.run(gather(engine_.vertices(), combine::sum, MatrixTerm{input, factor}, how)
                    .along(backwards ? edges_.reversed() : edges_)
                    .into(sums_));
    return sums_.value();
  }

 private:
  Engine& engine_;
  Edges edges_;
  Scalar<BlendSums, combine::Sum> sums_;
};

}  // namespace yoke::graph::detail
