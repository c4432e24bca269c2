#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numeric>
#include <string>
#include <vector>

#include <yoke/geo/cluster.hpp>

namespace yoke::geo::detail {

/// The planner keeps a few numbers for each tile, and for each node in each tile column.
inline constexpr std::size_t max_tiles_a_side = 5'000;
inline constexpr std::size_t max_nodes = 10'000;

inline constexpr double never = std::numeric_limits<double>::infinity();

constexpr std::size_t tiles_in_triangle(std::size_t side) { return side * (side + 1) / 2; }

/// The work of a task on a tile, over that on a whole one, if the last tile row has only the part
/// `last_row` of a whole one's rows.
constexpr double size_of_tile(std::size_t row, std::size_t column, std::size_t side,
                              double last_row) {
  return (row + 1 == side ? last_row : 1) * (column + 1 == side ? last_row : 1);
}

/// A number for each kernel: a count of tasks, a time or a rate.
struct PerKernel {
  std::array<double, all_kernels.size()> values{};

  double& operator[](Kernel kernel) { return values[static_cast<std::size_t>(kernel)]; }
  double operator[](Kernel kernel) const { return values[static_cast<std::size_t>(kernel)]; }

  /// Counts, `times` over, the factorisation's tasks that write a tile.
  void add_tile(std::size_t row, std::size_t column, double times = 1) {
    (*this)[row == column ? Kernel::potrf : Kernel::trsm] += times;
    (*this)[row == column ? Kernel::syrk : Kernel::gemm] += times * static_cast<double>(column);
  }
};

/// Tasks a second of all the `workers` together; 0 for a kernel that they cannot run.
PerKernel rates_of(const Workers& workers);

/// A node of some kind, as the planner's models see it.
struct Machine {
  explicit Machine(const NodeKind& kind);

  /// How long its workers take over `tasks`, if they share them in the best way.
  [[nodiscard]] double seconds(const PerKernel& tasks) const {
    double most = 0;
    for (const PerKernel& price : prices_) {
      most = std::max(most, std::inner_product(price.values.begin(), price.values.end(),
                                               tasks.values.begin(), 0.0));
    }
    return most;
  }
  [[nodiscard]] bool generates() const { return rate[Kernel::generate] > 0; }
  /// Whether it can own a tile on the diagonal, or one below it.
  [[nodiscard]] bool factorises(bool diagonal) const {
    return diagonal ? rate[Kernel::potrf] > 0 && rate[Kernel::syrk] > 0
                    : rate[Kernel::trsm] > 0 && rate[Kernel::gemm] > 0;
  }

  std::string name;
  std::size_t memory = 0;
  std::size_t workers = 0;
  std::vector<PerKernel> groups;  ///< The rates of each group of like workers.
  PerKernel rate;                 ///< Of all its workers.
  PerKernel quickest;             ///< The seconds of one task on the worker that suits it best.

 private:
  std::vector<PerKernel> prices_;
};

/// Generation grows with a tile's entries, and the other kernels with the cube of its side.
inline void rescale(Workers& workers, std::size_t from_tile, std::size_t to_tile) {
  const double ratio = static_cast<double>(to_tile) / static_cast<double>(from_tile);
  for (const Kernel kernel : all_kernels) {
    if (auto& seconds = workers[kernel])
      *seconds *= std::pow(ratio, kernel == Kernel::generate ? 2 : 3);
  }
}

/// A matrix and a cluster that can factorise it, with times for the matrix's tiles.
struct Workload {
  /// Throws InputError with the cause if the cluster makes no sense or cannot do the work.
  Workload(const Cluster& cluster, std::size_t points, std::size_t tile_side);

  [[nodiscard]] std::size_t tiles() const { return tiles_in_triangle(side); }
  [[nodiscard]] double size_of(std::size_t row, std::size_t column) const {
    return size_of_tile(row, column, side, last_row);
  }

  std::size_t tile = 0;
  std::size_t side = 0;
  double last_row = 1;  ///< The height of the last row of tiles, over that of the others.
  std::size_t tile_bytes = 0;
  double hop_seconds = 0;  ///< To send one tile.
  Cluster scaled;
  std::vector<Machine> nodes;
};

/// Throws InputError unless the nodes' counts and times make sense, and some worker can run each
/// kernel that a matrix of `side` tiles a side needs.
void check_nodes(const Cluster& cluster, std::size_t side);

}  // namespace yoke::geo::detail
