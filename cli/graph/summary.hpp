#pragma once

#include <span>

#include <yoke/io/distributed_ids.hpp>

#include "../common/job.hpp"
#include "step.hpp"

namespace yoke::cli {

/// Adds to the job's report the steps' remarks, and what its kind calls for of each column, which
/// is on the host. A key that several steps have starts with the name of each one's algorithm.
void summarise(std::span<const GraphStep> steps, const io::DistributedIds& ids, Job& job);

}  // namespace yoke::cli
