#pragma once

#include <cstdint>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/cluster.hpp>
#include <yoke/geo/execution.hpp>
#include <yoke/geo/ranks/rank_group.hpp>

namespace yoke::geo::detail {

enum class CachePolicy : std::uint8_t { reuse, refresh };

/// What each kernel takes, at the execution's tile, on the workers that it gives this process: for
/// those kernels that they would be given. Times are measured with all workers busy, on tiles of a
/// round size nearby, and kept in the user's cache.
///
/// All ranks call it together. Ranks that share a machine slow each other down, so all time the
/// same kernel at once, as they will run it.
std::vector<Workers> time_workers(RankGroup& rank_group, const Execution& execution,
                                  const Device& device, CachePolicy policy);

}  // namespace yoke::geo::detail
