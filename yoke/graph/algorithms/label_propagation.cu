#include <yoke/graph/algorithms/label_propagation.hpp>
#include <yoke/graph/run.hpp>

namespace yoke::graph::detail {

template LabelPropagationResult propagate_labels(CudaEngine&, std::uint32_t);

}  // namespace yoke::graph::detail
