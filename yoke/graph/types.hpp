#pragma once

#include <cstdint>

#include <yoke/core/types.hpp>

namespace yoke::graph {

/// Vertices are numbered from 0 without gaps.
using Vertex = Index;
inline constexpr Vertex no_vertex = 0xFFFFFFFF;

/// A number of hops.
using Depth = std::uint32_t;
inline constexpr Depth unreached = 0xFFFFFFFF;

}  // namespace yoke::graph
