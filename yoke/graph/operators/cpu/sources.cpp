#include <algorithm>
#include <atomic>
#include <chrono>
#include <numeric>

#include <yoke/graph/operators/cpu/sources.hpp>

namespace yoke::graph::detail::cpu {
namespace {

/// With more slots than threads, one slow thread holds up the others less.
constexpr std::size_t slots_per_thread = 4;
/// Further slots are not worth more memory than this.
constexpr std::size_t spare_slot_bytes = std::size_t{256} << 20;
/// How long a slot has a thread in each round.
constexpr std::chrono::milliseconds slot_slice{12};

}  // namespace

SourceSchedule::SourceSchedule(const SourceRun& run, Vertex starts_per_job,
                               std::size_t search_bytes, std::size_t total_bytes)
    : run_(&run), starts_per_job_(starts_per_job) {
  const std::size_t jobs = (run.space.count + starts_per_job_ - 1) / starts_per_job_;
  const std::size_t room = run.device.memory().available();
  const std::size_t each = search_bytes + total_bytes;
  threads_ = std::clamp<std::size_t>(std::min(jobs, room / each), 1, run.device.threads());
  const std::size_t spare = std::min(room - std::min(room, threads_ * each), spare_slot_bytes);
  const std::size_t rows = std::min(jobs / threads_, 1 + spare / (threads_ * total_bytes + 1));
  slots_ = threads_ == 1 ? 1 : threads_ * std::clamp<std::size_t>(rows, 1, slots_per_thread);
}

SearchOutcome SourceSchedule::run(const Job& job) const {
  using Clock = std::chrono::steady_clock;
  const std::span<const SearchStart> starts(run_->space.starts, run_->space.count);
  std::vector<Offset> next(slots_);
  for (std::size_t slot = 0; slot < slots_; ++slot) next[slot] = slot * starts_per_job_;
  std::atomic<SearchOutcome> outcome = SearchOutcome::done;
  std::atomic<Offset> done = 0;

  const auto take_turn = [&](std::size_t slot) {
    const std::size_t thread = yoke::detail::worker();
    const Clock::time_point end = Clock::now() + slot_slice * slots_per_thread * threads_ / slots_;
    Offset first = next[slot];
    Offset finished = 0;
    while (first < starts.size() && outcome == SearchOutcome::done) {
      const auto ours = starts.subspan(first, std::min(starts_per_job_, starts.size() - first));
      const SearchOutcome result = job(thread, slot, ours);
      if (result != SearchOutcome::done) outcome = result;
      finished += ours.size();
      first += slots_ * starts_per_job_;
      if (Clock::now() > end) break;
    }
    next[slot] = first;
    done += finished;
  };
  for (run_->report(0); done < starts.size(); run_->report(done)) {
    yoke::detail::for_each_task(static_cast<int>(threads_), slots_, take_turn);
    if (outcome != SearchOutcome::done) break;
  }
  return outcome;
}

}  // namespace yoke::graph::detail::cpu
