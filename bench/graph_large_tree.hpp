#pragma once

#include <cstdint>

#include <yoke/graph/bfs.hpp>

/// Graph500's check of a search, where the graph lies and without the engine.
namespace yoke::bench {

/// The rules that a tree can break, as bits.
namespace fault {
inline constexpr std::uint32_t root = 1;          ///< The source is not its own parent, at depth 0.
inline constexpr std::uint32_t parent_level = 2;  ///< A parent is not one level up.
inline constexpr std::uint32_t parent_arc = 4;    ///< A parent is not a neighbour.
inline constexpr std::uint32_t stray_parent = 8;  ///< A vertex has a parent but no depth.
inline constexpr std::uint32_t long_arc = 16;     ///< An arc skips a level.
inline constexpr std::uint32_t open_arc = 32;     ///< An arc joins reached to unreached.
}  // namespace fault

/// The faults of a search with parents, on an undirected graph in one part. With none, every depth
/// is the true distance.
std::uint32_t tree_faults(const graph::Graph& graph, graph::Vertex source,
                          const graph::BfsResult& search);

}  // namespace yoke::bench
