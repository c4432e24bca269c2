#pragma once

#include <vector>

#include <yoke/core/group.hpp>

#include "flags.hpp"

namespace yoke::cli {

/// The CPU or the GPUs of this process, each with all its threads. The ranks on a machine take
/// those that --device lists in turn.
std::vector<Device> open_own_devices(const CommonFlags& flags);

/// The ranks, if there are any; or else the GPUs that --device lists, or the CPU in --parts.
Group open_group(const CommonFlags& flags);

}  // namespace yoke::cli
