#pragma once

#include <cstdint>
#include <vector>

#include <yoke/remote/policy/cluster.hpp>
#include <yoke/remote/policy/request.hpp>

namespace yoke::remote::detail {

/// How many GPUs of one node are free at each time from now on, if jobs run to their limits.
class Availability {
 public:
  Availability() = default;
  /// `free` is negative if more GPUs are claimed than the node has.
  Availability(double now, std::int64_t free) : steps_{{.time = now, .free = free}} {}

  /// More are free from then on. Call it in order of time, before any other change.
  void release(double time, std::int64_t gpus);
  /// For a job that starts now.
  void hold(double until, std::int64_t gpus);
  void reserve(double from, double length, std::int64_t gpus);

  /// The first time, not before `from`, at which so many are free for so long. May be `never`.
  [[nodiscard]] double earliest(double from, double length, std::int64_t gpus) const;
  /// Whether the reservations that begin before `until` can do without so many.
  [[nodiscard]] bool can_spare(double until, std::int64_t gpus) const;

 private:
  struct Step {
    double time = 0;
    std::int64_t free = 0;
    bool begins_reservation = false;
  };

  /// The place of the step that begins at that time, which is made if there is none.
  std::size_t split_at(double time);

  std::vector<Step> steps_;
};

/// Reservations on particular nodes, as Slurm's backfill makes them. Each waiting job gets the
/// first time that the running jobs and the earlier reservations leave for it.
class Timetable {
 public:
  Timetable(const ClusterState& cluster, double now) : cluster_(&cluster), now_(now) {}

  /// False if no nodes will ever fit the job.
  bool reserve(const JobRequest& request);
  /// For a job that has just been added to the cluster.
  void add(const Allocation& allocation);

  /// Whether a job that starts now may have so many of the node's GPUs until then.
  [[nodiscard]] bool can_spare(NodeId node, std::uint32_t gpus, double until) const {
    const Availability* const reserved = find(node);
    return reserved == nullptr || reserved->can_spare(until, gpus);
  }

 private:
  [[nodiscard]] const Availability* find(NodeId node) const {
    return slots_.empty() || slots_[node] == no_node ? nullptr : &reserved_[slots_[node]];
  }
  Availability& availability_of(NodeId node);
  [[nodiscard]] double earliest_on(NodeId node, const JobRequest& request, std::uint32_t gpus,
                                   double from, double before = never) const;
  /// The first time by which each of `nodes` nodes could begin a share, though not all at once.
  [[nodiscard]] double earliest_of(std::uint32_t nodes, const JobRequest& request,
                                   std::uint32_t gpus, double from) const;
  bool reserve_one_node(const JobRequest& request);

  const ClusterState* cluster_;
  double now_;
  std::vector<Availability> reserved_;  ///< Only for the nodes that have a reservation.
  std::vector<NodeId> slots_;           ///< Each node's place among those, or no_node.
};

}  // namespace yoke::remote::detail
