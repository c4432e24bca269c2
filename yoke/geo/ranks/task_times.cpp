#include <algorithm>

#include <yoke/geo/ranks/task_times.hpp>

namespace yoke::geo::detail {

void TaskTimes::add_round(std::span<const Trace::Task> tasks) {
  if (contention_ == Contention::none) {
    for (const Trace::Task& task : tasks) samples_.push_back(task.end - task.begin);
    return;
  }
  double busy = 0;
  if (contention_ == Contention::gpus) {
    const double first = std::ranges::min(tasks, {}, &Trace::Task::begin).begin;
    const double last = std::ranges::max(tasks, {}, &Trace::Task::end).end;
    busy = static_cast<double>(processors_) * (last - first);
  } else {
    for (const Trace::Task& task : tasks) busy += task.end - task.begin;
  }
  samples_.push_back(busy / static_cast<double>(tasks.size()));
}

double TaskTimes::seconds() const {
  std::vector<double> sorted = samples_;
  std::ranges::sort(sorted);
  return sorted[sorted.size() / 2];
}

}  // namespace yoke::geo::detail
