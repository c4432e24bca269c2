#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include <yoke/remote/cuda/local_gpu.hpp>

namespace yoke::remote::detail {

/// The host memory that the program has asked to pin. It is actually pinned only while the job has
/// a local GPU. Safe from any thread.
class PinnedMemory {
 public:
  struct PinnedBlock {
    std::span<std::byte> bytes;
    unsigned flags = 0;
    int device = 0;
    bool is_ours = false;  ///< Allocated for the program, and not only registered by it.
  };

  /// What a kernel on a remote GPU would meet if it followed a pointer, from the best to the worst.
  enum class Pointers : std::uint8_t {
    none,      ///< There is none to pinned memory.
    faulting,  ///< The server has nothing at that address.
    stray,     ///< The server may have memory of its own there.
  };

  /// Maps memory for a block, at addresses that no server uses if those are free. Returns what
  /// `mmap` does.
  void* map(std::size_t bytes);
  /// False if it overlaps another.
  bool add(const PinnedBlock& block);
  void remove(const PinnedBlock& block);
  [[nodiscard]] std::optional<PinnedBlock> at(const void* address) const;
  /// The worst of the aligned words of these bytes.
  [[nodiscard]] Pointers pointers_in(ByteView bytes) const;

  void attach(LocalGpu& gpu);
  void detach(LocalGpu& gpu);

 private:
  mutable std::mutex mutex_;
  std::map<std::uintptr_t, PinnedBlock> by_end_;
  std::atomic<bool> is_empty_ = true;
  /// Every block that there has been lies between these, so a launch seldom needs the lock.
  std::atomic<std::uintptr_t> lowest_ = ~std::uintptr_t{0};
  std::atomic<std::uintptr_t> highest_ = 0;
  std::atomic<std::uint64_t> bytes_ever_mapped_ = 0;
  std::vector<LocalGpu*> gpus_;  ///< The first pins for all.
};

}  // namespace yoke::remote::detail
