#include <algorithm>
#include <chrono>

#include <yoke/remote/client/host_queue.hpp>
#include <yoke/remote/wire/system.hpp>

namespace yoke::remote::detail {
namespace {

/// A stream's thread ends when it has had nothing to do for this long.
constexpr std::chrono::seconds longest_idle{1};

thread_local bool on_own_thread = false;

void run_task(const std::function<void()>& work, VirtualDevice& device) {
  try {
    work();
  } catch (const CallError& error) {
    device.pending_error().keep(error);
  } catch (const std::exception& error) {
    tell_user(error.what());
    device.pending_error().keep(CallError(cudaErrorUnknown, error.what()));
  }
}

}  // namespace

bool HostQueue::is_own_thread() { return on_own_thread; }

HostQueue::Tasks HostQueue::tasks_before(const Dependency& dependency) const {
  const auto comes_first = [&](const Key& key) {
    const std::optional<StreamHandle>& own = dependency.stream;
    if (key.first == dependency.device) return true;
    if (!own || own->device != key.first) return false;
    const bool one_is_legacy = own->id == 0 || key.second == 0;
    return own->id == key.second ||
           (one_is_legacy && is_blocking(own->id) && is_blocking(key.second));
  };
  Tasks tasks;
  for (const auto& [key, stream] : streams_) {
    if (!stream.tasks.empty() && comes_first(key)) tasks.push_back(stream.tasks.back());
  }
  if (dependency.event) {
    const auto last = last_of_event_.find({dependency.event->device, dependency.event->id});
    if (last != last_of_event_.end()) tasks.push_back(last->second);
  }
  return tasks;
}

void HostQueue::await(std::unique_lock<std::mutex>& lock, const Tasks& tasks) {
  finished_.wait(lock, [&] {
    return std::ranges::all_of(tasks, [](const auto& task) { return task->is_done; });
  });
}

bool HostQueue::holds(const Dependency& dependency) {
  if (unfinished_ == 0) return false;
  const std::scoped_lock lock(mutex_);
  return !tasks_before(dependency).empty();
}

void HostQueue::wait_for(const Dependency& dependency) {
  if (unfinished_ != 0) {
    std::unique_lock lock(mutex_);
    await(lock, tasks_before(dependency));
  }
  dependency.owner()->pending_error().report();
}

void HostQueue::defer(const Dependency& dependency, std::function<void()> work) {
  const Key key{dependency.owner(),
                dependency.stream ? dependency.stream->id : dependency.event->id};
  const std::scoped_lock lock(mutex_);
  if (!streams_.contains(key)) start_quiet_thread([this, key] { work_off(key); }).detach();
  StreamTasks& stream = streams_[key];
  const auto task = std::make_shared<Task>(tasks_before(dependency), std::move(work));
  if (dependency.event) {
    task->event = {dependency.event->device, dependency.event->id};
    last_of_event_[*task->event] = task;
  }
  stream.tasks.push_back(task);
  ++unfinished_;
  stream.filled.notify_one();
}

void HostQueue::work_off(Key key) {
  on_own_thread = true;
  std::unique_lock lock(mutex_);
  StreamTasks& stream = streams_[key];
  while (stream.filled.wait_for(lock, longest_idle, [&] { return !stream.tasks.empty(); })) {
    const std::shared_ptr<Task> task = stream.tasks.front();
    await(lock, std::exchange(task->after, {}));
    lock.unlock();
    run_task(std::exchange(task->work, {}), *key.first);
    lock.lock();
    task->is_done = true;
    if (task->event && last_of_event_.at(*task->event) == task) last_of_event_.erase(*task->event);
    stream.tasks.pop_front();
    --unfinished_;
    finished_.notify_all();
  }
  streams_.erase(key);
}

}  // namespace yoke::remote::detail
