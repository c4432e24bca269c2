#pragma once

#include <type_traits>

#include <yoke/core/portable.hpp>

namespace yoke::spgemm {

/// A complex number that kernels can compute with. It has the layout of `std::complex<double>`.
///
/// `multiply` and `multiply_in_batches` take two `Csr<Complex>`, with transposes and masks. The
/// semiring is plus-times, and nothing can be pruned. A transpose is not conjugated.
struct Complex {
  Complex() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): a real number is a complex one.
  YOKE_FN constexpr Complex(double re, double im = 0) : real(re), imag(im) {}

  YOKE_FN friend Complex operator+(Complex x, Complex y) {
    return {x.real + y.real, x.imag + y.imag};
  }
  YOKE_FN friend Complex operator*(Complex x, Complex y) {
    return {x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real};
  }

  double real;
  double imag;
};

namespace detail {
template <class Value>
constexpr bool is_real = std::is_floating_point_v<Value>;
}

}  // namespace yoke::spgemm
