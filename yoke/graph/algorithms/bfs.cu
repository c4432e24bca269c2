#include <yoke/graph/algorithms/bfs.hpp>
#include <yoke/graph/run.hpp>

namespace yoke::graph::detail {

template BfsResult breadth_first<false>(CudaEngine&, Vertex);
template BfsResult breadth_first<true>(CudaEngine&, Vertex);
template Offset edges_from_reached(CudaEngine&, const Buffer<Depth>&);

}  // namespace yoke::graph::detail
