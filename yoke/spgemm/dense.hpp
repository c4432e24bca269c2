#pragma once

#include <yoke/core/csr.hpp>

namespace yoke::spgemm {

/// Multiplies a sparse matrix by a dense one, on the device that both are on. `b` has a row of
/// `width` values for each column of A, and the result has one for each row of A. A vector has a
/// width of 1. `Value` is double or float, and the arithmetic is in floating point even if A holds
/// integers.
///
/// A GPU uses cuSPARSE, which is loaded by the first such call. There, A must have fewer than 2^31
/// rows, columns and entries.
///
/// ```cpp
/// const yoke::Buffer<double> y = yoke::spgemm::multiply_dense(a, x, 1);
/// ```
template <class Value>
Buffer<Value> multiply_dense(const Csr<Value>& a, const Buffer<Value>& b, Index width);

}  // namespace yoke::spgemm
