#pragma once

#include <yoke/geo/ranks/rank_group.hpp>

namespace yoke::geo::detail {

/// The main loop of every rank but the first, which executes commands until the group is shut down.
void serve(RankGroup& rank_group);

}  // namespace yoke::geo::detail
