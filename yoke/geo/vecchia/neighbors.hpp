#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include <yoke/geo/geometry/kd_tree.hpp>

/// The search for the nearest sites below a rank, which is the same code on every processor.
namespace yoke::geo::detail {

/// An Ordering, in the memory of the device that searches it.
struct TreeView {
  TreeShape shape;
  const GridPoint* points;
  const GridBox* boxes;
  const std::uint32_t* ranks;
  const std::uint32_t* least_ranks;
};

struct NeighborSearch {
  TreeView tree;
  const GridPoint* queries;
  /// For each query, the rank that its neighbours are below. If null, any will do.
  const std::uint32_t* limits;
  /// If not negative, the queries are the sites from this position on, and none finds itself.
  std::int64_t first_position;
  std::uint32_t count;
  int neighbors;
  /// `neighbors` positions for each query, in no order; -1 after them if there are fewer.
  std::int32_t* found;
};

/// The nearest candidates so far, with the furthest on top. A key is a squared distance, in single
/// precision, and then a position.
class NearestHeap {
 public:
  YOKE_FN NearestHeap(std::uint64_t* keys, int stride, int capacity)
      : keys_(keys), stride_(stride), capacity_(capacity) {}

  [[nodiscard]] YOKE_FN int size() const { return size_; }
  [[nodiscard]] YOKE_FN std::int32_t position(int i) const {
    return static_cast<std::int32_t>(keys_[i * stride_]);
  }
  /// Only a candidate that is nearer than this is of use.
  [[nodiscard]] YOKE_FN std::int64_t reach() const { return reach_; }

  YOKE_FN void add(std::int64_t square, std::uint32_t position) {
    const std::uint64_t key =
        std::uint64_t{std::bit_cast<std::uint32_t>(static_cast<float>(square))} << 32 | position;
    if (size_ == capacity_) {
      sink(0, key);
    } else {
      keys_[size_++ * stride_] = key;
      if (size_ < capacity_) return;
      for (int i = size_ / 2; i-- > 0;) sink(i, keys_[i * stride_]);
    }
    reach_ =
        static_cast<std::int64_t>(std::bit_cast<float>(static_cast<std::uint32_t>(*keys_ >> 32)));
  }

 private:
  YOKE_FN void sink(int hole, std::uint64_t key) {
    for (int child = 2 * hole + 1; child < size_; child = 2 * hole + 1) {
      const int other = child + 1 < size_ ? child + 1 : child;
      child = keys_[other * stride_] > keys_[child * stride_] ? other : child;
      if (keys_[child * stride_] <= key) break;
      keys_[hole * stride_] = keys_[child * stride_];
      hole = child;
    }
    keys_[hole * stride_] = key;
  }

  std::uint64_t* keys_;
  int stride_;
  int capacity_;
  int size_ = 0;
  std::int64_t reach_ = INT64_MAX;
};

/// `keys` has room for the search's neighbours, `stride` apart.
YOKE_FN inline void find_neighbors(const NeighborSearch& search, std::uint32_t query,
                                   std::uint64_t* keys, int stride) {
  const TreeView& tree = search.tree;
  const GridPoint point = search.queries[query];
  const std::uint32_t limit = search.limits != nullptr ? search.limits[query] : UINT32_MAX;
  const std::int64_t own = search.first_position < 0 ? -1 : search.first_position + query;
  NearestHeap heap(keys, stride, search.neighbors);
  const auto distance_to = [&](std::uint32_t node) {
    return tree.least_ranks[node] < limit ? squared_distance(point, tree.boxes[node]) : INT64_MAX;
  };

  // A bit for each level above the node says whether the sibling there is still to be visited.
  std::uint32_t waiting = 0;
  for (std::uint32_t node = 1;;) {
    if (node < tree.shape.first_leaf()) {
      const std::int64_t left = distance_to(2 * node);
      const std::int64_t right = distance_to(2 * node + 1);
      if ((left < right ? left : right) < heap.reach()) {
        node = 2 * node + (right < left ? 1 : 0);
        waiting = waiting << 1 | ((left < right ? right : left) < heap.reach() ? 1 : 0);
        continue;
      }
    } else {
      const std::uint32_t end = tree.shape.end(node, tree.shape.depth);
      for (std::uint32_t i = tree.shape.begin(node, tree.shape.depth); i < end; ++i) {
        const std::int64_t square = squared_distance(point, tree.points[i]);
        if (square < heap.reach() && tree.ranks[i] < limit && i != own) heap.add(square, i);
      }
    }
    for (; waiting != 0 && ((waiting & 1) == 0 || distance_to(node ^ 1) >= heap.reach());
         waiting >>= 1) {
      node /= 2;
    }
    if (waiting == 0) break;
    node ^= 1;
    waiting ^= 1;
  }
  std::int32_t* const found = search.found + std::size_t{query} * search.neighbors;
  for (int i = 0; i < search.neighbors; ++i) found[i] = i < heap.size() ? heap.position(i) : -1;
}

/// It is only queued.
void find_neighbors_on_gpu(const Device& gpu, const NeighborSearch& search);

}  // namespace yoke::geo::detail
