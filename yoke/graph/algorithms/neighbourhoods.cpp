// The algorithms that look a few hops around a vertex: similarity, walks and samples.

#include <cstdint>
#include <span>

#include <yoke/graph/algorithms/definition.hpp>
#include <yoke/graph/algorithms/negative_weights.hpp>
#include <yoke/graph/algorithms/neighbour_sampling.hpp>
#include <yoke/graph/algorithms/random_walks.hpp>
#include <yoke/graph/algorithms/similar_vertices.hpp>

namespace yoke::graph::detail {

YOKE_GPU_INSTANCE SimilarityResult find_similar(CudaEngine&, const SimilarityOptions&);
YOKE_GPU_INSTANCE WalksResult take_walks(CudaEngine&, const WalksOptions&);
YOKE_GPU_INSTANCE SampleResult take_sample(CudaEngine&, const SampleOptions&);

}  // namespace yoke::graph::detail

#ifndef __CUDACC__
namespace yoke::graph {
namespace {

/// Within these, no ratio of two biases underflows.
constexpr double least_bias = 1e-100;
constexpr double most_bias = 1e100;

const Graph& graph_to_walk(const Graph& graph, std::span<const Vertex> starts, bool weighted) {
  for (const Vertex v : starts) detail::require_vertex(graph.storage().summary, v);
  if (weighted) detail::refuse_negative_weights(graph.with_strengths(), "a random step");
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): no caller passes a temporary.
  return weighted ? graph.with_strengths() : graph;
}

}  // namespace

SimilarityResult similarity(const Graph& graph, const SimilarityOptions& options) {
  if (options.top && !options.pairs.empty()) throw InputError("give pairs or top, but not both");
  if (options.top == 0U) throw InputError("top must be at least 1");
  const auto compare = [&](auto& engine) { return detail::find_similar(engine, options); };
  return run_linked(graph, compare, options.run);
}

WalksResult walks(const Graph& graph, const WalksOptions& options) {
  for (const double bias : {options.p, options.q}) {
    if (bias >= least_bias && bias <= most_bias) continue;
    throw InputError(
        fmt::format("p and q must be from {} to {}, not {}", least_bias, most_bias, bias));
  }
  const auto walk = [&](auto& engine) { return detail::take_walks(engine, options); };
  return run_linked(graph_to_walk(graph, options.starts, options.weighted), walk, options.run);
}

SampleResult sample(const Graph& graph, const SampleOptions& options) {
  if (options.fanouts.empty()) throw InputError("a sample needs at least one fan-out");
  const auto draw = [&](auto& engine) { return detail::take_sample(engine, options); };
  return run_linked(graph_to_walk(graph, options.starts, options.weighted), draw, options.run);
}

namespace detail {
namespace {

void register_similarity(std::vector<Algorithm>& all) {
  Descriptor(similarity,
             {.name = "similarity",
              .summary = "how alike the neighbours of two vertices are",
              .details = "How alike the neighbours of two vertices are, ignoring directions, "
                         "weights and loops. It scores the given pairs, or each vertex's top "
                         "matches, or else the two ends of every edge.",
              .method = "intersections by galloping, or for the top, a count of paths of two edges",
              .needs = {.ignores_directions = true, .whole_graph = true}})
      .parameter(&SimilarityOptions::measure,
                 {.name = "measure",
                  .help = "the measure of similarity",
                  .choices = {"jaccard", "overlap", "sorensen", "cosine", "adamic-adar",
                              "resource-allocation", "common"}})
      .parameter(&SimilarityOptions::pairs,
                 {.name = "pairs", .help = "the pairs of vertices to score", .excludes = {"top"}})
      .parameter(&SimilarityOptions::top,
                 {"top", "give so many of each vertex's most similar vertices", 1})
      .column(&SimilarityResult::sources,
              {.name = "source", .kind = Column::Kind::vertex, .rows = "pair"})
      .column(&SimilarityResult::targets,
              {.name = "target", .kind = Column::Kind::vertex, .rows = "pair"})
      .column(&SimilarityResult::similarities, {.name = "similarity", .rows = "pair"})
      .cost([](double /*vertices*/, const SimilarityOptions& options) -> double {
        return options.top ? 500 : options.pairs.empty() ? 100 : 1;
      })
      .add_to(all);
}

}  // namespace

void register_neighbourhoods(std::vector<Algorithm>& all) {
  register_similarity(all);
  const Parameter starts{.name = "starts",
                         .help = "the vertices to start from, in place of all",
                         .type = Parameter::Type::vertices};
  const Parameter weighted{"weighted", "use the edges' weights"};
  const Parameter seed{"seed", "the seed of the random choices"};
  const Needs needs{.weights = io::Weights::strengths, .whole_graph = true};
  Descriptor(walks, {.name = "walks",
                     .summary = "random walks: uniform, weighted or node2vec",
                     .details = "Random walks along the arcs, each as a row of its start and the "
                                "vertex after every step. A walk stops at a dead end. A seed gives "
                                "the same walks on every device.",
                     .method = "rejection sampling (Yang et al., SOSP 2019)",
                     .needs = needs})
      .parameter(&WalksOptions::starts, starts)
      .parameter(&WalksOptions::length, {"length", "the steps in each walk"})
      .parameter(&WalksOptions::per_start, {"per_start", "the walks from each start", 1})
      .parameter(&WalksOptions::weighted, weighted)
      .parameter(&WalksOptions::p,
                 {"p", "node2vec's p: higher values step back less often", least_bias, most_bias})
      .parameter(&WalksOptions::q,
                 {"q", "node2vec's q: higher values stay nearer", least_bias, most_bias})
      .parameter(&WalksOptions::seed, seed)
      .matrix(&WalksResult::steps, &WalksResult::width,
              {.name = "step", .kind = Column::Kind::vertex, .rows = "walk"})
      .cost([](double vertices, const WalksOptions& options) {
        const auto size = static_cast<double>(options.starts.size());
        return (size > 0 ? size / (vertices + 1) : 1) * options.length * options.per_start;
      })
      .add_to(all);
  Descriptor(sample, {.name = "sample",
                      .summary = "a sample of the neighbourhoods of some vertices",
                      .details = "Edges drawn without replacement, hop by hop: up to the first "
                                 "fan-out from each start, then up to the next from each vertex "
                                 "that is newly reached, and so on.",
                      .method = "Floyd's sampling, or with weights, Efraimidis and Spirakis's",
                      .needs = needs})
      .parameter(&SampleOptions::starts, starts)
      .parameter(&SampleOptions::fanouts,
                 {"fanouts", "the most neighbours of a vertex at each hop, or -1 for all", 1})
      .parameter(&SampleOptions::weighted, weighted)
      .parameter(&SampleOptions::seed, seed)
      .column(&SampleResult::sources,
              {.name = "source", .kind = Column::Kind::vertex, .rows = "edge"})
      .column(&SampleResult::targets,
              {.name = "target", .kind = Column::Kind::vertex, .rows = "edge"})
      .column(&SampleResult::hops, {.name = "hop", .kind = Column::Kind::plain, .rows = "edge"})
      .add_to(all);
}

}  // namespace detail
}  // namespace yoke::graph
#endif
