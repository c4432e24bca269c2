#pragma once

#include <span>

#include <yoke/io/distributed_ids.hpp>

#include "../common/job.hpp"
#include "step.hpp"

namespace yoke::cli {

/// Writes the steps' columns, which are on the host, to the job's output file if it has one. All
/// ranks must call it.
void write_results(std::span<const GraphStep> steps, const io::DistributedIds& ids, Job& job);

}  // namespace yoke::cli
