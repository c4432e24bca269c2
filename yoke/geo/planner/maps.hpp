#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include <yoke/geo/plan.hpp>

namespace yoke::geo::detail {

/// A weight for each node. Only the proportions matter, and a node with 0 gets nothing.
using Shares = std::vector<double>;
using TileCounts = std::vector<std::uint64_t>;

inline double sum_of(const Shares& shares) {
  return std::accumulate(shares.begin(), shares.end(), 0.0);
}

/// Calls `visit(row, column)` in the order of generation: antidiagonal after antidiagonal.
template <class Visit>
void along_antidiagonals(std::size_t side, Visit visit) {
  for (std::size_t sum = 0; sum + 1 < 2 * side; ++sum) {
    const std::size_t last = std::min(sum, side - 1);
    for (std::size_t row = (sum + 1) / 2; row <= last; ++row) visit(row, sum - row);
  }
}

TileCounts count_tiles(const TileMap& map, std::size_t nodes);
/// Whole numbers in proportion to `shares` that add up to `tiles`.
TileCounts apportion(const Shares& shares, std::size_t tiles);
std::uint64_t count_transfers(const TileMap& generation, const TileMap& factorisation);
/// The fewest transfers between any two maps with these counts.
std::uint64_t fewest_transfers(const TileCounts& generated, const TileCounts& factorised);

TileMap block_cyclic_map(std::size_t side, std::size_t nodes);

/// The nodes of each column, when the unit square is cut into columns of rectangles with areas in
/// proportion to `shares` and the least total perimeter.
std::vector<std::vector<std::uint32_t>> partition_square(const Shares& shares);

/// The 1D-1D map of Beaumont, Legrand, Rastello and Robert. It balances the factorisation's work,
/// and the tiles of each trailing submatrix.
TileMap one_d_one_d_map(std::size_t side, const Shares& shares);

/// 1D-1D deals whole rows and columns, so it balances a trailing submatrix only to within a row.
/// This evens that out with single tiles from below the diagonal. A tile goes only to a node that
/// already reads both rows that update it, so that it adds hardly any messages or copies.
/// `last_row` is as in size_of_tile.
TileMap rebalanced(TileMap map, const Shares& shares, double last_row);

/// The map with `counts` that differs from `factorisation` in the fewest tiles. Those that a node
/// gives or takes are evenly spread along the order of generation.
TileMap generation_map(const TileMap& factorisation, const TileCounts& counts);

/// Redistributes, by `able`, the tiles on the diagonal (or else those below it) whose nodes have no
/// share in `able`.
void move_to_able(TileMap& map, bool diagonal, const Shares& able);

}  // namespace yoke::geo::detail
