#include <algorithm>
#include <bit>
#include <limits>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/core/sort.hpp>
#include <yoke/geo/vecchia/ordering.hpp>

namespace yoke::geo::detail {
namespace {

using yoke::detail::for_each_index;

constexpr std::uint32_t quota = 4096;

/// Farthest point sampling. Each node knows the largest gap within it, so a choice goes straight to
/// its site, and visits only the nodes whose gaps it can shorten.
class FarthestPoints {
 public:
  FarthestPoints(const KdTree& tree, std::size_t given, const Device& host)
      : shape_(tree.shape()),
        points_(tree.points()),
        boxes_(tree.boxes()),
        gaps_(shape_.size),
        largest_(boxes_.size()),
        keys_(host, shape_.size, 0) {
    for_each_index(host, gaps_.size(),
                   [&](std::size_t i) { gaps_[i] = tree.order()[i] < given ? chosen : unknown; });
    for (std::uint32_t leaf = shape_.first_leaf(); leaf < largest_.size(); ++leaf) {
      largest_[leaf] = *std::max_element(gaps_.data() + shape_.begin(leaf, shape_.depth),
                                         gaps_.data() + shape_.end(leaf, shape_.depth));
    }
    for (std::uint32_t node = shape_.first_leaf(); node-- > 1;) refresh(node);
  }

  void choose_centre() {
    GridPoint centre{};
    std::int64_t least = unknown;
    std::uint32_t nearest = 0;
    for (std::uint32_t i = 0; i < shape_.size; ++i) {
      const std::int64_t square = squared_distance(points_[i], centre);
      if (gaps_[i] == chosen || square >= least) continue;
      least = square;
      nearest = i;
    }
    if (least == unknown) return;
    std::uint32_t leaf = shape_.first_leaf();
    while (shape_.end(leaf, shape_.depth) <= nearest) ++leaf;
    choose(nearest, leaf, 1);
  }

  /// Until the node has its quota. It changes nothing outside the node.
  void choose_within(std::uint32_t top, int level) {
    auto count = std::count(gaps_.data() + shape_.begin(top, level),
                            gaps_.data() + shape_.end(top, level), chosen);
    for (; count < quota && largest_[top] != chosen; ++count) {
      std::uint32_t node = top;
      while (node < shape_.first_leaf()) {
        node = 2 * node + (largest_[2 * node] == largest_[top] ? 0 : 1);
      }
      std::uint32_t position = shape_.begin(node, shape_.depth);
      while (gaps_[position] != largest_[top]) ++position;
      choose(position, node, top);
    }
  }

  /// They ascend as the gaps at which the sites were chosen fall, and are 0 for the given sites.
  Buffer<std::uint64_t> take_keys() { return std::move(keys_); }

 private:
  static constexpr std::int64_t chosen = -1;
  static constexpr std::int64_t unknown = std::numeric_limits<std::int64_t>::max();

  void refresh(std::uint32_t node) {
    largest_[node] = std::max(largest_[2 * node], largest_[2 * node + 1]);
  }

  /// Goes up from the site's leaf, and down into each sibling on the way that is within reach.
  void choose(std::uint32_t position, std::uint32_t leaf, std::uint32_t top) {
    keys_.data()[position] = ~std::bit_cast<std::uint32_t>(static_cast<float>(gaps_[position]));
    gaps_[position] = chosen;
    const GridPoint point = points_[position];
    shorten(leaf, point);
    for (std::uint32_t node = leaf; node != top; node /= 2) {
      if (is_within_reach(node ^ 1, point)) shorten(node ^ 1, point);
      refresh(node / 2);
    }
  }

  [[nodiscard]] bool is_within_reach(std::uint32_t node, const GridPoint& point) const {
    return squared_distance(point, boxes_[node]) < largest_[node];
  }

  void shorten(std::uint32_t node, const GridPoint& point) {
    if (node < shape_.first_leaf()) {
      for (const std::uint32_t child : {2 * node, 2 * node + 1}) {
        if (is_within_reach(child, point)) shorten(child, point);
      }
      return refresh(node);
    }
    std::int64_t largest = chosen;
    const std::uint32_t end = shape_.end(node, shape_.depth);
    for (std::uint32_t i = shape_.begin(node, shape_.depth); i < end; ++i) {
      gaps_[i] = std::min(gaps_[i], squared_distance(points_[i], point));
      largest = std::max(largest, gaps_[i]);
    }
    largest_[node] = largest;
  }

  TreeShape shape_;
  std::span<const GridPoint> points_;
  std::span<const GridBox> boxes_;
  std::vector<std::int64_t> gaps_;  ///< The squared distance to the nearest site that is chosen.
  std::vector<std::int64_t> largest_;
  Buffer<std::uint64_t> keys_;
};

std::vector<std::uint32_t> maximin_ranks(const KdTree& tree, std::size_t given,
                                         const Device& host) {
  const TreeShape shape = tree.shape();
  FarthestPoints sampler(tree, given, host);
  sampler.choose_centre();
  for (int level = 0; level == 0 || shape.size > std::uint64_t{quota} << (level - 1); ++level) {
    yoke::detail::for_each_task(host, std::size_t{1} << level, [&](std::size_t i) {
      sampler.choose_within(static_cast<std::uint32_t>((std::size_t{1} << level) + i), level);
    });
  }
  Buffer<std::uint64_t> keys = sampler.take_keys();
  Buffer<std::uint32_t> positions(host, shape.size);
  std::iota(positions.data(), positions.data() + shape.size, 0);
  sort_pairs(keys, positions, 32);
  std::vector<std::uint32_t> ranks(shape.size);
  for_each_index(host, shape.size, [&](std::size_t rank) {
    ranks[positions.data()[rank]] = rank < given ? 0 : static_cast<std::uint32_t>(rank);
  });
  return ranks;
}

}  // namespace

Ordering::Ordering(std::span<const table::Site> unordered, const table::Metric& metric,
                   const Device& host, std::size_t given)
    : tree(unordered, metric, host),
      sites(host, unordered.size()),
      ranks(maximin_ranks(tree, given, host)),
      least_ranks(tree.boxes().size()) {
  for_each_index(host, unordered.size(),
                 [&](std::size_t i) { sites.data()[i] = unordered[tree.order()[i]]; });
  const TreeShape shape = tree.shape();
  for (std::uint32_t node = 2 * shape.first_leaf(); node-- > 1;) {
    least_ranks[node] = node < shape.first_leaf()
                            ? std::min(least_ranks[2 * node], least_ranks[2 * node + 1])
                            : *std::min_element(ranks.data() + shape.begin(node, shape.depth),
                                                ranks.data() + shape.end(node, shape.depth));
  }
}

}  // namespace yoke::geo::detail
