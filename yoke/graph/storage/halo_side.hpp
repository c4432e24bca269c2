#pragma once

#include <cstdint>
#include <vector>

#include <yoke/core/buffer.hpp>
#include <yoke/core/portable.hpp>

namespace yoke::graph::detail {

struct PeerRun {
  std::uint32_t begin;
  std::uint32_t end;
  std::uint32_t theirs;  ///< Where it begins at the other end.

  [[nodiscard]] YOKE_FN std::uint32_t size() const { return end - begin; }
};

/// A list of entries in runs, one for each part: the ghosts, or the owned vertices that are ghosts
/// elsewhere.
struct HaloSide {
  std::vector<PeerRun> runs;
  Buffer<PeerRun> on_device;
  std::uint32_t longest_run = 0;

  [[nodiscard]] std::uint32_t size() const { return runs.back().end; }
};

}  // namespace yoke::graph::detail
