#include <algorithm>
#include <optional>
#include <queue>
#include <utility>

#include <yoke/remote/policy/timetable.hpp>
#include <yoke/remote/policy/walk.hpp>
#include <yoke/remote/simulator/pool.hpp>
#include <yoke/remote/simulator/queue.hpp>

namespace yoke::remote::detail {
namespace {

/// The GPUs of a pool, with the calls of a round that walk.hpp needs.
class Pool {
 public:
  Pool(std::int64_t gpus, std::uint32_t reservations) : idle_(gpus), most_(reservations) {}

  void begin_round(double now) {
    now_ = now;
    made_ = 0;
    head_start_ = never;
    timetable_.reset();
  }

  [[nodiscard]] bool has_idle() const { return idle_ > 0; }
  [[nodiscard]] bool can_reserve() const { return made_ < most_; }

  [[nodiscard]] bool admits(const JobRequest& job) const {
    const double end = now_ + job.limit;
    if (job.gpus > idle_) return false;
    return timetable_ ? timetable_->can_spare(end, job.gpus)
                      : end <= head_start_ || job.gpus <= spare_;
  }

  void reserve_for(const JobRequest& job) {
    ++made_;
    if (most_ == 1) {  // It needs no walk over the running jobs.
      head_start_ = std::max(now_, ends_.time_of(job.gpus - idle_));
      spare_ = idle_ + ends_.count_by(head_start_) - job.gpus;
      return;
    }
    if (!timetable_) {
      timetable_.emplace(now_, idle_);
      for (const auto& [time, gpus] : ends_.counts()) {
        if (gpus > 0) timetable_->release(time, gpus);
      }
    }
    timetable_->reserve(timetable_->earliest(now_, job.limit, job.gpus), job.limit, job.gpus);
  }

  /// `end` is by the job's limit.
  void take(std::int64_t gpus, double end) {
    idle_ -= gpus;
    ends_.add(end, gpus);
    if (end > head_start_) spare_ -= gpus;
    if (timetable_) timetable_->hold(end, gpus);
  }

  void give_back(std::int64_t gpus, double end) {
    idle_ += gpus;
    ends_.add(end, -gpus);
  }

 private:
  std::int64_t idle_;
  ReadyCounter ends_;
  double now_ = 0;
  std::uint32_t most_;
  std::uint32_t made_ = 0;
  double head_start_ = never;
  std::int64_t spare_ = 0;  ///< At that time, beyond the head's.
  std::optional<Availability> timetable_;
};

}  // namespace

std::vector<double> starts_in_pool(std::span<const PooledJob> jobs, std::int64_t gpus,
                                   std::uint32_t reservations, const ProgressCallback& progress) {
  Queue queue(jobs.size(), [&](std::size_t job) {
    return JobRequest{.gpus = jobs[job].gpus, .limit = jobs[job].limit};
  });
  const auto next_submission = [&] {
    return queue.submitted() < jobs.size() ? jobs[queue.submitted()].submit : never;
  };
  using End = std::pair<double, std::size_t>;
  std::priority_queue<End, std::vector<End>, std::greater<>> ends;
  ends.emplace(never, 0);
  std::vector<double> starts(jobs.size());
  Pool pool(gpus, reservations);
  for (std::size_t started = 0; started < jobs.size();) {
    const double now = std::min(ends.top().first, next_submission());
    for (; ends.top().first == now; ends.pop()) {
      const std::size_t job = ends.top().second;
      pool.give_back(jobs[job].gpus, starts[job] + jobs[job].limit);
    }
    while (next_submission() == now) queue.submit();
    pool.begin_round(now);
    start_admitted(queue, pool, [&](std::size_t job) {
      queue.remove(job);
      starts[job] = now;
      pool.take(jobs[job].gpus, now + jobs[job].limit);
      ends.emplace(now + jobs[job].duration, job);
      if (started++ % 4096 == 0) yoke::detail::report(progress, {"jobs", started, jobs.size()});
    });
  }
  return starts;
}

}  // namespace yoke::remote::detail
