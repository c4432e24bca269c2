#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

struct CUstream_st;  // NOLINT(readability-identifier-naming)

/// What the shim for the runtime offers to the shims for other libraries, and to the stubs
/// of calls that are not supported. These return 0 or the code of a CallError, and never throw.
namespace yoke::remote::detail {

struct BlasHandle {
  int device = 0;
  std::uint32_t id = 0;
};

enum class CallMode : std::uint8_t {
  post,     ///< cuBLAS has accepted such a call before, so nothing waits.
  confirm,  ///< Waits for its status, but not for its kernels.
  fetch,    ///< Waits for the stream, and for the result.
};

}  // namespace yoke::remote::detail

extern "C" {

/// On the calling thread's device.
int yoke_create_blas(yoke::remote::detail::BlasHandle* handle);
int yoke_destroy_blas(yoke::remote::detail::BlasHandle handle);
/// Has Blas::call run the request, in the order of the given stream.
int yoke_call_blas(yoke::remote::detail::BlasHandle handle, CUstream_st* given,
                   std::span<const std::byte> request, yoke::remote::detail::CallMode mode,
                   std::span<std::byte> result);

/// Names the call on standard error, the first time. Returns cudaErrorNotSupported.
int yoke_name_unsupported(const char* call);
/// The same, and makes that the thread's last error.
int yoke_refuse(const char* call);

/// The function of a real library, if one of NVIDIA's libraries asks on Yoke's behalf. Otherwise
/// null. The name must be a string literal.
void* yoke_real_function(const char* soname, const char* name);
/// How often the process has waited for a server's reply to a call. It is for benchmarks.
std::uint64_t yoke_round_trips();
/// Ends the job, and tells the user that the code at `caller` cannot reach the job's devices.
int yoke_refuse_driver(const char* call, const void* caller);
}
