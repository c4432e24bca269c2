#include <algorithm>
#include <optional>

#include <yoke/remote/policy/reservation.hpp>

namespace yoke::remote::detail {
namespace {

// The cluster keeps tallies of all its nodes. A job that can use only some gets its own.

Tally& ready_hosts(Cluster& cluster, const Request& request, std::uint32_t gpus,
                   std::optional<Tally>& own) {
  if (!request.may_host) return cluster.ready_nodes(gpus);
  Tally& tally = own.emplace();
  for (NodeId node = 0; node < cluster.size(); ++node) {
    if (request.may_host(node)) tally.add(cluster.ready_at(node, gpus), 1);
  }
  return tally;
}

Tally& ready_gpus(Cluster& cluster, const Request& request, std::optional<Tally>& own) {
  if (!request.may_lend) return cluster.ready_gpus();
  Tally& tally = own.emplace();
  for (NodeId node = 0; node < cluster.size(); ++node) {
    if (!request.may_lend(node) && !allows(request.may_host, node)) continue;
    for (std::uint32_t gpus = 1; gpus <= cluster.gpus(node); ++gpus) {
      tally.add(cluster.ready_at(node, gpus), 1);
    }
  }
  return tally;
}

}  // namespace

Reservation Reservation::to_own(Cluster& cluster, const Request& request, double now) {
  const Need full{.gpus = request.gpus, .nodes = request.nodes};
  if (request.fewer_on_last == 0) return {cluster, request, now, full, {}};
  return {cluster,
          request,
          now,
          {.gpus = request.gpus, .nodes = request.nodes - 1},
          {.gpus = request.gpus - request.fewer_on_last, .nodes = request.nodes}};
}

Reservation Reservation::to_borrow(Cluster& cluster, const Request& request, double now) {
  std::optional<Tally> own;
  Tally& gpus = ready_gpus(cluster, request, own);
  const double earliest = std::max(now, gpus.time_of(request.total_gpus()));
  Reservation reservation(cluster, request, earliest, {.gpus = 1, .nodes = request.nodes}, {});
  reservation.spare_gpus_ = gpus.count_by(reservation.time_) - request.total_gpus();
  return reservation;
}

Reservation::Reservation(Cluster& cluster, const Request& request, double earliest, Need most,
                         Need least)
    : cluster_(&cluster), request_(&request), time_(earliest), needs_{most, least} {
  std::optional<Tally> own;
  for (const Need& need : needs_) {
    if (need.nodes == 0) continue;
    time_ = std::max(time_, ready_hosts(cluster, request, need.gpus, own).time_of(need.nodes));
  }
  for (Need& need : needs_) {
    if (need.nodes == 0) continue;
    need.spare_nodes = ready_hosts(cluster, request, need.gpus, own).count_by(time_) - need.nodes;
  }
}

bool Reservation::can_spare(NodeId node, std::uint32_t taken, std::uint32_t gpus) const {
  return std::ranges::all_of(needs_, [&](const Need& need) {
    return need.spare_nodes > 0 || !spoils(need, node, taken, gpus);
  });
}

void Reservation::spare(NodeId node, std::uint32_t taken, std::uint32_t gpus) {
  for (Need& need : needs_) {
    if (spoils(need, node, taken, gpus)) --need.spare_nodes;
  }
}

bool Reservation::spoils(const Need& need, NodeId node, std::uint32_t taken,
                         std::uint32_t gpus) const {
  return need.nodes > 0 && cluster_->ready_at(node, need.gpus + taken) <= time_ &&
         cluster_->ready_at(node, need.gpus + taken + gpus) > time_ &&
         allows(request_->may_host, node);
}

}  // namespace yoke::remote::detail
