#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <yoke/core/error.hpp>
#include <yoke/core/hash.hpp>
#include <yoke/graph/summary.hpp>

namespace yoke::graph::detail {
namespace {

void tally_arcs(const Adjacency& out, Vertex first, int threads, Tally& tally) {
  const Vertex rows = tally.summary.vertices;
  const bool directed = tally.summary.directed;
  Offset loops = 0;
  std::uint64_t busiest = 0;  // A degree above an inverted id, so that the first vertex wins a tie.
  double squares = 0;
  std::uint64_t asymmetry = 0;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 4096) \
    reduction(+ : loops, squares, asymmetry) reduction(max : busiest)
  for (Vertex row = 0; row < rows; ++row) {
    const Vertex v = first + row;
    const double degree = out.degree(row);
    squares += degree * degree;
    loops += out.contains(row, v) ? 1 : 0;
    busiest = std::max(busiest, std::uint64_t{out.degree(row)} << 32 | ~v);
    if (directed) continue;
    for (Offset e = out.offsets[row]; e < out.offsets[row + 1]; ++e) {
      asymmetry += yoke::detail::signed_hash(v, out.neighbours[e], out.weight(e));
    }
  }
  tally.summary.loops = loops;
  tally.summary.busiest = ~static_cast<Vertex>(busiest);
  tally.max_degree = static_cast<Vertex>(busiest >> 32);
  tally.squared_degrees = squares;
  tally.asymmetry = asymmetry;
}

void tally_weights(std::span<const double> weights, int threads, Summary& summary) {
  constexpr double largest = std::numeric_limits<double>::max();
  const double each = 1 / static_cast<double>(weights.size());
  double low = largest;
  double low_positive = largest;
  double high = -largest;
  double mean = 0;
  bool whole = true;
  bool finite = true;
#pragma omp parallel for num_threads(threads) reduction(min : low, low_positive) \
    reduction(max : high) reduction(+ : mean) reduction(& : whole, finite)
  for (const double weight : weights) {
    low = std::min(low, weight);
    low_positive = std::min(low_positive, weight > 0 ? weight : largest);
    high = std::max(high, weight);
    mean += weight * each;
    finite &= std::abs(weight) <= largest;
    whole &= std::abs(weight) < 0x1p53 &&
             static_cast<double>(static_cast<std::int64_t>(weight)) == weight;
  }
  if (!finite) throw InputError("a graph's weights must be finite");
  summary.weighted = true;
  summary.min_weight = low;
  summary.min_positive_weight = low_positive;
  summary.mean_weight = mean;
  summary.max_weight = high;
  summary.whole_weights = whole;
}

/// `whole` counts the run's arcs already.
void merge_weights(Summary& whole, const Summary& run) {
  if (run.arcs == 0) return;
  if (run.arcs == whole.arcs) {
    whole.weighted = run.weighted;
    whole.min_weight = run.min_weight;
    whole.min_positive_weight = run.min_positive_weight;
    whole.max_weight = run.max_weight;
  }
  if (run.weighted != whole.weighted) {
    throw InputError("some parts of a graph have weights and some have none");
  }
  whole.min_weight = std::min(whole.min_weight, run.min_weight);
  whole.min_positive_weight = std::min(whole.min_positive_weight, run.min_positive_weight);
  whole.max_weight = std::max(whole.max_weight, run.max_weight);
  whole.mean_weight = std::lerp(whole.mean_weight, run.mean_weight,
                                static_cast<double>(run.arcs) / static_cast<double>(whole.arcs));
  whole.whole_weights &= run.whole_weights;
}

}  // namespace

Tally tally(const Csr<double>& rows, Vertex first, bool directed, int threads) {
  Tally result{.summary = {.vertices = rows.rows, .arcs = rows.entries(), .directed = directed}};
  const double* const weights = rows.values.empty() ? nullptr : rows.values.data();
  if (weights != nullptr) tally_weights(rows.values.span(), threads, result.summary);
  tally_arcs({rows.offsets.data(), rows.columns.data(), weights}, first, threads, result);
  return result;
}

Summary summarise(std::span<const Tally> runs) {
  Summary whole{.directed = runs.front().summary.directed};
  Vertex max_degree = 0;
  double squares = 0;
  std::uint64_t asymmetry = 0;
  for (const Tally& run : runs) {
    whole.vertices += run.summary.vertices;
    whole.arcs += run.summary.arcs;
    whole.loops += run.summary.loops;
    if (whole.busiest == no_vertex || run.max_degree > max_degree) {
      whole.busiest = run.summary.busiest;
      max_degree = run.max_degree;
    }
    squares += run.squared_degrees;
    asymmetry += run.asymmetry;
    merge_weights(whole, run.summary);
  }
  if (asymmetry != 0) {
    throw InputError(
        "an undirected graph must hold every edge in both directions, with one weight");
  }
  whole.branching = std::max(1.0, squares / std::max(1.0, static_cast<double>(whole.arcs)));
  return whole;
}

Storage unsplit(Csr<double> arcs, const Tally& all, const Group& group) {
  Storage storage{
      group, summarise({&all, 1}), {{.vertices = arcs.rows, .arcs = arcs.entries()}}, {}};
  Part& whole = storage.parts.emplace_back();
  whole.owned = arcs.rows;
  whole.out = {std::move(arcs), all.max_degree};
  return storage;
}

}  // namespace yoke::graph::detail
