#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <yoke/graph/algorithms/definition.hpp>
#include <yoke/graph/pagerank.hpp>

/// PageRank by power iteration, in which each vertex passes on only the change in its rank.
///
/// Reading neighbours at random is nearly all the cost, so the shares that they read are floats,
/// and twice as many fit in the cache. What rounding takes off a share is owed, and paid with the
/// next, so the ranks still converge to the precision of a double.
namespace yoke::graph::detail {

struct RankTotals {
  double change;    ///< The sum of the changes' sizes.
  double stranded;  ///< The sum of the changes at vertices with no way out.

  YOKE_FN RankTotals operator+(const RankTotals& other) const {
    return {change + other.change, stranded + other.stranded};
  }
};

/// The functions of one run. Weights can span any range, so weighted shares are doubles.
template <bool Weighted>
struct RankFlow {
  using Amount = std::conditional_t<Weighted, double, float>;

  Adjacency out;
  VertexView<double> rank;
  VertexView<Amount> owed;
  VertexView<Amount> even_share;  ///< Iterations take turns to read one and write the other.
  VertexView<Amount> odd_share;
  VertexView<double> out_weight;  ///< Only if weighted.
  VertexView<double> preference;  ///< Only if `uniform` is 0.
  VertexView<double> exit;        ///< Only if `has_exits`.
  double uniform;
  bool has_exits;

  [[nodiscard]] YOKE_FN double restart(Vertex v) const {
    return uniform > 0 ? uniform : preference[v];
  }

  /// The vertex's part of what leaves the dead ends.
  [[nodiscard]] YOKE_FN double from_dead_ends(Vertex v) const {
    return has_exits ? exit[v] : restart(v);
  }

  [[nodiscard]] YOKE_FN VertexView<Amount> share(std::uint32_t iteration) const {
    return iteration % 2 == 0 ? even_share : odd_share;
  }

  /// Adds `change` to a rank, and sets what each arc carries of it in `iteration`.
  [[nodiscard]] YOKE_FN RankTotals apply(Vertex v, double change, std::uint32_t iteration) const {
    const double ways_out = Weighted ? out_weight[v] : out.degree(v);
    const double updated = std::max(0.0, rank[v] + change);
    const double due = ways_out > 0 ? owed[v] + change / ways_out : 0;
    const auto paid = static_cast<Amount>(due);
    rank.store(v, updated);
    share(iteration).store(v, paid);
    owed.store(v, static_cast<Amount>(due - paid));
    return {std::abs(change), ways_out > 0 ? 0 : change};
  }
};

template <class Engine>
VertexArray<double> total_out_weights(Engine& engine) {
  auto totals = engine.vertex_array(0.0);
  const auto total = totals.view();
  const auto weight = [] YOKE_FN(Edge edge) { return edge.weight; };
  const auto keep = [=] YOKE_FN(Vertex v, double sum) { total.store(v, sum); };
  engine.run(
      gather(engine.vertices(), combine::sum, weight, keep).along(engine.edges().reversed()));
  return totals;
}

/// Each of the vectors in `options` is empty or sums to 1.
template <bool Weighted, class Engine>
PageRankResult rank_vertices(Engine& engine, const PageRankOptions& options) {
  using Amount = typename RankFlow<Weighted>::Amount;
  auto ranks = engine.vertex_array(0.0);
  auto owed = engine.vertex_array(Amount{0});
  auto even_shares = engine.vertex_array(Amount{0}, Ghosts::mirrored);
  auto odd_shares = engine.vertex_array(Amount{0}, Ghosts::mirrored);
  std::optional<VertexArray<double>> out_weights;
  if constexpr (Weighted) out_weights = total_out_weights(engine);
  const auto array_if_given = [&](std::span<const double> values) {
    return values.empty() ? std::nullopt : std::optional(engine.vertex_array_of(values));
  };
  const auto view_of = [](std::optional<VertexArray<double>>& array) {
    return array ? array->view() : VertexView<double>(nullptr);
  };
  auto preferences = array_if_given(options.personalization);
  auto exits = array_if_given(options.dangling);
  auto starts = array_if_given(options.start);
  const RankFlow<Weighted> flow{engine.edges().out,
                                ranks.view(),
                                owed.view(),
                                even_shares.view(),
                                odd_shares.view(),
                                view_of(out_weights),
                                view_of(preferences),
                                view_of(exits),
                                preferences ? 0 : 1.0 / std::max(1U, engine.graph().vertices()),
                                exits.has_value()};
  const bool has_start = starts.has_value();
  const auto first = view_of(starts);

  auto totals = engine.scalar(RankTotals{}, combine::sum);
  const auto last = totals.view();
  const double damping = options.damping;
  const double tolerance = options.iterations ? 0 : options.tolerance;
  const std::uint32_t limit = options.iterations.value_or(options.max_iterations);

  const auto start = [=]
      YOKE_FN(Vertex v) { return flow.apply(v, has_start ? first[v] : flow.restart(v), 0); };
  const auto inflow = [=] YOKE_FN(Edge edge, Step step) -> double {
    return flow.share(step.index)[edge.source] * (Weighted ? edge.weight : 1);
  };
  const auto update = [=] YOKE_FN(Vertex v, double gathered, Step step) {
    double change = damping * (gathered + last->stranded * flow.from_dead_ends(v));
    // The first iteration passes on whole ranks, so it replaces them. Later ones pass on changes.
    if (step.index == 0) change += (1 - damping) * flow.restart(v) - flow.rank[v];
    return flow.apply(v, change, step.index + 1);
  };
  const auto is_done = [=] YOKE_FN(Step step) {
    return step.index == limit || (step.index > 0 && last->change < tolerance);
  };
  engine.run(compute(engine.vertices(), start).into(totals));
  const std::uint32_t iterations = engine.loop(
      until(is_done), gather(engine.vertices(), combine::sum, inflow, update).into(totals));
  const bool converged = totals.value().change < options.tolerance;
  return {engine.result(std::move(ranks)), iterations, converged};
}

YOKE_GPU_INSTANCE PageRankResult rank_vertices<false>(CudaEngine&, const PageRankOptions&);
YOKE_GPU_INSTANCE PageRankResult rank_vertices<true>(CudaEngine&, const PageRankOptions&);

}  // namespace yoke::graph::detail

#ifndef __CUDACC__
namespace yoke::graph {

namespace {

void check(const detail::Summary& graph, const PageRankOptions& options) {
  if (std::isnan(options.damping) || options.damping < 0 || options.damping > 1) {
    throw InputError(fmt::format("the damping must be from 0 to 1, not {}", options.damping));
  }
  if (std::isnan(options.tolerance) || options.tolerance <= 0) {
    throw InputError(fmt::format("the tolerance must be above 0, not {}", options.tolerance));
  }
  if (!options.weighted) return;
  if (graph.min_weight < 0) {
    throw InputError(fmt::format("weighted PageRank needs weights of 0 or more, and one is {}",
                                 graph.min_weight));
  }
  // Sums of weights, and ranks divided by them, must stay within a double's range.
  constexpr double extreme = 1e280;
  if (graph.max_weight > extreme || graph.min_positive_weight < 1 / extreme) {
    throw InputError("weighted PageRank needs weights that are 0 or from 1e-280 to 1e280");
  }
}

std::vector<double> normalised(std::span<const double> weights, std::string_view what) {
  const double total = std::reduce(weights.begin(), weights.end());
  if (!weights.empty() && !(std::isfinite(total) && total > 0 && std::ranges::min(weights) >= 0)) {
    throw InputError(fmt::format("{} needs finite weights of 0 or more, not all 0", what));
  }
  std::vector<double> shares(weights.begin(), weights.end());
  for (double& share : shares) share /= total;
  return shares;
}

}  // namespace

PageRankResult pagerank(const Graph& graph, const PageRankOptions& options) {
  const Graph& ranked = options.weighted ? graph.with_strengths() : graph;
  check(ranked.storage().summary, options);
  const std::vector<double> preferences = normalised(options.personalization, "a personalization");
  const std::vector<double> start = normalised(options.start, "a start");
  const std::vector<double> exits = normalised(options.dangling, "a way out of dead ends");
  PageRankOptions checked = options;
  checked.personalization = preferences;
  checked.start = start;
  checked.dangling = exits;
  const auto rank = [&](auto& engine) {
    return options.weighted && ranked.weighted() ? detail::rank_vertices<true>(engine, checked)
                                                 : detail::rank_vertices<false>(engine, checked);
  };
  return run_linked(ranked, rank, options.run);
}

namespace detail {

void register_pagerank(std::vector<Algorithm>& all) {
  const auto remarks = [](const PageRankOptions& options, const PageRankResult& result) {
    const std::string iterations = counted(result.iterations, "iteration");
    Remarks said{
        .facts = {{"iterations", std::uint64_t{result.iterations}},
                  {"converged", result.converged}},
        .sentence = (result.converged ? "Converged in " : "Stopped after ") + iterations + "."};
    if (!result.converged && !options.iterations) {
      said.warning =
          "PageRank did not converge in " + iterations + "; raise --max-iterations or --tolerance";
    }
    return said;
  };
  Descriptor(pagerank, {.name = "pagerank",
                        .summary = "PageRank, also weighted and personalised",
                        .details = "PageRank, which sums to 1. The rank of a dead end goes where "
                                   "walks restart. There is a warning if it does not converge.",
                        .method = "power iteration on the changes in rank",
                        .needs = {.weights = io::Weights::strengths, .passes = 50}})
      .parameter(&PageRankOptions::damping, {"damping", "the chance of following an edge", 0, 1})
      .parameter(&PageRankOptions::weighted, {"weighted", "use the edges' weights"})
      .parameter(&PageRankOptions::personalization,
                 {.name = "personalization",
                  .help = "where walks start and restart, on any scale",
                  .flag = "--personalize"})
      .parameter(&PageRankOptions::start,
                 {"start", "the ranks to start from, if not those of the personalization"})
      .parameter(&PageRankOptions::dangling,
                 {"dangling", "where walks go from a dead end, if not where they restart"})
      .parameter(&PageRankOptions::tolerance, {"tolerance", "stop at this total change in rank"})
      .parameter(&PageRankOptions::max_iterations,
                 {"max_iterations", "give up after so many iterations", 1})
      .parameter(&PageRankOptions::iterations, {.name = "iterations",
                                                .help = "run exactly so many iterations",
                                                .excludes = {"tolerance", "max_iterations"}})
      .column(&PageRankResult::ranks, {"rank"})
      .remarks(remarks)
      .add_to(all);
}

}  // namespace detail
}  // namespace yoke::graph
#endif
