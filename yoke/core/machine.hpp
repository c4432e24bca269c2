#pragma once

#include <cstddef>
#include <string>

namespace yoke::detail {

/// The cores that this process may use, by its affinity, OMP_NUM_THREADS and its cgroups' quotas.
int usable_cores();

/// The host memory that this process may use, by the machine, its cgroups and its ulimits.
std::size_t usable_memory();

std::string cpu_model();

}  // namespace yoke::detail
