#include <yoke/graph/run.hpp>

#include "hops.hpp"

template yoke::Buffer<yoke::graph::Depth> hops(yoke::graph::CudaEngine&, yoke::graph::Vertex);
