#include <filesystem>
#include <string>

#include <dlfcn.h>
#include <fmt/format.h>

#include <yoke/geo/cuda/libraries.hpp>

namespace yoke::geo::detail {
namespace {

/// From the system's path, from beside the runtime as NVIDIA's wheels have it, or else from the
/// toolkit that Yoke was built with.
yoke::detail::SharedLibrary load(const char* name, int version) {
  const std::string file = fmt::format("lib{}.so.{}", name, version);
  Dl_info runtime{.dli_fname = ""};
  dladdr(dlsym(RTLD_DEFAULT, "cudaGetDeviceCount"), &runtime);
  return {{file, std::filesystem::path(runtime.dli_fname).replace_filename(file),
           YOKE_CUDA_LIBRARY_FOLDER "/" + file},
          "install the CUDA toolkit's libraries, or use the CPU"};
}

}  // namespace

const Cublas& cublas() {
  static const Cublas functions{load("cublas", CUBLAS_VER_MAJOR)};
  return functions;
}

const Cusolver& cusolver() {
  static const Cusolver functions{load("cusolver", CUSOLVER_VER_MAJOR)};
  return functions;
}

void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw DeviceError(fmt::format("cuBLAS failed: {}", cublas().status_string(status)));
}

void check(cusolverStatus_t status) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  throw DeviceError(fmt::format("cuSOLVER failed with status {}", static_cast<int>(status)));
}

}  // namespace yoke::geo::detail
