// The GPU's instances of the algorithms that find groups of vertices. They share a file, as nvcc is slow
// to read the engine.

#include <yoke/graph/algorithms/connected_components.hpp>
#include <yoke/graph/algorithms/kcore.hpp>
#include <yoke/graph/algorithms/label_propagation.hpp>
#include <yoke/graph/algorithms/strong_components.hpp>
#include <yoke/graph/algorithms/triangles.hpp>
#include <yoke/graph/run.hpp>

namespace yoke::graph::detail {

template ComponentsResult afforest(CudaEngine&);

template KCoreResult peel(CudaEngine&);

template LabelPropagationResult propagate_labels(CudaEngine&, std::uint32_t);

template ComponentsResult colour_components(CudaEngine&);

template TrianglesResult count_triangles(CudaEngine&);
template ClusteringResult clustering_coefficients(CudaEngine&);

}  // namespace yoke::graph::detail
