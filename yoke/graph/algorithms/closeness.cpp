#include <cstdint>
#include <utility>
#include <vector>

#include <yoke/graph/algorithms/definition.hpp>
#include <yoke/graph/algorithms/routes.hpp>
#include <yoke/graph/closeness.hpp>

/// Closeness and harmonic centrality. Both sum over the distances to a vertex, so searches from a
/// sample of the sources give an estimate for every vertex (Eppstein and Wang, SODA 2001).
namespace yoke::graph::detail {

enum class Nearness : std::uint8_t {
  closeness,
  closeness_by_reach,  ///< Wasserman and Faust's.
  harmonic,
  harmonic_of_all,  ///< Scaled up from the sources to all the vertices.
};

struct DistanceSum {
  double terms = 0;
  double sources = 0;

  YOKE_FN DistanceSum operator+(const DistanceSum& other) const {
    return {terms + other.terms, sources + other.sources};
  }
};

struct NearnessFormula {
  Nearness kind;
  double vertices;

  [[nodiscard]] YOKE_FN bool is_harmonic() const {
    return kind == Nearness::harmonic || kind == Nearness::harmonic_of_all;
  }

  YOKE_FN DistanceSum operator()(const Route& route) const {
    if (!is_harmonic()) return {route.length, 1};
    return {route.length > 0 ? 1 / route.length : 0, 1};
  }

  /// `others` counts the sources other than the vertex itself.
  [[nodiscard]] YOKE_FN double of(const DistanceSum& sum, double others) const {
    if (sum.terms == 0) return 0;
    if (is_harmonic())
      return sum.terms * (kind == Nearness::harmonic ? 1 : (vertices - 1) / others);
    return sum.sources / sum.terms * (kind == Nearness::closeness ? 1 : sum.sources / others);
  }
};

template <class Engine>
ClosenessResult measure_nearness(Engine& engine, const Searches& searches, Nearness kind) {
  const NearnessFormula formula{kind, static_cast<double>(engine.graph().vertices())};
  const Buffer<DistanceSum> sums = sum_routes<DistanceSum>(engine, searches, formula);
  Buffer<double> centralities(engine.device(), sums.size());
  std::vector<Vertex> places;
  for (const Vertex v : searches.sources) {
    if (const Vertex place = engine.place_in_result(v); place != no_vertex) places.push_back(place);
  }
  const Buffer<Vertex> listed(engine.device(), places);
  const DistanceSum* const sum = sums.data();
  const Vertex* const source = listed.data();
  double* const centrality = centralities.data();
  const auto count = static_cast<double>(searches.sources.size());
  engine.for_each(sums.size(),
                  [=] YOKE_FN(Offset v) { centrality[v] = formula.of(sum[v], count); });
  engine.for_each(listed.size(), [=] YOKE_FN(Offset i) {
    centrality[source[i]] = formula.of(sum[source[i]], count - 1);
  });
  return {std::move(centralities)};
}

YOKE_GPU_INSTANCE ClosenessResult measure_nearness(CudaEngine&, const Searches&, Nearness);

}  // namespace yoke::graph::detail

#ifndef __CUDACC__
namespace yoke::graph {

namespace {

template <class Options>
ClosenessResult nearness(const Graph& graph, const Options& options, std::span<const Vertex> listed,
                         detail::Nearness kind) {
  const bool weighted = options.weighted && graph.with_lengths().weighted();
  if (const double least = graph.storage().summary.min_weight; weighted && least < 0) {
    throw InputError(fmt::format(
        "closeness and harmonic centrality need weights of 0 or more, and one is {}", least));
  }
  const auto sources = detail::chosen_sources(graph, listed, options.samples, options.seed);
  const Searches searches{
      .sources = sources, .weighted = weighted, .packed = detail::packing_for(options.run.tuning)};
  const auto measure = [&](auto& engine) {
    return detail::measure_nearness(engine, searches, kind);
  };
  return run_linked(graph, measure, options.run);
}

/// Declares what both centralities take and give.
template <class Options>
auto describe_nearness(ClosenessResult (*call)(const Graph&, const Options&), Algorithm algorithm) {
  const std::string name = algorithm.name;
  algorithm.method =
      "a search from each source, or from a sample of them (Eppstein and Wang, SODA 2001)";
  algorithm.needs.weights = io::Weights::non_negative;
  detail::Descriptor descriptor(call, std::move(algorithm));
  descriptor.parameter(&Options::weighted, {"weighted", "use the edges' weights"})
      .parameter(&Options::samples, {"samples", "estimate from so many random sources", 1})
      .parameter(&Options::seed,
                 {.name = "seed", .help = "picks the samples", .qualifies = "samples"})
      .column(&ClosenessResult::centralities, {name})
      .cost([](double vertices, const Options& options) {
        // Searches by hops share their passes over the arcs.
        return (options.weighted ? 4 : 0.25) * (options.samples > 0 ? options.samples : vertices);
      });
  return descriptor;
}

}  // namespace

ClosenessResult closeness(const Graph& graph, const ClosenessOptions& options) {
  return nearness(
      graph, options, {},
      options.wf_improved ? detail::Nearness::closeness_by_reach : detail::Nearness::closeness);
}

ClosenessResult harmonic(const Graph& graph, const HarmonicOptions& options) {
  return nearness(
      graph, options, options.sources,
      options.sources.empty() ? detail::Nearness::harmonic_of_all : detail::Nearness::harmonic);
}

namespace detail {

void register_closeness(std::vector<Algorithm>& all) {
  describe_nearness(
      closeness,
      {.name = "closeness",
       .summary = "closeness centrality",
       .details =
           "Closeness as NetworkX defines it: 1 over the mean distance to the vertex from the "
           "others that reach it, times their share of all the others. Weights are lengths."})
      .parameter(&ClosenessOptions::wf_improved,
                 {"wf_improved", "multiply by the share of the vertices that reach each one"})
      .add_to(all);
  describe_nearness(
      harmonic,
      {.name = "harmonic",
       .summary = "harmonic centrality",
       .details = "Harmonic centrality as NetworkX defines it: the sum of 1 over the distances to "
                  "the vertex from all others, leaving out any that are 0. With samples, it is "
                  "scaled up to all sources. Weights are lengths."})
      .parameter(&HarmonicOptions::sources, {.name = "sources",
                                             .help = "the only vertices to start from",
                                             .type = Parameter::Type::vertices,
                                             .excludes = {"samples"}})
      .add_to(all);
}

}  // namespace detail
}  // namespace yoke::graph
#endif
