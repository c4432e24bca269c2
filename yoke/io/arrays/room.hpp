#pragma once

#include <algorithm>
#include <cstddef>

#include <yoke/core/csr.hpp>

namespace yoke::io::detail {

/// The device, unless it is a GPU that cannot hold so many more bytes; then its host.
inline Device with_room_for(std::size_t bytes, const Device& device) {
  return !device.is_cuda() || bytes <= device.memory().available() ? device : device.host();
}

/// The GPU that holds a list of entries, or else `host`.
inline Device holder_of(const Coo& entries, const Device& host) {
  const bool on_gpu = !entries.row_of.empty() && entries.row_of.device().is_cuda();
  return on_gpu ? entries.row_of.device() : host;
}

inline std::size_t bytes_of(const Coo& entries) {
  return 2 * entries.row_of.size() * sizeof(Index) + entries.values.size() * sizeof(double);
}

}  // namespace yoke::io::detail
