#include <algorithm>
#include <cstddef>
#include <numeric>
#include <optional>
#include <span>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

#include <yoke/core/detail/loops.hpp>
#include <yoke/graph/algorithms/definition.hpp>
#include <yoke/graph/algorithms/routes.hpp>
#include <yoke/graph/betweenness.hpp>
#include <yoke/graph/components.hpp>

/// Betweenness centrality (Brandes, J. Math. Sociol. 2001).
///
/// A search from a source counts the shortest paths σ to each vertex. Going back over its levels,
/// a vertex's dependency is δ(v) = σ(v) Σ (1 + δ(w)) / σ(w) over its successors w. That quotient is
/// w's *share*.
///
/// Many sources run side by side, through `route_flows`. The rest of this file takes them one by
/// one with the operators, which suits a few sources, and a graph in parts.
///
/// A shallow search counts in doubles. A deep one needs WideNumber, which is wider than any atomic,
/// so there both sums are gathers.
///
/// A search costs only what it reaches. Sources in different components are searched together, as
/// they never meet, and after a small search the arrays are cleared at just its vertices.
namespace yoke::graph::detail {

/// A level multiplies the counts by less than 2^32, so doubles hold those of this many.
inline constexpr Depth shallow_levels = 30;

/// The sources, in batches that have at most one in each connected component.
struct SourceBatches {
  std::vector<Vertex> sources;
  std::vector<std::size_t> starts;  ///< Of each batch, and then the end of the last.
};

/// The arrays of a search. Those that only some searches need are made when one does.
struct SearchArrays {
  template <class Engine>
  explicit SearchArrays(Engine& engine)
      : depths(engine.vertex_array(unreached, combine::min, Ghosts::mirrored)),
        paths(engine.vertex_array(0.0, Ghosts::mirrored)),
        new_paths(engine.vertex_array(0.0)) {}

  template <class Engine>
  void make_shares_and_sums(Engine& engine) {
    if (shares) return;
    shares = engine.vertex_array(0.0, Ghosts::mirrored);
    sums = engine.vertex_array(0.0, combine::sum);
  }

  VertexArray<Depth> depths;
  VertexArray<double> paths;
  std::optional<VertexArray<double>> new_paths;  ///< Written before it is read: never cleared.
  std::optional<VertexArray<double>> shares;
  std::optional<VertexArray<double>> sums;
  std::optional<VertexArray<WideNumber>> wide_paths;  ///< Never cleared either.
};

/// The search from one batch of sources, as both ways of counting see it.
struct SourceSearch {
  Frontier& frontier;
  Levels& levels;
  VertexView<Depth> depth;
  VertexView<double> centrality;
  double weight;  ///< Of its dependencies, in the centralities.
  /// Whether its shallow levels read only the arcs that leave them. In a directed graph, far more
  /// may enter the vertices of a small search.
  bool outgoing_only;
  bool is_last;
};

struct IsUnreached {
  VertexView<Depth> depth;

  YOKE_FN bool operator()(Vertex v) const { return depth[v] == unreached; }
};

struct CountPaths {
  VertexView<Depth> depth;
  Depth first;

  YOKE_FN std::true_type operator()(Edge edge, Step step) const {
    depth.store(edge.target, first + step.index + 1);
    return {};
  }
};

/// The step to the next level, in a loop that began at depth `first`.
inline auto deepen(const SourceSearch& search, Depth first) {
  return advance(search.frontier, CountPaths{search.depth, first})
      .towards(IsUnreached{search.depth});
}

/// Records at most `shallow_levels` levels, and returns the depth that it has come to.
///
/// A level's counts enter `paths` only when all are known. So the sources that have a count are
/// just the predecessors, and an arc costs one read.
template <class Engine>
Depth count_shallow_paths(Engine& engine, SourceSearch& search, SearchArrays& arrays) {
  const auto paths = arrays.paths.view();
  const auto sum = arrays.new_paths->view();
  const auto count_of_source = [=] YOKE_FN(Edge edge) { return paths[edge.source]; };
  const auto keep = [=] YOKE_FN(Vertex v, double count) { sum.store(v, count); };
  return engine.loop(until(AtRound{shallow_levels}), record(search.frontier, search.levels),
                     deepen(search, 0), until_empty(search.frontier),
                     gather(search.frontier, combine::sum, count_of_source, keep),
                     compute(search.frontier, [=] YOKE_FN(Vertex v) { paths.store(v, sum[v]); }));
}

/// The same, but each level pushes its counts to the next.
template <class Engine>
Depth push_shallow_paths(Engine& engine, SourceSearch& search, SearchArrays& arrays) {
  arrays.make_shares_and_sums(engine);
  const auto depth = search.depth;
  const auto paths = arrays.paths.view();
  const auto sum = arrays.sums->view();
  const auto push = [=] YOKE_FN(Edge edge, Step step) {
    if (depth[edge.target] == step.index + 1) sum.add(edge.target, paths[edge.source]);
  };
  const auto take_sum = [=] YOKE_FN(Vertex v) {
    paths.store(v, sum[v]);
    sum.store(v, 0);
  };
  return engine.loop(until(AtRound{shallow_levels}), record(search.frontier, search.levels),
                     deepen(search, 0), until_empty(search.frontier), advance(search.levels, push),
                     compute(search.frontier, take_sum));
}

/// The last levels are often thin beside those above them, so they push their shares up. From the
/// first broad level on, shares are gathered; as with counts, only successors have one yet.
template <class Engine>
void add_shallow_dependencies(Engine& engine, SourceSearch& search, Depth deepest,
                              SearchArrays& arrays) {
  arrays.make_shares_and_sums(engine);
  const auto paths = arrays.paths.view();
  const auto share = arrays.shares->view();
  const auto sum = arrays.sums->view();
  const auto centrality = search.centrality;
  const double weight = search.weight;
  const auto settle = [=] YOKE_FN(Vertex v) {
    const double dependency = paths[v] * sum[v];
    centrality.store(v, centrality[v] + weight * dependency);
    share.store(v, (1 + dependency) / paths[v]);
    return Vertex{1};
  };
  Levels& levels = search.levels;
  const Edges upwards = engine.edges().reversed();

  auto breadth = engine.scalar(Vertex{0}, combine::sum);
  const auto members = breadth.view();
  const Vertex thin = search.outgoing_only ? 0 : engine.graph().vertices() / 8;
  const auto is_broad = [=] YOKE_FN() { return *members > thin; };
  const auto depth = search.depth;
  const auto push = [=] YOKE_FN(Edge edge, Step step) {
    if (depth[edge.target] == deepest - step.index - 1) sum.add(edge.target, share[edge.source]);
  };
  const Depth broad =
      deepest - engine.loop(until(AtRound{deepest}), compute(levels, settle).into(breadth),
                            until(is_broad), advance(levels, push).along(upwards), pop(levels));

  const auto share_of_source = [=] YOKE_FN(Edge edge) { return share[edge.source]; };
  const auto keep = [=] YOKE_FN(Vertex v, double total) { sum.store(v, total); };
  engine.loop(until(AtRound{std::max<Depth>(broad, 1) - 1}), pop(levels),
              gather(levels, combine::sum, share_of_source, keep).along(upwards),
              compute(levels, settle));
}

/// Goes on from where `count_shallow_paths` stopped, and returns the depth of the last level.
template <class Engine>
Depth count_deep_paths(Engine& engine, SourceSearch& search, VertexView<double> shallow_paths,
                       VertexView<WideNumber> paths) {
  const auto widen = [=]
      YOKE_FN(Vertex v) { paths.store(v, WideNumber{shallow_paths[v], 0}.normalised()); };
  engine.run(compute(search.levels.all(), widen), compute(search.frontier, widen));
  const auto depth = search.depth;
  const auto from_predecessor = [=] YOKE_FN(Edge edge, Step step) {
    return depth[edge.source] == shallow_levels + step.index ? paths[edge.source] : WideNumber{};
  };
  const auto keep = [=] YOKE_FN(Vertex v, WideNumber sum) { paths.store(v, sum.normalised()); };
  return shallow_levels +
         engine.loop(record(search.frontier, search.levels), deepen(search, shallow_levels),
                     until_empty(search.frontier),
                     gather(search.frontier, combine::sum, from_predecessor, keep));
}

/// As a level is done, each of its counts gives way to its share.
template <class Engine>
void add_deep_dependencies(Engine& engine, SourceSearch& search, Depth deepest,
                           VertexView<WideNumber> paths) {
  Levels& levels = search.levels;
  engine.run(compute(levels, [=] YOKE_FN(Vertex v) { paths.store(v, paths[v].dividing(1)); }));

  const auto depth = search.depth;
  const auto from_successor = [=] YOKE_FN(Edge edge, Step step) {
    return depth[edge.source] == deepest - step.index ? paths[edge.source] : WideNumber{};
  };
  const auto centrality = search.centrality;
  const double weight = search.weight;
  const auto settle = [=] YOKE_FN(Vertex v, WideNumber sum) {
    const WideNumber count = paths[v];
    const double dependency = count.times(sum);
    centrality.store(v, centrality[v] + weight * dependency);
    paths.store(v, count.dividing(1 + dependency));
  };
  const AtRound only_source_is_left{deepest - 1};
  engine.loop(
      until(only_source_is_left), pop(levels),
      gather(levels, combine::sum, from_successor, settle).along(engine.edges().reversed()));
}

template <class Engine>
void start_search(Engine& engine, SourceSearch& search, SearchArrays& arrays,
                  std::span<const Vertex> sources) {
  // On one GPU, two stores are quicker than a step.
  if (sources.size() == 1 && engine.graph().parts() == 1) {
    arrays.depths.set(sources.front(), 0);
    arrays.paths.set(sources.front(), 1);
    return;
  }
  const auto depth = search.depth;
  const auto paths = arrays.paths.view();
  engine.run(compute(search.frontier, [=] YOKE_FN(Vertex v) {
    depth.store(v, 0);
    paths.store(v, 1);
  }));
}

/// Adds the dependencies of the sources in the search's frontier. Returns the vertices it reached.
template <class Engine>
VertexList add_dependencies(Engine& engine, SourceSearch& search, SearchArrays& arrays) {
  const Depth depth = search.outgoing_only ? push_shallow_paths(engine, search, arrays)
                                           : count_shallow_paths(engine, search, arrays);
  if (search.is_last) arrays.new_paths.reset();  // The next arrays can take its memory.
  if (depth < shallow_levels) {
    const VertexList reached = search.levels.all();
    add_shallow_dependencies(engine, search, depth, arrays);
    return reached;
  }
  if (!arrays.wide_paths) arrays.wide_paths = engine.vertex_array(WideNumber{}, Ghosts::mirrored);
  const auto wide_paths = arrays.wide_paths->view();
  const Depth deepest = count_deep_paths(engine, search, arrays.paths.view(), wide_paths);
  const VertexList reached = search.levels.all();
  add_deep_dependencies(engine, search, deepest, wide_paths);
  return reached;
}

template <class Engine>
void clear_arrays(Engine& engine, SearchArrays& arrays, const VertexList& reached) {
  const auto depth = arrays.depths.view();
  const auto paths = arrays.paths.view();
  const auto share = arrays.shares ? arrays.shares->view() : paths;
  const auto sum = arrays.sums ? arrays.sums->view() : paths;
  engine.run(compute(reached, [=] YOKE_FN(Vertex v) {
    depth.store(v, unreached);
    paths.store(v, 0);
    share.store(v, 0);
    sum.store(v, 0);
  }));
}

template <class Engine>
BetweennessResult sum_dependencies(Engine& engine, const SourceBatches& batches, double weight) {
  auto centralities = engine.vertex_array(0.0);
  const std::span<const Vertex> sources = batches.sources;
  // Assigning members also lists them. That saves a CPU a scan, but costs a GPU a copy.
  const bool starts_filled = engine.device().is_cuda() && !sources.empty();
  auto frontier = engine.frontier(sources.first(starts_filled ? batches.starts[1] : 0));
  auto levels = engine.levels();
  std::optional<SearchArrays> arrays;
  for (std::size_t batch = 0; batch + 1 < batches.starts.size(); ++batch) {
    const std::size_t begin = batches.starts[batch];
    const std::size_t end = batches.starts[batch + 1];
    engine.report({"sources", begin, sources.size()});
    if (batch > 0 || !starts_filled) {
      engine.assign(frontier, sources.subspan(begin, end - begin));
      levels.clear();
    }
    // The arrays are kept after a small search, and the next is then likely to be small too.
    const bool outgoing_only = arrays && engine.graph().directed();
    if (!arrays) arrays.emplace(engine);
    SourceSearch search{frontier, levels,        arrays->depths.view(), centralities.view(),
                        weight,   outgoing_only, end == sources.size()};
    start_search(engine, search, *arrays, sources.subspan(begin, end - begin));
    const VertexList reached = add_dependencies(engine, search, *arrays);
    // Filling whole arrays is quicker than clearing much of them a vertex at a time.
    if (search.is_last || engine.size(reached) > engine.graph().vertices() / 8) {
      arrays.reset();
    } else {
      clear_arrays(engine, *arrays, reached);
    }
  }
  return {engine.result(std::move(centralities))};
}

struct UnitDemand {
  YOKE_FN double operator()(const Route& /*route*/) const { return 1; }
};

/// A row for each edge, from the flows on the arcs. An undirected edge has those of both its arcs.
template <class Engine>
BetweennessResult edge_rows(Engine& engine, const Buffer<double>& arc_flows) {
  const Adjacency out = engine.edges().out;
  const bool directed = engine.graph().directed();
  const Offset vertices = engine.graph().vertices();
  Buffer<Offset> row_starts(engine.device(), vertices + 1, 0);
  Offset* const starts = row_starts.data();
  engine.for_each(vertices, [=] YOKE_FN(Offset i) {
    const auto v = static_cast<Vertex>(i);
    starts[v] = out.offsets[v + 1] - out.find(v, directed ? 0 : v);
  });
  engine.device().backend().exclusive_sum(starts, vertices + 1);

  const Offset rows = row_starts.get(vertices);
  BetweennessResult result{
      {engine.device(), rows}, {engine.device(), rows}, {engine.device(), rows}};
  const double* const flow = arc_flows.data();
  double* const centrality = result.centralities.data();
  Vertex* const source = result.sources.data();
  Vertex* const target = result.targets.data();
  engine.for_each(rows, [=] YOKE_FN(Offset row) {
    const auto v =
        static_cast<Vertex>(yoke::detail::first_at_least(starts + 1, 0, vertices, row + 1));
    const Offset arc = out.offsets[v + 1] - (starts[v + 1] - row);
    source[row] = v;
    target[row] = out.neighbours[arc];
    centrality[row] = flow[arc] + (directed ? 0 : flow[out.find(target[row], v)]);
  });
  return result;
}

template <class Engine>
BetweennessResult sum_flows(Engine& engine, const Searches& searches, FlowsAt at, double weight) {
  engine.require_one_part("betweenness with weights, of edges or with endpoints");
  Buffer<double> flows = route_flows(engine, searches, at, UnitDemand{});
  double* const flow = flows.data();
  engine.for_each(flows.size(), [=] YOKE_FN(Offset i) { flow[i] *= weight; });
  if (at == FlowsAt::arcs) return edge_rows(engine, flows);
  return {std::move(flows)};
}

YOKE_GPU_INSTANCE BetweennessResult sum_dependencies(CudaEngine&, const SourceBatches&, double);
YOKE_GPU_INSTANCE BetweennessResult sum_flows(CudaEngine&, const Searches&, FlowsAt, double);

}  // namespace yoke::graph::detail

#ifndef __CUDACC__
namespace yoke::graph {

namespace {

/// The connected component of each source, in every rank.
std::vector<Vertex> components_of(const std::vector<Vertex>& sources, const Graph& graph,
                                  const Tuning& tuning) {
  PartResults parts;
  const ComponentsResult first = connected_components(graph, {.run = {tuning, {}, &parts}});
  return parts.shares(first, &ComponentsResult::components).at(sources);
}

/// Batch k has the k-th source of each component.
detail::SourceBatches in_batches(const std::vector<Vertex>& sources, const Graph& graph,
                                 const Tuning& tuning) {
  detail::SourceBatches batches{sources, std::vector<std::size_t>(sources.size() + 1)};
  // Finding the components can take half as long as one search.
  constexpr std::size_t worth_batching = 32;
  if (sources.size() < worth_batching) {
    std::iota(batches.starts.begin(), batches.starts.end(), 0);
    return batches;
  }
  std::vector<Vertex> batch_of = components_of(sources, graph, tuning);
  std::unordered_map<Vertex, Vertex> taken;
  for (Vertex& batch : batch_of) {
    batch = taken[batch]++;
    ++batches.starts[batch + 1];
  }
  batches.starts.resize(std::size_t{std::ranges::max(batch_of)} + 2);
  std::partial_sum(batches.starts.begin(), batches.starts.end(), batches.starts.begin());
  std::vector<std::size_t> next = batches.starts;
  for (std::size_t i = 0; i < sources.size(); ++i)
    batches.sources[next[batch_of[i]]++] = sources[i];
  return batches;
}

}  // namespace

BetweennessResult betweenness(const Graph& graph, const BetweennessOptions& options) {
  if (options.source && (options.samples != 0 || !options.sources.empty())) {
    throw InputError(options.samples != 0 ? "give one source or a number of samples, not both"
                                          : "give one source or a list of them, not both");
  }
  if (options.edges && options.endpoints) {
    throw InputError("endpoints count in the betweenness of vertices, not in that of edges");
  }
  const auto listed = options.source ? std::span(&*options.source, 1) : options.sources;
  const auto sources = detail::chosen_sources(graph, listed, options.samples, options.seed);
  const double scale_up = graph.vertices() / std::max(1.0, static_cast<double>(sources.size()));
  const double weight = listed.empty() ? (graph.directed() ? 1.0 : 0.5) * scale_up : 1;
  const Searches searches{.sources = sources,
                          .weighted = options.weighted && graph.with_lengths().weighted(),
                          .packed = detail::packing_for(options.run.tuning)};
  const bool is_plain = !options.weighted && !options.edges && !options.endpoints;
  if (is_plain && (sources.size() == 1 || detail::should_go_one_by_one(graph, searches))) {
    const detail::SourceBatches batches = in_batches(sources, graph, options.run.tuning);
    const auto sum = [&](auto& engine) {
      return detail::sum_dependencies(engine, batches, weight);
    };
    return run_linked(graph, sum, options.run);
  }
  const FlowsAt at_vertices = options.endpoints ? FlowsAt::vertices : FlowsAt::inner_vertices;
  const FlowsAt at = options.edges ? FlowsAt::arcs : at_vertices;
  const auto sum = [&](auto& engine) { return detail::sum_flows(engine, searches, at, weight); };
  return run_linked(graph, sum, options.run);
}

namespace detail {

void register_betweenness(std::vector<Algorithm>& all) {
  const auto edge_column = [](const char* name, Column::Kind kind) {
    return Column{.name = name, .kind = kind, .only_with = "edges", .rows = "edge"};
  };
  Descriptor(betweenness,
             {.name = "bc",
              .call = "betweenness",
              .summary = "betweenness centrality, of vertices or edges",
              .details = "Betweenness centrality, not normalised, and halved if the graph is "
                         "undirected. With a source or a list of sources, it is the sum of their "
                         "dependencies alone, never halved. With samples, it is scaled up to all "
                         "sources. Weights are lengths, and must be above 0.",
              .method = "Brandes (Journal of Mathematical Sociology, 2001)",
              .needs = {.weights = io::Weights::non_negative,
                        .whole_graph_with = {"weighted", "edges", "endpoints"}}})
      .parameter(&BetweennessOptions::source, {.name = "source",
                                               .help = "the only vertex to start from",
                                               .type = Parameter::Type::vertex,
                                               .excludes = {"samples", "sources"}})
      .parameter(&BetweennessOptions::samples,
                 {"samples", "estimate from so many random sources", 1})
      .parameter(&BetweennessOptions::seed,
                 {.name = "seed", .help = "picks the samples", .qualifies = "samples"})
      .parameter(&BetweennessOptions::sources, {.name = "sources",
                                                .help = "the only vertices to start from",
                                                .type = Parameter::Type::vertices,
                                                .excludes = {"samples"}})
      .parameter(&BetweennessOptions::weighted, {"weighted", "use the edges' weights"})
      .parameter(&BetweennessOptions::edges,
                 {.name = "edges", .help = "give a row for each edge", .excludes = {"endpoints"}})
      .parameter(&BetweennessOptions::endpoints, {"endpoints", "count a path at its ends too"})
      .column(&BetweennessResult::centralities, {.name = "centrality", .only_without = "edges"})
      .column(&BetweennessResult::sources, edge_column("source", Column::Kind::vertex))
      .column(&BetweennessResult::targets, edge_column("target", Column::Kind::vertex))
      .column(&BetweennessResult::centralities, edge_column("centrality", Column::Kind::score))
      .cost([](double vertices, const BetweennessOptions& options) {
        const double listed = options.source ? 1 : static_cast<double>(options.sources.size());
        const double sampled = options.samples > 0 ? options.samples : vertices;
        return 3 * (listed > 0 ? listed : sampled);
      })
      .add_to(all);
}

}  // namespace detail
}  // namespace yoke::graph
#endif
