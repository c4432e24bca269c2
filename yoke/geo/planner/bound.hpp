#pragma once

#include <cstddef>

#include <yoke/geo/cluster.hpp>

namespace yoke::geo::detail {

/// When the linear program ends the factorisation of `side` tiles a side. Memory and network do not
/// count, and a kernel that such a matrix does not need may lack a time.
double lp_seconds(const Cluster& cluster, std::size_t side);

}  // namespace yoke::geo::detail
