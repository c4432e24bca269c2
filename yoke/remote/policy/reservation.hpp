#pragma once

#include <array>
#include <cstdint>

#include <yoke/remote/policy/cluster.hpp>
#include <yoke/remote/policy/request.hpp>

namespace yoke::remote::detail {

/// The first time at which a waiting job could start on GPUs of its own if no other did, and what
/// will be idle then beyond its needs. It names no nodes, so others may take any as long as enough
/// are left. It refers to the cluster and the request, and is good until either changes.
class Reservation {
 public:
  Reservation(ClusterState& cluster, const JobRequest& request, double now);

  /// Not before `now`, as a job that is overdue is expected to end at any moment. May be `never`.
  [[nodiscard]] double time() const { return time_; }

  /// Whether a job that will still run at time() may have `gpus` of a node, beyond `taken`.
  [[nodiscard]] bool can_spare(NodeId node, std::uint32_t taken, std::uint32_t gpus) const;
  void spare(NodeId node, std::uint32_t taken, std::uint32_t gpus);

 private:
  /// The job needs so many nodes with so many idle GPUs each. A need of 0 nodes is none.
  struct Need {
    std::uint32_t gpus = 0;
    std::uint32_t nodes = 0;
    std::int64_t spare_nodes = 0;
  };

  [[nodiscard]] bool spoils(const Need& need, NodeId node, std::uint32_t taken,
                            std::uint32_t gpus) const;

  const ClusterState* cluster_;
  const JobRequest* request_;
  double time_;
  std::array<Need, 2> needs_;
};

}  // namespace yoke::remote::detail
