#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include <yoke/remote/client/device.hpp>

namespace yoke::remote::detail {

/// Stream-ordered work that the host must do: a callback, a large copy over the network, or a wait
/// for another device's event. Each stream that has such tasks gets a thread, which runs them in
/// order, so streams and devices overlap as they do natively. Work that must follow a task is
/// queued behind it, and all other work goes straight to its device.
///
/// The error of a task becomes the pending error of its device.
class HostQueue {
 public:
  /// What a task is ordered with: a stream, an event, both, or a whole device.
  struct Dependency {
    std::optional<StreamHandle> stream;
    std::optional<EventHandle> event;
    VirtualDevice* device = nullptr;

    [[nodiscard]] VirtualDevice* owner() const {
      return stream ? stream->device : event ? event->device : device;
    }
  };

  /// Whether anything here must come before the subject's next work.
  [[nodiscard]] bool holds(const Dependency& dependency);
  /// Waits until nothing does. Then it throws the device's pending error, if there is one.
  void wait_for(const Dependency& dependency);
  /// The dependency must have a stream or an event.
  void defer(const Dependency& dependency, std::function<void()> work);

  /// Runs the work at once, unless it must follow a queued task.
  template <class Work>
  void submit(const Dependency& dependency, Work work) {
    if (holds(dependency)) return defer(dependency, std::move(work));
    work();
  }

  /// Whether this is one of the threads that call the program's callbacks.
  static bool is_own_thread();

 private:
  struct Task;
  using Tasks = std::vector<std::shared_ptr<Task>>;
  using Key = std::pair<VirtualDevice*, Id>;

  struct Task {
    Tasks after;
    std::function<void()> work;
    std::optional<Key> event;
    bool is_done = false;
  };

  struct StreamTasks {
    std::deque<std::shared_ptr<Task>> tasks;  ///< The first may be running.
    std::condition_variable filled;
  };

  [[nodiscard]] Tasks tasks_before(const Dependency& dependency) const;
  void await(std::unique_lock<std::mutex>& lock, const Tasks& tasks);
  void work_off(Key key);

  std::mutex mutex_;
  std::condition_variable finished_;
  /// Each has a thread. A task with no stream goes under its event's id.
  std::map<Key, StreamTasks> streams_;
  std::map<Key, std::shared_ptr<Task>> last_of_event_;
  std::atomic<std::size_t> unfinished_ = 0;
};

}  // namespace yoke::remote::detail
