#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <yoke/remote/costs.hpp>
#include <yoke/remote/policy/cluster.hpp>
#include <yoke/remote/policy/request.hpp>
#include <yoke/remote/policy/reservation.hpp>
#include <yoke/remote/policy/timetable.hpp>
#include <yoke/remote/policy/walk.hpp>

/// Decides which jobs start, borrow and migrate, for both the broker and the simulator. The rules
/// are in docs/remote-policy.md.
namespace yoke::remote::detail {

/// The longest that a job with this limit can take with so many borrowed GPUs, whenever they come
/// home: what its time limit must grow to.
[[nodiscard]] double grown_limit(double limit, std::size_t loans, const Costs& costs);

/// Judges the waiting jobs at one instant.
class SchedulingRound {
 public:
  /// `reservations` is how many waiting jobs backfill protects, and 0 for no backfill.
  SchedulingRound(ClusterState& cluster, const Costs& costs, std::uint32_t reservations, double now)
      : cluster_(&cluster),
        costs_(costs),
        now_(now),
        most_(reservations),
        timetable_(cluster, now) {}
  SchedulingRound(const SchedulingRound&) = delete;
  SchedulingRound& operator=(const SchedulingRound&) = delete;
  ~SchedulingRound() = default;

  /// Starts the jobs of a queue, which walk.hpp describes. `start(place, allocation)` takes a job
  /// off the queue, and gives its id in the cluster. Unless `lends`, no job borrows.
  template <class Queue, class Start>
  void run(const Queue& queue, bool lends, Start start) {
    const auto start_at = [&](std::size_t place) {
      Allocation allocation = admit(queue.request(place)).value();
      const JobId job = start(place, std::as_const(allocation));
      add(job, std::move(allocation));
    };
    // Backfill has the first claim to every GPU, and borrowers get only what it leaves.
    while (true) {
      begin_pass(lends && most_ == 0 ? Pass::either : Pass::on_own);
      start_admitted(queue, *this, start_at);
      if (!lends || most_ == 0) return;
      begin_pass(Pass::on_loan);
      const std::size_t place = next_to_start(queue, *this, queue.head());
      if (place == queue.end()) return;
      start_at(place);
    }
  }

  [[nodiscard]] bool has_idle() const { return cluster_->idle() > 0; }
  /// Whether the job may start now. One that is refused would also be refused with a longer limit.
  [[nodiscard]] bool admits(const JobRequest& request) { return admit(request).has_value(); }
  [[nodiscard]] bool can_reserve() const { return made_ < most_; }
  /// From now on, admits only what does not delay this job, unless no nodes will ever fit it.
  void reserve_for(const JobRequest& request);

 private:
  /// How jobs may start during one walk along the queue.
  enum class Pass : std::uint8_t { on_own, on_loan, either };

  /// Drops the reservations.
  void begin_pass(Pass pass);
  void add(JobId job, Allocation allocation);

  /// What the job would hold if it may start now.
  [[nodiscard]] std::optional<Allocation> admit(const JobRequest& request);
  [[nodiscard]] std::optional<Allocation> admit_on_own(const JobRequest& request);
  [[nodiscard]] std::optional<Allocation> admit_on_loan(const JobRequest& request);
  /// Tries `place` without the head's reservation, if that gives a job which ends before it, and
  /// then with it.
  template <class Place>
  [[nodiscard]] std::optional<Allocation> around_head(const JobRequest& request, Place place);

  ClusterState* cluster_;
  Costs costs_;
  double now_;
  Pass pass_ = Pass::on_own;
  std::uint32_t most_;
  std::uint32_t made_ = 0;
  // A lone reservation names no nodes, which leaves more to backfill. Several are in the timetable.
  JobRequest head_;
  std::optional<Reservation> of_head_;
  Timetable timetable_;
};

struct Decisions {
  struct Start {
    std::size_t request = 0;  ///< Its place in the queue.
    /// If it has no loans, the job fits without our help.
    Allocation allocation;
  };

  std::vector<MigrationHome> migrations;
  std::vector<Start> starts;  ///< In the order in which they start.
};

/// One whole round: the migrations home, then the queue in order. With `reservations`, jobs may
/// pass those that have to wait. The jobs that start are added to the cluster, under ids that count
/// down from the largest.
[[nodiscard]] Decisions decide(ClusterState& cluster, std::span<const JobRequest> queue,
                               const Costs& costs, std::uint32_t reservations, double now);

}  // namespace yoke::remote::detail
