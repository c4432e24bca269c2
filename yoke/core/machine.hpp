#pragma once

#include <cstddef>
#include <string>

namespace yoke::detail {

/// The cores that this process may use, by its affinity, OMP_NUM_THREADS and its cgroups' quotas.
int usable_cores();

/// The cores' worth of time that this process's cgroups allow; infinite if they set no quota.
double core_quota();

/// The host memory that this process may use, by the machine, its cgroups and its ulimits, if it is
/// one of so many that take equal shares.
std::size_t usable_memory(int processes = 1);

/// The most memory that this process has had resident.
std::size_t peak_resident_bytes();

std::string cpu_model();
std::string host_name();

}  // namespace yoke::detail
