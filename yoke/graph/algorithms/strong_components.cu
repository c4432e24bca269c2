#include <yoke/graph/algorithms/strong_components.hpp>
#include <yoke/graph/run.hpp>

namespace yoke::graph::detail {

template ComponentsResult colour_components(CudaEngine&);

}  // namespace yoke::graph::detail
