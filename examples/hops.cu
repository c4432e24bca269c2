#include "hops.hpp"

#include <yoke/graph/run.hpp>

template yoke::Buffer<yoke::graph::Depth> hops(yoke::graph::CudaEngine&, yoke::graph::Vertex);
