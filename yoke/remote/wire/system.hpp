#pragma once

#include <cerrno>
#include <chrono>
#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>

#include <poll.h>

#include <yoke/remote/wire/bytes.hpp>

/// Descriptors, threads and waiting, in forms that do not disturb the program that we are part of.
namespace yoke::remote::detail {

/// The system's words for an error.
std::string describe_errno(int error = errno);

/// The host name.
std::string machine_name();

/// Owns a file descriptor, or none.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] pollfd readable() const { return {number_, POLLIN, 0}; }

 private:
  int number_ = -1;
};

/// Wakes a thread that waits on descriptors.
class Wakeup {
 public:
  Wakeup();

  /// Safe from any thread, and from a signal handler.
  void notify() const noexcept;
  void clear() const noexcept;
  [[nodiscard]] pollfd readable() const { return event_.readable(); }

 private:
  Descriptor event_;
};

class TimedOut : public LinkError {
 public:
  using LinkError::LinkError;
};

/// A time limit that several waits share. Time in which this process was suspended does not count,
/// since the peer is not to blame for it.
class Deadline {
 public:
  /// No limit.
  Deadline() = default;
  explicit Deadline(std::chrono::milliseconds limit, std::stop_token stop = {})
      : limit_(limit), stop_(std::move(stop)) {}

  [[nodiscard]] bool is_endless() const { return limit_ == std::chrono::milliseconds::max(); }
  /// Returns once one of them is ready. Throws TimedOut, or LinkError soon after a stop.
  void await(std::span<pollfd> events);
  void await(pollfd event) { await({&event, 1}); }

 private:
  std::chrono::milliseconds limit_ = std::chrono::milliseconds::max();
  std::chrono::nanoseconds spent_{};
  std::stop_token stop_;
};

/// The thread takes none of the process's signals.
std::thread start_quiet_thread(std::function<void()> work);

}  // namespace yoke::remote::detail
