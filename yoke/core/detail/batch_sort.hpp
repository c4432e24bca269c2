#pragma once

#include <optional>

#include <yoke/core/csr.hpp>

/// How a GPU sorts entries into rows. These run on the device that they are given, which must hold
/// the arrays, and give the same bits as the CPU's own sort in row_sort.hpp.
namespace yoke::detail {

struct BatchSortOptions {
  CompressOptions compress;
  /// The entries are listed in the order of their columns, as those of a transpose are.
  bool columns_ascend = false;
  /// About how many entries are sorted at a time. With 0 the sort's working memory is half the size
  /// of its result, or less if that does not fit.
  Offset batch_entries = 0;
};

/// As `compress`, for entries that are all within the shape.
Csr<double> sort_in_batches(const Coo& entries, const Device& device,
                            const BatchSortOptions& options);

/// The place of the first entry that is outside the shape.
std::optional<Offset> first_outside(const Coo& entries, const Device& device);

/// The row of each entry of a matrix whose offsets ascend from 0 to its number of entries.
Buffer<Index> entry_rows(const Csr<double>& matrix);

}  // namespace yoke::detail
