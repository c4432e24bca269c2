#pragma once

#include <span>

#include <yoke/spgemm/distributed/packing.hpp>
#include <yoke/spgemm/distributed/part.hpp>

/// Fetches rows of a distributed matrix from the parts that hold them, to the device that holds
/// this part's. These calls are collective: all parts make them, even those that need no rows.
namespace yoke::spgemm::detail {

/// The lengths of the rows `wanted[link.rank()]`. All parts pass the same list.
template <class Value>
Buffer<Index> fetch_lengths(const MatrixPart<Value>& matrix, std::span<const RowRange> wanted,
                            Communicator& link);

/// The rows `wanted[link.rank()]`. All parts pass the same list.
template <class Value>
Csr<Value> fetch_range(const MatrixPart<Value>& matrix, std::span<const RowRange> wanted,
                       bool with_values, Communicator& link);

/// The rows of a set, one after another. `lengths` has those of all the matrix's rows. Each part
/// packs for `clients_at_once` others at a time, a number that all must agree on.
template <class Value>
Csr<Value> fetch_set(const MatrixPart<Value>& matrix, const Selection& wanted,
                     const Buffer<Index>& lengths, int clients_at_once, Communicator& link);

}  // namespace yoke::spgemm::detail
