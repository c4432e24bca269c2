#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <shared_mutex>

#include <yoke/remote/client/device.hpp>

namespace yoke::remote::detail {

/// Keeps devices from moving under work that takes several turns, such as a large copy.
class Standstill {
 public:
  /// No device moves while the result is held. A thread must not hold two.
  [[nodiscard]] std::shared_lock<std::shared_timed_mutex> keep() {
    const std::scoped_lock after_any_mover(turnstile_);
    return std::shared_lock(keepers_);
  }

  /// Holds up new keepers, and waits for so long for the present ones. The result may own nothing.
  [[nodiscard]] std::unique_lock<std::shared_timed_mutex> end(std::chrono::seconds patience) {
    const std::scoped_lock before_new_keepers(turnstile_);
    return {keepers_, patience};
  }

 private:
  Gate turnstile_;
  std::shared_timed_mutex keepers_;
};

/// Moves a device with all its state. It copies ahead while the program runs, and then holds the
/// program up only to send what has changed. If it throws, the device is where it was.
Move move_device(Device& device, const Lodging& target, Standstill& standstill,
                 const std::atomic<bool>& is_called_off);

}  // namespace yoke::remote::detail
