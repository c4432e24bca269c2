#pragma once

#include <vector>

#include <yoke/core/group.hpp>

#include "flags.hpp"

namespace yoke::cli {

/// The CPU or the GPUs of this process, each with all its threads. The ranks on a machine take
/// those that --device lists in turn.
std::vector<Device> open_own_devices(const CommonFlags& flags);

/// Whether the flags leave it to the command to choose one device by the size of its job.
bool leave_device_open(const CommonFlags& flags);

/// The flags for a job that then starts on the CPU.
CommonFlags on_cpu_until_chosen(CommonFlags flags);

/// The ranks, if there are any; or else the GPUs that --device lists, or the CPU in --parts.
Group open_group(const CommonFlags& flags);

}  // namespace yoke::cli
