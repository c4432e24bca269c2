#pragma once

#include <string>

namespace yoke::remote::detail {

/// Loads one of NVIDIA's libraries, and never the shim of that name. It stays loaded. A copy beside
/// the CUDA libraries that the process has already comes first, as they are likely to be of one
/// release. Throws CallError with the code `missing` if there is none.
void* open_real_library(const std::string& soname, int missing);

}  // namespace yoke::remote::detail
