#pragma once

#include <yoke/core/detail/communicator.hpp>
#include <yoke/graph/storage/storage.hpp>

namespace yoke::graph::detail {

/// Makes both sides of a halo from its starts. All parts call it together.
void pair_sides(HaloMap& halo, yoke::detail::Communicator& link);

}  // namespace yoke::graph::detail
