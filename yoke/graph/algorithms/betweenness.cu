#include <yoke/graph/algorithms/betweenness.hpp>
#include <yoke/graph/run.hpp>

namespace yoke::graph::detail {

template BetweennessResult sum_dependencies(CudaEngine&, std::span<const Vertex>, double);

}  // namespace yoke::graph::detail
