#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include <yoke/core/detail/hash.hpp>
#include <yoke/core/detail/loops.hpp>
#include <yoke/core/error.hpp>
#include <yoke/graph/storage/summary.hpp>

namespace yoke::graph::detail {
namespace measures {

using yoke::detail::GpuLoops;
using yoke::detail::Indices;
using yoke::detail::Sum;

inline constexpr double largest = std::numeric_limits<double>::max();

struct Degrees {
  Offset loops = 0;
  std::uint64_t busiest = 0;  ///< A degree above an inverted id, so the first vertex wins a tie.
  double squares = 0;

  YOKE_FN void merge(const Degrees& other) {
    loops += other.loops;
    busiest = std::max(busiest, other.busiest);
    squares += other.squares;
  }
};

struct WeightRange {
  double low = largest;
  double low_positive = largest;
  double high = -largest;
  bool whole = true;
  bool finite = true;

  YOKE_FN void merge(const WeightRange& other) {
    low = std::min(low, other.low);
    low_positive = std::min(low_positive, other.low_positive);
    high = std::max(high, other.high);
    whole &= other.whole;
    finite &= other.finite;
  }
};

template <class Loops>
Degrees measure_degrees(const Loops& loops, const Csr<double>& rows, Vertex first) {
  const Adjacency out{rows.offsets.data(), rows.columns.data()};
  const auto add = [=] YOKE_FN(Degrees & all, Offset i) {
    const auto row = static_cast<Vertex>(i);
    const Vertex v = first + row;
    const Offset degree = out.degree(row);
    all.merge(
        {Offset{out.contains(row, v)}, degree << 32 | ~v, static_cast<double>(degree * degree)});
  };
  return loops.template reduce<Degrees>(Indices{rows.rows}, add);
}

template <class Loops>
std::uint64_t measure_asymmetry(const Loops& loops, const Csr<double>& rows, Vertex first) {
  const Adjacency out{rows.offsets.data(), rows.columns.data(),
                      rows.values.empty() ? nullptr : rows.values.data()};
  const auto add = [=] YOKE_FN(Sum & sum, Vertex row, Offset arc) {
    sum.value += yoke::detail::signed_hash(first + row, out.neighbours[arc], out.weight(arc));
  };
  return loops.template reduce<Sum>(yoke::detail::entries_in(rows), add).value;
}

template <class Loops>
WeightRange measure_weights(const Loops& loops, const Buffer<double>& values) {
  const double* const weights = values.data();
  const auto add = [=] YOKE_FN(WeightRange & range, Offset arc) {
    const double weight = weights[arc];
    const double size = std::fabs(weight);
    const bool whole =
        size < 0x1p53 && static_cast<double>(static_cast<std::int64_t>(weight)) == weight;
    range.merge({weight, weight > 0 ? weight : largest, weight, whole, size <= largest});
  };
  return loops.template reduce<WeightRange>(Indices{values.size()}, add);
}

/// All the weights if they are few.
template <class Loops>
std::vector<double> sample_weights(const Loops& loops, const Buffer<double>& values) {
  const Offset size = values.size();
  const Offset draws = std::min<Offset>(size, 4096);
  Buffer<double> sample(loops.device(), draws);
  double* const drawn = sample.data();
  const double* const weights = values.data();
  loops.for_each(Indices{draws}, [=] YOKE_FN(Offset i) {
    drawn[i] = weights[size == draws ? i : yoke::detail::mix(i, 0) % size];
  });
  return sample.to_vector();
}

YOKE_GPU_INSTANCE Degrees measure_degrees(const GpuLoops&, const Csr<double>&, Vertex);
YOKE_GPU_INSTANCE std::uint64_t measure_asymmetry(const GpuLoops&, const Csr<double>&, Vertex);
YOKE_GPU_INSTANCE WeightRange measure_weights(const GpuLoops&, const Buffer<double>&);
YOKE_GPU_INSTANCE std::vector<double> sample_weights(const GpuLoops&, const Buffer<double>&);

}  // namespace measures

#ifndef __CUDACC__
namespace {

using yoke::detail::with_loops;

void note_weights(const measures::WeightRange& range, Summary& summary) {
  if (!range.finite) throw InputError("a graph's weights must be finite");
  summary.weighted = true;
  summary.min_weight = range.low;
  summary.min_positive_weight = range.low_positive;
  summary.max_weight = range.high;
  summary.whole_weights = range.whole;
}

/// A search spreads along the lightest arcs, about two for each vertex that it comes to, and
/// heavier ones hardly matter. So this is the mean of a sample of the positive weights, unless that
/// is well above the mean of an even spread of weights whose lightest are like these.
double typical_weight(std::vector<double> sample, const RowStatistics& row_statistics) {
  std::erase_if(sample, [](double weight) { return weight <= 0; });
  if (sample.empty()) return row_statistics.summary.min_positive_weight;
  const auto size = static_cast<double>(sample.size());
  const double mean = std::reduce(sample.begin(), sample.end()) / size;
  const double branching =
      row_statistics.squared_degrees / static_cast<double>(row_statistics.summary.arcs);
  const double light_share = std::clamp(2 / branching, 1.0 / 16, 0.5);
  const auto quantile = sample.begin() + static_cast<std::ptrdiff_t>(light_share * (size - 1));
  std::ranges::nth_element(sample, quantile);
  return std::min(mean, 1.25 * *quantile / (2 * light_share));
}

/// `whole` counts the run's arcs already.
void merge_weights(Summary& whole, const Summary& run) {
  if (run.arcs == 0) return;
  if (run.arcs == whole.arcs) {
    whole.weighted = run.weighted;
    whole.min_weight = run.min_weight;
    whole.min_positive_weight = run.min_positive_weight;
    whole.typical_weight = run.typical_weight;
    whole.max_weight = run.max_weight;
  }
  if (run.weighted != whole.weighted) {
    throw InputError("some parts of a graph have weights and some have none");
  }
  whole.min_weight = std::min(whole.min_weight, run.min_weight);
  whole.min_positive_weight = std::min(whole.min_positive_weight, run.min_positive_weight);
  whole.max_weight = std::max(whole.max_weight, run.max_weight);
  whole.typical_weight = std::min(whole.typical_weight, run.typical_weight);
  whole.whole_weights &= run.whole_weights;
}

}  // namespace

RowStatistics row_statistics(const Csr<double>& rows, Vertex first, bool directed, int threads) {
  RowStatistics result{
      .summary = {.vertices = rows.rows, .arcs = rows.entries(), .directed = directed}};
  const auto measure = [&](const auto& loops) {
    const measures::Degrees degrees = measures::measure_degrees(loops, rows, first);
    result.summary.loops = degrees.loops;
    result.summary.busiest = ~static_cast<Vertex>(degrees.busiest);
    result.max_degree = static_cast<Vertex>(degrees.busiest >> 32);
    result.squared_degrees = degrees.squares;
    if (!directed) result.asymmetry = measures::measure_asymmetry(loops, rows, first);
    if (rows.values.empty()) return;
    note_weights(measures::measure_weights(loops, rows.values), result.summary);
    result.summary.typical_weight =
        typical_weight(measures::sample_weights(loops, rows.values), result);
  };
  with_loops(rows.offsets.device(), measure, threads);
  return result;
}

Lists lists_of(Csr<double> matrix) {
  const measures::Degrees degrees = with_loops(matrix.offsets.device(), [&](const auto& loops) {
    return measures::measure_degrees(loops, matrix, 0);
  });
  return {std::move(matrix), static_cast<Vertex>(degrees.busiest >> 32)};
}

Summary summarise(std::span<const RowStatistics> runs) {
  Summary whole{.directed = runs.front().summary.directed};
  Vertex max_degree = 0;
  double squares = 0;
  std::uint64_t asymmetry = 0;
  for (const RowStatistics& run : runs) {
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

Storage unsplit(Csr<double> arcs, const RowStatistics& all, const Group& group) {
  Storage storage{
      group, summarise({&all, 1}), {{.vertices = arcs.rows, .arcs = arcs.entries()}}, {}};
  Part& whole = storage.parts.emplace_back();
  whole.owned = arcs.rows;
  whole.out = {std::move(arcs), all.max_degree};
  return storage;
}
#endif

}  // namespace yoke::graph::detail
