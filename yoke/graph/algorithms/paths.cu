// The GPU's instances of the algorithms that follow paths. They share a file, as nvcc is slow
// to read the engine.

#include <yoke/graph/algorithms/betweenness.hpp>
#include <yoke/graph/algorithms/bfs.hpp>
#include <yoke/graph/algorithms/pagerank.hpp>
#include <yoke/graph/algorithms/sssp.hpp>
#include <yoke/graph/run.hpp>

namespace yoke::graph::detail {

template BetweennessResult sum_dependencies(CudaEngine&, std::span<const Vertex>, double);

template BfsResult breadth_first<false>(CudaEngine&, Vertex);
template BfsResult breadth_first<true>(CudaEngine&, Vertex);
template Offset edges_from_reached(CudaEngine&, const Buffer<Depth>&);

template PageRankResult rank_vertices<false>(CudaEngine&, const PageRankOptions&);
template PageRankResult rank_vertices<true>(CudaEngine&, const PageRankOptions&);

template SsspResult shortest_paths<std::uint32_t, false>(CudaEngine&, Vertex);
template SsspResult shortest_paths<std::uint32_t, true>(CudaEngine&, Vertex);
template SsspResult shortest_paths<double, false>(CudaEngine&, Vertex);
template SsspResult shortest_paths<double, true>(CudaEngine&, Vertex);

}  // namespace yoke::graph::detail
