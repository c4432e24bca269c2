#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <vector>

#include <cuda_runtime.h>
#include <poll.h>
#include <unistd.h>

/// Ordinary CUDA programs, which know nothing of Yoke. What they print is the same on every run.
namespace programs {

using Word = unsigned long long;

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", what);
  std::_Exit(1);
}

inline void require(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "failed: %s: %s\n", what, cudaGetErrorName(status));
  std::_Exit(1);
}

/// Ends the program unless a condition holds, or a call succeeds.
#define REQUIRE(...) ::programs::require(__VA_ARGS__, #__VA_ARGS__)

/// SplitMix64's output function, whose results pass for random.
__host__ __device__ inline Word mix(Word x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

template <class T>
Word digest(const std::vector<T>& items) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(items.data());
  Word hash = 0;
  for (std::size_t i = 0; i < items.size() * sizeof(T); ++i) hash = mix(hash + bytes[i]);
  return hash;
}

/// Like many a real program, these leave most of their memory for the exit to free.
template <class T>
T* allocate(std::size_t count) {
  T* items = nullptr;
  REQUIRE(cudaMalloc(&items, count * sizeof(T)));
  return items;
}

template <class T>
T* allocate_pinned(std::size_t count) {
  T* items = nullptr;
  REQUIRE(cudaMallocHost(&items, count * sizeof(T)));
  return items;
}

template <class T>
T* upload(const std::vector<T>& items) {
  T* copy = allocate<T>(items.size());
  REQUIRE(cudaMemcpy(copy, items.data(), items.size() * sizeof(T), cudaMemcpyHostToDevice));
  REQUIRE(cudaDeviceSynchronize());  // A non-blocking stream would not wait for the copy.
  return copy;
}

template <class T>
std::vector<T> download(const T* items, std::size_t count) {
  std::vector<T> copy(count);
  REQUIRE(cudaMemcpy(copy.data(), items, count * sizeof(T), cudaMemcpyDeviceToHost));
  return copy;
}

inline bool has_input() {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  return poll(&input, 1, 0) > 0;
}

/// So many rounds; or, without a count, until standard input closes and then one more.
class Rounds {
 public:
  explicit Rounds(std::optional<unsigned> count) : count_(count), counted_(count.has_value()) {}

  bool includes(unsigned round) {
    if (!count_ && has_input()) count_ = round + 1;
    return !count_ || round < *count_;
  }

  /// Prints a digest of the final state, unless that depends on when the input closed.
  void report(Word state) const {
    if (counted_) std::printf("after %u rounds: %016llx\n", *count_, state);
  }

 private:
  std::optional<unsigned> count_;
  bool counted_;
};

}  // namespace programs
