#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <yoke/core/buffer.hpp>
#include <yoke/geo/covariance/lookup.hpp>

namespace yoke::geo::detail {

/// A place in the scaled distance, rounded to a billionth of the data's extent. Distances between
/// these are exact, so every processor finds the same neighbours, even among ties.
struct alignas(16) GridPoint {
  std::int32_t at[4];
};

struct GridBox {
  GridPoint low;
  GridPoint high;
};

YOKE_FN inline std::int64_t squared_distance(const GridPoint& a, const GridPoint& b) {
  std::int64_t sum = 0;
  for (int axis = 0; axis < 4; ++axis) {
    const std::int64_t gap = a.at[axis] - b.at[axis];
    sum += gap * gap;
  }
  return sum;
}

YOKE_FN inline std::int64_t squared_distance(const GridPoint& point, const GridBox& box) {
  GridPoint nearest = point;
  for (int axis = 0; axis < 4; ++axis) {
    std::int32_t& at = nearest.at[axis];
    at = at < box.low.at[axis] ? box.low.at[axis] : at;
    at = at > box.high.at[axis] ? box.high.at[axis] : at;
  }
  return squared_distance(point, nearest);
}

/// The shape of a balanced tree. The root is node 1, and node i has the children 2i and 2i + 1.
/// Each node holds a range of positions.
struct TreeShape {
  std::uint32_t size = 0;
  int depth = 0;  ///< The level of the leaves.

  [[nodiscard]] YOKE_FN std::uint32_t first_leaf() const { return 1U << depth; }
  [[nodiscard]] YOKE_FN std::uint32_t begin(std::uint32_t node, int level) const {
    return static_cast<std::uint32_t>(std::uint64_t{node - (1U << level)} * size >> level);
  }
  [[nodiscard]] YOKE_FN std::uint32_t end(std::uint32_t node, int level) const {
    return begin(node + 1, level);
  }
};

/// The same metric but for a common factor, which is all that an order depends on.
table::Metric normalised(const table::Metric& metric);

/// A k-d tree of sites in a scaled distance, which is built on all threads.
class KdTree {
 public:
  /// There must be at least one site, and fewer than 2^31.
  KdTree(std::span<const table::Site> sites, const table::Metric& metric, const Device& host);

  [[nodiscard]] const TreeShape& shape() const { return shape_; }
  /// The site at each position.
  [[nodiscard]] const std::vector<std::uint32_t>& order() const { return order_; }
  [[nodiscard]] std::span<const GridPoint> points() const { return points_.span(); }
  [[nodiscard]] std::span<const GridBox> boxes() const { return boxes_.span(); }
  /// Of any site. One that is far outside the tree's is moved to just outside them.
  [[nodiscard]] GridPoint point_of(const table::Site& site) const;

 private:
  [[nodiscard]] std::array<double, 4> scaled(const table::Site& site) const;
  void choose_grid(std::span<const table::Site> sites, const Device& host);

  table::Metric metric_;
  table::Site origin_;
  std::array<double, 4> centre_{};
  double steps_per_unit_ = 1;
  TreeShape shape_;
  std::vector<std::uint32_t> order_;
  Buffer<GridPoint> points_;
  Buffer<GridBox> boxes_;
};

}  // namespace yoke::geo::detail
