#include <yoke/graph/algorithms/connected_components.hpp>
#include <yoke/graph/run.hpp>

namespace yoke::graph::detail {

template ComponentsResult afforest(CudaEngine&);

}  // namespace yoke::graph::detail
