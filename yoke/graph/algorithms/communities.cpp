#include <cmath>
#include <cstdint>
#include <utility>

#include <yoke/core/csr.hpp>
#include <yoke/graph/algorithms/definition.hpp>
#include <yoke/graph/algorithms/leiden.hpp>
#include <yoke/graph/algorithms/negative_weights.hpp>

namespace yoke::graph::detail {

/// A copy of a caller's labels on the graph's device, once they are checked.
template <class Engine>
Buffer<Vertex> checked_labels(Engine& engine, const Buffer<Vertex>& given) {
  const Vertex size = engine.graph().vertices();
  if (given.size() != size) throw InputError("expected one label for each vertex");
  Buffer<Vertex> labels = given.copy_to(engine.device());
  Buffer<Vertex> faults(engine.device(), 1, 0);
  const Vertex* const label = labels.data();
  const VertexView<Vertex> fault(faults.data());
  engine.for_each(size, [=] YOKE_FN(Offset v) {
    if (label[v] >= size) fault.store(0, 1);
  });
  if (faults.get(0) != 0) throw InputError("every label must be below the number of vertices");
  return labels;
}

template <class Engine>
double measure_modularity(Engine& engine, const Buffer<Vertex>& labels,
                          const ModularityOptions& options) {
  WeighedGraph graph = weigh_graph(engine, options.weighted);
  if (engine.link() == nullptr)
    return modularity_of(engine, graph, checked_labels(engine, labels), options.resolution);
  // As with a result, only the first part need have the labels.
  const bool is_first = engine.link()->rank() == 0;
  Buffer<Vertex> ours =
      engine.vertex_array_of(is_first ? checked_labels(engine, labels) : Buffer<Vertex>())
          .release();
  mirror_values(engine, plan_halo(engine, owner_addresses(engine)), ours);
  return modularity_in_parts(engine, graph, ours, options.resolution);
}

/// Numbers the labels that are in use, in their order. The graph is left as it was.
template <class Engine>
Contracted number_groups(Engine& engine, const Buffer<Vertex>& given) {
  const Device& device = engine.device();
  Buffer<Vertex> labels = checked_labels(engine, given);
  Buffer<Offset> numbers(device, labels.size() + 1, 0);
  Vertex* const label = labels.data();
  Offset* const number = numbers.data();
  engine.for_each(labels.size(),
                  [=] YOKE_FN(Offset v) { atomic::poke<Offset>(number + label[v], 1); });
  device.backend().exclusive_sum(number, numbers.size());
  const Offset groups = numbers.get(labels.size());
  Buffer<Vertex> names(device, groups);
  Buffer<Vertex> sizes(device, groups, 0);
  const VertexView<Vertex> name(names.data());
  const VertexView<Vertex> size(sizes.data());
  engine.for_each(labels.size(), [=] YOKE_FN(Offset v) {
    const auto group = static_cast<Vertex>(number[label[v]]);
    if (size.add(group, 1) == 1) name.store(group, label[v]);
    label[v] = group;
  });
  return {engine.graph(), std::move(names), std::move(sizes), std::move(labels)};
}

/// The edges between groups, each listed once, in the order of the graph's arcs.
template <class Engine>
Coo edges_between(Engine& engine, const Contracted& groups, const ContractOptions& options) {
  const Device& device = engine.device();
  const Vertex* const group = groups.vertex_of.data();
  const bool directed = engine.graph().directed();
  const bool loops = options.loops;
  const bool weighted = options.weighted;
  Buffer<Offset> places(device, engine.graph().arcs() + 1, 0);
  Offset* const place = places.data();
  Coo edges{static_cast<Index>(groups.sizes.size()), static_cast<Index>(groups.sizes.size())};
  // The first pass marks the edges, and the second writes them.
  for (const bool writes : {false, true}) {
    Index* const row = edges.row_of.data();
    Index* const column = edges.column_of.data();
    double* const value = edges.values.data();
    engine.run(advance(engine.vertices(), [=] YOKE_FN(Edge edge) {
      const Vertex a = group[edge.source];
      const Vertex b = group[edge.target];
      if ((!directed && edge.source > edge.target) || (!loops && a == b)) return;
      if (!writes) {
        place[edge.index] = 1;
        return;
      }
      row[place[edge.index]] = directed || a < b ? a : b;
      column[place[edge.index]] = directed || a < b ? b : a;
      value[place[edge.index]] = weighted ? edge.weight : 1;
    }));
    if (writes) break;
    device.backend().exclusive_sum(place, places.size());
    const Offset count = places.get(places.size() - 1);
    edges.row_of = Buffer<Index>(device, count);
    edges.column_of = Buffer<Index>(device, count);
    edges.values = Buffer<double>(device, count);
  }
  return edges;
}

/// A Graph's lists ascend, so this sorts the edges, where the engine's `contract` hashes them.
template <class Engine>
Contracted contract_groups(Engine& engine, const Buffer<Vertex>& labels,
                           const ContractOptions& options) {
  engine.require_one_part("contraction");
  const bool directed = engine.graph().directed();
  Contracted result = number_groups(engine, labels);
  result.graph = Graph(
      compress(edges_between(engine, result, options), engine.device(), {.mirror = !directed}),
      engine.device(), {.directed = directed});
  return result;
}

YOKE_GPU_INSTANCE CommunityResult find_communities(CudaEngine&, const CommunityOptions&, bool);
YOKE_GPU_INSTANCE double measure_modularity(CudaEngine&, const Buffer<Vertex>&,
                                            const ModularityOptions&);
YOKE_GPU_INSTANCE Contracted contract_groups(CudaEngine&, const Buffer<Vertex>&,
                                             const ContractOptions&);

}  // namespace yoke::graph::detail

#ifndef __CUDACC__
namespace yoke::graph {
namespace {

const Graph& graph_for_modularity(const Graph& graph, bool weighted, double resolution) {
  if (!(resolution >= 0) || std::isinf(resolution))
    throw InputError(
        fmt::format("the resolution must be finite and at least 0, not {}", resolution));
  if (weighted) detail::refuse_negative_weights(graph.with_strengths(), "modularity");
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): no caller passes a temporary.
  return weighted ? graph.with_strengths() : graph;
}

CommunityResult communities_of(const Graph& graph, const CommunityOptions& options, bool refines) {
  const auto search = [&](auto& engine) {
    return detail::find_communities(engine, options, refines);
  };
  return run_linked(graph_for_modularity(graph, options.weighted, options.resolution), search,
                    options.run);
}

}  // namespace

CommunityResult leiden(const Graph& graph, const CommunityOptions& options) {
  return communities_of(graph, options, true);
}

CommunityResult louvain(const Graph& graph, const CommunityOptions& options) {
  return communities_of(graph, options, false);
}

double modularity(const Graph& graph, const Buffer<Vertex>& labels,
                  const ModularityOptions& options) {
  const auto measure = [&](auto& engine) {
    return detail::measure_modularity(engine, labels, options);
  };
  return run_linked(graph_for_modularity(graph, options.weighted, options.resolution), measure,
                    options.run);
}

Contracted contract(const Graph& graph, const Buffer<Vertex>& labels,
                    const ContractOptions& options) {
  const auto merge = [&](auto& engine) { return detail::contract_groups(engine, labels, options); };
  return run_linked(options.weighted ? graph.with_strengths() : graph, merge, options.run);
}

namespace detail {

void register_communities(std::vector<Algorithm>& all) {
  const auto add = [&](auto* call, Algorithm algorithm, double passes) {
    algorithm.needs = {.weights = io::Weights::strengths, .passes = passes};
    Descriptor(call, std::move(algorithm))
        .parameter(&CommunityOptions::resolution,
                   {"resolution", "higher values give more and smaller communities"})
        .parameter(&CommunityOptions::seed, {"seed", "the seed of the random choices"})
        .parameter(&CommunityOptions::weighted, {"weighted", "use the edges' weights"})
        .column(&CommunityResult::communities, {"community", Column::Kind::group})
        .remarks([](const CommunityOptions&, const CommunityResult& result) {
          return Remarks{
              {{"modularity", result.modularity}, {"communities", std::uint64_t{result.count}}},
              fmt::format("The modularity is {:.4f}.", result.modularity)};
        })
        .add_to(all);
  };
  add(leiden,
      {.name = "leiden",
       .summary = "communities of high modularity, by the Leiden method",
       .details = "Connected communities of high modularity, each named by its first vertex. A "
                  "seed gives the same ones on every device. No weight may be negative.",
       .method = "Leiden (Traag, Waltman and van Eck, 2019), with moves in random batches"},
      300);
  add(louvain,
      {.name = "louvain",
       .summary = "communities of high modularity, by the Louvain method",
       .details = "Communities as from `leiden`, in less time, and usually of a little lower "
                  "modularity.",
       .method = "Louvain (Blondel, Guillaume, Lambiotte and Lefebvre, 2008), with moves in "
                 "random batches"},
      100);
}

}  // namespace detail
}  // namespace yoke::graph
#endif
