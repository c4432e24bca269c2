#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <tuple>
#include <utility>

#include <yoke/remote/client/device.hpp>

namespace yoke::remote::detail {

/// Work in a stream's order that this process must do itself: a callback, a large copy over the
/// network, a wait for another device's event. A thread does it, one piece after another. All work
/// that must follow such a piece queues behind it; the rest goes straight to its device.
class Backlog {
 public:
  /// What a piece of work is ordered with: a stream, and perhaps an event. Or only an event, or a
  /// whole device.
  struct Subject {
    std::optional<Stream> stream;
    std::optional<Event> event;
    const Device* device = nullptr;
  };

  /// Whether anything here must come before the subject's next work.
  [[nodiscard]] bool holds(const Subject& subject);
  /// Waits until nothing does. Throws the first error that queued work has had since the last call.
  void wait_for(const Subject& subject);
  void defer(const Subject& subject, std::function<void()> work);

  /// Does it now if it can be.
  template <class Work>
  void submit(const Subject& subject, Work work) {
    if (holds(subject)) return defer(subject, std::move(work));
    work();
  }

  /// Whether this is the thread that calls the program's callbacks.
  static bool is_own_thread();

 private:
  enum class Kind : std::uint8_t { stream, event, blocking_streams, device };
  using Key = std::tuple<const Device*, Kind, Id>;

  [[nodiscard]] std::uint64_t last_before(const Subject& subject) const;
  [[noreturn]] void work_off();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> queue_;
  /// Pieces are counted from 1.
  std::map<Key, std::uint64_t> last_of_;
  std::uint64_t queued_ = 0;
  std::uint64_t done_ = 0;
  std::exception_ptr failure_;
  std::atomic<bool> is_quiet_ = true;  ///< There is neither work nor a failure.
};

}  // namespace yoke::remote::detail
