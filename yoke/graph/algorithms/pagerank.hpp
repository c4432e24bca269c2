#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <type_traits>
#include <utility>

#include <yoke/graph/engine.hpp>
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
  double uniform;

  [[nodiscard]] YOKE_FN double restart(Vertex v) const {
    return uniform > 0 ? uniform : preference[v];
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

/// `options.personalization`, if there is one, sums to 1.
template <bool Weighted, class Engine>
PageRankResult rank_vertices(Engine& engine, const PageRankOptions& options) {
  using Amount = typename RankFlow<Weighted>::Amount;
  auto ranks = engine.vertex_array(0.0);
  auto owed = engine.vertex_array(Amount{0});
  auto even_shares = engine.vertex_array(Amount{0}, Ghosts::mirrored);
  auto odd_shares = engine.vertex_array(Amount{0}, Ghosts::mirrored);
  std::optional<VertexArray<double>> out_weights;
  std::optional<VertexArray<double>> preferences;
  if constexpr (Weighted) out_weights = total_out_weights(engine);
  if (!options.personalization.empty())
    preferences = engine.vertex_array_of(options.personalization);
  const RankFlow<Weighted> flow{engine.edges().out,
                                ranks.view(),
                                owed.view(),
                                even_shares.view(),
                                odd_shares.view(),
                                out_weights ? out_weights->view() : VertexView<double>(nullptr),
                                preferences ? preferences->view() : VertexView<double>(nullptr),
                                preferences ? 0 : 1.0 / std::max(1U, engine.graph().vertices())};

  auto totals = engine.scalar(RankTotals{}, combine::sum);
  const auto last = totals.view();
  const double damping = options.damping;
  const double tolerance = options.iterations ? 0 : options.tolerance;
  const std::uint32_t limit = options.iterations.value_or(options.max_iterations);

  const auto start = [=] YOKE_FN(Vertex v) { return flow.apply(v, flow.restart(v), 0); };
  const auto inflow = [=] YOKE_FN(Edge edge, Step step) -> double {
    return flow.share(step.index)[edge.source] * (Weighted ? edge.weight : 1);
  };
  const auto update = [=] YOKE_FN(Vertex v, double gathered, Step step) {
    // Only the first iteration takes away the part of the starting rank that flows on.
    const double restarting = last->stranded - (step.index == 0 ? 1 : 0);
    return flow.apply(v, damping * (gathered + restarting * flow.restart(v)), step.index + 1);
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

extern template PageRankResult rank_vertices<false>(CudaEngine&, const PageRankOptions&);
extern template PageRankResult rank_vertices<true>(CudaEngine&, const PageRankOptions&);

}  // namespace yoke::graph::detail
