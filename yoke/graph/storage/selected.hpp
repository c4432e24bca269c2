#pragma once

#include <cstdint>

#include <yoke/core/csr.hpp>
#include <yoke/graph/types.hpp>

/// Parts of a graph's matrix, made on the device that holds it. The other arrays must be there too.
namespace yoke::graph::detail {

/// A list of vertices in order and without repeats. Throws InputError unless all are below `count`.
Buffer<Vertex> distinct_vertices(const Buffer<Vertex>& listed, Vertex count, const Device& device);

/// The places whose flag is not 0.
Buffer<Vertex> flagged_vertices(const Buffer<std::uint8_t>& flags, const Device& device);

/// The places that have the commonest label, or of several the smallest.
Buffer<Vertex> largest_group(const Buffer<Vertex>& labels, const Device& device);

/// The rows and columns of some vertices, which ascend. Its cost is that of their own rows.
Csr<double> induced_matrix(const Csr<double>& arcs, const Buffer<Vertex>& vertices);

/// The entries whose flag is not 0.
Csr<double> flagged_entries(const Csr<double>& arcs, const Buffer<std::uint8_t>& flags);

/// The entries on and above the diagonal.
Csr<double> upper_triangle(const Csr<double>& arcs);

}  // namespace yoke::graph::detail
