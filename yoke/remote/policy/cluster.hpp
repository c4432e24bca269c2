#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include <yoke/remote/policy/ready_counter.hpp>

namespace yoke::remote::detail {

using NodeId = std::uint32_t;  ///< Counts from 0, and the lowest is preferred.
using JobId = std::uint64_t;   ///< The caller's choice.

inline constexpr NodeId no_node = std::numeric_limits<NodeId>::max();

/// The GPUs of a running job. Times are in seconds on any one clock, and finite.
struct Allocation {
  struct Share {
    NodeId node = 0;
    std::uint32_t gpus = 0;
  };

  /// One GPU that the job uses on `lender` for want of one on `home`.
  struct BorrowedGpu {
    enum class Stage : std::uint8_t {
      away,
      moving,  ///< The job has the GPU at home as well, which is not counted in `own`.
      home,    ///< It has only that one.
    };

    NodeId home = 0;
    NodeId lender = 0;
    double until = 0;  ///< The lender has it back by then.
    Stage stage = Stage::away;
  };

  std::vector<Share> own;
  std::vector<BorrowedGpu> loans;
  double end = 0;  ///< The latest, if every job keeps to its limit. It may have passed.
};

/// A GPU has come free on the home node of one of a job's loans.
struct MigrationHome {
  JobId job = 0;
  std::uint32_t loan = 0;  ///< Its place in Allocation::loans.
};

/// The policy's view of a cluster: which job holds which node's GPUs, and until when. The broker
/// builds one for each round, and the simulator keeps one up to date. No update visits all the
/// nodes.
class ClusterState {
 public:
  /// `gpus` has each node's count, 0 for one that is down. If `migrates`, a loan that is away has a
  /// claim to the next GPU that comes free on its home node.
  ClusterState(std::span<const std::uint32_t> gpus, bool migrates);

  /// Claims are served in the order in which their jobs were added. A node that is given more than
  /// it has just has none free.
  void add(JobId job, Allocation allocation);
  void remove(JobId job);

  /// Gives free GPUs to the loans that claim them, which are then moving. Call it before any start.
  [[nodiscard]] std::vector<MigrationHome> start_migrations();
  /// The move is over, and the lender has its GPU back.
  void arrive(const MigrationHome& migration);

  [[nodiscard]] const Allocation& allocation(JobId job) const { return jobs_.at(job); }
  [[nodiscard]] bool migrates() const { return migrates_; }
  [[nodiscard]] NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  [[nodiscard]] std::uint32_t gpus(NodeId node) const { return nodes_[node].gpus; }
  /// Neither held nor claimed.
  [[nodiscard]] std::uint32_t idle(NodeId node) const { return nodes_[node].idle; }
  [[nodiscard]] std::uint64_t idle() const { return idle_; }
  [[nodiscard]] std::uint32_t largest_node() const {
    return static_cast<std::uint32_t>(ranks_.size() - 2);
  }
  [[nodiscard]] std::uint32_t nodes_with_idle(std::uint32_t least) const {
    return least < ranks_.size() ? ranks_[least].count : 0;
  }
  /// The first node from `from` on with at least so many idle GPUs, or no_node.
  [[nodiscard]] NodeId next_with_idle(std::uint32_t least, NodeId from) const;
  /// The same, with exactly so many.
  [[nodiscard]] NodeId next_with_exactly(std::uint32_t idle, NodeId from) const;

  /// Ascending: for each of the node's GPUs that is held or claimed, until when.
  [[nodiscard]] std::span<const double> untils(NodeId node) const { return nodes_[node].untils; }
  /// When so many of the node's GPUs will be idle if no job starts: a time, `already` or `never`.
  [[nodiscard]] double ready_at(NodeId node, std::uint32_t gpus) const {
    const Node& state = nodes_[node];
    if (gpus > state.gpus) return never;
    const std::size_t may_stay = state.gpus - gpus;
    if (state.untils.size() <= may_stay) return already;
    return state.untils[state.untils.size() - may_stay - 1];
  }
  /// Each node's ready_at(), up to date until the next change.
  [[nodiscard]] ReadyCounter& ready_nodes(std::uint32_t gpus);

 private:
  struct Node {
    std::uint32_t gpus = 0;
    std::uint32_t idle = 0;
    std::vector<double> untils;         ///< Ascending: one for each GPU that is held or claimed.
    std::vector<MigrationHome> claims;  ///< Oldest first.
  };

  /// The nodes with at least some number of idle GPUs, as bits.
  struct NodeSet {
    std::vector<std::uint64_t> words;
    std::uint32_t count = 0;
  };

  /// A counter of the nodes that is corrected only when it is asked for.
  struct ReadyTimeCache {
    ReadyCounter counter;
    std::vector<double> tallied;
    std::vector<NodeId> stale;
    std::vector<bool> is_stale;
  };

  void hold(NodeId node, std::uint32_t gpus, double until);
  void release(NodeId node, std::uint32_t gpus, double until);
  void note_change(NodeId node);
  [[nodiscard]] bool has_home_gpu(const Allocation::BorrowedGpu& loan) const;

  bool migrates_;
  std::vector<Node> nodes_;
  std::vector<NodeSet> ranks_;
  std::uint64_t idle_ = 0;
  std::unordered_map<JobId, Allocation> jobs_;
  std::vector<NodeId> claimed_;  ///< The nodes where a claim may have become good.
  std::map<std::uint32_t, ReadyTimeCache> forecasts_;
};

}  // namespace yoke::remote::detail
