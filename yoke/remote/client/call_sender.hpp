#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <type_traits>

#include <yoke/remote/requests/all.hpp>
#include <yoke/remote/wire/inbox.hpp>

namespace yoke::remote::detail {

/// The client's end of a channel of calls.
///
/// A call with no result is sent at once if the server may be idle. Calls that follow each other
/// closely are batched for some tens of microseconds, since a system call costs as much as a
/// launch.
class CallSender {
 public:
  /// `traffic` counts what goes by a shared-memory channel, as the channel counts its own.
  CallSender(std::shared_ptr<Channel> channel, std::shared_ptr<Traffic> traffic);
  CallSender(const CallSender&) = delete;
  CallSender& operator=(const CallSender&) = delete;
  ~CallSender();

  template <class Request>
  ResultOf<Request> call(const Request& request) {
    static_assert(decltype(requests::all)::contains<Request>, "add the request to its file's list");
    using Result = ResultOf<Request>;
    const std::scoped_lock lock(mutex_);
    encode_call(outbox_, request);
    if constexpr (std::is_void_v<Result>) {
      post();
    } else {
      Result result{};
      yoke::detail::deserialize<Malformed>(await_reply(), result);
      return result;
    }
  }

  /// Whether the server has yet to say how some calls went.
  [[nodiscard]] bool has_unanswered() {
    const std::scoped_lock lock(mutex_);
    return unanswered_ > 0;
  }

 private:
  using Clock = std::chrono::steady_clock;

  void post();
  ByteView await_reply();
  void flush();
  void flush_in_background();

  std::shared_ptr<Channel> channel_;
  std::unique_ptr<Channel> shared_memory_;
  std::shared_ptr<Traffic> traffic_;
  Inbox inbox_;
  Bytes outbox_;
  Clock::time_point last_sent_;
  int unanswered_ = 0;

  std::mutex mutex_;
  std::condition_variable woken_;
  bool is_watching_ = false;  ///< Whether the flusher is awake.
  bool is_ending_ = false;
  std::thread flusher_;
};

}  // namespace yoke::remote::detail
