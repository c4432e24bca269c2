#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <yoke/remote/broker/slurm.hpp>

/// What jobs ask of Slurm.
namespace yoke::remote::detail::broker {

struct Gpus {
  std::string model;  ///< The GRES type; empty for any.
  std::int64_t count = 0;
};

/// From a list of generic resources in any of Slurm's spellings, such as `gres:gpu:2`,
/// `gres/gpu:a100=2` or `gpu:a100:4(S:0,1),nic:1`.
std::vector<Gpus> gpus_in(const std::string& resources);
std::int64_t count_gpus(const std::string& resources);
/// How many GPUs a node's GresUsed shows to be in use through shards or MPS. If it does not say
/// which those are, each share counts as one.
std::int64_t count_shared_gpus(const std::string& resources);
/// Whether a GRES type is that of a MIG instance, such as `1g.10gb` or `a100_3g.20gb`.
bool is_mig(const std::string& model);
/// The list with another number of GPUs. It must name them once.
std::string with_gpus(const std::string& resources, std::int64_t count);

struct GpuRequest {
  std::string field;      ///< Where the job names its GPUs, such as TresPerNode.
  std::string resources;  ///< All that is in that field.
  Gpus gpus;              ///< On each node.
};

/// For a job of any shape; if it names GPUs in several ways, the largest.
GpuRequest request_of(const SlurmJob& job);

bool has_opted_in(const SlurmJob& job);
/// Whether nothing but busy nodes and the jobs before it keep it pending.
bool waits_for_resources(const SlurmJob& job);
/// Whether it is pending because of a limit on its user, account or QOS.
bool waits_for_limit(const SlurmJob& job);
/// Whether it asks for parts of GPUs, through shards or MPS.
bool shares_gpus(const SlurmJob& job);
/// Why a job may not borrow, however many GPUs it has and whatever it waits for; empty if it may.
std::string obstacle_in_shape(const SlurmJob& job);
/// Why a pending job may not borrow; empty if it may.
std::string obstacle_for(const SlurmJob& job);

/// Whether it has only names, `&`, `|` and parentheses.
bool is_plain_constraint(const std::string& constraint);
/// Whether a node's features meet a constraint. One that is not plain is not met.
bool meets(const std::vector<std::string>& features, const std::string& constraint);

}  // namespace yoke::remote::detail::broker
