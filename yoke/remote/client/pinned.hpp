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

  /// False if it overlaps another.
  bool add(const PinnedBlock& block);
  void remove(const PinnedBlock& block);
  [[nodiscard]] std::optional<PinnedBlock> at(const void* address) const;
  /// Whether any aligned word of these bytes points into a block.
  [[nodiscard]] bool is_named_in(ByteView bytes) const;

  void attach(LocalGpu& gpu);
  void detach(LocalGpu& gpu);

 private:
  mutable std::mutex mutex_;
  std::map<std::uintptr_t, PinnedBlock> by_end_;
  std::atomic<bool> is_empty_ = true;
  std::vector<LocalGpu*> gpus_;  ///< The first pins for all.
};

}  // namespace yoke::remote::detail
