#pragma once

#include <atomic>
#include <cstdint>
#include <type_traits>

#include <yoke/core/portable.hpp>

#ifdef __CUDACC__
#include <cuda/atomic>
#endif

/// Relaxed atomic operations on plain memory, for the CPU and the GPU.
/// Those that return a value return the old one.
namespace yoke::detail::atomic {

template <class T>
YOKE_FN auto at(T* place) {
#ifdef __CUDA_ARCH__
  // Without this the compiler tests every address for shared and local memory.
  __builtin_assume(__isGlobal(place));
  return cuda::atomic_ref<T, cuda::thread_scope_device>(*place);
#else
  return std::atomic_ref<T>(*place);
#endif
}

#ifdef __CUDA_ARCH__
namespace order = cuda::std;
#else
namespace order = std;
#endif

/// Whether one instruction loads or stores a whole T.
template <class T>
inline constexpr bool is_word = sizeof(T) <= 8 && alignof(T) == sizeof(T);

/// A load that may be served from a cache: whole if T is a word, but perhaps not the newest.
template <class T>
YOKE_FN T peek(T* place) {
#ifndef __CUDA_ARCH__
  if constexpr (is_word<T>) return at(place).load(order::memory_order_relaxed);
#endif
  return *place;
}

template <class T>
YOKE_FN T load(T* place) {
  return at(place).load(order::memory_order_relaxed);
}

/// A store that others may race with: if T is a word, one of the values survives whole.
template <class T>
YOKE_FN void poke(T* place, T value) {
#ifndef __CUDA_ARCH__
  if constexpr (is_word<T>) return at(place).store(value, order::memory_order_relaxed);
#endif
  *place = value;
}

template <class T>
YOKE_FN T add(T* place, T amount) {
  return at(place).fetch_add(amount, order::memory_order_relaxed);
}

/// As `add`, for an amount below 2^27. The lanes of a warp that name one place share an operation.
template <class T>
YOKE_FN void add_together(T* place, std::uint32_t amount) {
#ifdef __CUDA_ARCH__
  const unsigned peers = __match_any_sync(__activemask(), reinterpret_cast<std::uintptr_t>(place));
  amount = __reduce_add_sync(peers, amount);
  if (threadIdx.x % 32 != __ffs(static_cast<int>(peers)) - 1) return;
#endif
  add<T>(place, amount);
}

template <class T>
YOKE_FN T set_bits(T* place, T bits) {
  return at(place).fetch_or(bits, order::memory_order_relaxed);
}

template <class T>
YOKE_FN T clear_bits(T* place, T bits) {
  return at(place).fetch_and(~bits, order::memory_order_relaxed);
}

template <class T>
YOKE_FN T compare_and_swap(T* place, T expected, T desired) {
  at(place).compare_exchange_strong(expected, desired, order::memory_order_relaxed);
  return expected;
}

/// Stores `value` if `is_better(value, old)`, and says whether it did.
template <class T, class Better>
YOKE_FN bool improve(T* place, T value, Better is_better) {
  for (T old = peek(place); is_better(value, old);) {
    if (at(place).compare_exchange_weak(old, value, order::memory_order_relaxed)) return true;
  }
  return false;
}

template <class T>
YOKE_FN bool lower(T* place, T value) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_integral_v<T>) {
    return value < peek(place) && value < at(place).fetch_min(value, order::memory_order_relaxed);
  }
#endif
  return improve(place, value, [](const T& a, const T& b) { return a < b; });
}

template <class T>
YOKE_FN bool raise(T* place, T value) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_integral_v<T>) {
    return value > peek(place) && value > at(place).fetch_max(value, order::memory_order_relaxed);
  }
#endif
  return improve(place, value, [](const T& a, const T& b) { return b < a; });
}

/// Runs `body` while no other thread does so under the same lock, a word that starts at 0.
template <class Body>
YOKE_FN void exclusively(std::uint32_t* lock, Body body) {
  while (at(lock).exchange(1, order::memory_order_acquire) != 0) {
  }
  body();
  at(lock).store(0, order::memory_order_release);
}

}  // namespace yoke::detail::atomic
