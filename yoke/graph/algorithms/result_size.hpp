#pragma once

#include <algorithm>
#include <cstddef>
#include <string>

#include <yoke/core/detail/explained_shortage.hpp>
#include <yoke/core/device.hpp>

namespace yoke::graph::detail {

/// Throws OutOfMemory unless the device has room for a result. `what` names the result, and
/// `remedy` says how to make it smaller. The size is a double, as it may exceed any integer.
inline void require_room(const Device& device, double bytes, const std::string& what,
                         const std::string& remedy) {
  constexpr double small = 1 << 20;  // Asking a GPU for its free memory takes longer than this.
  if (bytes < std::min(small, static_cast<double>(device.memory().left_under_cap()))) return;
  const std::size_t available = device.memory().available();
  if (bytes <= static_cast<double>(available)) return;
  const auto needed = static_cast<std::size_t>(std::min(bytes, 0x1p63));
  throw yoke::detail::ExplainedShortage("the result is too large for memory: " + what +
                                            " would take at least " + format_bytes(needed) +
                                            ", and " + device.name() + " has " +
                                            format_bytes(available) + " free; " + remedy,
                                        needed);
}

}  // namespace yoke::graph::detail
