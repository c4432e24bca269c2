#include <algorithm>
#include <limits>
#include <set>
#include <tuple>
#include <utility>

#include <yoke/remote/policy/policy.hpp>

namespace yoke::remote::detail {
namespace {

/// A gain of less than this is rounding.
constexpr double least_gain = 1e-6;

/// The reservations that a job which starts now must respect.
struct Reserved {
  Reservation* of_head = nullptr;
  const Timetable* timetable = nullptr;
  double until = 0;  ///< The job is over by then.

  /// Takes GPUs of a node, beyond those that the job has taken, if all can spare them.
  [[nodiscard]] bool take(NodeId node, std::uint32_t taken, std::uint32_t gpus) const {
    if (!timetable->can_spare(node, taken + gpus, until)) return false;
    if (of_head == nullptr) return true;
    if (!of_head->can_spare(node, taken, gpus)) return false;
    of_head->spare(node, taken, gpus);
    return true;
  }
};

/// The lowest-numbered nodes that fit.
std::optional<Allocation> place_on_own(const ClusterState& cluster, const JobRequest& request,
                                       const Reserved& reserved) {
  Allocation allocation;
  NodeId from = 0;
  while (allocation.own.size() < request.nodes) {
    const std::uint32_t gpus = request.gpus_at(allocation.own.size());
    const NodeId node = cluster.next_with_idle(gpus, from);
    if (node == no_node) return std::nullopt;
    from = node + 1;
    const bool is_chosen =
        gpus < request.gpus &&
        std::ranges::binary_search(allocation.own, node, {}, &Allocation::Share::node);
    if (is_chosen || !allows(request.may_host, node) || !reserved.take(node, 0, gpus)) continue;
    allocation.own.push_back({.node = node, .gpus = gpus});
    // A smaller share may fit on a node that was passed over.
    if (request.gpus_at(allocation.own.size()) < gpus) from = 0;
  }
  return allocation;
}

/// Chooses the nodes on which the job would be home soonest, and of those the ones with most idle
/// GPUs. It lists what they lack as loans, whose `until` is when the node expects to have that GPU.
bool choose_hosts(const ClusterState& cluster, const JobRequest& request, const Reserved& reserved,
                  Allocation& allocation) {
  const auto ready_at = [&](NodeId node, std::uint32_t gpus) {
    return cluster.migrates() ? cluster.ready_at(node, gpus) : never;
  };
  std::vector<std::tuple<double, std::uint32_t, NodeId>> heap;
  heap.reserve(cluster.nodes_with_idle(1));
  for (NodeId node = 0; (node = cluster.next_with_idle(1, node)) != no_node; ++node) {
    const std::uint32_t lacking = request.gpus - std::min(request.gpus, cluster.idle(node));
    heap.emplace_back(ready_at(node, request.gpus), lacking, node);
  }
  std::ranges::make_heap(heap, std::greater());
  for (; !heap.empty() && allocation.own.size() < request.nodes; heap.pop_back()) {
    std::ranges::pop_heap(heap, std::greater());
    const NodeId node = std::get<2>(heap.back());
    const std::uint32_t wanted = request.gpus_at(allocation.own.size());
    const std::uint32_t own = std::min(wanted, cluster.idle(node));
    if (cluster.gpus(node) < wanted || !allows(request.may_host, node) ||
        !reserved.take(node, 0, cluster.migrates() ? wanted : own)) {
      continue;
    }
    allocation.own.push_back({.node = node, .gpus = own});
    for (std::uint32_t gpus = own + 1; gpus <= wanted; ++gpus) {
      allocation.loans.push_back({.home = node, .until = ready_at(node, gpus)});
    }
  }
  return allocation.own.size() == request.nodes;
}

/// Those with fewest idle GPUs, which leaves the wider gaps whole. One of the job's nodes may lend
/// to another.
bool choose_lenders(const ClusterState& cluster, const JobRequest& request,
                    const Reserved& reserved, Allocation& allocation) {
  std::ranges::sort(allocation.own, {}, &Allocation::Share::node);
  auto loan = allocation.loans.begin();
  for (std::uint32_t idle = 1; idle <= cluster.largest_node(); ++idle) {
    for (NodeId node = 0; (node = cluster.next_with_exactly(idle, node)) != no_node; ++node) {
      if (!allows(request.may_lend, node)) continue;
      const auto share =
          std::ranges::lower_bound(allocation.own, node, {}, &Allocation::Share::node);
      std::uint32_t taken = share != allocation.own.end() && share->node == node ? share->gpus : 0;
      for (; loan != allocation.loans.end() && taken < idle && reserved.take(node, taken, 1);
           ++taken) {
        (loan++)->lender = node;
      }
      if (loan == allocation.loans.end()) return true;
    }
  }
  return false;
}

/// How long `limit` seconds of work take, less the pauses, if the last loan is away for so long.
double running_time(double limit, double away, const Costs& costs) {
  const double remote_work = std::min(limit, std::max(away, 0.0) / costs.remote_slowdown);
  return (remote_work * costs.remote_slowdown) + ((limit - remote_work) * costs.home_slowdown);
}

/// Turns the times at which the loans expect to be called home into the latest at which they and
/// the job end. Returns the end that the job expects.
double schedule(Allocation& allocation, double limit, const Costs& costs, bool migrates,
                double now) {
  double last_call = now;
  double expected_pauses = 0;
  for (const Allocation::BorrowedGpu& loan : allocation.loans) {
    last_call = std::max(last_call, loan.until);
    if (loan.until < now + (limit * costs.remote_slowdown)) {
      expected_pauses += costs.migration_seconds;
    }
  }
  const double running = running_time(limit, last_call - now, costs);
  allocation.end = now + running;
  double pauses = 0;
  if (migrates) {
    // Neighbours that end early may call every loan home, and at once.
    pauses = static_cast<double>(allocation.loans.size()) * costs.migration_seconds;
    allocation.end = now + std::max(running, limit * costs.home_slowdown) + pauses;
  }
  for (Allocation::BorrowedGpu& loan : allocation.loans) {
    loan.until = std::min(allocation.end, std::max(loan.until, now) + pauses);
  }
  return now + running + expected_pauses;
}

/// The broker's queue. Jobs that no nodes will ever fit are not in it, as they hold up no other.
class ListedQueue {
 public:
  ListedQueue(ClusterState& cluster, std::span<const JobRequest> requests, double now)
      : requests_(requests) {
    for (std::size_t place = 0; place < end(); ++place) {
      if (Reservation(cluster, requests[place], now).time() != never) waiting_.insert(place);
    }
    waiting_.insert(end());
  }

  void remove(std::size_t place) { waiting_.erase(place); }

  [[nodiscard]] std::size_t head() const { return *waiting_.begin(); }
  [[nodiscard]] std::size_t next(std::size_t place) const { return *waiting_.upper_bound(place); }
  [[nodiscard]] std::size_t end() const { return requests_.size(); }
  [[nodiscard]] const JobRequest& request(std::size_t place) const { return requests_[place]; }

  template <class Test>
  [[nodiscard]] std::size_t first_from(std::size_t place, Test admits) const {
    while (place != end() && !admits(request(place))) place = next(place);
    return place;
  }

 private:
  std::span<const JobRequest> requests_;
  std::set<std::size_t> waiting_;
};

}  // namespace

double grown_limit(double limit, std::size_t loans, const Costs& costs) {
  return (limit * std::max(costs.remote_slowdown, costs.home_slowdown)) +
         (static_cast<double>(loans) * costs.migration_seconds);
}

void SchedulingRound::reserve_for(const JobRequest& request) {
  if (most_ > 1) {
    if (timetable_.reserve(request)) ++made_;
    return;
  }
  head_ = request;
  if (of_head_.emplace(*cluster_, head_, now_).time() == never) return of_head_.reset();
  ++made_;
}

void SchedulingRound::begin_pass(Pass pass) {
  pass_ = pass;
  made_ = 0;
  of_head_.reset();
  timetable_ = Timetable(*cluster_, now_);
}

void SchedulingRound::add(JobId job, Allocation allocation) {
  timetable_.add(allocation);
  cluster_->add(job, std::move(allocation));
  if (of_head_) of_head_.emplace(*cluster_, head_, now_);
}

std::optional<Allocation> SchedulingRound::admit(const JobRequest& request) {
  if (std::cmp_greater(request.total_gpus(), cluster_->idle()) ||
      cluster_->nodes_with_idle(1) < request.nodes) {
    return std::nullopt;
  }
  if (pass_ != Pass::on_loan) {
    if (auto allocation = admit_on_own(request)) return allocation;
  }
  const bool may_borrow = pass_ != Pass::on_own && request.may_borrow && request.gpus > 1;
  return may_borrow ? admit_on_loan(request) : std::nullopt;
}

template <class Place>
std::optional<Allocation> SchedulingRound::around_head(const JobRequest& request, Place place) {
  if (!of_head_) return place(nullptr);
  if (now_ + request.limit <= of_head_->time()) {
    std::optional<Allocation> allocation = place(nullptr);
    if (allocation && allocation->end <= of_head_->time()) return allocation;
  }
  Reservation draft = *of_head_;
  return place(&draft);
}

std::optional<Allocation> SchedulingRound::admit_on_own(const JobRequest& request) {
  const std::uint32_t full_nodes = request.nodes - (request.fewer_on_last > 0 ? 1 : 0);
  if (cluster_->nodes_with_idle(request.gpus) < full_nodes) return std::nullopt;
  const double end = now_ + request.limit;
  return around_head(request, [&](Reservation* of_head) {
    auto allocation = place_on_own(*cluster_, request, {of_head, &timetable_, end});
    if (allocation) allocation->end = end;
    return allocation;
  });
}

std::optional<Allocation> SchedulingRound::admit_on_loan(const JobRequest& request) {
  // The jobs before it in the queue can only add to this wait, so the gain is not overstated.
  const double own_start = Reservation(*cluster_, request, now_).time();
  if (own_start == now_ || own_start == never) return std::nullopt;
  const auto most_loans = static_cast<std::size_t>(request.total_gpus() - request.nodes);
  const double latest_end = now_ + grown_limit(request.limit, most_loans, costs_);
  return around_head(request, [&](Reservation* of_head) -> std::optional<Allocation> {
    const Reserved reserved{of_head, &timetable_, latest_end};
    Allocation allocation;
    if (!choose_hosts(*cluster_, request, reserved, allocation) ||
        !choose_lenders(*cluster_, request, reserved, allocation)) {
      return std::nullopt;
    }
    const double end = schedule(allocation, request.limit, costs_, cluster_->migrates(), now_);
    if (end + least_gain >= own_start + request.limit) return std::nullopt;
    return allocation;
  });
}

Decisions decide(ClusterState& cluster, std::span<const JobRequest> queue, const Costs& costs,
                 std::uint32_t reservations, double now) {
  Decisions decisions;
  decisions.migrations = cluster.start_migrations();
  ListedQueue waiting(cluster, queue, now);
  SchedulingRound(cluster, costs, reservations, now)
      .run(waiting, true, [&](std::size_t place, const Allocation& allocation) {
        waiting.remove(place);
        decisions.starts.push_back({.request = place, .allocation = allocation});
        return std::numeric_limits<JobId>::max() - place;
      });
  return decisions;
}

}  // namespace yoke::remote::detail
