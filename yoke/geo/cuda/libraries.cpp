#include <fmt/format.h>

#include <yoke/core/detail/cuda_library.hpp>
#include <yoke/geo/cuda/libraries.hpp>

namespace yoke::geo::detail {
namespace {

yoke::detail::SharedLibrary load(const char* name, int version) {
  return yoke::detail::load_cuda_library(name, version, YOKE_CUDA_LIBRARY_FOLDER);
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
