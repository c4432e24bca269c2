#include <algorithm>
#include <cmath>
#include <queue>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/detail/hash.hpp>
#include <yoke/remote/policy/job_mix.hpp>
#include <yoke/remote/policy/policy.hpp>
#include <yoke/remote/simulator/event_loop.hpp>
#include <yoke/remote/simulator/pool.hpp>
#include <yoke/remote/simulator/queue.hpp>

namespace yoke::remote {
namespace detail {
namespace {

using Fate = JobOutcome::Fate;
using Stage = Allocation::BorrowedGpu::Stage;

constexpr std::uint32_t max_nodes = 1'000'000;
constexpr std::uint32_t max_gpus_per_node = 1024;
constexpr std::uint64_t max_gpus = 10'000'000;
/// The largest time or cost, chosen so that no sum of their products is infinite.
constexpr double max_amount = 1e15;

bool is_from(double least, double value) { return value >= least && value <= max_amount; }

void check(const SimulateOptions& options) {
  const std::uint64_t gpus = std::uint64_t{options.nodes} * options.gpus_per_node;
  if (gpus == 0 || gpus > max_gpus || options.nodes > max_nodes ||
      options.gpus_per_node > max_gpus_per_node) {
    throw InputError(fmt::format(
        "cannot simulate {} nodes of {} GPUs; give 1 to {} nodes of 1 to {}, and at most {} in all",
        options.nodes, options.gpus_per_node, max_nodes, max_gpus_per_node, max_gpus));
  }
  if (!(options.opt_in >= 0 && options.opt_in <= 1)) {
    throw InputError(fmt::format("opt_in is {}; give a fraction from 0 to 1", options.opt_in));
  }
  if (options.reservations == 0) throw InputError("backfill needs at least one reservation");
  const Costs& costs = options.costs;
  if (!is_from(1, costs.remote_slowdown) || !is_from(1, costs.home_slowdown) ||
      !is_from(0, costs.migration_seconds)) {
    throw InputError(
        fmt::format("slowdowns must be from 1, and the pause from 0, to {:g}", max_amount));
  }
}

void check(const JobTrace& trace) {
  for (std::size_t index = 0; index < trace.jobs.size(); ++index) {
    const TracedJob& job = trace.jobs[index];
    if (is_from(0, job.submit) && is_from(0, job.duration) && is_from(0, job.limit.value_or(0))) {
      continue;
    }
    throw InputError(fmt::format(
        "job {} of the trace: its submit time, duration and limit must be from 0 to {:g}",
        index + 1, max_amount));
  }
}

Fate fate_of(const TracedJob& job, const SimulateOptions& options) {
  if (job.gpus == 0) return Fate::has_no_gpus;
  const bool fits = job.nodes == 0
                        ? job.gpus <= options.nodes * options.gpus_per_node
                        : job.nodes <= options.nodes && job.gpus <= options.gpus_per_node;
  return fits ? Fate::ran : Fate::too_large;
}

/// Figures for no job at all would pass for those of a cluster on which nobody waits.
void refuse_empty(const JobTrace& trace, const SimulateOptions& options) {
  std::size_t too_large = 0;
  for (const TracedJob& job : trace.jobs) {
    const Fate fate = fate_of(job, options);
    if (fate == Fate::ran) return;
    if (fate == Fate::too_large) ++too_large;
  }
  throw InputError(fmt::format(
      "no job of the trace can run, as {}; give --allow-empty if that is expected",
      too_large > 0 ? "all that have GPUs are too large for --nodes and --gpus-per-node"
                    : "none has a GPU (Slurm records GPUs only if AccountingStorageTRES in "
                      "slurm.conf lists gres/gpu)"));
}

/// The jobs that will run, in the order of their submission.
std::vector<std::size_t> order_of(const JobTrace& trace, const SimulateOptions& options) {
  std::vector<std::size_t> order;
  for (std::size_t job = 0; job < trace.jobs.size(); ++job) {
    if (fate_of(trace.jobs[job], options) == Fate::ran) order.push_back(job);
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t job) { return trace.jobs[job].submit; });
  return order;
}

JobRequest request_of(const JobTrace& trace, std::size_t index, const SimulateOptions& options) {
  const TracedJob& job = trace.jobs[index];
  JobRequest request;
  request.limit = job.limit.value_or(job.duration);
  request.nodes = std::max(job.nodes, 1U);
  request.gpus = job.gpus;
  if (job.nodes == 0 && job.gpus > options.gpus_per_node) {
    request.gpus = options.gpus_per_node;
    request.nodes = (job.gpus + request.gpus - 1) / request.gpus;
    request.fewer_on_last = (request.nodes * request.gpus) - job.gpus;
  }
  const double draw = static_cast<double>(yoke::detail::mix(index, 0) >> 11) * 0x1p-53;
  request.may_borrow = options.policy != Policy::fcfs && request.gpus > 1 && draw < options.opt_in;
  return request;
}

std::uint32_t reservations_of(const SimulateOptions& options) {
  return options.backfill ? options.reservations : 0;
}

/// The event loop. The policy decides from the jobs' limits; only this knows their durations.
class EventLoop {
 public:
  EventLoop(const JobTrace& trace, const SimulateOptions& options,
            const TransferCallback& on_transfer)
      : trace_(trace),
        options_(options),
        on_transfer_(on_transfer),
        order_(order_of(trace, options)),
        queue_(order_.size(),
               [&](std::size_t place) { return request_of(trace, order_[place], options); }),
        cluster_(std::vector(options.nodes, options.gpus_per_node),
                 options.policy == Policy::migrate) {
    result_.outcomes.reserve(trace.jobs.size());
    for (const TracedJob& job : trace.jobs) result_.outcomes.push_back({fate_of(job, options)});
  }

  Simulation run() && {
    while (result_.jobs < order_.size()) {
      now_ = std::min(next_event(), next_submission());
      // A migration that takes no time gives back its lender's GPU before anything starts.
      while (next_event() == now_) {
        while (next_event() == now_) handle_event();
        for (const MigrationHome& migration : cluster_.start_migrations()) migrate(migration);
      }
      while (next_submission() == now_) {
        mix_.add(queue_.request(queue_.submitted()).total_gpus());
        queue_.submit();
      }
      start_jobs();
      record_level();
    }
    sum_up();
    return std::move(result_);
  }

 private:
  struct Event {
    enum class Kind : std::uint8_t { arrival, end };

    double time = 0;
    Kind kind = Kind::end;
    JobId job = 0;
    /// Of an arrival, the loan that is home. Of an end, the job's migrations when it was foreseen.
    std::uint32_t number = 0;

    auto operator<=>(const Event&) const = default;
  };

  /// How far a job with loans has come.
  struct Borrower {
    double resumes = 0;  ///< From then on, it works at its present pace.
    double work_left = 0;
  };

  [[nodiscard]] double next_submission() const {
    const std::size_t place = queue_.submitted();
    return place < order_.size() ? trace_.jobs[order_[place]].submit : never;
  }

  /// Drops the ends that a migration has since moved.
  double next_event() {
    for (; !events_.empty(); events_.pop()) {
      const Event& event = events_.top();
      if (event.kind == Event::Kind::arrival ||
          event.number == result_.outcomes[event.job].migrations) {
        return event.time;
      }
    }
    return never;
  }

  void handle_event() {
    const Event event = events_.top();
    events_.pop();
    if (event.kind == Event::Kind::end) {
      finish(event.job);
    } else {
      lend(event.job, cluster_.allocation(event.job).loans[event.number].lender, -1);
      cluster_.arrive({.job = event.job, .loan = event.number});
    }
  }

  void start_jobs() {
    if (queue_.head() == queue_.end()) return;
    bool lends = options_.policy != Policy::fcfs;
    if (lends && options_.backfill && !options_.always_borrow && mix_.is_mostly_narrow()) {
      lends = false;
      result_.left_to_backfill = true;
    }
    SchedulingRound(cluster_, options_.costs, reservations_of(options_), now_)
        .run(queue_, lends,
             [&](std::size_t place, const Allocation& held) { return start(place, held); });
  }

  JobId start(std::size_t place, const Allocation& allocation) {
    queue_.remove(place);
    const std::size_t job = order_[place];
    for (const auto& [node, gpus] : allocation.own) take(job, node, gpus);
    for (const Allocation::BorrowedGpu& loan : allocation.loans) lend(job, loan.lender, 1);

    JobOutcome& outcome = result_.outcomes[job];
    outcome.start = now_;
    outcome.borrowed_gpus = static_cast<std::uint32_t>(allocation.loans.size());
    const double duration = trace_.jobs[job].duration;
    if (outcome.borrowed_gpus > 0) borrowers_[job] = {.resumes = now_, .work_left = duration};
    foresee_end(job, now_ + (duration * slowdown_of(outcome)));
    return job;
  }

  [[nodiscard]] double slowdown_of(const JobOutcome& outcome) const {
    if (outcome.borrowed_gpus == 0) return 1;
    const bool is_home = outcome.migrations == outcome.borrowed_gpus;
    return is_home ? options_.costs.home_slowdown : options_.costs.remote_slowdown;
  }

  void foresee_end(JobId job, double end) {
    result_.outcomes[job].end = end;
    events_.push({end, Event::Kind::end, job, result_.outcomes[job].migrations});
  }

  /// A job moves one GPU at a time, does no work meanwhile, and holds both ends of the move.
  void migrate(const MigrationHome& migration) {
    const JobId job = migration.job;
    JobOutcome& outcome = result_.outcomes[job];
    auto& [resumes, work_left] = borrowers_.at(job);
    const double worked = std::max(now_ - resumes, 0.0) / slowdown_of(outcome);
    work_left = std::max(work_left - worked, 0.0);
    resumes = std::max(resumes, now_) + options_.costs.migration_seconds;
    ++outcome.migrations;
    take(job, cluster_.allocation(job).loans[migration.loan].home, 1);
    events_.push({resumes, Event::Kind::arrival, job, migration.loan});
    foresee_end(job, resumes + (work_left * slowdown_of(outcome)));
  }

  void finish(JobId job) {
    const Allocation& allocation = cluster_.allocation(job);
    for (const auto& [node, gpus] : allocation.own) take(job, node, -std::int64_t{gpus});
    for (const Allocation::BorrowedGpu& loan : allocation.loans) {
      if (loan.stage != Stage::home) lend(job, loan.lender, -1);
      if (loan.stage != Stage::away) take(job, loan.home, -1);
    }
    borrowers_.erase(job);
    cluster_.remove(job);
    if (result_.jobs++ % 4096 == 0) {
      yoke::detail::report(options_.progress, {"jobs", result_.jobs, order_.size()});
    }
  }

  void take(JobId job, NodeId node, std::int64_t gpus) {
    held_ += gpus;
    if (on_transfer_) on_transfer_({now_, job, node, gpus});
  }

  void lend(JobId job, NodeId node, std::int64_t gpus) {
    lent_ += gpus;
    take(job, node, gpus);
  }

  void record_level() {
    std::vector<Simulation::Level>& levels = result_.levels;
    if (!levels.empty() && levels.back().time == now_) levels.pop_back();
    if (!levels.empty() && levels.back().held == held_ && levels.back().lent == lent_) return;
    levels.push_back({now_, static_cast<std::uint32_t>(held_), static_cast<std::uint32_t>(lent_)});
  }

  void sum_up() {
    if (order_.empty()) return;
    double waits = 0;
    double lifetimes = 0;
    for (const std::size_t job : order_) {
      waits += result_.outcomes[job].start - trace_.jobs[job].submit;
      lifetimes += result_.outcomes[job].end - trace_.jobs[job].submit;
      result_.optimistic |= !trace_.jobs[job].limit;
    }
    result_.optimistic &= options_.policy != Policy::fcfs || options_.backfill;
    result_.mean_wait = waits / static_cast<double>(order_.size());
    result_.mean_lifetime = lifetimes / static_cast<double>(order_.size());
    result_.makespan = now_ - trace_.jobs[order_.front()].submit;
    if (result_.makespan == 0) return;

    const std::vector<Simulation::Level>& levels = result_.levels;
    double gpu_seconds = 0;
    for (std::size_t next = 1; next < levels.size(); ++next) {
      gpu_seconds += levels[next - 1].held * (levels[next].time - levels[next - 1].time);
    }
    result_.gpu_occupancy =
        gpu_seconds / (result_.makespan * options_.nodes * options_.gpus_per_node);
  }

  const JobTrace& trace_;
  const SimulateOptions& options_;
  const TransferCallback& on_transfer_;
  std::vector<std::size_t> order_;
  Queue queue_;
  ClusterState cluster_;
  JobMix mix_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::unordered_map<JobId, Borrower> borrowers_;
  double now_ = 0;
  std::int64_t held_ = 0;
  std::int64_t lent_ = 0;
  Simulation result_;  ///< Its `jobs` are those that have ended so far.
};

}  // namespace

Simulation simulate_observed(const JobTrace& trace, const SimulateOptions& options,
                             const TransferCallback& on_transfer) {
  check(options);
  check(trace);
  if (!options.allow_empty) refuse_empty(trace, options);
  return EventLoop(trace, options, on_transfer).run();
}

}  // namespace detail

Simulation simulate(const JobTrace& trace, const SimulateOptions& options) {
  return detail::simulate_observed(trace, options, {});
}

std::vector<JobOutcome> simulate_pooled(const JobTrace& trace, const SimulateOptions& options) {
  detail::check(options);
  detail::check(trace);
  const std::vector<std::size_t> order = detail::order_of(trace, options);
  std::vector<detail::PooledJob> jobs;
  jobs.reserve(order.size());
  for (const std::size_t index : order) {
    const TracedJob& job = trace.jobs[index];
    jobs.push_back({job.submit, job.duration, job.limit.value_or(job.duration),
                    job.gpus * std::max(job.nodes, 1U)});
  }
  const std::vector<double> starts =
      detail::starts_in_pool(jobs, std::int64_t{options.nodes} * options.gpus_per_node,
                             detail::reservations_of(options), options.progress);
  std::vector<JobOutcome> outcomes;
  outcomes.reserve(trace.jobs.size());
  for (const TracedJob& job : trace.jobs) outcomes.push_back({detail::fate_of(job, options)});
  for (std::size_t place = 0; place < order.size(); ++place) {
    outcomes[order[place]].start = starts[place];
    outcomes[order[place]].end = starts[place] + jobs[place].duration;
  }
  return outcomes;
}

}  // namespace yoke::remote
