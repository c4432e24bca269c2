#include <yoke/graph/algorithms/pagerank.hpp>
#include <yoke/graph/run.hpp>

namespace yoke::graph::detail {

template PageRankResult rank_vertices<false>(CudaEngine&, const PageRankOptions&);
template PageRankResult rank_vertices<true>(CudaEngine&, const PageRankOptions&);

}  // namespace yoke::graph::detail
