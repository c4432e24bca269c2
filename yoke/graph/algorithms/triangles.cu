#include <yoke/graph/algorithms/triangles.hpp>
#include <yoke/graph/run.hpp>

namespace yoke::graph::detail {

template TrianglesResult count_triangles(CudaEngine&);
template ClusteringResult clustering_coefficients(CudaEngine&);

}  // namespace yoke::graph::detail
