#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <yoke/remote/broker/slurm.hpp>

/// What a batch job was submitted with. No one can change it, so it may still ask for the GPUs of
/// a request that the broker has lowered.
namespace yoke::remote::detail::broker {

struct Submission {
  std::string script;
  /// Those of its variables from which srun takes a request for GPUs, as NAME=VALUE. None if the
  /// environment cannot be read.
  std::optional<std::vector<std::string>> srun_variables;
  bool has_tasks_per_gpu = false;
};

/// Slurm's commands show neither a waiting job's environment, nor whether it has --gres or
/// --gpus-per-node. So this reads the job's files in `state_folder`, Slurm's StateSaveLocation, if
/// they are on this machine. Throws Error if Slurm does not answer.
Submission read_submission(SlurmJobId job, const std::filesystem::path& state_folder);

/// Why the job would go wrong with fewer GPUs of its own; empty if nothing shows that.
std::string obstacle_in(const Submission& submission);

/// Whether the job's output shows that Slurm has refused one of its steps. Only the job's own user
/// may call it, as the user names the file. Throws Error if Slurm does not answer.
bool has_refused_step(SlurmJobId job);

}  // namespace yoke::remote::detail::broker
