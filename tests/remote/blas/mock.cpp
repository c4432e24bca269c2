// A few routines of cuBLAS in plain C++, for which the device's memory is the host's.

#include "mock.hpp"

#include <cstdlib>
#include <cstring>

#include <cublas_v2.h>

// NOLINTBEGIN(readability-*)
struct cublasContext : MockRecord {};

extern "C" {
MockRecord mock_record;
}

namespace {

constexpr cublasStatus_t success = CUBLAS_STATUS_SUCCESS;

void record(cublasHandle_t handle, const void* alpha, std::array<std::int64_t, 4> numbers = {}) {
  mock_record = *handle;
  mock_record.alpha = alpha;
  mock_record.numbers = numbers;
}

cublasStatus_t set(int& setting, int value, int most) {
  if (value < 0 || value > most) return CUBLAS_STATUS_INVALID_VALUE;
  setting = value;
  return success;
}

}  // namespace

/// It has a version only if FAKE_BLAS_MINOR gives it one.
cublasStatus_t cublasGetProperty(libraryPropertyType part, int* value) {
  const char* const minor = std::getenv("FAKE_BLAS_MINOR");
  if (minor == nullptr) return CUBLAS_STATUS_NOT_SUPPORTED;
  *value = part == MINOR_VERSION ? static_cast<int>(std::strtol(minor, nullptr, 10)) : 1;
  return success;
}

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return success;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  delete handle;
  return success;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return cublasSetWorkspace_v2(handle, nullptr, 0);
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* workspace, size_t bytes) {
  handle->workspace = workspace;
  handle->workspace_bytes = bytes;
  return success;
}

cublasStatus_t cublasSetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t mode) {
  return set(handle->pointer_mode, mode, 1);
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return set(handle->math_mode, mode, 3);
}

cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode) {
  return set(handle->atomics_mode, mode, 1);
}

cublasStatus_t cublasSetSmCountTarget(cublasHandle_t handle, int count) {
  return set(handle->multiprocessors, count, 100);
}

cublasStatus_t cublasSaxpy_v2(cublasHandle_t handle, int n, const float* alpha, const float* x,
                              int incx, float* y, int incy) {
  record(handle, alpha);
  for (long i = 0; i < n; ++i) y[i * incy] += *alpha * x[i * incx];
  return success;
}

cublasStatus_t cublasDdot_v2(cublasHandle_t, int n, const double* x, int incx, const double* y,
                             int incy, double* result) {
  *result = 0;
  for (long i = 0; i < n; ++i) *result += x[i * incx] * y[i * incy];
  return success;
}

cublasStatus_t cublasIsamax_v2_64(cublasHandle_t, int64_t n, const float*, int64_t incx,
                                  int64_t* result) {
  *result = n + incx;
  return success;
}

cublasStatus_t cublasDgemm_v2(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n,
                              int k, const double* alpha, const double* a, int lda, const double* b,
                              int ldb, const double* beta, double* c, int ldc) {
  if (lda < m || (c == nullptr && *beta != 0)) return CUBLAS_STATUS_INVALID_VALUE;
  for (int i = 0; i < m; ++i) {
    for (int j = 0; j < n; ++j) {
      c[i + j * ldc] *= *beta;
      for (int l = 0; l < k; ++l) c[i + j * ldc] += *alpha * a[i + l * lda] * b[l + j * ldb];
    }
  }
  return success;
}

cublasStatus_t cublasSgetrsBatched(cublasHandle_t, cublasOperation_t, int, int, const float* const*,
                                   int, const int*, float* const*, int, int* info, int) {
  *info = 0;
  return success;
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t,
                                          cublasOperation_t, int, int, int, const void* alpha,
                                          const void*, cudaDataType, int, long long stride_a,
                                          const void*, cudaDataType, int, long long, const void*,
                                          void*, cudaDataType, int, long long stride_c, int batches,
                                          cublasComputeType_t, cublasGemmAlgo_t algorithm) {
  record(handle, alpha, {stride_a, stride_c, batches, algorithm});
  std::memcpy(mock_record.alpha_bytes.data(), alpha, mock_record.alpha_bytes.size());
  return success;
}
// NOLINTEND(readability-*)
