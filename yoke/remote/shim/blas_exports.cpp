#include <algorithm>

#include <yoke/remote/client/library_versions.hpp>
#include <yoke/remote/shim/api.hpp>
#include <yoke/remote/shim/exports.hpp>

namespace yoke::remote::detail {
namespace {

/// cuBLAS has a runtime of its own, so its failures are not the thread's last error.
template <class Body>
int status_of(Body body) noexcept {
  try {
    body(ClientJob::get());
    return 0;
  } catch (...) {
    return code_of_failure();
  }
}

/// For a program that has loaded cuBLAS after its start.
void compare_blas(DeviceContext& context) {
  if (context.executor().local() != nullptr) return;
  const requests::GetLibraryVersion question{LibraryId::cublas};
  require_usable_version(question.library, context.run(question));
}

}  // namespace

extern "C" {

int yoke_create_blas(BlasHandle* handle) {
  return status_of([&](ClientJob& job) {
    VirtualDevice& device = current_device(job);
    try {
      *handle = {device.ordinal(), device.use([](DeviceContext& context) {
                   const Id id = context.new_id();
                   context.run(requests::CreateBlas{id});
                   compare_blas(context);
                   return id;
                 })};
    } catch (const CallError& error) {
      if (error.code() / blas_errors == 1 && *error.what() != '\0') tell_user(error.what());
      throw;
    }
  });
}

int yoke_destroy_blas(BlasHandle handle) {
  return status_of([&](ClientJob& job) {
    VirtualDevice& device = job.device(handle.device);
    job.synchronize(device);
    device.use([&](DeviceContext& context) { context.destroy_object(handle.id); });
  });
}

int yoke_call_blas(BlasHandle handle, CUstream_st* given, ByteView request, CallMode mode,
                   std::span<std::byte> result) {
  return status_of([&](ClientJob& job) {
    VirtualDevice& device = job.device(handle.device);
    const StreamHandle stream = stream_of(job, given, &device);
    require(stream.device == &device, cudaErrorInvalidResourceHandle);
    const auto call = [=](ByteView bytes) {
      return stream.device->use([&](DeviceContext& context) {
        const bool is_captured = context.captures().graph_of(stream.id) != 0;
        if (mode == CallMode::fetch || (mode == CallMode::confirm && !is_captured))
          return context.run(requests::CallBlas{handle.id, stream.id, bytes});
        context.run(requests::PostBlas{handle.id, stream.id, bytes});
        return Bytes();
      });
    };
    if (mode == CallMode::fetch) {
      job.host_queue().wait_for({stream});
      // cuBLAS would wait for the stream while other threads need the lock.
      if (device.is_contended()) stream.wait();
    } else if (job.host_queue().holds({stream})) {
      return job.host_queue().defer(
          {stream}, [=, kept = Bytes(request.begin(), request.end())] { call(kept); });
    }
    const Bytes answer = call(request);
    if (mode != CallMode::fetch) return;
    require(answer.size() == result.size(), cudaErrorUnknown);
    std::ranges::copy(answer, result.begin());
  });
}

}  // extern "C"
}  // namespace yoke::remote::detail
