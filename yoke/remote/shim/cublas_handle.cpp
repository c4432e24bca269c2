// cuBLAS's handles: their settings, and how a call is made on one.

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <new>

#include <yoke/remote/shim/cublas_handle.hpp>
#include <yoke/remote/wire/types.hpp>

namespace yoke::remote::detail {
namespace {

using Role = BlasParameter::Role;

constexpr std::size_t max_shapes = 4096;
/// The most that cuBLAS asks of a matrix's address.
constexpr std::uint64_t operand_alignment = 16;

cublasStatus_t status_of(int code, cublasStatus_t otherwise = CUBLAS_STATUS_EXECUTION_FAILED) {
  if (code == 0) return CUBLAS_STATUS_SUCCESS;
  if (code / blas_errors == 1) return static_cast<cublasStatus_t>(code - blas_errors);
  return code == cudaErrorMemoryAllocation ? CUBLAS_STATUS_ALLOC_FAILED : otherwise;
}

/// Runs `work` while no other thread has the handle.
template <class Work>
cublasStatus_t with(cublasHandle_t handle, Work work) noexcept {
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  try {
    const std::scoped_lock lock(handle->mutex);
    return work();
  } catch (const std::bad_alloc&) {
    return CUBLAS_STATUS_ALLOC_FAILED;
  }
}

/// 0 for a compute type that is not known.
std::size_t real_bytes(std::uint64_t compute_type) {
  switch (compute_type) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC:
      return 2;
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
    case CUBLAS_COMPUTE_32F_EMULATED_16BFX9:
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC:
      return 4;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
#if CUBLAS_VERSION >= 130100
    case CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT:
#endif
      return 8;
    // Programs in C may still give a data type, as they did before cuBLAS 11.
    case CUDA_R_16F:
      return 2;
    case CUDA_R_32F:
    case CUDA_C_32F:
    case CUDA_R_32I:
      return 4;
    case CUDA_R_64F:
    case CUDA_C_64F:
      return 8;
    default:
      return 0;
  }
}

/// An untyped scalar has the compute type's precision, and is complex if the last matrix is.
std::size_t untyped_scalar_bytes(const BlasRoutine& routine, const BlasCall& call) {
  std::size_t bytes = 0;
  bool complex = false;
  for (std::size_t i = 0; i < routine.count; ++i) {
    const std::uint64_t value = call.arguments[i];
    const Role role = routine.parameters[i].role;
    if (role == Role::data_type) complex = value == CUDA_C_32F || value == CUDA_C_64F;
    if (role == Role::compute_type) bytes = real_bytes(value);
  }
  return complex ? 2 * bytes : bytes;
}

/// Puts the host's scalars in the call, and finds where its result goes.
cublasStatus_t gather(BlasCall& call, std::span<std::byte>& result) {
  const BlasRoutine& routine = blas_routines()[call.routine];
  std::size_t scalars = 0;
  for (std::size_t i = 0; i < routine.count; ++i) {
    const BlasParameter parameter = routine.parameters[i];
    if (parameter.role < Role::scalar) continue;
    auto* target = std::bit_cast<std::byte*>(call.arguments[i]);
    if (target == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
    if (!parameter.is_on_host(call.settings)) continue;
    call.arguments[i] = 0;
    const std::size_t bytes =
        parameter.bytes > 0 ? parameter.bytes : untyped_scalar_bytes(routine, call);
    if (bytes == 0) return CUBLAS_STATUS_NOT_SUPPORTED;
    if (parameter.role == Role::scalar) {
      std::memcpy(call.scalars[scalars++].data(), target, bytes);
    } else {
      result = {target, bytes};
    }
  }
  return CUBLAS_STATUS_SUCCESS;
}

/// All that cuBLAS's checks can depend on: of a pointer only whether it is null and how it is
/// aligned, and of a scalar only whether it is zero.
std::string shape_of(BlasCall call) {
  if (call.routine != BlasCall::no_routine) {
    const BlasRoutine& routine = blas_routines()[call.routine];
    for (std::size_t i = 0; i < routine.count; ++i) {
      if (routine.parameters[i].role < Role::device_pointer) continue;
      call.arguments[i] =
          std::countr_zero(call.arguments[i] == 0 ? 0 : call.arguments[i] | operand_alignment);
    }
  }
  for (BlasCall::Scalar& scalar : call.scalars) {
    if (scalar != BlasCall::Scalar{}) scalar = {std::byte{1}};
  }
  call.settings.workspace = 0;
  return {reinterpret_cast<const char*>(&call), sizeof call};
}

/// Waits for the status, unless cuBLAS has already accepted a call of the same shape.
cublasStatus_t submit(cublasContext& handle, const BlasCall& call, std::span<std::byte> result) {
  const auto send = [&](CallMode mode) {
    return status_of(yoke_call_blas(handle.real, handle.stream, std::as_bytes(std::span(&call, 1)),
                                    mode, result));
  };
  if (!result.empty()) return send(CallMode::fetch);
  std::string shape = shape_of(call);
  if (handle.accepted.contains(shape)) {
    return call.routine == BlasCall::no_routine ? CUBLAS_STATUS_SUCCESS : send(CallMode::post);
  }
  const cublasStatus_t status = send(CallMode::confirm);
  if (status == CUBLAS_STATUS_SUCCESS) {
    if (handle.accepted.size() == max_shapes) handle.accepted.clear();
    handle.accepted.insert(std::move(shape));
  }
  return status;
}

using Setting = std::int32_t BlasSettings::*;

template <class T>
cublasStatus_t get(cublasHandle_t handle, Setting setting, T* value) {
  return with(handle, [&] {
    if (value == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
    *value = std::bit_cast<T>(handle->settings.*setting);
    return CUBLAS_STATUS_SUCCESS;
  });
}

/// For a setting whose values are 0 and 1.
cublasStatus_t set_switch(cublasHandle_t handle, Setting setting, int value) {
  return with(handle, [&] {
    if (value != 0 && value != 1) return CUBLAS_STATUS_INVALID_VALUE;
    handle->settings.*setting = value;
    return CUBLAS_STATUS_SUCCESS;
  });
}

/// For a setting whose values only the real library knows.
cublasStatus_t set_if_accepted(cublasHandle_t handle, Setting setting, int value) {
  return with(handle, [&] {
    BlasCall call;
    call.settings.*setting = value;
    const cublasStatus_t status = value == 0 ? CUBLAS_STATUS_SUCCESS : submit(*handle, call, {});
    if (status == CUBLAS_STATUS_SUCCESS) handle->settings.*setting = value;
    return status;
  });
}

}  // namespace

cublasStatus_t forward_blas(std::uint64_t routine, cublasHandle_t handle,
                            std::initializer_list<std::uint64_t> arguments) noexcept {
  return with(handle, [&] {
    BlasCall call{.routine = routine, .settings = handle->settings};
    std::ranges::copy(arguments, call.arguments.begin());
    std::span<std::byte> result;
    const cublasStatus_t status = gather(call, result);
    return status == CUBLAS_STATUS_SUCCESS ? submit(*handle, call, result) : status;
  });
}

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

/// Tells this library from NVIDIA's, which has the same name.
[[gnu::visibility("default")]] void yoke_blas_shim() {}

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  YOKE_PASS_TO_REAL(cublasCreate_v2, handle)
  if (handle == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
  std::unique_ptr<cublasContext> made(new (std::nothrow) cublasContext);
  if (!made) return CUBLAS_STATUS_ALLOC_FAILED;
  const int code = yoke_create_blas(&made->real);
  if (code == 0) *handle = made.release();
  return status_of(code, CUBLAS_STATUS_NOT_INITIALIZED);
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  YOKE_PASS_TO_REAL(cublasDestroy_v2, handle)
  if (handle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  const std::unique_ptr<cublasContext> owner(handle);
  return status_of(yoke_destroy_blas(handle->real));
}

/// As in cuBLAS, this brings back the default workspace.
cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  YOKE_PASS_TO_REAL(cublasSetStream_v2, handle, stream)
  return with(handle, [&] {
    handle->stream = stream;
    handle->settings.has_workspace = 0;
    handle->settings.workspace = handle->settings.workspace_bytes = 0;
    return CUBLAS_STATUS_SUCCESS;
  });
}

cublasStatus_t cublasGetStream_v2(cublasHandle_t handle, cudaStream_t* stream) {
  YOKE_PASS_TO_REAL(cublasGetStream_v2, handle, stream)
  return with(handle, [&] {
    if (stream == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
    *stream = handle->stream;
    return CUBLAS_STATUS_SUCCESS;
  });
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* workspace, std::size_t bytes) {
  YOKE_PASS_TO_REAL(cublasSetWorkspace_v2, handle, workspace, bytes)
  return with(handle, [&] {
    const auto address = reinterpret_cast<std::uintptr_t>(workspace);
    handle->settings.has_workspace = 1;
    handle->settings.workspace = address;
    handle->settings.workspace_bytes = bytes;
    return CUBLAS_STATUS_SUCCESS;
  });
}

cublasStatus_t cublasSetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t mode) {
  YOKE_PASS_TO_REAL(cublasSetPointerMode_v2, handle, mode)
  return set_switch(handle, &BlasSettings::pointer_mode, std::bit_cast<int>(mode));
}

cublasStatus_t cublasGetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t* mode) {
  YOKE_PASS_TO_REAL(cublasGetPointerMode_v2, handle, mode)
  return get(handle, &BlasSettings::pointer_mode, mode);
}

cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode) {
  YOKE_PASS_TO_REAL(cublasSetAtomicsMode, handle, mode)
  return set_switch(handle, &BlasSettings::atomics_mode, std::bit_cast<int>(mode));
}

cublasStatus_t cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t* mode) {
  YOKE_PASS_TO_REAL(cublasGetAtomicsMode, handle, mode)
  return get(handle, &BlasSettings::atomics_mode, mode);
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  YOKE_PASS_TO_REAL(cublasSetMathMode, handle, mode)
  return set_if_accepted(handle, &BlasSettings::math_mode, std::bit_cast<int>(mode));
}

cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode) {
  YOKE_PASS_TO_REAL(cublasGetMathMode, handle, mode)
  return get(handle, &BlasSettings::math_mode, mode);
}

cublasStatus_t cublasSetSmCountTarget(cublasHandle_t handle, int count) {
  YOKE_PASS_TO_REAL(cublasSetSmCountTarget, handle, count)
  return set_if_accepted(handle, &BlasSettings::multiprocessors, count);
}

cublasStatus_t cublasGetSmCountTarget(cublasHandle_t handle, int* count) {
  YOKE_PASS_TO_REAL(cublasGetSmCountTarget, handle, count)
  return get(handle, &BlasSettings::multiprocessors, count);
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

}  // namespace yoke::remote::detail
