#pragma once

#include <yoke/core/group.hpp>

#include "flags.hpp"

namespace yoke::cli {

/// The device at this place in the list of --device, with all the threads.
Device open_device(const CommonFlags& flags, int place);

/// The ranks, if there are any; or else the GPUs that --device lists, or the CPU in --parts.
Group open_group(const CommonFlags& flags);

}  // namespace yoke::cli
