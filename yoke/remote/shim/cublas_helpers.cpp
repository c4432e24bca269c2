// What cuBLAS offers without a handle: versions, the names of statuses, and copies.

#include <array>
#include <bit>
#include <cstdint>
#include <optional>

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <yoke/remote/shim/cublas_handle.hpp>

namespace {

struct StatusText {
  int status;
  const char* name;
  const char* meaning;
};

#define YOKE_STATUS(name, meaning) \
  StatusText { CUBLAS_STATUS_##name, "CUBLAS_STATUS_" #name, meaning }

// Programs print these, so they are what cuBLAS answers.
constexpr std::array status_texts{
    YOKE_STATUS(SUCCESS, "success"),
    YOKE_STATUS(NOT_INITIALIZED, "the library was not initialized"),
    YOKE_STATUS(ALLOC_FAILED, "the resource allocation failed"),
    YOKE_STATUS(INVALID_VALUE, "an unsupported value or parameter was passed to the function"),
    YOKE_STATUS(ARCH_MISMATCH,
                "the function requires an architectural feature absent from the device"),
    YOKE_STATUS(MAPPING_ERROR, "an access to GPU memory space failed"),
    YOKE_STATUS(EXECUTION_FAILED, "the function failed to launch on the GPU"),
    YOKE_STATUS(INTERNAL_ERROR, "an internal operation failed"),
    YOKE_STATUS(NOT_SUPPORTED, "the requested functionality is not supported"),
    YOKE_STATUS(LICENSE_ERROR, "the license check failed"),
};

StatusText text_of(int status) {
  for (const StatusText& text : status_texts) {
    if (text.status == status) return text;
  }
  return {status, "unrecognized status", "unrecognized status"};
}

cublasStatus_t answer(int* to, int value) {
  if (to == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
  *to = value;
  return CUBLAS_STATUS_SUCCESS;
}

/// A vector is a matrix of one row. Without a stream, the copy is done when this returns.
cublasStatus_t copy_matrix(std::int64_t rows, std::int64_t columns, std::int64_t item_bytes,
                           const void* from, std::int64_t from_step, void* to, std::int64_t to_step,
                           cudaMemcpyKind kind, std::optional<cudaStream_t> stream = {}) {
  if (rows < 0 || columns < 0 || item_bytes <= 0 || from_step <= 0 || to_step <= 0) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  if (rows == 0 || columns == 0) return CUBLAS_STATUS_SUCCESS;
  const auto bytes = [&](std::int64_t items) {
    return static_cast<std::size_t>(items) * static_cast<std::size_t>(item_bytes);
  };
  cudaError_t error = cudaSuccess;
  if (columns == 1 || (from_step == rows && to_step == rows)) {
    const std::size_t all = bytes(rows) * columns;
    error =
        stream ? cudaMemcpyAsync(to, from, all, kind, *stream) : cudaMemcpy(to, from, all, kind);
  } else if (stream) {
    error = cudaMemcpy2DAsync(to, bytes(to_step), from, bytes(from_step), bytes(rows), columns,
                              kind, *stream);
  } else {
    error = cudaMemcpy2D(to, bytes(to_step), from, bytes(from_step), bytes(rows), columns, kind);
  }
  return error == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_MAPPING_ERROR;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cublasStatus_t cublasGetVersion_v2(cublasHandle_t /*handle*/, int* version) {
  return answer(version, CUBLAS_VERSION);
}

cublasStatus_t cublasGetProperty(libraryPropertyType type, int* value) {
  constexpr std::array parts{CUBLAS_VER_MAJOR, CUBLAS_VER_MINOR, CUBLAS_VER_PATCH};
  const auto part = std::bit_cast<unsigned>(type);
  return part < parts.size() ? answer(value, parts[part]) : CUBLAS_STATUS_INVALID_VALUE;
}

std::size_t cublasGetCudartVersion() { return CUDART_VERSION; }

const char* cublasGetStatusName(cublasStatus_t status) {
  return text_of(std::bit_cast<int>(status)).name;
}

const char* cublasGetStatusString(cublasStatus_t status) {
  return text_of(std::bit_cast<int>(status)).meaning;
}

#define YOKE_COPIES(verb, kind, suffix, Int)                                                       \
  cublasStatus_t cublas##verb##Vector##suffix(Int n, Int size, const void* x, Int incx, void* y,   \
                                              Int incy) {                                          \
    YOKE_PASS_TO_REAL(cublas##verb##Vector##suffix, n, size, x, incx, y, incy)                     \
    return copy_matrix(1, n, size, x, incx, y, incy, kind);                                        \
  }                                                                                                \
  cublasStatus_t cublas##verb##VectorAsync##suffix(Int n, Int size, const void* x, Int incx,       \
                                                   void* y, Int incy, cudaStream_t stream) {       \
    YOKE_PASS_TO_REAL(cublas##verb##VectorAsync##suffix, n, size, x, incx, y, incy, stream)        \
    return copy_matrix(1, n, size, x, incx, y, incy, kind, stream);                                \
  }                                                                                                \
  cublasStatus_t cublas##verb##Matrix##suffix(Int rows, Int columns, Int size, const void* a,      \
                                              Int lda, void* b, Int ldb) {                         \
    YOKE_PASS_TO_REAL(cublas##verb##Matrix##suffix, rows, columns, size, a, lda, b, ldb)           \
    return copy_matrix(rows, columns, size, a, lda, b, ldb, kind);                                 \
  }                                                                                                \
  cublasStatus_t cublas##verb##MatrixAsync##suffix(Int rows, Int columns, Int size, const void* a, \
                                                   Int lda, void* b, Int ldb,                      \
                                                   cudaStream_t stream) {                          \
    YOKE_PASS_TO_REAL(cublas##verb##MatrixAsync##suffix, rows, columns, size, a, lda, b, ldb,      \
                      stream)                                                                      \
    return copy_matrix(rows, columns, size, a, lda, b, ldb, kind, stream);                         \
  }

YOKE_COPIES(Set, cudaMemcpyHostToDevice, , int)
YOKE_COPIES(Get, cudaMemcpyDeviceToHost, , int)
YOKE_COPIES(Set, cudaMemcpyHostToDevice, _64, std::int64_t)
YOKE_COPIES(Get, cudaMemcpyDeviceToHost, _64, std::int64_t)

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
