#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include <yoke/remote/shim/api.hpp>
#include <yoke/remote/shim/exports.hpp>
#include <yoke/remote/wire/library_call.hpp>

/// What the shims for cuBLASLt, cuDNN, cuSOLVER and cuFFT have in common. Their functions are in
/// the runtime's shim, which is preloaded, and so come before those of the libraries that the
/// program loads. Functions that need no GPU, such as those for versions, are left to these
/// libraries.
namespace yoke::remote::detail {

/// What a handle of the program points to. All handles of a device share one on its GPU.
struct LibraryHandle {
  VirtualDevice* device = nullptr;
  cudaStream_t stream = nullptr;
};

/// The library's status for the exception that is being handled.
int status_of_failure(LibraryId library) noexcept;
/// Why the calling thread's last call of a library failed.
std::string& last_library_error();

/// Runs the body of a library's function, which fails by throwing, and returns its status.
template <class Body>
int library_call(LibraryId library, Body body) noexcept {
  try {
    if (HostQueue::is_own_thread()) throw CallError(cudaErrorNotPermitted);
    body(ClientJob::get());
    return 0;
  } catch (...) {
    return status_of_failure(library);
  }
}

/// Loads the library on the device's GPU, the first time, and compares its version with the
/// program's.
void open_library(DeviceContext& context, LibraryId library);
LibraryHandle& handle_at(const void* handle);
/// The stream must be one of the handle's device.
StreamHandle stream_of(ClientJob& job, const LibraryHandle& handle);

/// Submits a library's work in its stream's order. It waits for the status only if no work of the
/// same `shape` has been accepted before. `kept` lives until the work has been sent.
template <class Request>
void submit_work(ClientJob& job, StreamHandle stream, Request request, Bytes shape,
                 std::shared_ptr<void> kept = {}) {
  job.host_queue().submit({stream}, [stream, request = std::move(request), shape = std::move(shape),
                                     kept = std::move(kept)] {
    stream.device->use([&](DeviceContext& context) {
      context.require_stream(stream.id);
      if (context.captures().take(request)) return;
      bool is_new = false;
      context.remember(shape, [&] {
        is_new = true;
        context.set_aside_error();
        context.run(request);
        context.executor().confirm();
        return Bytes();
      });
      if (!is_new) context.run(request);
    });
  });
}

}  // namespace yoke::remote::detail
