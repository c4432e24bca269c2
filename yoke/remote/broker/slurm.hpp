#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <yoke/remote/broker/settings.hpp>

/// What Slurm knows, through its commands. Each function throws Error if Slurm does not answer, so
/// a job that is not listed is truly gone.
namespace yoke::remote::detail::broker {

using SlurmJobId = std::int64_t;
using Minutes = std::int64_t;
using UnixTime = std::int64_t;
inline constexpr Minutes unlimited = 0;

/// As a time limit for Slurm's commands.
std::string limit_text(Minutes limit);

/// A text that Slurm shows as not set is empty here.
struct SlurmJob {
  SlurmJobId id = 0;
  std::int64_t user = 0;
  std::int64_t group = 0;
  std::string account;
  std::string qos;
  std::string wckey;
  std::string name;
  std::string comment;
  std::string admin_comment;

  std::string state;
  std::string reason;
  std::int64_t priority = 0;
  std::int64_t restarts = 0;
  Minutes limit = unlimited;
  UnixTime end = 0;   ///< Past or at the limit; 0 if it has none.
  std::string nodes;  ///< Those that it was given, as a host list.

  std::vector<std::string> partitions;
  std::string required_nodes;
  std::string constraint;
  std::string reservation;
  std::string dependency;  ///< Such as afterok:7(unfulfilled),singleton(unfulfilled).
  /// Its lists of generic resources that are set, by scontrol's names such as TresPerNode.
  std::map<std::string, std::string> resources;
  std::int64_t node_count = 0;
  std::int64_t max_node_count = 0;
  std::int64_t tasks = 0;
  std::int64_t cpus = 0;
  std::int64_t megabytes = 0;
  bool is_batch = false;
  bool can_requeue = false;
  bool has_deadline = false;
  bool is_exclusive = false;  ///< From all other jobs, or from those of others.
  bool takes_whole_nodes = false;
  bool is_part_of_another = false;  ///< An array or a heterogeneous job.
  bool scales_with_gpus = false;    ///< Its CPUs or its memory.
  bool binds_gpus = false;
  std::string unknown;  ///< A field whose value this Yoke does not know, as Name=value.

  [[nodiscard]] bool is_pending() const { return state == "PENDING"; }
  /// It has its resources, even if it is stopped for now.
  [[nodiscard]] bool is_running() const;
  /// It has ended or been requeued, and its processes may still be there.
  [[nodiscard]] bool is_ending() const { return state == "COMPLETING"; }
  [[nodiscard]] bool is_over() const;
  /// It is pending, or held in one of the states that Slurm has for that.
  [[nodiscard]] bool is_queued() const { return !is_running() && !is_ending() && !is_over(); }
};

struct SlurmNode {
  std::string name;
  std::string address;
  std::vector<std::string> partitions;
  std::vector<std::string> features;  ///< Sorted.
  bool is_up = false;                 ///< It takes new jobs.
  std::string model;                  ///< The GRES type of its GPUs.
  bool has_several_models = false;
  std::int64_t gpus = 0;
  std::int64_t free_gpus = 0;
  std::int64_t shared_gpus = 0;  ///< Those that are in use through shards or MPS, and so not free.
  std::int64_t cpus = 0;
  std::int64_t threads = 1;  ///< Of each core.
  std::int64_t free_cpus = 0;
  std::int64_t megabytes = 0;
  std::int64_t free_megabytes = 0;
  std::string unknown;  ///< A state that this Yoke does not know. The node is then not up.

  /// Whether its GPUs are whole and of one type, as they must be to lend or borrow.
  [[nodiscard]] bool has_like_gpus() const;
};

struct SlurmPartition {
  Minutes limit = unlimited;
  std::int64_t tier = 0;
};

struct SlurmCluster {
  std::vector<SlurmNode> nodes;
  std::map<std::string, SlurmPartition> partitions;

  /// Null if there is none.
  [[nodiscard]] const SlurmNode* node(const std::string& name) const;
};

/// By id, with those that ended within Slurm's MinJobAge.
std::vector<SlurmJob> read_jobs(SlurmVersion version);
/// The same, for this process's user alone, and without whether they are exclusive.
std::vector<SlurmJob> read_own_jobs();
/// Null if there is none.
const SlurmJob* find_job(const std::vector<SlurmJob>& jobs, SlurmJobId id);

SlurmCluster read_cluster();
std::vector<std::string> read_excluded_nodes(SlurmJobId job);
/// From a list as Slurm writes it, such as `gpu[01-03,07],login`.
std::vector<std::string> expand_hosts(const std::string& host_list);

/// Each setting is as `Name=value`.
void update_job(SlurmJobId job, const std::vector<std::string>& settings);
/// Starts `words` as a batch job with the user, account and QOS of `owner`. They reach it as
/// arguments, and no shell reads them. Only root can do so for another user.
SlurmJobId submit_job(const SlurmJob& owner, const std::vector<std::string>& options,
                      const std::vector<std::string>& words,
                      const std::vector<std::string>& environment);
void requeue_job(SlurmJobId job);
void cancel_job(SlurmJobId job);

}  // namespace yoke::remote::detail::broker
