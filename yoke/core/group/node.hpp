#pragma once

#include <cstddef>

namespace yoke::detail {

class World;

/// A rank's share of the machine that it runs on.
struct NodeShare {
  int index = 0;  ///< Among the ranks on this machine,
  int ranks = 1;  ///< of which there are so many.
  int cores = 1;
  std::size_t memory = 0;
};

/// All ranks must call it. A core counts for each rank that may run on it in equal measure, so the
/// answer suits any binding. OMP_NUM_THREADS overrides that.
NodeShare share_of_node(World& world);

}  // namespace yoke::detail
