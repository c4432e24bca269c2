#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include <yoke/core/detail/cuda.cuh>
#include <yoke/core/detail/downloads.hpp>
#include <yoke/core/detail/tasks.hpp>

namespace yoke::detail {

/// Copies between pageable host memory and a GPU. The driver stages such a copy on one thread, at a
/// fraction of the link's speed. Here the link works on some slots of pinned memory while all
/// threads fill or drain others. The GPU must be the calling thread's current one.
class PinnedStaging {
 public:
  PinnedStaging(int ordinal, int threads) : ordinal_(ordinal), threads_(threads) {}
  PinnedStaging(const PinnedStaging&) = delete;
  PinnedStaging& operator=(const PinnedStaging&) = delete;
  ~PinnedStaging() = default;

  /// A smaller copy would not repay waking the threads.
  [[nodiscard]] bool suits(std::size_t bytes) const { return threads_ > 1 && bytes >= page_size; }

  /// The threads fill a few large slots together, as the link is quickest with long copies. `from`
  /// has been read when this returns.
  void upload(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
    const std::scoped_lock lock(mutex_);
    open();
    const Blocks pieces{bytes, pages / upload_slots * page_size};
    for (std::size_t i = 0; i < pieces.count(); ++i) {
      const std::size_t slot = i % upload_slots;
      std::byte* const staged = static_cast<std::byte*>(memory_) + slot * pieces.length;
      const std::size_t size = pieces.end(i) - pieces.begin(i);
      wait_for(slot);
      copy_on_host(staged, static_cast<const std::byte*>(from) + pieces.begin(i), size);
      queue(slot, {static_cast<std::byte*>(to) + pieces.begin(i), staged, size}, stream);
    }
  }

  /// The targets are often new memory, and clearing that takes the system about as long as the copy
  /// takes the link. So each thread has a slot of its own, and faults in a page while its contents
  /// are on their way. The targets are complete when this returns.
  void download(std::span<const Transfer> transfers, cudaStream_t stream) {
    const std::scoped_lock lock(mutex_);
    open();
    for (std::size_t slot = 0; slot < upload_slots; ++slot) wait_for(slot);
    const std::vector<Transfer> pieces = by_pages(transfers);
    std::atomic<std::size_t> next = 0;
    for_each_task(threads_, std::min(pages, pieces.size()), [&](std::size_t slot) {
      check_cuda(cudaSetDevice(ordinal_), "choosing the GPU");
      std::byte* const staged = static_cast<std::byte*>(memory_) + slot * page_size;
      for (std::size_t i = next++; i < pieces.size(); i = next++) {
        const auto& [to, from, bytes] = pieces[i];
        queue(slot, {staged, from, bytes}, stream);
        *static_cast<volatile std::byte*>(to) = {};
        wait_for(slot);
        std::memcpy(to, staged, bytes);
      }
    });
  }

  /// A copy to pageable memory makes the host wait, whereas these are all queued first. They have
  /// room of their own, as pinning the slots takes longer than many small jobs do.
  void download_small(std::span<const Transfer> transfers, cudaStream_t stream) {
    const std::scoped_lock lock(mutex_);
    std::size_t total = 0;
    for (const Transfer& each : transfers) total += each.bytes;
    if (total > small_.size()) {
      if (!small_.empty()) cudaFreeHost(std::exchange(small_, {}).data());
      void* memory = nullptr;
      check_cuda(cudaMallocHost(&memory, 2 * total), "pinning host memory");
      small_ = {static_cast<std::byte*>(memory), 2 * total};
    }
    const auto for_each_staged = [&, this](auto body) {
      std::byte* staged = small_.data();
      for (const Transfer& each : transfers) {
        if (each.bytes > 0) body(each, std::exchange(staged, staged + each.bytes));
      }
    };
    for_each_staged([&](const Transfer& each, std::byte* staged) {
      check_cuda(cudaMemcpyAsync(staged, each.from, each.bytes, cudaMemcpyDefault, stream),
                 "copying");
    });
    check_cuda(cudaStreamSynchronize(stream), "running a kernel");
    for_each_staged(
        [](const Transfer& each, std::byte* staged) { std::memcpy(each.to, staged, each.bytes); });
  }

  /// The streams must be idle.
  void close() noexcept {
    if (!small_.empty()) cudaFreeHost(small_.data());
    if (memory_ != nullptr) cudaFreeHost(memory_);
    for (cudaEvent_t event : copied_) {
      if (event != nullptr) cudaEventDestroy(event);
    }
  }

 private:
  /// That of a huge page.
  static constexpr std::size_t page_size = std::size_t{2} << 20;
  static constexpr std::size_t part_size = std::size_t{256} << 10;
  static constexpr std::size_t pages = 16;
  static constexpr std::size_t upload_slots = 4;

  /// Cuts where the targets' huge pages end, so that no two threads fault on the same one. Less
  /// than a whole one has small pages, whose many faults are shared out.
  static std::vector<Transfer> by_pages(std::span<const Transfer> transfers) {
    std::vector<Transfer> pieces;
    for (const auto& [to, from, bytes] : transfers) {
      for (std::size_t done = 0; done < bytes; done += pieces.back().bytes) {
        std::byte* const target = static_cast<std::byte*>(to) + done;
        const std::size_t room = page_size - reinterpret_cast<std::uintptr_t>(target) % page_size;
        const std::size_t size = std::min(room, bytes - done);
        pieces.push_back({target, static_cast<const std::byte*>(from) + done,
                          size == page_size ? size : std::min(size, part_size)});
      }
    }
    return pieces;
  }

  void open() {
    if (memory_ != nullptr) return;
    for (cudaEvent_t& event : copied_) {
      if (event != nullptr) continue;
      check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
    }
    check_cuda(cudaMallocHost(&memory_, pages * page_size), "pinning host memory");
  }

  void queue(std::size_t slot, const Transfer& copy, cudaStream_t stream) {
    check_cuda(cudaMemcpyAsync(copy.to, copy.from, copy.bytes, cudaMemcpyDefault, stream),
               "copying");
    check_cuda(cudaEventRecord(copied_[slot], stream), "copying");
  }

  void wait_for(std::size_t slot) { check_cuda(cudaEventSynchronize(copied_[slot]), "copying"); }

  void copy_on_host(std::byte* to, const std::byte* from, std::size_t size) const {
    const Blocks parts{size, part_size};
    for_each_task(threads_, parts.count(), [&](std::size_t i) {
      std::memcpy(to + parts.begin(i), from + parts.begin(i), parts.end(i) - parts.begin(i));
    });
  }

  int ordinal_;
  int threads_;
  std::mutex mutex_;
  void* memory_ = nullptr;
  std::span<std::byte> small_;
  std::array<cudaEvent_t, pages> copied_{};  ///< The link's last use of each slot.
};

}  // namespace yoke::detail
