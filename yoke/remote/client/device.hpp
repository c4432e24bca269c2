#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include <yoke/remote/client/device_context.hpp>
#include <yoke/remote/client/fair_mutex.hpp>
#include <yoke/remote/jobs.hpp>

namespace yoke::remote::detail {

/// Where a device is or should be, and the token for the server there.
struct Placement {
  Place place;
  std::filesystem::path token_file;
};

/// One of the program's devices, wherever it is. Safe from any thread.
///
/// One lock guards the device. No thread holds it for long while it waits for the GPU: the thread
/// polls for a moment, and then lets other threads, or a migration, take the lock.
class VirtualDevice {
 public:
  using Opener = std::function<std::shared_ptr<Executor>(VirtualDevice&, const Placement&)>;

  /// `ordinal` is the program's number for it. `place_index` is its position among the job's
  /// places, of which CUDA_VISIBLE_DEVICES may hide some.
  VirtualDevice(int ordinal, int place_index, Placement placement, Opener open);

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] int place_index() const { return place_index_; }
  PendingError& pending_error() { return pending_error_; }
  [[nodiscard]] Address arena() const { return first_arena + ordinal_ * arena_bytes; }
  [[nodiscard]] const std::shared_ptr<Traffic>& traffic() const { return traffic_; }
  /// These do not take the device's lock, so their results may be out of date at once.
  [[nodiscard]] DeviceStatus status() const;
  [[nodiscard]] bool is_local() const { return is_local_; }
  [[nodiscard]] bool is_in_use() const { return is_in_use_; }
  [[nodiscard]] bool is_contended() const { return mutex_.is_contended(); }

  /// Returns `work(context)`, which runs under the device's lock. Throws CallError. After a lost
  /// server or a kernel's fault, every later call fails too.
  template <class Work>
  auto use(Work work) {
    const std::scoped_lock guard(mutex_);
    if (sticky_error_) throw CallError(*sticky_error_);
    try {
      if (!context_) create_context();
      const MemoryReporter reporter{*this};
      return work(*context_);
    } catch (const Error&) {
      rethrow_as_call_error();
    }
  }

  /// How long a thread may poll the GPU while it holds the lock.
  [[nodiscard]] std::uint32_t poll_microseconds() const { return is_contended() ? 20 : 1000; }
  /// Whether a stream is being captured. It takes the lock only if a capture has ever begun.
  bool is_capturing(Id stream) {
    return has_captured_ &&
           use([&](DeviceContext& context) { return context.captures().graph_of(stream) != 0; });
  }
  void note_capture() { has_captured_ = true; }
  bool is_done(Awaited awaited, std::uint32_t microseconds = 0);
  void wait(Awaited awaited);
  Address allocate(std::uint64_t bytes, Id stream);
  /// Releases the GPU, and everything that the device had there.
  void reset();

  // For a migration.

  [[nodiscard]] Placement placement() const;
  [[nodiscard]] std::shared_ptr<Executor> open(const Placement& placement) {
    return open_(*this, placement);
  }
  void announce_move(const std::optional<Place>& to);
  /// False, and nothing changes, if the device is in use.
  bool redirect(const Placement& placement);
  /// Call it under the same lock as DeviceContext::move_to.
  void note_move(const Placement& placement);

 private:
  struct MemoryReporter {
    VirtualDevice& device;
    ~MemoryReporter() {
      device.memory_bytes_.store(device.context_->heap().slab_bytes(), std::memory_order_relaxed);
    }
  };

  void create_context();
  [[noreturn]] void rethrow_as_call_error();

  int ordinal_;
  int place_index_;
  Opener open_;
  std::shared_ptr<Traffic> traffic_ = std::make_shared<Traffic>();

  PendingError pending_error_;
  FairMutex mutex_;
  std::optional<DeviceContext> context_;
  std::optional<CallError> sticky_error_;

  mutable std::mutex reporting_;
  DeviceStatus status_;
  std::filesystem::path token_file_;
  std::atomic<std::uint64_t> memory_bytes_ = 0;
  std::atomic<bool> is_local_;
  std::atomic<bool> is_in_use_ = false;
  std::atomic<bool> has_captured_ = false;
};

/// A stream or an event.
struct Handle {
  VirtualDevice* device = nullptr;
  Id id = 0;
};

struct StreamHandle : Handle {
  void wait() const { device->wait({Awaited::Kind::stream, id}); }
};

struct EventHandle : Handle {
  void wait() const { device->wait({Awaited::Kind::event, id}); }
};

/// CUDA's codes have no room for a cause, so the program's user is told on standard error.
void tell_user(const std::string& message);

}  // namespace yoke::remote::detail
