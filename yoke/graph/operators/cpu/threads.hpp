#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <functional>
#include <vector>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/core/types.hpp>

namespace yoke::graph::detail::cpu {

/// Splits work into tasks for the CPU's threads.
class Threads {
 public:
  /// Up to this many tasks go to the same threads from one step to the next. Consecutive steps of a
  /// deep search touch the same lines of memory, which then stay in one core's cache.
  static constexpr Offset few_tasks = 64;

  explicit Threads(int count) : count_(count) {}

  [[nodiscard]] int count() const { return count_; }

  /// How many tasks to make of so many vertices or edges. It does not depend on the threads, so
  /// sums that are taken by task round the same way on every machine.
  static Offset tasks_for(Offset work) {
    if (work < worth_waking) return 1;
    return std::clamp(work / least_of_many_tasks, std::min(few_tasks, work / least_task),
                      max_tasks);
  }

  /// The tasks for a walk of so many members and edges. With follow-ups even a short walk is worth
  /// sharing, but each task also does some of its neighbours' work, so they should be few.
  [[nodiscard]] Offset tasks_for_walk(Offset work) const {
    if (!follows_up || tasks_for(work) > few_tasks) return tasks_for(work);
    const Offset most = std::min<Offset>(few_tasks, 4 * count_ - 3);
    return std::clamp<Offset>(work / least_followed_task, 1, most);
  }

  /// Calls body(t) for each t below `tasks`. An exception is thrown again on the caller's thread.
  template <class Body>
  void run(Offset tasks, Body body) const {
    if (tasks > few_tasks) return yoke::detail::for_each_task(count_, tasks, body);
    const Offset threads = std::min<Offset>(count_, tasks);
    Claims claims{tasks < few_tasks ? ~std::uint64_t{0} << tasks : 0};
    yoke::detail::for_each_task(static_cast<int>(threads), tasks, [&, this](Offset /*ticket*/) {
      const Offset task = take_from(yoke::detail::worker() * tasks / threads, claims.taken);
      body(task);
      if (after_each_of_few) after_each_of_few(task, tasks);
    });
  }

  /// Combines body(t) over the tasks, in their order.
  template <class T, class Rule, class Body>
  T reduce(Offset tasks, Rule rule, Body body) const {
    struct Slot {
      T value;  // Not a bare T, as threads cannot share a vector<bool>.
    };
    std::vector<Slot> results(tasks);
    run(tasks, [&](Offset task) { results[task].value = body(task); });
    T total = Rule::template identity<T>();
    for (const Slot& result : results) total = rule(total, result.value);
    return total;
  }

  /// While it is set, each of `few_tasks` or fewer ends by calling this with its number and theirs.
  std::function<void(Offset, Offset)> after_each_of_few;
  bool follows_up = false;

 private:
  /// All threads write this, and it lies on the caller's stack among the functions that they read
  /// at every arc. So it needs lines of the cache to itself.
  struct alignas(128) Claims {
    std::atomic<std::uint64_t> taken;
  };

  /// Claims the first task from `home` on, going round, whose bit is clear. There must be one.
  static Offset take_from(Offset home, std::atomic<std::uint64_t>& taken) {
    for (Offset task = home;;
         task = (task + std::countr_one(std::rotr(taken.load(), static_cast<int>(task)))) %
                few_tasks) {
      const std::uint64_t bit = std::uint64_t{1} << task;
      if ((taken.fetch_or(bit) & bit) == 0) return task;
    }
  }

  static constexpr Offset worth_waking = 2048;
  static constexpr Offset least_task = 512;
  static constexpr Offset least_followed_task = 96;
  /// Claiming a task takes a line of memory from another core, so many tasks must each be larger.
  static constexpr Offset least_of_many_tasks = 8192;
  static constexpr Offset max_tasks = 2048;

  int count_;
};

/// Where one of `tasks` nearly equal segments of `size` things begins.
inline Offset task_begin(Offset task, Offset tasks, Offset size) {
  return size / tasks * task + std::min(task, size % tasks);
}

}  // namespace yoke::graph::detail::cpu
