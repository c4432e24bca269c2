#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include <yoke/graph/algorithms/definition.hpp>
#include <yoke/graph/algorithms/labels.hpp>
#include <yoke/graph/algorithms/negative_cycle.hpp>
#include <yoke/graph/algorithms/path_to_target.hpp>
#include <yoke/graph/algorithms/routes.hpp>
#include <yoke/graph/sssp.hpp>

#ifndef __CUDACC__
#include <yoke/core/detail/explained_shortage.hpp>
#include <yoke/graph/algorithms/paths.hpp>
#include <yoke/graph/vertex_error.hpp>
#endif

namespace yoke::graph::detail {

/// Only a strictly shorter path is accepted, so a search ends, and the parents form a tree, even
/// where weights are zero. A distance and its parent change as one, so they always agree.
template <class Length, bool Parents>
struct Relax {
  VertexView<Label<Length, Parents>> best;
  VertexIds ids;
  Length max_length;

  YOKE_FN bool operator()(Edge edge) const {
    const Length length = length_of(best[edge.source]) + static_cast<Length>(edge.weight);
    return length <= max_length &&
           best.lower(edge.target, label<Parents>(length, ids.global(edge.source)));
  }
};

template <class Length, bool Parents, class Engine>
VertexArray<Label<Length, Parents>> first_labels(Engine& engine, std::span<const Vertex> sources) {
  const auto no_path = label<Parents>(combine::Min::identity<Length>(), no_vertex);
  auto labels = engine.vertex_array(no_path, combine::min);
  label_sources<Length, Parents>(engine, labels, sources);
  return labels;
}

/// Shortest paths by relaxing arcs, nearest vertices first (Davidson et al., IPDPS 2014).
template <class Length, bool Parents, class Engine>
SsspResult shortest_paths(Engine& engine, std::span<const Vertex> sources, double cutoff) {
  const auto frontier = engine.frontier(sources);
  auto labels = first_labels<Length, Parents>(engine, sources);
  const auto best = labels.view();
  const double longest = std::numeric_limits<Length>::max();
  const Relax<Length, Parents> relax{best, engine.ids(),
                                     static_cast<Length>(std::min(cutoff, longest))};
  const auto distance = [=] YOKE_FN(Vertex v) { return length_of(best[v]); };
  engine.loop(advance(frontier, relax).along(engine.replicated_edges()).by_priority(distance),
              until_empty(frontier));

  SsspResult result{lengths_of<double>(engine, labels), {}};
  if constexpr (Parents) result.parents = parents_of(engine, labels);
  return result;
}

template <class Engine>
SsspResult search_by_weight(Engine& engine, std::span<const Vertex> sources, bool parents,
                            double cutoff) {
  if (lengths_fit_32_bits(engine.graph())) {
    return parents ? shortest_paths<std::uint32_t, true>(engine, sources, cutoff)
                   : shortest_paths<std::uint32_t, false>(engine, sources, cutoff);
  }
  return parents ? shortest_paths<double, true>(engine, sources, cutoff)
                 : shortest_paths<double, false>(engine, sources, cutoff);
}

/// Bellman-Ford, for negative weights. The result's `path` is a negative cycle, if there is one.
///
/// Such a cycle soon shows among the parents. They are searched for one whenever the rounds have
/// doubled, so it is found long before the n rounds that would prove it.
template <class Engine>
SsspResult bellman_ford(Engine& engine, std::span<const Vertex> sources) {
  const auto frontier = engine.frontier(sources);
  auto labels = first_labels<double, true>(engine, sources);
  const Relax<double, true> relax{labels.view(), engine.ids(), std::numeric_limits<double>::max()};
  for (std::uint32_t rounds = 64;; rounds = std::min(2 * rounds, std::uint32_t{1} << 30)) {
    const auto is_time_to_look = [=] YOKE_FN(Step step) { return step.index == rounds; };
    const bool has_ended = engine.loop(until(is_time_to_look), advance(frontier, relax),
                                       until_empty(frontier)) < rounds;
    SsspResult result{lengths_of<double>(engine, labels), parents_of(engine, labels)};
    result.path = engine.from_all_parts(
        cycle_among(engine.gathered(result.parents), engine.gathered(result.distances), sources));
    if (has_ended || !result.path.empty()) return result;
  }
}

/// A matrix with a row for each source, of which one pointer is null.
struct LengthTable {
  Depth* depths;
  double* distances;
  Offset vertices;

  YOKE_FN NoSum operator()(const Route& route) const {
    const Offset place = route.row * vertices + route.target;
    if (depths != nullptr) depths[place] = static_cast<Depth>(route.length);
    if (distances != nullptr) distances[place] = route.length;
    return {};
  }
};

/// The table is on the first part's device. If there are several, the sources' own zeros are left
/// to the caller.
template <class Engine>
void fill_table(Engine& engine, const Searches& searches, const LengthTable& table) {
  sum_routes<NoSum>(engine, searches, table);
  if (engine.graph().parts() > 1) return;
  const Buffer<Vertex> listed(engine.device(), searches.sources);
  const Vertex* const source = listed.data();
  engine.for_each(listed.size(), [=] YOKE_FN(Offset row) {
    table({static_cast<Vertex>(row), source[row], source[row], 0});
  });
}

YOKE_GPU_INSTANCE SsspResult search_by_weight(CudaEngine&, std::span<const Vertex>, bool, double);
YOKE_GPU_INSTANCE SsspResult bellman_ford(CudaEngine&, std::span<const Vertex>);
YOKE_GPU_INSTANCE void fill_table(CudaEngine&, const Searches&, const LengthTable&);

}  // namespace yoke::graph::detail

#ifndef __CUDACC__
namespace yoke::graph {

template SsspResult detail::search_by_weight(CpuEngine&, std::span<const Vertex>, bool, double);

namespace {

/// A row for each source, in which no vertex is reached yet. Under MPI, only the first rank has it.
template <class Length>
Buffer<Length> empty_table(const Graph& graph, Offset rows) {
  const Offset columns = graph.group().is_first() ? graph.vertices() : 0;
  const Offset most_rows = graph.device().memory().available() / sizeof(Length) / (columns + 1);
  if (rows > most_rows) {
    const double bytes = static_cast<double>(rows) * static_cast<double>(columns * sizeof(Length));
    const auto needed = static_cast<std::size_t>(std::min(bytes, 0x1p63));
    throw yoke::detail::ExplainedShortage(
        fmt::format(
            "the distances from {} sources to {} vertices take {}, and {} has room for those "
            "from {}; give fewer sources at a time",
            rows, columns, format_bytes(needed), graph.device().name(), most_rows),
        needed);
  }
  return {graph.device(), rows * columns, combine::Min::identity<Length>()};
}

SsspResult with_negative_weights(const Graph& graph, std::span<const Vertex> sources,
                                 const RunOptions& run, std::optional<Progress> progress = {}) {
  const auto search = [&](auto& engine) {
    if (progress) engine.report(*progress);
    return detail::bellman_ford(engine, sources);
  };
  SsspResult result = run_linked(graph, search, run);
  if (result.path.empty()) return result;
  throw VertexError("no path is shortest, because there is a negative cycle: {}", result.path,
                    " -> ");
}

Buffer<double> each_with_negative_weights(const Graph& graph, std::span<const Vertex> sources,
                                          const RunOptions& run) {
  Buffer<double> table = empty_table<double>(graph, sources.size());
  for (std::size_t row = 0; row < sources.size(); ++row) {
    const Progress progress{"sources", row, sources.size()};
    const Buffer<double> distances =
        with_negative_weights(graph, sources.subspan(row, 1), run, progress).distances;
    graph.device().backend().copy(table.data() + row * distances.size(), distances.data(),
                                  distances.size() * sizeof(double));
  }
  return table;
}

/// Gives a whole search's distances the form that `path_to_target` gives, so that a result does not
/// depend on how it was found.
void keep_only_path(const Graph& graph, SsspResult& result, Vertex target, const RunOptions& run) {
  const std::vector<SsspResult*> results = detail::local_results(result, run);
  for (std::size_t local = 0; local < results.size(); ++local) {
    Buffer<double>& distances = results[local]->distances;
    if (distances.empty()) continue;
    const Device device = distances.device();
    const Buffer<double> all = std::move(distances).move_to(device.host());
    Buffer<double> kept(device.host(), all.size(), std::numeric_limits<double>::quiet_NaN());
    const auto keep = [&](Vertex v) {
      const Vertex place = run.on_parts != nullptr ? graph.storage().parts[local].find(v) : v;
      if (place < all.size()) kept.data()[place] = all.data()[place];
    };
    std::ranges::for_each(result.path, keep);
    keep(target);
    distances = std::move(kept).move_to(device);
  }
}

}  // namespace

template <class Length>
Buffer<Length> detail::lengths_from_each(const Graph& graph, std::span<const Vertex> sources,
                                         double cutoff, const RunOptions& run) {
  Buffer<Length> lengths = empty_table<Length>(graph, sources.size());
  LengthTable table{.vertices = graph.vertices()};
  if constexpr (std::is_same_v<Length, Depth>) {
    table.depths = lengths.data();
  } else {
    table.distances = lengths.data();
  }
  const bool weighted = std::is_same_v<Length, double> && graph.weighted();
  const Searches searches{sources, weighted, cutoff, packing_for(run.tuning)};
  run_linked(graph, [&](auto& engine) { fill_table(engine, searches, table); }, run);
  for (Offset row = 0; graph.parts() > 1 && !lengths.empty() && row < sources.size(); ++row) {
    lengths.set(row * graph.vertices() + sources[row], 0);
  }
  return lengths;
}

template Buffer<Depth> detail::lengths_from_each(const Graph&, std::span<const Vertex>, double,
                                                 const RunOptions&);

SsspResult sssp(const Graph& graph, std::span<const Vertex> sources, const SsspOptions& options) {
  const double least = graph.with_lengths().storage().summary.min_weight;
  const double cutoff = detail::checked_cutoff(graph, sources, options);
  if (least < 0 && options.cutoff) {
    throw InputError(fmt::format("a cutoff needs weights of 0 or more, and one is {}", least));
  }
  if (options.each) {
    return {least < 0 ? each_with_negative_weights(graph, sources, options.run)
                      : detail::lengths_from_each<double>(graph, sources, cutoff, options.run)};
  }
  const bool only_path = options.target && !options.parents;
  if (only_path && least >= 0 && graph.parts() == 1) {
    return detail::path_to_target(graph, sources, *options.target, cutoff, options.run);
  }
  const auto search = [&](auto& engine) {
    return detail::search_by_weight(engine, sources, options.parents || options.target, cutoff);
  };
  SsspResult result = least < 0 ? with_negative_weights(graph, sources, options.run)
                                : run_linked(graph, search, options.run);
  detail::finish_paths(options, result);
  if (only_path) keep_only_path(graph, result, *options.target, options.run);
  return result;
}

SsspResult sssp(const Graph& graph, Vertex source, const SsspOptions& options) {
  return sssp(graph, std::span(&source, 1), options);
}

namespace detail {

void register_sssp(std::vector<Algorithm>& all) {
  const auto remarks = [](const SsspOptions& options, const SsspResult& result) {
    Remarks said;
    if (options.target) said.path = result.path;
    if (result.path.empty()) return said;
    const PartResults* const parts = options.run.on_parts;
    const std::span<const Vertex> target(&result.path.back(), 1);
    said.facts = {{"length", parts != nullptr
                                 ? parts->shares(result, &SsspResult::distances).at(target).front()
                                 : result.distances.get(target.front())}};
    return said;
  };
  SsspResult (*const call)(const Graph&, std::span<const Vertex>, const SsspOptions&) = sssp;
  with_path_parameters<SsspOptions>(
      Descriptor(
          call,
          {.name = "sssp",
           .summary = "shortest paths from a source, by weight",
           .details =
               "The weight of the lightest path from the source, or the nearest of several, to "
               "each vertex, or infinity if there is none. The parents make a tree of those "
               "paths. With a target and no parents, only the path to it is found, and the "
               "distance of any vertex off that path is NaN. Weights may be negative, and a "
               "negative cycle is an error that lists it.",
           .method = "near and far piles (Davidson, Baxter, Garland and Owens, IPDPS 2014), from "
                     "both ends for a target, or Bellman-Ford if a weight is negative",
           .needs = {.weights = io::Weights::keep, .priorities = true}}))
      .column(&SsspResult::distances,
              {.name = "distance", .kind = Column::Kind::distance, .only_without = "each"})
      .column(&SsspResult::distances, {.name = "distance",
                                       .kind = Column::Kind::distance,
                                       .only_with = "each",
                                       .per = "source"})
      .column(&SsspResult::parents,
              {.name = "parent", .kind = Column::Kind::vertex, .only_with = "parents"})
      .remarks(remarks)
      .add_to(all);
}

}  // namespace detail
}  // namespace yoke::graph
#endif
