#include <algorithm>
#include <cmath>
#include <utility>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/geo/geometry/kd_tree.hpp>

namespace yoke::geo::detail {
namespace {

using yoke::detail::for_each_index;
using yoke::detail::for_each_task;

constexpr std::uint32_t leaf_size = 16;
/// The sites lie within this of 0, and other points within twice that, so no square overflows.
constexpr double grid_radius = 0x1p28;

struct TreeEntry {
  std::array<std::int32_t, 4> at;
  std::uint32_t site;
};

/// Finds a node's box and, unless it is a leaf, halves it across its longest side.
void split(std::span<TreeEntry> all, const TreeShape& shape, std::uint32_t node, int level,
           std::span<GridBox> boxes) {
  const std::span entries(all.data() + shape.begin(node, level),
                          all.data() + shape.end(node, level));
  std::array<std::int32_t, 4> low = entries.front().at;
  std::array<std::int32_t, 4> high = low;
  for (const TreeEntry& entry : entries) {
    for (std::size_t axis = 0; axis < low.size(); ++axis) {
      low[axis] = std::min(low[axis], entry.at[axis]);
      high[axis] = std::max(high[axis], entry.at[axis]);
    }
  }
  boxes[node] = {std::bit_cast<GridPoint>(low), std::bit_cast<GridPoint>(high)};
  if (level == shape.depth) return;
  std::size_t longest = 0;
  for (std::size_t axis = 1; axis < low.size(); ++axis) {
    if (high[axis] - low[axis] > high[longest] - low[longest]) longest = axis;
  }
  const auto key_of = [longest](const TreeEntry& entry) {
    return std::int64_t{entry.at[longest]} << 32 | entry.site;
  };
  const std::size_t half = shape.end(2 * node, level + 1) - shape.begin(node, level);
  std::ranges::nth_element(entries, entries.begin() + static_cast<std::ptrdiff_t>(half), {},
                           key_of);
}

void split_fully(std::span<TreeEntry> all, const TreeShape& shape, std::uint32_t node, int level,
                 std::span<GridBox> boxes) {
  split(all, shape, node, level, boxes);
  if (level == shape.depth) return;
  for (const std::uint32_t child : {2 * node, 2 * node + 1}) {
    split_fully(all, shape, child, level + 1, boxes);
  }
}

}  // namespace

table::Metric normalised(const table::Metric& metric) {
  const double unit = metric.xx;
  return {1, metric.xy / unit, metric.yy / unit, metric.z / unit, metric.t / unit};
}

KdTree::KdTree(std::span<const table::Site> sites, const table::Metric& metric, const Device& host)
    : metric_(normalised(metric)),
      origin_(sites.front()),
      shape_{static_cast<std::uint32_t>(sites.size())},
      order_(sites.size()),
      points_(host, sites.size()) {
  choose_grid(sites, host);
  while (shape_.size > std::uint64_t{leaf_size} << shape_.depth) ++shape_.depth;
  boxes_ = Buffer<GridBox>(host, 2 * std::size_t{shape_.first_leaf()});
  boxes_.span().front() = {};

  Buffer<TreeEntry> buffer(host, sites.size());
  const std::span entries = buffer.span();
  for_each_index(host, sites.size(), [&](std::size_t i) {
    entries[i] = {std::bit_cast<std::array<std::int32_t, 4>>(point_of(sites[i])),
                  static_cast<std::uint32_t>(i)};
  });
  const int shared_levels = std::clamp(shape_.depth - 8, 0, 7);
  for (int level = 0; level <= shared_levels; ++level) {
    for_each_task(host, std::size_t{1} << level, [&](std::size_t i) {
      const auto node = static_cast<std::uint32_t>((std::size_t{1} << level) + i);
      (level < shared_levels ? split : split_fully)(entries, shape_, node, level, boxes_.span());
    });
  }
  GridPoint* const points = points_.data();
  for_each_index(host, sites.size(), [&](std::size_t i) {
    points[i] = std::bit_cast<GridPoint>(entries[i].at);
    order_[i] = entries[i].site;
  });
}

std::array<double, 4> KdTree::scaled(const table::Site& site) const {
  const auto [x, y, z, t] = table::scaled(table::gap_between(site, origin_), metric_);
  return {x, y, z, t};
}

void KdTree::choose_grid(std::span<const table::Site> sites, const Device& host) {
  using Corners = std::pair<std::array<double, 4>, std::array<double, 4>>;
  const auto include = [](Corners& box, const std::array<double, 4>& point) {
    for (std::size_t axis = 0; axis < point.size(); ++axis) {
      box.first[axis] = std::min(box.first[axis], point[axis]);
      box.second[axis] = std::max(box.second[axis], point[axis]);
    }
  };
  const yoke::detail::Blocks blocks{sites.size()};
  std::vector<Corners> parts(blocks.count());  // Each has the origin, which is a site.
  for_each_task(host, parts.size(), [&](std::size_t block) {
    Corners box;
    for (std::size_t i = blocks.begin(block); i < blocks.end(block); ++i) {
      include(box, scaled(sites[i]));
    }
    parts[block] = box;
  });
  Corners whole;
  for (const auto& [low, high] : parts) {
    include(whole, low);
    include(whole, high);
  }
  double radius = 0;
  for (std::size_t axis = 0; axis < centre_.size(); ++axis) {
    centre_[axis] = (whole.first[axis] + whole.second[axis]) / 2;
    radius = std::max(radius, whole.second[axis] - centre_[axis]);
  }
  if (std::isnormal(radius) && std::isfinite(grid_radius / radius)) {
    steps_per_unit_ = grid_radius / radius;
  }
}

GridPoint KdTree::point_of(const table::Site& site) const {
  const std::array<double, 4> place = scaled(site);
  GridPoint point{};
  for (std::size_t axis = 0; axis < place.size(); ++axis) {
    const double steps = (place[axis] - centre_[axis]) * steps_per_unit_;
    // This order of the arguments also takes NaN to an end.
    point.at[axis] =
        static_cast<std::int32_t>(std::max(-2 * grid_radius, std::min(2 * grid_radius, steps)));
  }
  return point;
}

}  // namespace yoke::geo::detail
