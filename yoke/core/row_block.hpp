#pragma once

#include <vector>

#include <yoke/core/csr.hpp>

namespace yoke {

/// One part's run of a matrix's rows, on the CPU unless a call says otherwise. Part p has those
/// from starts[p] to starts[p + 1].
template <class Value>
struct RowBlock {
  std::vector<Index> starts;  ///< The same in all parts.
  /// Row 0 is the part's first. Columns are the whole matrix's. If any part's has values, so do all
  /// that have entries.
  Csr<Value> rows;
};

}  // namespace yoke
