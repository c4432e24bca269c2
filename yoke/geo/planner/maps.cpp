#include <cmath>
#include <functional>
#include <numeric>
#include <queue>
#include <utility>

#include <yoke/geo/planner/maps.hpp>
#include <yoke/geo/planner/workload.hpp>

namespace yoke::geo::detail {
namespace {

using NodeColumn = std::vector<std::uint32_t>;

TileMap blank_map(std::size_t side) {
  return {side, std::vector<std::uint32_t>(tiles_in_triangle(side))};
}

/// Distributes equal items, each to the taker with the smallest (count + `lead`) / share. A lead of
/// 1 keeps the largest count for its share least; one of a half keeps each count nearest its share.
class WeightedRoundRobin {
 public:
  WeightedRoundRobin(const Shares& shares, double lead) : shares_(shares) {
    for (std::uint32_t taker = 0; taker < shares.size(); ++taker) {
      if (shares[taker] > 0) turns_.emplace(lead / shares[taker], taker);
    }
  }

  std::uint32_t next() {
    const auto [when, taker] = turns_.top();
    turns_.pop();
    turns_.emplace(when + 1 / shares_[taker], taker);
    return taker;
  }

 private:
  using QueueEntry = std::pair<double, std::uint32_t>;
  Shares shares_;
  std::priority_queue<QueueEntry, std::vector<QueueEntry>, std::greater<>> turns_;
};

/// A taker for each of some unequal items, which are distributed last first so that the loads stay
/// in proportion to `shares`.
std::vector<std::uint32_t> distribute_by_weight(const std::vector<double>& weights,
                                                const Shares& shares) {
  std::vector<std::uint32_t> takers(weights.size());
  std::vector<double> loads(shares.size());
  for (std::size_t item = weights.size(); item-- > 0;) {
    double least = never;
    for (std::uint32_t taker = 0; taker < shares.size(); ++taker) {
      const double load = (loads[taker] + weights[item] / 2) / shares[taker];
      if (load >= least) continue;
      least = load;
      takers[item] = taker;
    }
    loads[takers[item]] += weights[item];
  }
  return takers;
}

Shares shares_in(const NodeColumn& column, const Shares& shares) {
  Shares own;
  for (const std::uint32_t node : column) own.push_back(shares[node]);
  return own;
}

Shares widths_of(const std::vector<NodeColumn>& columns, const Shares& shares) {
  Shares widths;
  for (const NodeColumn& column : columns) widths.push_back(sum_of(shares_in(column, shares)));
  return widths;
}

/// The work on a tile, in products: one for each earlier column, and half of one to finish it.
double work_on(std::size_t row, std::size_t column) {
  return (static_cast<double>(column) + 0.5) * (row == column ? 0.5 : 1);
}

/// 1D-1D as published: all horizontal cuts are extended into virtual rows, and tile rows and tile
/// columns are distributed as if they were equal.
TileMap distribute_virtual_rows(std::size_t side, const std::vector<NodeColumn>& columns,
                                const Shares& shares) {
  constexpr double rounding = 1e-9;
  const Shares widths = widths_of(columns, shares);
  std::vector<std::vector<double>> cuts;
  std::vector<double> all_cuts;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    Shares& own = cuts.emplace_back(shares_in(columns[c], shares));
    std::partial_sum(own.begin(), own.end(), own.begin());
    for (double& cut : own) all_cuts.push_back(cut /= widths[c]);
  }
  std::ranges::sort(all_cuts);
  const auto same = [](double low, double high) { return high - low < rounding; };
  all_cuts.erase(std::unique(all_cuts.begin(), all_cuts.end(), same), all_cuts.end());
  Shares heights(all_cuts.size());
  std::adjacent_difference(all_cuts.begin(), all_cuts.end(), heights.begin());

  std::vector<std::uint32_t> column_of(side);
  WeightedRoundRobin across(widths, 1);
  for (std::size_t j = side; j-- > 0;) column_of[j] = across.next();
  TileMap map = blank_map(side);
  WeightedRoundRobin down(heights, 1);
  NodeColumn owners(columns.size());
  for (std::size_t i = side; i-- > 0;) {
    const std::uint32_t row = down.next();
    const double middle = all_cuts[row] - heights[row] / 2;
    for (std::size_t c = 0; c < columns.size(); ++c) {
      owners[c] = columns[c][std::ranges::lower_bound(cuts[c], middle) - cuts[c].begin()];
    }
    for (std::size_t j = 0; j <= i; ++j) map(i, j) = owners[column_of[j]];
  }
  return map;
}

/// 1D-1D for a triangle with few tiles for each node, where rows and columns are far from equal and
/// many virtual rows are thinner than a tile. Each goes by its weight, and each column of the
/// partition distributes the rows for itself. A tile row still meets one node in each.
TileMap distribute_weighted_rows(std::size_t side, const std::vector<NodeColumn>& columns,
                                 const Shares& shares) {
  std::vector<double> weights(side);
  for (std::size_t j = 0; j < side; ++j) weights[j] = static_cast<double>(side - j);
  const auto column_of = distribute_by_weight(weights, widths_of(columns, shares));
  std::vector row_weights(columns.size(), std::vector<double>(side));
  for (std::size_t i = 0; i < side; ++i) {
    for (std::size_t j = 0; j <= i; ++j) row_weights[column_of[j]][i] += work_on(i, j);
  }
  std::vector<NodeColumn> owners;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    owners.push_back(distribute_by_weight(row_weights[c], shares_in(columns[c], shares)));
    for (std::uint32_t& owner : owners.back()) owner = columns[c][owner];
  }
  TileMap map = blank_map(side);
  for (std::size_t i = 0; i < side; ++i) {
    for (std::size_t j = 0; j <= i; ++j) map(i, j) = owners[column_of[j]][i];
  }
  return map;
}

/// The most work that a node has for its share.
double worst_load(const TileMap& map, const Shares& shares) {
  std::vector<double> loads(shares.size());
  for (std::size_t i = 0; i < map.side; ++i) {
    for (std::size_t j = 0; j <= i; ++j) loads[map(i, j)] += work_on(i, j);
  }
  double worst = 0;
  for (std::size_t node = 0; node < shares.size(); ++node) {
    if (loads[node] > 0) worst = std::max(worst, loads[node] / shares[node]);
  }
  return worst;
}

/// For each row of the factor, the nodes that read it: those with a tile in that row or that
/// column.
std::vector<std::vector<std::uint32_t>> readers_of_rows(const TileMap& map, std::size_t nodes) {
  std::vector<std::vector<std::uint32_t>> readers(map.side);
  std::vector<std::size_t> latest_row(nodes, map.side);
  for (std::size_t row = 0; row < map.side; ++row) {
    for (std::size_t other = 0; other < map.side; ++other) {
      const std::uint32_t node = map(std::max(row, other), std::min(row, other));
      if (std::exchange(latest_row[node], row) != row) readers[row].push_back(node);
    }
  }
  return readers;
}

}  // namespace

TileCounts count_tiles(const TileMap& map, std::size_t nodes) {
  TileCounts counts(nodes);
  for (const std::uint32_t node : map.nodes) ++counts[node];
  return counts;
}

TileCounts apportion(const Shares& shares, std::size_t tiles) {
  const double each = static_cast<double>(tiles) / sum_of(shares);
  TileCounts counts;
  std::vector<std::pair<double, std::size_t>> shortfalls;
  for (std::size_t node = 0; node < shares.size(); ++node) {
    const double due = shares[node] * each;
    counts.push_back(static_cast<std::uint64_t>(due));
    tiles -= counts.back();
    if (due > 0) shortfalls.emplace_back(std::floor(due) - due, node);
  }
  std::ranges::sort(shortfalls);
  for (std::size_t place = 0; place < tiles; ++place) ++counts[shortfalls[place].second];
  return counts;
}

std::uint64_t count_transfers(const TileMap& generation, const TileMap& factorisation) {
  return std::transform_reduce(generation.nodes.begin(), generation.nodes.end(),
                               factorisation.nodes.begin(), std::uint64_t{0}, std::plus(),
                               std::not_equal_to());
}

std::uint64_t fewest_transfers(const TileCounts& generated, const TileCounts& factorised) {
  std::uint64_t surplus = 0;
  for (std::size_t node = 0; node < generated.size(); ++node) {
    surplus += generated[node] - std::min(generated[node], factorised[node]);
  }
  return surplus;
}

TileMap block_cyclic_map(std::size_t side, std::size_t nodes) {
  auto across = static_cast<std::size_t>(std::sqrt(static_cast<double>(nodes)));
  while (nodes % across != 0) --across;
  const std::size_t down = nodes / across;
  TileMap map = blank_map(side);
  for (std::size_t i = 0; i < side; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      map(i, j) = static_cast<std::uint32_t>(i % down * across + j % across);
    }
  }
  return map;
}

std::vector<NodeColumn> partition_square(const Shares& shares) {
  NodeColumn order;
  for (std::uint32_t node = 0; node < shares.size(); ++node) {
    if (shares[node] > 0) order.push_back(node);
  }
  std::ranges::stable_sort(order, std::greater(), [&](std::uint32_t node) { return shares[node]; });

  // Some best partition has neighbours in this order in each column. A column of n rectangles and
  // width w adds 1 + n w to half the perimeter. `least[end]` is the best for the first `end` nodes.
  const double total = sum_of(shares);
  std::vector<double> least(order.size() + 1, never);
  std::vector<std::size_t> start(order.size() + 1);
  least[0] = 0;
  for (std::size_t end = 1; end <= order.size(); ++end) {
    double width = 0;
    for (std::size_t first = end; first-- > 0;) {
      width += shares[order[first]] / total;
      const double length = least[first] + 1 + static_cast<double>(end - first) * width;
      if (length >= least[end]) continue;
      least[end] = length;
      start[end] = first;
    }
  }
  std::vector<NodeColumn> columns;
  for (std::size_t end = order.size(); end > 0; end = start[end]) {
    columns.emplace(columns.begin(), order.data() + start[end], order.data() + end);
  }
  return columns;
}

TileMap one_d_one_d_map(std::size_t side, const Shares& shares) {
  const std::vector<NodeColumn> columns = partition_square(shares);
  TileMap published = distribute_virtual_rows(side, columns, shares);
  TileMap weighted = distribute_weighted_rows(side, columns, shares);
  if (worst_load(weighted, shares) < worst_load(published, shares)) return weighted;
  return published;
}

TileMap rebalanced(TileMap map, const Shares& shares, double last_row) {
  const std::vector<std::vector<std::uint32_t>> readers = readers_of_rows(map, shares.size());
  std::vector<double> loads(shares.size());
  for (std::size_t j = map.side; j-- > 0;) {
    // What one panel's update of the tile costs, in products.
    const auto load_of = [&](std::size_t i) {
      return size_of_tile(i, j, map.side, last_row) * (i == j ? 0.5 : 1);
    };
    for (std::size_t i = j; i < map.side; ++i) loads[map(i, j)] += load_of(i);

    std::vector<bool> may_take(shares.size());
    for (const std::uint32_t node : readers[j]) may_take[node] = shares[node] > 0;
    for (std::size_t i = map.side - 1; i > j; --i) {
      std::uint32_t& owner = map(i, j);
      const double load = load_of(i);
      loads[owner] -= load;
      for (const std::uint32_t node : readers[i]) {
        if (may_take[node] &&
            (loads[node] + load) * shares[owner] < (loads[owner] + load) * shares[node])
          owner = node;
      }
      loads[owner] += load;
    }
  }
  return map;
}

TileMap generation_map(const TileMap& factorisation, const TileCounts& counts) {
  const TileCounts owned = count_tiles(factorisation, counts.size());
  Shares wanted(counts.size());
  TileCounts credit(counts.size());
  for (std::size_t node = 0; node < counts.size(); ++node) {
    wanted[node] = static_cast<double>(counts[node] - std::min(counts[node], owned[node]));
    credit[node] = owned[node] / 2;
  }
  WeightedRoundRobin takers(wanted, 0.5);
  TileMap map = factorisation;
  along_antidiagonals(map.side, [&](std::size_t row, std::size_t column) {
    const std::uint32_t owner = map(row, column);
    if (owned[owner] <= counts[owner]) return;
    // As in Bresenham's line: exactly the surplus is given, at even intervals.
    credit[owner] += owned[owner] - counts[owner];
    if (credit[owner] < owned[owner]) return;
    credit[owner] -= owned[owner];
    map(row, column) = takers.next();
  });
  return map;
}

void move_to_able(TileMap& map, bool diagonal, const Shares& able) {
  WeightedRoundRobin takers(able, 1);
  for (std::size_t i = map.side; i-- > 0;) {
    for (std::size_t j = diagonal ? i : 0; j < (diagonal ? i + 1 : i); ++j) {
      if (able[map(i, j)] == 0) map(i, j) = takers.next();
    }
  }
}

}  // namespace yoke::geo::detail
