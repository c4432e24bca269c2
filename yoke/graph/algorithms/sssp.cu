#include <yoke/graph/algorithms/sssp.hpp>
#include <yoke/graph/run.hpp>

namespace yoke::graph::detail {

template SsspResult shortest_paths<std::uint32_t, false>(CudaEngine&, Vertex);
template SsspResult shortest_paths<std::uint32_t, true>(CudaEngine&, Vertex);
template SsspResult shortest_paths<double, false>(CudaEngine&, Vertex);
template SsspResult shortest_paths<double, true>(CudaEngine&, Vertex);

}  // namespace yoke::graph::detail
