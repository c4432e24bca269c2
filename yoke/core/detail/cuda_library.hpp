#pragma once

#include <filesystem>
#include <string>

#include <dlfcn.h>

#include <yoke/core/detail/shared_library.hpp>

namespace yoke::detail {

/// Loads one of NVIDIA's libraries from the system's path, from beside the runtime as NVIDIA's
/// wheels have it, or else from the folder of the toolkit that Yoke was built with.
inline SharedLibrary load_cuda_library(const std::string& name, int version,
                                       const std::string& toolkit) {
  const std::string file = "lib" + name + ".so." + std::to_string(version);
  Dl_info runtime{.dli_fname = ""};
  dladdr(dlsym(RTLD_DEFAULT, "cudaGetDeviceCount"), &runtime);
  return {
      {file, std::filesystem::path(runtime.dli_fname).replace_filename(file), toolkit + "/" + file},
      "install the CUDA toolkit's libraries, or use the CPU"};
}

}  // namespace yoke::detail
