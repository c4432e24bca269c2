// The handles of cuBLASLt, cuDNN and cuSOLVER, and the statuses and versions of the libraries.

#include <cstdio>

#include <yoke/remote/client/library_versions.hpp>
#include <yoke/remote/shim/libraries.hpp>
#include <yoke/remote/wire/library_table.hpp>

namespace yoke::remote::detail {
namespace {

template <class Status, class Pointer>
Status create_handle(LibraryId library, Pointer* handle) {
  return static_cast<Status>(library_call(library, [&](ClientJob& job) {
    require(handle != nullptr);
    VirtualDevice& device = current_device(job);
    device.use([&](DeviceContext& context) { open_library(context, library); });
    *handle = reinterpret_cast<Pointer>(new LibraryHandle{&device});
  }));
}

template <class Status>
Status destroy_handle(void* handle) {
  delete static_cast<LibraryHandle*>(handle);
  return {};
}

template <class Status>
Status set_stream_of(LibraryId library, void* handle, cudaStream_t stream) {
  return static_cast<Status>(
      library_call(library, [&](ClientJob&) { handle_at(handle).stream = stream; }));
}

}  // namespace

std::string& last_library_error() {
  static thread_local std::string cause;
  return cause;
}

int status_of_failure(LibraryId library) noexcept {
  const LibraryFacts& facts = facts_about(library);
  try {
    throw;
  } catch (const CallError& error) {
    const int code = error.code();
    last_library_error() = error.what();
    if (code / blas_errors == errors_of(library) / blas_errors) return code % blas_errors;
    if (code == cudaErrorInvalidValue) return facts.invalid;
    return code == cudaErrorNotSupported ? facts.not_supported : facts.failed;
  } catch (const Malformed& error) {
    last_library_error() = error.what();
    return facts.invalid;
  } catch (...) {
    code_of_failure();
    return facts.failed;
  }
}

void open_library(DeviceContext& context, LibraryId library) {
  const requests::GetLibraryVersion question{library};
  context.remember(yoke::detail::serialize(question.number, library), [&] {
    context.set_aside_error();
    try {
      const int version = context.run(question);
      require_usable_version(library, version);
      context.run(requests::RequireLibrary{library, version});
    } catch (const CallError& error) {
      if (*error.what() != '\0') tell_user(error.what());
      throw;
    }
    return Bytes();
  });
}

LibraryHandle& handle_at(const void* handle) {
  return out(static_cast<LibraryHandle*>(const_cast<void*>(handle)));
}

StreamHandle stream_of(ClientJob& job, const LibraryHandle& handle) {
  const StreamHandle stream = stream_of(job, handle.stream, handle.device);
  require(stream.device == handle.device);
  return stream;
}

extern "C" {

cublasStatus_t cublasLtCreate(cublasLtHandle_t* lightHandle) {
  if (void* const real = yoke_real_function("libcublasLt.so.13", "cublasLtCreate")) {
    return reinterpret_cast<decltype(&cublasLtCreate)>(real)(lightHandle);
  }
  return create_handle<cublasStatus_t>(LibraryId::cublas_lt, lightHandle);
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t lightHandle) {
  if (void* const real = yoke_real_function("libcublasLt.so.13", "cublasLtDestroy")) {
    return reinterpret_cast<decltype(&cublasLtDestroy)>(real)(lightHandle);
  }
  return destroy_handle<cublasStatus_t>(lightHandle);
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  return create_handle<cusolverStatus_t>(LibraryId::cusolver, handle);
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  return destroy_handle<cusolverStatus_t>(handle);
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t streamId) {
  return set_stream_of<cusolverStatus_t>(LibraryId::cusolver, handle, streamId);
}

#if YOKE_HAS_CUDNN
cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  return create_handle<cudnnStatus_t>(LibraryId::cudnn, handle);
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) { return destroy_handle<cudnnStatus_t>(handle); }

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t streamId) {
  return set_stream_of<cudnnStatus_t>(LibraryId::cudnn, handle, streamId);
}

cudnnStatus_t cudnnGetStream(cudnnHandle_t handle, cudaStream_t* streamId) {
  return static_cast<cudnnStatus_t>(library_call(
      LibraryId::cudnn, [&](ClientJob&) { out(streamId) = handle_at(handle).stream; }));
}

void cudnnGetLastErrorString(char* message, size_t max_size) {
  const std::string cause = std::exchange(last_library_error(), "");
  if (message != nullptr) std::snprintf(message, max_size, "%s", cause.c_str());
}
#endif

}  // extern "C"
}  // namespace yoke::remote::detail
