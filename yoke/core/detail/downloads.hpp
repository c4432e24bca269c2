#pragma once

#include <cstddef>
#include <span>

#include <yoke/core/device.hpp>

namespace yoke::detail {

struct Transfer {
  void* to;
  const void* from;
  std::size_t bytes;
};

/// Copies from a GPU to pageable host memory, beside the work that is queued on the GPU and not
/// after it. So whatever wrote the sources must have ended. The copies are complete on return.
void download_aside(const Device& gpu, std::span<const Transfer> transfers);

/// Makes small copies from a GPU after the work that is queued on it, and waits once for them all.
void download_together(const Device& gpu, std::span<const Transfer> transfers);

}  // namespace yoke::detail
