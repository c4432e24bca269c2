#include <algorithm>

#include <yoke/remote/standin/api.hpp>
#include <yoke/remote/standin/port.hpp>

namespace yoke::remote::detail {
namespace {

/// cuBLAS has a runtime of its own, so its failures are not the thread's last error.
template <class Body>
int status_of(Body body) noexcept {
  try {
    body(Job::get());
    return 0;
  } catch (...) {
    return code_of_failure();
  }
}

}  // namespace

extern "C" {

int yoke_create_blas(BlasHandle* handle) {
  return status_of([&](Job& job) {
    Device& device = current_device(job);
    try {
      *handle = {device.ordinal(),
                 device.use([](Resident& resident) { return resident.create_blas(); })};
    } catch (const CallError& error) {
      if (error.code() > blas_errors && *error.what() != '\0') tell_user(error.what());
      throw;
    }
  });
}

int yoke_destroy_blas(BlasHandle handle) {
  return status_of([&](Job& job) {
    Device& device = job.device(handle.device);
    job.synchronize(device);
    device.use([&](Resident& resident) { resident.destroy_blas(handle.id); });
  });
}

int yoke_call_blas(BlasHandle handle, CUstream_st* given, ByteView request, Manner manner,
                   std::span<std::byte> result) {
  return status_of([&](Job& job) {
    Device& device = job.device(handle.device);
    const Stream stream = stream_of(job, given, &device);
    require(stream.device == &device, cudaErrorInvalidResourceHandle);
    const auto call = [=](ByteView bytes) {
      return stream.device->use([&](Resident& resident) {
        if (manner != Manner::post) return resident.site()->call_blas(handle.id, stream.id, bytes);
        resident.site()->post_blas(handle.id, stream.id, bytes);
        return Bytes();
      });
    };
    if (manner == Manner::fetch) {
      job.backlog().wait_for({stream});
      // cuBLAS would wait for the stream in a turn that others want.
      if (device.is_crowded()) stream.wait();
    } else if (job.backlog().holds({stream})) {
      return job.backlog().defer({stream},
                                 [=, kept = Bytes(request.begin(), request.end())] { call(kept); });
    }
    const Bytes answer = call(request);
    if (manner != Manner::fetch) return;
    require(answer.size() == result.size(), cudaErrorUnknown);
    std::ranges::copy(answer, result.begin());
  });
}

}  // extern "C"
}  // namespace yoke::remote::detail
