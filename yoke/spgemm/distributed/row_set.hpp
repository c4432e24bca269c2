#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <span>

#include <yoke/core/buffer.hpp>
#include <yoke/core/types.hpp>

namespace yoke::spgemm::detail {

/// The rows of B that some entries of A name. They are numbered in their own order, so a row of A
/// stays sorted, and its products are added in the same order as on one device.
class RowSet {
 public:
  RowSet(const Device& host, Index all_rows, std::initializer_list<std::span<const Index>> named);

  /// Ascending.
  [[nodiscard]] Buffer<Index> list() const;

  /// How many of the set's rows come before `row`, which may be one past the last of B.
  [[nodiscard]] Index place_of(Index row) const {
    const std::uint64_t lower = words_.data()[row / 64] & ((std::uint64_t{1} << (row % 64)) - 1);
    return static_cast<Index>(before_.data()[row / 64] + std::popcount(lower));
  }

 private:
  Buffer<std::uint64_t> words_;
  Buffer<Offset> before_;  ///< The rows before each word, and after the last.
};

}  // namespace yoke::spgemm::detail
