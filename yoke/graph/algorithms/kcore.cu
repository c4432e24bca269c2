#include <yoke/graph/algorithms/kcore.hpp>
#include <yoke/graph/run.hpp>

namespace yoke::graph::detail {

template KCoreResult peel(CudaEngine&);

}  // namespace yoke::graph::detail
