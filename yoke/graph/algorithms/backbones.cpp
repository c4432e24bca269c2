// The algorithms that pick out some of a graph's edges: spanning forests and trusses.

#include <cstdint>
#include <optional>

#include <yoke/graph/algorithms/boruvka.hpp>
#include <yoke/graph/algorithms/definition.hpp>
#include <yoke/graph/algorithms/truss_peeling.hpp>

namespace yoke::graph::detail {

YOKE_GPU_INSTANCE MstResult spanning_forest(CudaEngine&);
YOKE_GPU_INSTANCE TrussResult find_trusses(CudaEngine&, std::optional<std::uint32_t>);

}  // namespace yoke::graph::detail

#ifndef __CUDACC__
namespace yoke::graph {

MstResult mst(const Graph& graph, const MstOptions& options) {
  const auto span = [](auto& engine) { return detail::spanning_forest(engine); };
  return run_linked(graph.with_lengths(), span, options.run);
}

TrussResult truss(const Graph& graph, const TrussOptions& options) {
  const auto peel = [&](auto& engine) { return detail::find_trusses(engine, options.k); };
  return run_linked(graph, peel, options.run);
}

namespace detail {

void register_backbones(std::vector<Algorithm>& all) {
  const Column source{.name = "source", .kind = Column::Kind::vertex, .rows = "edge"};
  const Column target{.name = "target", .kind = Column::Kind::vertex, .rows = "edge"};
  Descriptor(mst,
             {.name = "mst",
              .summary = "a minimum spanning forest",
              .details = "The edges of a lightest tree for each component, ignoring directions. "
                         "Weights may be negative, and a repeated edge has its least.",
              .method = "Borůvka's rounds",
              .needs = {.weights = io::Weights::keep, .whole_graph = true, .passes = 15}})
      .column(&MstResult::sources, source)
      .column(&MstResult::targets, target)
      .column(&MstResult::weights, {.name = "weight", .kind = Column::Kind::plain, .rows = "edge"})
      .remarks([](const MstOptions&, const MstResult& result) {
        return Remarks{{{"weight", result.weight}},
                       fmt::format("The forest weighs {:.15g}.", result.weight)};
      })
      .add_to(all);
  Descriptor(truss,
             {.name = "truss",
              .summary = "the truss number of each edge, or a k-truss",
              .details = "For each edge, the largest k for which it is in the k-truss: the largest "
                         "subgraph whose edges are all in k - 2 or more of its triangles. With k, "
                         "the edges of that truss alone. It ignores directions and loops.",
              .method = "peeling in rounds (Kabir and Madduri, HiPC 2017)",
              .needs = {.ignores_directions = true, .whole_graph = true, .passes = 300}})
      .parameter(&TrussOptions::k, {"k", "give only the edges of this truss"})
      .column(&TrussResult::sources, source)
      .column(&TrussResult::targets, target)
      .column(&TrussResult::trusses, {.name = "truss", .only_without = "k", .rows = "edge"})
      .add_to(all);
}

}  // namespace detail
}  // namespace yoke::graph
#endif
