#pragma once

#include <cstdint>

#include <cuda_runtime_api.h>

#include <yoke/remote/client/job.hpp>

/// What the shims for the runtime's calls have in common.
namespace yoke::remote::detail {

struct ThreadState {
  int device = 0;
  cudaError_t last_error = cudaSuccess;
  /// Whether the current call came from code compiled with a per-thread default stream.
  bool has_per_thread_default = false;
};

ThreadState& this_thread();

/// The CUDA error code for the exception that is being handled.
int code_of_failure() noexcept;

/// The same, for a call of the runtime, which has no code for the failure of a library's routine.
cudaError_t runtime_error_of_failure() noexcept;

/// Runs the body of a call, which fails by throwing.
template <class Body>
cudaError_t api_call(Body body) noexcept {
  try {
    if (HostQueue::is_own_thread()) throw CallError(cudaErrorNotPermitted);
    body(ClientJob::get());
    return cudaSuccess;
  } catch (...) {
    const cudaError_t error = runtime_error_of_failure();
    if (error != cudaErrorNotReady) this_thread().last_error = error;
    return error;
  }
}

inline void require(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition) throw CallError(otherwise);
}

/// Checks an output parameter, and returns what it points to.
template <class T>
T& out(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

/// Fails a supported call for an argument that is not supported, and names `what` to the user.
[[noreturn]] void refuse(const char* what);

inline VirtualDevice& current_device(ClientJob& job) { return job.device(this_thread().device); }

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

template <class Pointer = void*>
Pointer pointer_to(Address address) {
  return reinterpret_cast<Pointer>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// The program's streams, events, pools and graphs are numbers that look like pointers, so a stale
/// one does no harm.
enum class HandleKind : std::uint8_t {
  stream = 0x51,
  event,
  pool,
  graph,
  executable_graph,
  context
};

template <class Pointer>
Pointer to_program(HandleKind kind, Handle handle) {
  return pointer_to<Pointer>(Address{static_cast<std::uint8_t>(kind)} << 40 |
                             static_cast<Address>(handle.device->ordinal()) << 32 | handle.id);
}

Handle from_program(ClientJob& job, HandleKind kind, const void* pointer);
/// A default stream is that of `device`, or else of the current one.
StreamHandle stream_of(ClientJob& job, cudaStream_t stream, VirtualDevice* device = nullptr);
/// The streams that threads have for themselves are gone.
void forget_per_thread_streams(const VirtualDevice& device);

/// If the stream is being captured, invalidates the capture and fails, and names `what` to the
/// user.
void refuse_in_capture(StreamHandle stream, const char* what);

/// What cudaSetDeviceFlags has set.
unsigned flags_of(const VirtualDevice& device);

/// Null for no bytes.
void* allocate(VirtualDevice& device, std::size_t bytes, Id stream);
/// The pointer must be to an allocation's start.
VirtualDevice& owner_of_allocation(ClientJob& job, const void* pointer);
/// Takes an allocation off its pool's count, if it came from one.
void forget_pool_of(const void* pointer);

/// The kernel that a host function, a cudaKernel_t or a CUfunction stands for.
RegisteredKernel& kernel_of(const void* function);
/// The variable that stands on the host as `symbol`.
const RegisteredVariable& variable_of(const void* symbol);

template <auto call>
struct PerThreadVariant;

template <class... Arguments, cudaError_t (*call)(Arguments...)>
struct PerThreadVariant<call> {
  static cudaError_t run(Arguments... arguments) {
    bool& has_per_thread_default = this_thread().has_per_thread_default;
    has_per_thread_default = true;
    const cudaError_t result = call(arguments...);
    has_per_thread_default = false;
    return result;
  }
};

}  // namespace yoke::remote::detail

/// Defines the variant of a call that code compiled with `--default-stream per-thread` uses. The
/// dynamic linker asks `resolve` for it, which spares us writing out each one's parameters.
#define YOKE_PER_THREAD_VARIANT(call, suffix)                                    \
  extern "C" {                                                                   \
  static decltype(call)* resolve##call() { return PerThreadVariant<call>::run; } \
  decltype(call) call##suffix __attribute__((ifunc("resolve" #call)));           \
  }
