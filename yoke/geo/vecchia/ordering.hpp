#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <yoke/geo/geometry/kd_tree.hpp>

namespace yoke::geo::detail {

/// Sites in a tree, each with its rank in a maximin order: every next site is the one that is
/// furthest from all before it (Guinness, "Permutation and grouping methods for sharpening Gaussian
/// process approximations", Technometrics 60, 2018).
///
/// The first 4,096 are exactly that. From then on, each part of the tree that has got as many goes
/// on by itself, on a thread of its own, and the parts' choices are merged by their distances. It
/// takes n log n time, and is the same with any number of threads.
struct Ordering {
  /// The first `given` sites all have rank 0, and the others follow them.
  Ordering(std::span<const table::Site> unordered, const table::Metric& metric, const Device& host,
           std::size_t given = 0);

  KdTree tree;
  // By position in the tree.
  Buffer<table::Site> sites;
  std::vector<std::uint32_t> ranks;
  std::vector<std::uint32_t> least_ranks;  ///< Within each node.
};

}  // namespace yoke::geo::detail
