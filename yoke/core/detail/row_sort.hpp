#pragma once

#include <span>

#include <yoke/core/csr.hpp>

namespace yoke::detail {

/// Entries in host memory, all within the shape. A pattern has no values.
struct EntriesView {
  Index rows = 0;
  Index cols = 0;
  std::span<const Index> row_of;
  std::span<const Index> column_of;
  std::span<const double> values;
};

/// Sorts entries by row and then column, keeping repeats in the order in which they were listed.
/// With `mirror`, each entry off the diagonal also stands at its transposed place.
Csr<double> sort_into_rows(const EntriesView& entries, bool mirror, const Device& host);

/// The transpose of a matrix that is on the CPU.
Csr<double> sort_into_columns(const Csr<double>& matrix);

/// The row of each entry, given offsets on the CPU that ascend from 0.
Buffer<Index> expand_offsets(const Buffer<Offset>& offsets);

}  // namespace yoke::detail
