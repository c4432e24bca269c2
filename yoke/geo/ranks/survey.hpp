#pragma once

#include <cstddef>

#include <yoke/geo/cluster.hpp>
#include <yoke/geo/ranks/team.hpp>
#include <yoke/geo/tasks/triangle.hpp>

/// What the ranks have, and what follows from it. All of them call these together, and the first
/// one's arguments count.
namespace yoke::geo::detail {

/// As Ranks::probe. Only the first rank gets the cluster.
Cluster probe(Team& team, std::size_t tile);

/// This rank's part of a call, by a plan that is made for the ranks' speeds and free memory, unless
/// the execution brings one. `device`, the further GPUs and the progress are each rank's own.
Arrangement arrange(Team& team, Demand demand, Execution execution, const Device& device);

}  // namespace yoke::geo::detail
