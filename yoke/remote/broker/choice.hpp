#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <yoke/remote/broker/record.hpp>
#include <yoke/remote/broker/snapshot.hpp>
#include <yoke/remote/policy/job_mix.hpp>

/// Puts Slurm's state to the policy: who borrows, and from whom.
namespace yoke::remote::detail::broker {

/// The answer for one waiting job that opted in.
struct Verdict {
  const SlurmJob* job = nullptr;
  std::optional<Record> record;  ///< If it is to borrow.
  std::string obstacle;          ///< Otherwise, why not.
};

/// What the broker keeps from round to round. A new broker does without it, and learns it again.
struct BrokerMemory {
  /// For each waiting job whose script and environment have been read, the obstacle in them, if
  /// any.
  std::map<SlurmJobId, std::string> inspections;
  std::map<std::string, JobMix> mixes;  ///< By partition.
  std::set<SlurmJobId> counted;         ///< The jobs in those, of the ones that Slurm still lists.
};

/// Jobs that are borrowing already get none. If there is a `general_obstacle`, no job borrows.
std::vector<Verdict> choose_borrowers(const SlurmSnapshot& snapshot, const BrokerOptions& options,
                                      const std::string& general_obstacle, BrokerMemory& memory);

/// A node with a free GPU that can take the place of one that the job has borrowed on `leaving`.
/// Null if there is none.
const SlurmNode* choose_replacement(const SlurmSnapshot& snapshot, const BrokerOptions& options,
                                    const SlurmJob& job, const Record& record,
                                    const std::string& leaving);

}  // namespace yoke::remote::detail::broker
