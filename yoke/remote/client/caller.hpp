#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <type_traits>

#include <yoke/remote/wire/inbox.hpp>

namespace yoke::remote::detail {

/// The client's end of a channel of calls.
///
/// A call with no result is sent at once if the server may be idle. One that follows another
/// closely waits for company, as a system call costs as much as a launch, but never for long.
class Caller {
 public:
  /// `traffic` counts what goes by a shortcut, as the channel counts its own.
  Caller(std::shared_ptr<Channel> channel, std::shared_ptr<Traffic> traffic);
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller();

  template <auto method, class... Arguments>
  auto call(const Arguments&... arguments) {
    using Result = typename Call<method>::Result;
    const std::scoped_lock lock(mutex_);
    encode_call<method>(outbox_, arguments...);
    if constexpr (std::is_void_v<Result>) {
      post();
    } else {
      Result result{};
      Decoder decoder(await_reply());
      decoder(result);
      decoder.finish();
      return result;
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  void post();
  ByteView await_reply();
  void flush();
  void send_stragglers();

  std::shared_ptr<Channel> channel_;
  std::unique_ptr<Channel> shortcut_;
  std::shared_ptr<Traffic> traffic_;
  Inbox inbox_;
  Bytes outbox_;
  Clock::time_point last_sent_;
  int unanswered_ = 0;

  std::mutex mutex_;
  std::condition_variable roused_;
  bool is_watching_ = false;  ///< Whether the sweeper is awake.
  bool is_ending_ = false;
  std::thread sweeper_;
};

}  // namespace yoke::remote::detail
