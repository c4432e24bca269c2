#pragma once

#include <cstdint>

#include <cuda_runtime_api.h>

#include <yoke/remote/client/job.hpp>

/// What the stand-ins for the runtime's calls have in common.
namespace yoke::remote::detail {

struct ThreadState {
  int device = 0;
  cudaError_t last_error = cudaSuccess;
  /// Whether the call in hand came from code whose default stream is the thread's own.
  bool has_own_default = false;
};

ThreadState& this_thread();

/// The code for the exception in hand.
int code_of_failure() noexcept;

/// Runs the body of a call, which fails by throwing.
template <class Body>
cudaError_t answer(Body body) noexcept {
  try {
    if (Backlog::is_own_thread()) throw CallError(cudaErrorNotPermitted);
    body(Job::get());
    return cudaSuccess;
  } catch (...) {
    const auto error = static_cast<cudaError_t>(code_of_failure());
    if (error != cudaErrorNotReady) this_thread().last_error = error;
    return error;
  }
}

inline void require(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition) throw CallError(otherwise);
}

/// Where a call's result goes.
template <class T>
T& out(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

/// For a call that is supported, but not like this.
[[noreturn]] void refuse(const char* what);

inline Device& current_device(Job& job) { return job.device(this_thread().device); }

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

template <class Pointer = void*>
Pointer pointer_to(Address address) {
  return reinterpret_cast<Pointer>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// The program's streams, events and pools are numbers that look like pointers, so a stale one does
/// no harm.
enum class Sort : std::uint8_t { stream = 0x51, event, pool };

template <class Pointer>
Pointer to_program(Sort sort, Handle handle) {
  return pointer_to<Pointer>(Address{static_cast<std::uint8_t>(sort)} << 40 |
                             static_cast<Address>(handle.device->ordinal()) << 32 | handle.id);
}

Handle from_program(Job& job, Sort sort, const void* pointer);
/// A default stream is that of `device`, or else of the current one.
Stream stream_of(Job& job, cudaStream_t stream, Device* device = nullptr);
/// The streams that threads have for themselves are gone.
void forget_own_streams(const Device& device);

/// Null for no bytes.
void* allocate(Device& device, std::size_t bytes, Id stream);
/// The pointer must be to an allocation's start.
Device& owner_of_allocation(Job& job, const void* pointer);
/// Takes an allocation off its pool's count, if it came from one.
void forget_pool_of(const void* pointer);

/// The variable that stands on the host as `symbol`.
const Variable& variable_of(const void* symbol);

}  // namespace yoke::remote::detail
