#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <yoke/core/progress.hpp>

namespace yoke::remote::detail {

struct PooledJob {
  double submit = 0;
  double duration = 0;
  double limit = 0;
  std::uint32_t gpus = 0;
};

/// When each job starts if any GPUs will do for it, at no cost. The jobs are in the order of their
/// submission, and each fits in the pool. `reservations` is 0 for no backfill.
std::vector<double> starts_in_pool(std::span<const PooledJob> jobs, std::int64_t gpus,
                                   std::uint32_t reservations, const ProgressCallback& progress);

}  // namespace yoke::remote::detail
