#pragma once

#include <cstdint>

namespace yoke {

/// A row, a column or a vertex. The largest value is reserved to mean "none".
using Index = std::uint32_t;

/// A position among a matrix's entries or a graph's arcs, or a number of them.
using Offset = std::uint64_t;

/// The most rows, columns or vertices there can be.
inline constexpr Index max_dimension = 0xFFFFFFFE;

}  // namespace yoke
