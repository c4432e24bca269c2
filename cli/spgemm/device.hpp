#pragma once

#include <yoke/spgemm/device_choice.hpp>

#include "../common/devices.hpp"
#include "../common/job.hpp"

namespace yoke::cli {

/// For a job that has loaded its input on the CPU because its flags leave the device open. Moves
/// the job to a GPU if there is one that would finish all of its repeats sooner, and says if it
/// did.
inline bool move_to_gpu_if_faster(spgemm::ProductCost cost, const CommonFlags& flags, Job& job) {
  const double runs = 1.0 + flags.repeat;
  cost.products *= runs;
  cost.entries *= runs;
  cost.launches *= runs;
  if (!spgemm::is_faster_on_gpu(cost, job.device().threads())) return false;
  const Device best = Device::best(flags.threads);
  if (best.is_cuda()) job.move_to(best);
  return best.is_cuda();
}

}  // namespace yoke::cli
