#include <algorithm>

#include <yoke/remote/client/backlog.hpp>
#include <yoke/remote/wire/system.hpp>

namespace yoke::remote::detail {
namespace {

thread_local bool on_own_thread = false;

}  // namespace

bool Backlog::is_own_thread() { return on_own_thread; }

std::uint64_t Backlog::last_before(const Subject& subject) const {
  std::uint64_t last = 0;
  const auto follow = [&](const Device* device, Kind kind, Id id) {
    const auto found = last_of_.find({device, kind, id});
    if (found != last_of_.end()) last = std::max(last, found->second);
  };
  follow(subject.device, Kind::device, 0);
  if (subject.event) follow(subject.event->device, Kind::event, subject.event->id);
  if (const std::optional<Stream>& stream = subject.stream) {
    follow(stream->device, Kind::stream, stream->id);
    if (is_blocking(stream->id)) {
      follow(stream->device, stream->id == 0 ? Kind::blocking_streams : Kind::stream, 0);
    }
  }
  return last;
}

bool Backlog::holds(const Subject& subject) {
  if (is_quiet_) return false;
  const std::scoped_lock lock(mutex_);
  return last_before(subject) > done_;
}

void Backlog::wait_for(const Subject& subject) {
  if (is_quiet_) return;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this, last = last_before(subject)] { return done_ >= last; });
  is_quiet_ = done_ == queued_;
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Backlog::defer(const Subject& subject, std::function<void()> work) {
  const std::scoped_lock lock(mutex_);
  if (queued_ == 0) start_quiet_thread([this] { work_off(); }).detach();
  queue_.push_back(std::move(work));
  ++queued_;
  is_quiet_ = false;
  if (subject.event) last_of_[{subject.event->device, Kind::event, subject.event->id}] = queued_;
  if (const std::optional<Stream>& stream = subject.stream) {
    last_of_[{stream->device, Kind::stream, stream->id}] = queued_;
    last_of_[{stream->device, Kind::device, 0}] = queued_;
    if (is_blocking(stream->id)) last_of_[{stream->device, Kind::blocking_streams, 0}] = queued_;
  }
  changed_.notify_all();
}

void Backlog::work_off() {
  on_own_thread = true;
  for (std::unique_lock lock(mutex_);;) {
    changed_.wait(lock, [this] { return !queue_.empty(); });
    const std::function<void()> work = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    std::exception_ptr failure;
    try {
      work();
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    lock.lock();
    if (!failure_) failure_ = failure;
    if (++done_ == queued_) last_of_.clear();
    is_quiet_ = done_ == queued_ && !failure_;
    changed_.notify_all();
  }
}

}  // namespace yoke::remote::detail
