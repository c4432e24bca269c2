#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <mutex>

#include <yoke/core/detail/cuda.cuh>
#include <yoke/core/detail/tasks.hpp>

namespace yoke::detail {

/// Copies between pageable host memory and a GPU. The driver stages such a copy on one thread, at a
/// fraction of the link's speed. Here all threads fill or drain one pinned slot while the link
/// works on another. The GPU must be the calling thread's current one.
class PinnedStaging {
 public:
  explicit PinnedStaging(int threads) : threads_(threads) {}
  PinnedStaging(const PinnedStaging&) = delete;
  PinnedStaging& operator=(const PinnedStaging&) = delete;
  ~PinnedStaging() = default;

  /// A smaller copy would not repay waking the threads.
  [[nodiscard]] bool suits(std::size_t bytes) const {
    return threads_ > 1 && bytes >= slot_size / 4;
  }

  /// `from` has been read when this returns.
  void upload(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
    const std::scoped_lock lock(mutex_);
    open();
    const Blocks pieces{bytes, slot_size};
    for (std::size_t i = 0; i < pieces.count(); ++i) {
      const std::size_t size = pieces.end(i) - pieces.begin(i);
      wait_for(i);
      copy_on_host(slot(i), static_cast<const std::byte*>(from) + pieces.begin(i), size);
      queue(i, static_cast<std::byte*>(to) + pieces.begin(i), slot(i), size, stream);
    }
  }

  /// `to` is complete when this returns.
  void download(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
    const std::scoped_lock lock(mutex_);
    open();
    auto* const target = static_cast<std::byte*>(to);
    const Blocks pieces{bytes, slot_size};
    const auto fetch = [&](std::size_t i) {
      if (i >= pieces.count()) return;
      queue(i, slot(i), static_cast<const std::byte*>(from) + pieces.begin(i),
            pieces.end(i) - pieces.begin(i), stream);
    };
    for (std::size_t i = 0; i < slots; ++i) fetch(i);
    // A slot covers too few huge pages for every thread to fault in one of its own.
    const Blocks pages{bytes, std::size_t{2} << 20};
    for_each_task(threads_, pages.count(), [&](std::size_t i) { target[pages.begin(i)] = {}; });
    for (std::size_t i = 0; i < pieces.count(); ++i) {
      wait_for(i);
      copy_on_host(target + pieces.begin(i), slot(i), pieces.end(i) - pieces.begin(i));
      fetch(i + slots);
    }
  }

  /// The stream must be idle.
  void close() noexcept {
    if (memory_ != nullptr) cudaFreeHost(memory_);
    for (cudaEvent_t event : copied_) {
      if (event != nullptr) cudaEventDestroy(event);
    }
  }

 private:
  static constexpr std::size_t slots = 3;
  static constexpr std::size_t slot_size = std::size_t{8} << 20;

  void open() {
    if (memory_ != nullptr) return;
    for (cudaEvent_t& event : copied_) {
      if (event != nullptr) continue;
      check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
    }
    check_cuda(cudaMallocHost(&memory_, slots * slot_size), "pinning host memory");
  }

  [[nodiscard]] std::byte* slot(std::size_t piece) const {
    return static_cast<std::byte*>(memory_) + piece % slots * slot_size;
  }

  void queue(std::size_t piece, void* to, const void* from, std::size_t size, cudaStream_t stream) {
    check_cuda(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream), "copying");
    check_cuda(cudaEventRecord(copied_[piece % slots], stream), "copying");
  }

  void wait_for(std::size_t piece) {
    check_cuda(cudaEventSynchronize(copied_[piece % slots]), "copying");
  }

  void copy_on_host(std::byte* to, const std::byte* from, std::size_t size) const {
    const Blocks parts{size, std::size_t{1} << 18};
    for_each_task(threads_, parts.count(), [&](std::size_t i) {
      std::memcpy(to + parts.begin(i), from + parts.begin(i), parts.end(i) - parts.begin(i));
    });
  }

  int threads_;
  std::mutex mutex_;
  void* memory_ = nullptr;
  std::array<cudaEvent_t, slots> copied_{};  ///< The link's last use of each slot.
};

}  // namespace yoke::detail
