#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <memory>
#include <mutex>

#include <sys/mman.h>
#include <unistd.h>

#include "basics.hpp"

namespace fake {

inline constexpr std::size_t granularity = 2 << 20;

inline std::byte* pointer(CUdeviceptr address) { return reinterpret_cast<std::byte*>(address); }
inline CUdeviceptr address_of(const void* memory) { return reinterpret_cast<CUdeviceptr>(memory); }

/// The addresses that the GPUs of this process can use. They are the host's own.
class Memory {
 public:
  enum class Kind { closed, mapped, allocated, variable };

  explicit Memory(std::size_t capacity) : capacity_(capacity) {}

  [[nodiscard]] std::size_t capacity() const { return capacity_; }

  std::size_t free_on(CUdevice device) {
    const std::scoped_lock lock(mutex_);
    return capacity_ - used_[device];
  }

  /// The address is only a hint.
  CUdeviceptr reserve(CUdeviceptr hint, std::size_t bytes) {
    require(bytes > 0 && bytes % granularity == 0 && hint % granularity == 0);
    void* start = mmap(pointer(hint), bytes, PROT_NONE, unbacked, -1, 0);
    require(start != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
    const std::scoped_lock lock(mutex_);
    reserved_[address_of(start)] = bytes;
    return address_of(start);
  }

  void unreserve(CUdeviceptr start, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    require(reserved_.contains(start) && reserved_[start] == bytes && is_vacant(start, bytes));
    reserved_.erase(start);
    munmap(pointer(start), bytes);
  }

  /// The memory is in use until it has been both released and unmapped.
  CUmemGenericAllocationHandle create(CUdevice device, std::size_t bytes) {
    require(bytes > 0 && bytes % granularity == 0);
    const std::scoped_lock lock(mutex_);
    handles_[++last_handle_] = charge(device, bytes);
    return last_handle_;
  }

  void release(CUmemGenericAllocationHandle handle) {
    const std::scoped_lock lock(mutex_);
    require(handles_.erase(handle) == 1);
  }

  void map(CUdeviceptr start, std::size_t bytes, CUmemGenericAllocationHandle handle) {
    const std::scoped_lock lock(mutex_);
    require(handles_.contains(handle) && *handles_[handle] == bytes && start % granularity == 0);
    require(is_vacant(start, bytes) && std::ranges::any_of(reserved_, [&](const auto& range) {
              return start >= range.first && start + bytes <= range.first + range.second;
            }));
    regions_[start] = {bytes, Kind::closed, handles_[handle]};
  }

  void grant_access(CUdeviceptr start, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    require_whole_mappings(start, bytes);
    require(mprotect(pointer(start), bytes, PROT_READ | PROT_WRITE) == 0, CUDA_ERROR_OUT_OF_MEMORY);
    for (auto at = regions_.find(start); at != regions_.lower_bound(start + bytes); ++at) {
      at->second.kind = Kind::mapped;
    }
  }

  /// It waits for no stream.
  void unmap(CUdeviceptr start, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    require_whole_mappings(start, bytes);
    regions_.erase(regions_.find(start), regions_.lower_bound(start + bytes));
    require(mmap(pointer(start), bytes, PROT_NONE, unbacked | MAP_FIXED, -1, 0) != MAP_FAILED);
  }

  CUdeviceptr allocate(Kind kind, CUdevice device, std::size_t bytes) {
    require(bytes > 0);
    const std::scoped_lock lock(mutex_);
    Charge held = charge(device, kind == Kind::allocated ? bytes : 0);
    void* start = mmap(nullptr, bytes + padding, PROT_READ | PROT_WRITE, unbacked, -1, 0);
    require(start != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
    // Processes that lay out their memory alike still put their variables at different addresses.
    const std::size_t shift = kind == Kind::variable ? getpid() % (padding / 16) * 16 : 0;
    regions_[address_of(start) + shift] = {bytes, kind, std::move(held)};
    return address_of(start) + shift;
  }

  /// The addresses are never given out again, so that a stale one faults.
  void free(Kind kind, CUdeviceptr start) {
    const std::scoped_lock lock(mutex_);
    const auto found = regions_.find(start);
    require(found != regions_.end() && found->second.kind == kind);
    madvise(pointer(start), found->second.bytes, MADV_DONTNEED);
    regions_.erase(found);
  }

  void pin(const void* start, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    require(bytes > 0);
    require(std::ranges::none_of(pinned_,
                                 [&](const auto& range) {
                                   return address_of(start) < range.first + range.second &&
                                          range.first < address_of(start) + bytes;
                                 }),
            CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    pinned_[address_of(start)] = bytes;
  }

  void unpin(const void* start) {
    const std::scoped_lock lock(mutex_);
    require(pinned_.erase(address_of(start)) == 1, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
  }

  /// A range that starts in pinned memory must end there.
  bool is_pinned(const void* start, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    const auto next = pinned_.upper_bound(address_of(start));
    if (next == pinned_.begin()) return false;
    const CUdeviceptr end = std::prev(next)->first + std::prev(next)->second;
    if (address_of(start) >= end) return false;
    require(bytes <= end - address_of(start));
    return true;
  }

  /// Only neighbouring mappings make one range.
  bool is_usable(CUdeviceptr start, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    while (true) {
      const auto region = around(start);
      if (region == regions_.end() || region->second.kind == Kind::closed) return false;
      const std::size_t rest = region->first + region->second.bytes - start;
      if (bytes <= rest) return true;
      if (region->second.kind != Kind::mapped) return false;
      start += rest;
      bytes -= rest;
    }
  }

 private:
  /// So many of a device's bytes. The last owner gives them back, under the lock.
  using Charge = std::shared_ptr<const std::size_t>;

  struct Region {
    std::size_t bytes;
    Kind kind;
    Charge charge;
  };

  static constexpr int unbacked = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  static constexpr std::size_t padding = 64 << 10;

  Charge charge(CUdevice device, std::size_t bytes) {
    require(bytes <= capacity_ - used_[device], CUDA_ERROR_OUT_OF_MEMORY);
    used_[device] += bytes;
    return {new std::size_t(bytes), [this, device](const std::size_t* held) {
              used_[device] -= *held;
              delete held;
            }};
  }

  std::map<CUdeviceptr, Region>::iterator around(CUdeviceptr address) {
    auto region = regions_.upper_bound(address);
    if (region == regions_.begin()) return regions_.end();
    --region;
    return address - region->first < region->second.bytes ? region : regions_.end();
  }

  bool is_vacant(CUdeviceptr start, std::size_t bytes) {
    return around(start) == regions_.end() &&
           regions_.lower_bound(start) == regions_.lower_bound(start + bytes);
  }

  void require_whole_mappings(CUdeviceptr start, std::size_t bytes) {
    CUdeviceptr at = start;
    while (at < start + bytes) {
      const auto region = regions_.find(at);
      require(region != regions_.end() && region->second.kind <= Kind::mapped);
      at += region->second.bytes;
    }
    require(bytes > 0 && at == start + bytes);
  }

  const std::size_t capacity_;
  std::mutex mutex_;
  std::map<CUdevice, std::size_t> used_;
  std::map<CUdeviceptr, std::size_t> reserved_;
  std::map<CUmemGenericAllocationHandle, Charge> handles_;
  CUmemGenericAllocationHandle last_handle_ = 0;
  std::map<CUdeviceptr, Region> regions_;
  std::map<CUdeviceptr, std::size_t> pinned_;
};

/// Streams may still be running at exit, so it is never destroyed.
inline Memory& memory() {
  static Memory& all = *new Memory(setting("FAKE_GPU_MIB", 1024) << 20);
  return all;
}

}  // namespace fake
