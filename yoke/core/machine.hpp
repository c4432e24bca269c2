#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace yoke {

/// The cores that this process may use, by its affinity, its cgroups' quotas and OpenMP's number of
/// threads, which OMP_NUM_THREADS sets and threadpoolctl can limit for a while.
int usable_cores();

/// The numbers of the cores that the calling thread may run on, in ascending order.
std::vector<int> allowed_cores();

/// Under OMP_PROC_BIND, OpenMP ties the first thread to one place, and whatever that thread starts
/// inherits the tie. This lets the calling thread run in all of OpenMP's places.
void untie_from_core();

/// The cores' worth of time that this process's cgroups allow; infinite if they set no quota.
double core_quota();

/// The host memory that this process may use, by the machine, its cgroups and its ulimits, if it is
/// one of so many that take equal shares.
std::size_t usable_memory(int processes = 1);

/// How many more bytes this process's ulimits let it map.
std::size_t address_space_left();

/// The most memory that this process has had resident.
std::size_t peak_resident_bytes();

std::string cpu_model();
std::string host_name();

}  // namespace yoke
