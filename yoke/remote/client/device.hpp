#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include <yoke/remote/client/gate.hpp>
#include <yoke/remote/client/resident.hpp>
#include <yoke/remote/jobs.hpp>

namespace yoke::remote::detail {

/// Where a device is or should be, and what opens the door there.
struct Lodging {
  Place place;
  std::filesystem::path token_file;
};

/// One of the program's devices, wherever it is. Safe from any thread.
///
/// Threads take turns, and none keeps its turn while it waits for the GPU: it looks for a moment,
/// and then lets the others, or a migration, have theirs.
class Device {
 public:
  using Opener = std::function<std::shared_ptr<Site>(Device&, const Lodging&)>;

  Device(int ordinal, Lodging lodging, Opener open);

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] Address arena() const { return first_arena + ordinal_ * arena_bytes; }
  [[nodiscard]] const std::shared_ptr<Traffic>& traffic() const { return traffic_; }
  /// These never wait for a turn, and may be out of date at once.
  [[nodiscard]] DeviceStatus status() const;
  [[nodiscard]] bool is_local() const { return is_local_; }
  [[nodiscard]] bool is_in_use() const { return is_in_use_; }
  [[nodiscard]] bool is_crowded() const { return gate_.is_crowded(); }

  /// Returns `work(resident)`, done in one turn. Throws CallError. A lost server, or a kernel's
  /// fault, fails every later call too.
  template <class Work>
  auto use(Work work) {
    const std::scoped_lock turn(gate_);
    if (ruin_) throw CallError(*ruin_);
    try {
      if (!resident_) move_in();
      const Accountant accountant{*this};
      return work(*resident_);
    } catch (const Error&) {
      rethrow_as_call_error();
    }
  }

  /// For how many microseconds one turn may wait.
  [[nodiscard]] std::uint32_t patience() const { return is_crowded() ? 20 : 1000; }
  bool is_done(Awaited awaited, std::uint32_t microseconds = 0);
  void wait(Awaited awaited);
  Address allocate(std::uint64_t bytes, Id stream);
  /// Leaves its GPU, with all that it had there.
  void reset();

  // For a migration.

  [[nodiscard]] Lodging lodging() const;
  [[nodiscard]] std::shared_ptr<Site> open(const Lodging& lodging) { return open_(*this, lodging); }
  void announce_move(const std::optional<Place>& to);
  /// False, and nothing changes, if the device is in use.
  bool redirect(const Lodging& lodging);
  /// Within the turn in which its resident has moved.
  void note_move(const Lodging& lodging);

 private:
  struct Accountant {
    Device& device;
    ~Accountant() {
      device.memory_bytes_.store(device.resident_->heap().slab_bytes(), std::memory_order_relaxed);
    }
  };

  void move_in();
  [[noreturn]] void rethrow_as_call_error();

  int ordinal_;
  Opener open_;
  std::shared_ptr<Traffic> traffic_ = std::make_shared<Traffic>();

  Gate gate_;
  std::optional<Resident> resident_;
  std::optional<CallError> ruin_;

  mutable std::mutex reporting_;
  DeviceStatus status_;
  std::filesystem::path token_file_;
  std::atomic<std::uint64_t> memory_bytes_ = 0;
  std::atomic<bool> is_local_;
  std::atomic<bool> is_in_use_ = false;
};

/// A stream or an event.
struct Handle {
  Device* device = nullptr;
  Id id = 0;
};

struct Stream : Handle {
  void wait() const { device->wait({Awaited::Kind::stream, id}); }
};

struct Event : Handle {
  void wait() const { device->wait({Awaited::Kind::event, id}); }
};

/// CUDA's codes have no room for a cause, so the program's user is told on standard error.
void tell_user(const std::string& message);

}  // namespace yoke::remote::detail
