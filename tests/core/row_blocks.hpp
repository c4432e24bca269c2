#pragma once

#include <span>

#include <gtest/gtest.h>

#include <yoke/core/row_block.hpp>

#include "entries.hpp"

namespace yoke::test {

/// Checks that the parts' blocks keep what RowBlock promises, and together are exactly `whole`.
inline void expect_blocks_of(const Csr<double>& whole, std::span<const RowBlock<double>> blocks) {
  Entries stacked;
  Index first = 0;
  for (std::size_t part = 0; part < blocks.size(); ++part) {
    const Csr<double>& rows = blocks[part].rows;
    validate(rows);
    EXPECT_EQ(blocks[part].starts, blocks.front().starts);
    EXPECT_EQ(blocks[part].starts.at(part), first);
    EXPECT_EQ(rows.cols, whole.cols);
    EXPECT_EQ(rows.values.size(), whole.values.empty() ? 0 : rows.entries());
    for (const auto& [row, column, value] : entries_of(rows)) {
      stacked.emplace_back(first + row, column, value);
    }
    first += rows.rows;
  }
  EXPECT_EQ(first, whole.rows);
  EXPECT_EQ(blocks.front().starts.back(), whole.rows);
  EXPECT_TRUE(stacked == entries_of(whole));
}

}  // namespace yoke::test
