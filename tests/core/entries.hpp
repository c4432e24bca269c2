#pragma once

#include <random>
#include <tuple>
#include <vector>

#include <yoke/core/csr.hpp>

namespace yoke::test {

/// Rows, columns and values, in a form that tests can write and compare.
using Entries = std::vector<std::tuple<Index, Index, double>>;

/// A pattern's entries have the value 1.
inline Entries entries_of(const Csr<double>& matrix) {
  Entries entries;
  const auto starts = matrix.offsets.span();
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Offset i = starts[row]; i < starts[row + 1]; ++i) {
      entries.emplace_back(row, matrix.columns.span()[i],
                           matrix.values.empty() ? 1 : matrix.values.span()[i]);
    }
  }
  return entries;
}

inline Coo coo_of(Index rows, Index cols, const Entries& entries, const Device& host) {
  const std::size_t size = entries.size();
  Coo coo{rows, cols, {host, size}, {host, size}, {host, size}};
  for (std::size_t i = 0; i < size; ++i) {
    std::tie(coo.row_of.span()[i], coo.column_of.span()[i], coo.values.span()[i]) = entries[i];
  }
  return coo;
}

/// In no order, and perhaps with repeats.
inline Entries random_entries(Index rows, Index cols, std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> value(-1, 1);
  Entries entries(count);
  for (auto& entry : entries) {
    entry = {static_cast<Index>(random() % rows), static_cast<Index>(random() % cols),
             value(random)};
  }
  return entries;
}

}  // namespace yoke::test
