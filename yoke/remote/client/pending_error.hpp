#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include <driver_types.h>

#include <yoke/remote/wire/types.hpp>

namespace yoke::remote::detail {

/// After these, CUDA does nothing more on a device.
inline bool is_sticky(int code) {
  constexpr std::array sticky{cudaErrorECCUncorrectable,
                              cudaErrorNvlinkUncorrectable,
                              cudaErrorIllegalAddress,
                              cudaErrorLaunchTimeout,
                              cudaErrorAssert,
                              cudaErrorHardwareStackError,
                              cudaErrorIllegalInstruction,
                              cudaErrorMisalignedAddress,
                              cudaErrorInvalidAddressSpace,
                              cudaErrorInvalidPc,
                              cudaErrorLaunchFailure};
  return std::ranges::any_of(sticky, [code](int each) { return each == code; });
}

/// The first error of a device's work that came to light outside any call of the program, as in a
/// queued task or a migration. The program's next wait, query or `cudaGetLastError` reports it.
/// Safe from any thread.
class PendingError {
 public:
  void keep(const CallError& error) {
    const std::scoped_lock lock(mutex_);
    if (!error_) error_ = error;
    is_set_ = true;
  }

  /// Throws the error, if there is one, and forgets it.
  void report() {
    if (!is_set_) return;
    const std::scoped_lock lock(mutex_);
    is_set_ = false;
    if (const auto error = std::exchange(error_, std::nullopt)) throw CallError(*error);
  }

 private:
  std::mutex mutex_;
  std::optional<CallError> error_;
  std::atomic<bool> is_set_ = false;
};

}  // namespace yoke::remote::detail
