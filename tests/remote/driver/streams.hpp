#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include <pthread.h>

#include "basics.hpp"

namespace fake {

using Clock = std::chrono::steady_clock;

/// One piece of a stream's work. It has no time until it is done.
struct Step {
  std::vector<std::shared_ptr<Step>> after;
  std::function<void()> work;
  Clock::time_point time;
};

using Mark = std::shared_ptr<Step>;

struct Stream {
  bool blocking = true;  ///< It and the legacy stream wait for each other.
  bool destroyed = false;
  std::deque<Mark> steps;
  std::condition_variable wake;
};

/// A context's streams. Each runs on a thread of its own, and starts late enough that whoever does
/// not wait for it sees stale memory. After one step has failed, the rest are skipped.
class Streams {
 public:
  Stream* legacy() const { return legacy_; }

  Stream* create(bool blocking) {
    const std::scoped_lock lock(mutex_);
    Stream* stream = streams_.emplace_back(std::make_unique<Stream>()).get();
    stream->blocking = blocking;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    std::thread([this, stream] { run(*stream); }).detach();
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return stream;
  }

  /// Its work goes on.
  void destroy(Stream* stream) {
    const std::scoped_lock lock(mutex_);
    require(stream != legacy_ && is_alive(stream), CUDA_ERROR_INVALID_HANDLE);
    stream->destroyed = true;
    stream->wake.notify_one();
  }

  Mark post(Stream* stream, std::function<void()> work, Mark after = nullptr) {
    const std::scoped_lock lock(mutex_);
    auto step = std::make_shared<Step>(marks_before(stream), std::move(work));
    if (after) step->after.push_back(std::move(after));
    stream->steps.push_back(step);
    stream->wake.notify_one();
    return step;
  }

  /// The steps that the stream's next one would follow.
  std::vector<Mark> ends_of(Stream* stream) {
    const std::scoped_lock lock(mutex_);
    return marks_before(stream);
  }

  std::vector<Mark> all_ends() {
    const std::scoped_lock lock(mutex_);
    return ends_where([](const Stream&) { return true; });
  }

  bool are_done(const std::vector<Mark>& marks) {
    const std::scoped_lock lock(mutex_);
    return all_done(marks);
  }

  void wait(const std::vector<Mark>& marks) {
    std::unique_lock lock(mutex_);
    progress_.wait(lock, [&] { return all_done(marks); });
  }

  CUresult fault() {
    const std::scoped_lock lock(mutex_);
    return fault_;
  }

 private:
  static constexpr std::chrono::microseconds delay{200};

  static bool all_done(const std::vector<Mark>& marks) {
    return std::ranges::all_of(marks, [](const Mark& m) { return m->time != Clock::time_point{}; });
  }

  bool is_alive(const Stream* stream) const {
    return std::ranges::any_of(streams_,
                               [&](auto& s) { return s.get() == stream && !s->destroyed; });
  }

  template <class Predicate>
  std::vector<Mark> ends_where(Predicate wanted) const {
    std::vector<Mark> marks;
    for (const auto& stream : streams_) {
      if (!stream->steps.empty() && wanted(*stream)) marks.push_back(stream->steps.back());
    }
    return marks;
  }

  std::vector<Mark> marks_before(const Stream* stream) const {
    require(is_alive(stream), CUDA_ERROR_INVALID_HANDLE);
    return ends_where([&](const Stream& other) {
      const bool one_is_legacy = stream == legacy_ || &other == legacy_;
      return &other == stream || (one_is_legacy && stream->blocking && other.blocking);
    });
  }

  static CUresult attempt(const Step& step) {
    try {
      if (step.work) step.work();
      return CUDA_SUCCESS;
    } catch (const Failure& failure) {
      return failure.code;
    }
  }

  void run(Stream& stream) {
    std::unique_lock lock(mutex_);
    while (!stream.steps.empty() || !stream.destroyed) {
      if (stream.steps.empty()) {
        stream.wake.wait(lock);
        lock.unlock();
        std::this_thread::sleep_for(delay);
        lock.lock();
        continue;
      }
      Step& step = *stream.steps.front();
      progress_.wait(lock, [&] { return all_done(step.after); });
      if (fault_ == CUDA_SUCCESS) {
        lock.unlock();
        const CUresult result = attempt(step);
        lock.lock();
        if (fault_ == CUDA_SUCCESS) fault_ = result;
      }
      step = {.time = Clock::now()};
      stream.steps.pop_front();
      progress_.notify_all();
    }
    std::erase_if(streams_, [&](const auto& each) { return each.get() == &stream; });
  }

  std::mutex mutex_;
  std::condition_variable progress_;
  std::vector<std::unique_ptr<Stream>> streams_;
  CUresult fault_ = CUDA_SUCCESS;
  Stream* legacy_ = create(true);
};

}  // namespace fake
