#pragma once

#include <span>
#include <vector>

#include <yoke/graph/storage.hpp>

namespace yoke::graph::detail {

/// Gives each part a run of vertices, with about the same number of vertices and arcs together.
std::vector<int> block_owners(const Part& whole, int parts);

/// Splits a graph that is on the CPU, by the part that is to own each vertex.
std::vector<Part> split(const Part& whole, std::span<const int> owners, int parts,
                        const Device& host);

}  // namespace yoke::graph::detail
