#include <algorithm>
#include <optional>

#include <yoke/remote/policy/reservation.hpp>

namespace yoke::remote::detail {
namespace {

// The cluster keeps counters of all its nodes. A job that can use only some gets its own.
ReadyCounter& ready_hosts(ClusterState& cluster, const JobRequest& request, std::uint32_t gpus,
                          std::optional<ReadyCounter>& own) {
  if (!request.may_host) return cluster.ready_nodes(gpus);
  ReadyCounter& counter = own.emplace();
  for (NodeId node = 0; node < cluster.size(); ++node) {
    if (request.may_host(node)) counter.add(cluster.ready_at(node, gpus), 1);
  }
  return counter;
}

}  // namespace

Reservation::Reservation(ClusterState& cluster, const JobRequest& request, double now)
    : cluster_(&cluster), request_(&request), time_(now) {
  needs_[0] = {.gpus = request.gpus, .nodes = request.nodes};
  if (request.fewer_on_last > 0) {
    --needs_[0].nodes;
    needs_[1] = {.gpus = request.gpus - request.fewer_on_last, .nodes = request.nodes};
  }
  std::optional<ReadyCounter> own;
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
