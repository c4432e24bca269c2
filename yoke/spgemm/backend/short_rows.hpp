#pragma once

#include <optional>

#include <yoke/core/csr.hpp>
#include <yoke/spgemm/backend/interface.hpp>

/// Ordinary products in which rows are short and their products fall on few columns, as in
/// multigrid. The operands have values, and the sums are in the order of A's columns.
namespace yoke::spgemm::detail {

/// R (A P) with one pass over the products of each, and with the rows of A P left unsorted. Returns
/// nothing if P is too wide.
template <class Value>
std::optional<Csr<Value>> galerkin_on_cpu(const Csr<Value>& r, const Csr<Value>& a,
                                          const Csr<Value>& p);

/// A B, with a small hash table for each row. Returns nothing if some row is too long for that.
template <class Value>
std::optional<Csr<Value>> multiply_short_rows_on_cuda(const Csr<Value>& a, const Csr<Value>& b);

}  // namespace yoke::spgemm::detail
