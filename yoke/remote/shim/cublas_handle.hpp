#pragma once

#include <cstdint>
#include <initializer_list>
#include <mutex>
#include <string>
#include <type_traits>
#include <unordered_set>

#include <cublas_v2.h>

#include <yoke/remote/shim/exports.hpp>
#include <yoke/remote/wire/blas_call.hpp>

/// What a cublasHandle_t points to. The settings stay here and travel with each call, so that a
/// migration has nothing to carry.
struct cublasContext {  // NOLINT(readability-identifier-naming)
  yoke::remote::detail::BlasHandle real;
  std::mutex mutex;  ///< Threads may share a handle.
  cudaStream_t stream = nullptr;
  yoke::remote::detail::BlasSettings settings;
  /// The shapes of calls that cuBLAS has accepted.
  std::unordered_set<std::string> accepted;
};

/// Begins a function of the shim. On a local GPU, the real cuSOLVER calls cuBLAS by the same names,
/// and must get the real function.
#define YOKE_PASS_TO_REAL(name, ...)                                                \
  if (void* const real = yoke_real_function("libcublas.so.13", #name)) {            \
    return reinterpret_cast<std::add_pointer_t<decltype(name)>>(real)(__VA_ARGS__); \
  }

namespace yoke::remote::detail {

/// Runs the table's routine of that number, with the arguments that follow the handle.
[[gnu::visibility("hidden")]] cublasStatus_t forward_blas(
    std::uint64_t routine, cublasHandle_t handle,
    std::initializer_list<std::uint64_t> arguments) noexcept;

}  // namespace yoke::remote::detail
