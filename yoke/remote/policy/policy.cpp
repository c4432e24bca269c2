#include <algorithm>
#include <limits>
#include <utility>

#include <yoke/remote/policy/policy.hpp>

namespace yoke::remote::detail {
namespace {

/// A gain of less than this is rounding.
constexpr double least_gain = 1e-6;

/// Takes GPUs of a node if all the reservations can spare them.
bool take(std::span<Reservation> reservations, NodeId node, std::uint32_t taken,
          std::uint32_t gpus) {
  for (const Reservation& reservation : reservations) {
    if (!reservation.can_spare(node, taken, gpus)) return false;
  }
  for (Reservation& reservation : reservations) reservation.spare(node, taken, gpus);
  return true;
}

/// The lowest-numbered nodes that fit.
std::optional<Holding> place_on_own(const Cluster& cluster, const Request& request,
                                    std::span<Reservation> reservations) {
  Holding holding;
  NodeId from = 0;
  while (holding.own.size() < request.nodes) {
    const std::uint32_t gpus = request.gpus_at(holding.own.size());
    const NodeId node = cluster.next_with_idle(gpus, from);
    if (node == no_node) return std::nullopt;
    from = node + 1;
    const bool is_chosen = gpus < request.gpus &&
                           std::ranges::binary_search(holding.own, node, {}, &Holding::Share::node);
    if (is_chosen || !allows(request.may_host, node) || !take(reservations, node, 0, gpus))
      continue;
    holding.own.push_back({.node = node, .gpus = gpus});
    // A smaller share may fit on a node that was passed over.
    if (request.gpus_at(holding.own.size()) < gpus) from = 0;
  }
  return holding;
}

/// Chooses the nodes with most idle GPUs, so as to borrow fewest, and lists what they lack as loans
/// whose `until` is when the node expects to have that GPU.
bool choose_hosts(const Cluster& cluster, const Request& request,
                  std::span<Reservation> reservations, Holding& holding) {
  for (std::uint32_t idle = request.gpus; idle > 0; --idle) {
    const auto next = [&](NodeId from) {
      return idle == request.gpus ? cluster.next_with_idle(idle, from)
                                  : cluster.next_with_exactly(idle, from);
    };
    for (NodeId node = next(0); node != no_node; node = next(node + 1)) {
      const std::uint32_t wanted = request.gpus_at(holding.own.size());
      const std::uint32_t own = std::min(wanted, idle);
      if (cluster.gpus(node) < wanted || !allows(request.may_host, node) ||
          !take(reservations, node, 0, cluster.migrates() ? wanted : own)) {
        continue;
      }
      holding.own.push_back({.node = node, .gpus = own});
      for (std::uint32_t gpus = own + 1; gpus <= wanted; ++gpus) {
        const double until = cluster.migrates() ? cluster.ready_at(node, gpus) : never;
        holding.loans.push_back({.home = node, .until = until});
      }
      if (holding.own.size() == request.nodes) return true;
    }
  }
  return false;
}

/// The lowest-numbered that have any idle GPU. One of the job's nodes may lend to another.
bool choose_lenders(const Cluster& cluster, const Request& request,
                    std::span<Reservation> reservations, Holding& holding) {
  std::ranges::sort(holding.own, {}, &Holding::Share::node);
  auto loan = holding.loans.begin();
  for (NodeId from = 0; loan != holding.loans.end();) {
    const NodeId node = cluster.next_with_idle(1, from);
    if (node == no_node) return false;
    from = node + 1;
    if (!allows(request.may_lend, node)) continue;
    const auto share = std::ranges::lower_bound(holding.own, node, {}, &Holding::Share::node);
    std::uint32_t taken = share != holding.own.end() && share->node == node ? share->gpus : 0;
    while (loan != holding.loans.end() && taken < cluster.idle(node) &&
           take(reservations, node, taken, 1)) {
      ++taken;
      (loan++)->lender = node;
    }
  }
  return true;
}

/// How long `limit` seconds of work take, less the pauses, if the last loan is away for so long.
double running_time(double limit, double away, const Costs& costs) {
  const double remote_work = std::min(limit, std::max(away, 0.0) / costs.remote_slowdown);
  return (remote_work * costs.remote_slowdown) + ((limit - remote_work) * costs.home_slowdown);
}

/// Turns the times at which the loans expect to be called home into the latest at which they and
/// the job end. Returns the end that the job expects.
double schedule(Holding& holding, double limit, const Costs& costs, bool migrates, double now) {
  double last_call = now;
  double expected_pauses = 0;
  for (const Holding::Loan& loan : holding.loans) {
    last_call = std::max(last_call, loan.until);
    if (loan.until < now + (limit * costs.remote_slowdown)) {
      expected_pauses += costs.migration_seconds;
    }
  }
  const double running = running_time(limit, last_call - now, costs);
  holding.end = now + running;
  double pauses = 0;
  if (migrates) {
    // Neighbours that end early may call every loan home, and at once.
    pauses = static_cast<double>(holding.loans.size()) * costs.migration_seconds;
    holding.end = now + std::max(running, limit * costs.home_slowdown) + pauses;
  }
  for (Holding::Loan& loan : holding.loans) {
    loan.until = std::min(holding.end, std::max(loan.until, now) + pauses);
  }
  return now + running + expected_pauses;
}

}  // namespace

double grown_limit(double limit, std::size_t loans, const Costs& costs) {
  return (limit * std::max(costs.remote_slowdown, costs.home_slowdown)) +
         (static_cast<double>(loans) * costs.migration_seconds);
}

std::optional<Holding> Round::admit(const Request& request) {
  if (std::cmp_greater(request.total_gpus(), cluster_->idle()) ||
      cluster_->nodes_with_idle(1) < request.nodes) {
    return std::nullopt;
  }
  if (auto holding = admit_on_own(request)) return holding;
  return request.may_borrow && request.gpus > 1 ? admit_on_loan(request) : std::nullopt;
}

bool Round::reserve_for(const Request& head) {
  reservations_.clear();
  const Reservation to_own = Reservation::to_own(*cluster_, head, now_);
  if (to_own.time() == never) return false;
  if (head.may_borrow && head.gpus > 1) {
    // Its nodes are not known yet, so suppose that it would move once, when it could have started.
    const Reservation to_borrow = Reservation::to_borrow(*cluster_, head, now_);
    const double sooner = to_own.time() - to_borrow.time();
    double running = head.limit * costs_.remote_slowdown;
    if (cluster_->migrates() && sooner < running) {
      running = running_time(head.limit, sooner, costs_) + costs_.migration_seconds;
    }
    if (running + least_gain < sooner + head.limit) reservations_.push_back(to_borrow);
  }
  reservations_.push_back(to_own);
  return true;
}

template <class Place>
std::optional<Holding> Round::around_reservations(std::span<const Reservation> reservations,
                                                  const Request& request, Place place) {
  for (auto next = reservations.begin();; ++next) {
    const bool is_last = next == reservations.end();
    if (is_last || now_ + request.limit <= next->time()) {
      drafts_.assign(reservations.begin(), next);
      std::optional<Holding> holding = place(drafts_);
      if (is_last || (holding && holding->end <= next->time())) return holding;
    }
    if (!next->can_spare(request.total_gpus())) return std::nullopt;
  }
}

std::optional<Holding> Round::admit_on_own(const Request& request) {
  const std::uint32_t full_nodes = request.nodes - (request.fewer_on_last > 0 ? 1 : 0);
  if (cluster_->nodes_with_idle(request.gpus) < full_nodes) return std::nullopt;
  // Slurm starts such a job itself, and knows nothing of the head's chance to borrow.
  const auto to_own = std::span(reservations_).last(reservations_.empty() ? 0 : 1);
  return around_reservations(to_own, request, [&](std::span<Reservation> reservations) {
    std::optional<Holding> holding = place_on_own(*cluster_, request, reservations);
    if (holding) holding->end = now_ + request.limit;
    return holding;
  });
}

std::optional<Holding> Round::admit_on_loan(const Request& request) {
  return around_reservations(
      reservations_, request, [&](std::span<Reservation> reservations) -> std::optional<Holding> {
        // The jobs before it in the queue can only add to this wait, so the gain is not overstated.
        const double own_start = Reservation::to_own(*cluster_, request, now_).time();
        if (own_start == now_ || own_start == never) return std::nullopt;
        Holding holding;
        if (!choose_hosts(*cluster_, request, reservations, holding) ||
            !choose_lenders(*cluster_, request, reservations, holding)) {
          return std::nullopt;
        }
        const double end = schedule(holding, request.limit, costs_, cluster_->migrates(), now_);
        if (end + least_gain >= own_start + request.limit) return std::nullopt;
        return holding;
      });
}

Decisions decide(Cluster& cluster, std::span<const Request> queue, const Costs& costs,
                 bool backfill, double now) {
  Decisions decisions;
  decisions.homecomings = cluster.call_home();
  Round round(cluster, costs, now);
  const Request* head = nullptr;
  for (std::size_t index = 0; index < queue.size() && cluster.idle() > 0; ++index) {
    if (std::optional<Holding> holding = round.admit(queue[index])) {
      cluster.add(std::numeric_limits<JobId>::max() - index, *holding);
      decisions.starts.push_back({.request = index, .holding = std::move(*holding)});
      if (head != nullptr) round.reserve_for(*head);
    } else if (head == nullptr && round.reserve_for(queue[index])) {
      if (!backfill) break;
      head = &queue[index];
    }
  }
  return decisions;
}

}  // namespace yoke::remote::detail
