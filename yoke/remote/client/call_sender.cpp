#include <cstdio>
#include <string>
#include <utility>

#include <yoke/remote/client/call_sender.hpp>
#include <yoke/remote/wire/shared_memory.hpp>
#include <yoke/remote/wire/system.hpp>

namespace yoke::remote::detail {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_batch = 40us;
constexpr std::size_t largest_batch = 32 << 10;
/// About as many launches as a GPU's own queue holds. A move has to wait for them all.
constexpr int max_unanswered = 1024;

}  // namespace

CallSender::CallSender(std::shared_ptr<Channel> channel, std::shared_ptr<Traffic> traffic)
    : channel_(std::move(channel)),
      shared_memory_(accept_shared_memory(*channel_)),
      traffic_(std::move(traffic)),
      inbox_(shared_memory_ ? *shared_memory_ : *channel_),
      flusher_(start_quiet_thread([this] { flush_in_background(); })) {}

CallSender::~CallSender() {
  channel_->close();
  {
    const std::scoped_lock lock(mutex_);
    is_ending_ = true;
  }
  woken_.notify_one();
  flusher_.join();
}

void CallSender::post() {
  if (++unanswered_ == max_unanswered) {
    encode_call(outbox_, requests::Confirm{});
    await_reply();
  } else if (unanswered_ == 1 || outbox_.size() >= largest_batch ||
             Clock::now() - last_sent_ >= longest_batch) {
    flush();
  } else if (!std::exchange(is_watching_, true)) {
    woken_.notify_one();
  }
}

void CallSender::flush() {
  (shared_memory_ ? *shared_memory_ : *channel_).send(outbox_);
  if (shared_memory_) traffic_->sent += outbox_.size();
  outbox_.clear();
  if (outbox_.capacity() > 32 * largest_batch) outbox_.shrink_to_fit();
  last_sent_ = Clock::now();
}

ByteView CallSender::await_reply() {
  flush();
  unanswered_ = 0;
  ++traffic_->round_trips;
  const auto head = inbox_.next<ReplyHead>();
  const ByteView reply = inbox_.next(std::size_t{head.bytes} + head.printed_bytes);
  if (shared_memory_) traffic_->received += sizeof head + reply.size();
  // The program's own output, where CUDA would have put it.
  if (head.printed_bytes > 0) std::fwrite(&reply[head.bytes], 1, head.printed_bytes, stdout);
  if (head.error == 0) return reply.first(head.bytes);
  std::string cause;
  Decoder{reply.first(head.bytes)}(cause);
  throw CallError(head.error, cause);
}

/// Sends batches that no later call has flushed. The thread stays awake for a while after each,
/// since waking it costs the program a system call.
void CallSender::flush_in_background() {
  constexpr int naps = 50;
  std::unique_lock lock(mutex_);
  for (int idle = 0; !is_ending_; ++idle) {
    if (idle >= naps) {
      is_watching_ = false;
      woken_.wait(lock, [this] { return is_watching_ || is_ending_; });
      idle = 0;
    }
    lock.unlock();
    // While the program is in a call, it sends what there is itself.
    do {
      std::this_thread::sleep_for(longest_batch);
    } while (!lock.try_lock());
    if (outbox_.empty()) continue;
    idle = 0;
    try {
      flush();
    } catch (const LinkError&) {
      return;  // The program's next call finds the same.
    }
  }
}

}  // namespace yoke::remote::detail
