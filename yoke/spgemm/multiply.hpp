#pragma once

#include <cstddef>
#include <functional>
#include <type_traits>

#include <yoke/core/csr.hpp>
#include <yoke/spgemm/options.hpp>

/// Products of two sparse matrices, which are both Csr<double>, Csr<float> or Csr<Complex>.
///
/// The operands are on one device, which does the work within its memory budget. A matrix without
/// values counts as ones. Wrong shapes and options throw InputError, and so do a NaN that the
/// semiring would lose and a product of `integers` that would be rounded.
namespace yoke::spgemm {

template <class Value>
struct Product {
  Csr<Value> matrix;
  Offset products = 0;      ///< The number of scalar products, before any mask.
  std::size_t batches = 0;  ///< 1 if all rows were made at once.
};

/// Computes the sparse product C = A B on the operands' device, and leaves it there.
///
/// A product that is too large for a GPU, or for its memory cap, is computed in batches of rows and
/// returned on the host. If it does not fit there either, OutOfMemory is thrown.
///
/// ```cpp
/// // The 20 largest entries in each row of A times its transpose.
/// const auto c = yoke::spgemm::multiply(a, a, {.transpose_b = true, .keep_top = 20}).matrix;
/// ```
template <class Value>
Product<Value> multiply(const Csr<Value>& a, const Csr<Value>& b,
                        const Options<Value>& options = {});

/// Takes consecutive rows of a product, as a matrix on the host whose row 0 is `first_row`.
template <class Value>
using Sink = std::function<void(Index first_row, const Csr<Value>& rows)>;

struct Totals {
  Index rows = 0;
  Index cols = 0;
  Offset entries = 0;
  Offset products = 0;
  std::size_t batches = 0;
};

/// Computes A B in batches of rows and passes them to `sink` in order, so that only one batch is in
/// memory at a time. There is at least one batch, even if the product has no rows. If this throws,
/// as it does with OutOfMemory when a single row does not fit, the caller must discard the rows
/// that the sink has received.
///
/// ```cpp
/// yoke::io::OutputFile file("c.mtx");
/// yoke::io::MatrixWriter<double> writer(file, b.cols, device.host());
/// yoke::spgemm::multiply_in_batches(
///     a, b, [&](yoke::Index, const yoke::Csr<double>& rows) { writer.append(rows); });
/// writer.commit();
/// ```
template <class Value>
Totals multiply_in_batches(const Csr<Value>& a, const Csr<Value>& b,
                           const std::type_identity_t<Sink<Value>>& sink,
                           const Options<Value>& options = {});

}  // namespace yoke::spgemm
