#include <algorithm>
#include <span>
#include <type_traits>
#include <utility>

#include <yoke/graph/algorithms/definition.hpp>
#include <yoke/graph/algorithms/labels.hpp>
#include <yoke/graph/algorithms/routes.hpp>
#include <yoke/graph/bfs.hpp>

#ifndef __CUDACC__
#include <yoke/graph/algorithms/paths.hpp>
#endif

namespace yoke::graph::detail {

/// Direction-optimising breadth-first search (Beamer, Asanović and Patterson, SC 2012).
///
/// The `towards` test is what lets the engine pull. Visits that race for a vertex all bring the
/// same depth, and any of their parents will do, so a plain store is enough. On a graph like a road
/// map, whose levels are many and small, it is quicker to let threads run ahead of each other and
/// to correct the few depths that this makes too great.
template <bool Parents, class Engine>
BfsResult breadth_first(Engine& engine, std::span<const Vertex> sources, Depth max_hops) {
  const auto frontier = engine.frontier(sources);
  auto labels = engine.vertex_array(label<Parents>(unreached, no_vertex), combine::min);
  label_sources<Depth, Parents>(engine, labels, sources);
  const auto best = labels.view();
  const auto ids = engine.ids();

  const auto is_wanted = [=] YOKE_FN(Vertex v, Step step) {
    return length_of(best[v]) == unreached && step.index < max_hops;
  };
  const auto reach = [=] YOKE_FN(Edge edge, Step step) {
    best.store(edge.target, label<Parents>(step.index + 1, ids.global(edge.source)));
    return std::true_type{};
  };
  const auto shorten = [=] YOKE_FN(Edge edge) {
    const Depth depth = length_of(best[edge.source]) + 1;
    return depth <= max_hops &&
           best.lower(edge.target, label<Parents>(depth, ids.global(edge.source)));
  };
  if (engine.spreads_slowly()) {
    engine.run(drain(advance(frontier, shorten)));
  } else {
    engine.loop(advance(frontier, reach).towards(is_wanted), until_empty(frontier));
  }

  if constexpr (Parents) {
    return {lengths_of<Depth>(engine, labels), parents_of(engine, labels)};
  } else {
    return {engine.result(std::move(labels)), {}};
  }
}

template <class Engine>
BfsResult search_by_hops(Engine& engine, std::span<const Vertex> sources, bool parents,
                         double cutoff) {
  const auto max_hops = static_cast<Depth>(std::min<double>(cutoff, unreached));
  return parents ? breadth_first<true>(engine, sources, max_hops)
                 : breadth_first<false>(engine, sources, max_hops);
}

template <class Engine>
Offset edges_from_reached(Engine& engine, const Buffer<Depth>& result) {
  auto depths = engine.vertex_array_of(result);
  const auto depth = depths.view();
  auto arcs = engine.scalar(Offset{0}, combine::sum);
  const Adjacency out = engine.edges().out;
  const bool directed = engine.graph().directed();
  // In halves: an undirected edge is two arcs, but a loop only one.
  const auto halves = [=] YOKE_FN(Vertex v) -> Offset {
    if (depth[v] == unreached) return 0;
    return directed ? 2 * Offset{out.degree(v)} : Offset{out.degree(v)} + out.contains(v, v);
  };
  engine.run(compute(engine.vertices(), halves).into(arcs));
  return arcs.value() / 2;
}

YOKE_GPU_INSTANCE BfsResult search_by_hops(CudaEngine&, std::span<const Vertex>, bool, double);
YOKE_GPU_INSTANCE Offset edges_from_reached(CudaEngine&, const Buffer<Depth>&);

}  // namespace yoke::graph::detail

#ifndef __CUDACC__
namespace yoke::graph {

template BfsResult detail::search_by_hops(CpuEngine&, std::span<const Vertex>, bool, double);

BfsResult bfs(const Graph& graph, std::span<const Vertex> sources, const BfsOptions& options) {
  const double cutoff = detail::checked_cutoff(graph, sources, options);
  if (options.each) return {detail::lengths_from_each<Depth>(graph, sources, cutoff, options.run)};
  const auto search = [&](auto& engine) {
    return detail::search_by_hops(engine, sources, options.parents || options.target, cutoff);
  };
  BfsResult result = run_linked(graph, search, options.run);
  detail::finish_paths(options, result);
  return result;
}

BfsResult bfs(const Graph& graph, Vertex source, const BfsOptions& options) {
  return bfs(graph, std::span(&source, 1), options);
}

Offset traversed_edges(const Graph& graph, const BfsResult& search) {
  const Offset width = graph.group().is_first() ? graph.vertices() : 0;
  const Offset rows = width > 0 ? std::max<Offset>(search.depths.size() / width, 1) : 1;
  if (search.depths.size() != rows * width || search.depths.device() != graph.device()) {
    throw InputError("the search is not one of this graph");
  }
  auto* const depths = const_cast<Depth*>(search.depths.data());
  return run_linked(graph, [&](auto& engine) {
    Offset edges = 0;
    // Under MPI, only the first rank knows how many rows there are.
    for (Offset row = engine.from_all_parts(std::vector{rows}).front(); row-- > 0;) {
      const auto one = Buffer<Depth>::borrow(graph.device(), depths + row * width, width);
      edges += detail::edges_from_reached(engine, one);
    }
    return edges;
  });
}

Offset traversed_edges(const Shares<Depth>& depths) {
  return run_linked(depths.graph(), [&](auto& engine) {
    return detail::edges_from_reached(engine, depths.values(engine.local_part()));
  });
}

namespace detail {

void register_bfs(std::vector<Algorithm>& all) {
  const auto remarks = [](const BfsOptions& options, const BfsResult& result) {
    Remarks said;
    if (options.target) said.path = result.path;
    if (!result.path.empty()) said.facts = {{"length", std::uint64_t{result.path.size() - 1}}};
    return said;
  };
  BfsResult (*const call)(const Graph&, std::span<const Vertex>, const BfsOptions&) = bfs;
  with_path_parameters<BfsOptions>(
      Descriptor(
          call,
          {.name = "bfs",
           .summary = "breadth-first search: hops from a source",
           .details =
               "The number of hops from the source, or the nearest of several, to each vertex. "
               "Where there is no path, it is `inf` in a table and -1 in Python. A parent is any "
               "vertex that is one hop nearer, and a source is its own.",
           .method = "direction-optimising search (Beamer, Asanović and Patterson, SC 2012)"}))
      .column(&BfsResult::depths,
              {.name = "depth", .kind = Column::Kind::distance, .only_without = "each"})
      .column(
          &BfsResult::depths,
          {.name = "depth", .kind = Column::Kind::distance, .only_with = "each", .per = "source"})
      .column(&BfsResult::parents,
              {.name = "parent", .kind = Column::Kind::vertex, .only_with = "parents"})
      .remarks(remarks)
      .traversal([](const Graph& graph, const BfsResult& result, const PartResults* parts) {
        return parts != nullptr ? traversed_edges(parts->shares(result, &BfsResult::depths))
                                : traversed_edges(graph, result);
      })
      .add_to(all);
}

}  // namespace detail
}  // namespace yoke::graph
#endif
