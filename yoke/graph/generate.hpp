#pragma once

#include <string_view>

#include <yoke/core/csr.hpp>
#include <yoke/core/device.hpp>
#include <yoke/graph/graph.hpp>

namespace yoke::graph {

/// Makes an example graph of 2^S vertices, with the threads and memory of `host`:
///
///   kron-S   Graph500's Kronecker graph, 16 edges drawn a vertex: a few huge degrees
///   urand-S  uniform random, 16 edges drawn a vertex
///   road-S   a lattice that keeps 70% of its edges: low degrees and a huge diameter
///
/// It is symmetric, has no loops, and has whole weights from 1 to 255. Every edge comes from a hash
/// of its number, so a name means the same graph on any machine and with any number of threads.
/// Throws InputError for any other name, and OutOfMemory, before starting, if it cannot fit.
Csr<double> generate(std::string_view name, const Device& host);

/// The undirected graph kron-S without its weights, made where it is to stay. A GPU needs no copy
/// on the host, and 140 bytes a vertex, with up to 10 GB more while it works: 28 GB at scale 27.
/// Throws InputError for a scale above 31, and OutOfMemory if it cannot fit.
Graph kronecker(unsigned scale, const Device& device);

}  // namespace yoke::graph
