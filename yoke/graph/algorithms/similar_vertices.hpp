#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <yoke/graph/algorithms/common_neighbours.hpp>
#include <yoke/graph/algorithms/derived_lists.hpp>
#include <yoke/graph/algorithms/result_size.hpp>
#include <yoke/graph/algorithms/row_lists.hpp>
#include <yoke/graph/by_key.hpp>
#include <yoke/graph/similarity.hpp>

/// Vertex similarity. A shared neighbour is worth an integer, so that sums do not depend on their
/// order, and a tie among the top vertices is a tie on every device.
namespace yoke::graph::detail {

struct SimilarityMeasure {
  Measure measure;
  const Vertex* degrees;          ///< Without loops.
  const std::int64_t* by_degree;  ///< What a shared neighbour is worth; null if that is always 1.
  double unit;

  [[nodiscard]] YOKE_FN std::int64_t worth(Vertex shared) const {
    return by_degree != nullptr ? by_degree[degrees[shared]] : 1;
  }

  [[nodiscard]] YOKE_FN double score(Vertex u, Vertex v, std::int64_t total) const {
    const auto c = static_cast<double>(total);
    if (total == 0 || measure >= Measure::adamic_adar) return c * unit;
    const double a = degrees[u];
    const double b = degrees[v];
    if (measure == Measure::jaccard) return c / (a + b - c);
    if (measure == Measure::overlap) return c / (a < b ? a : b);
    return measure == Measure::sorensen ? 2 * c / (a + b) : c / std::sqrt(a * b);
  }
};

template <class Engine>
SimilarityResult score_pairs(Engine& engine, const Adjacency& lists, SimilarityMeasure measure,
                             VertexPairs pairs) {
  const Offset count = pairs.sources.size();
  Buffer<double> scores(engine.device(), count, 0);
  const Vertex* const source = pairs.sources.data();
  const Vertex* const target = pairs.targets.data();
  double* const score = scores.data();
  const Lanes lanes = Lanes::for_lists(engine, count);
  const auto add_up = [=] YOKE_FN(Offset thread) {
    const Offset i = lanes.list_of(thread);
    std::int64_t total = 0;
    for_each_common(lists, source[i], target[i], lanes, thread, [&](Vertex w, Offset, Offset) {
      total += measure.worth(w);
      return true;
    });
    if (total > 0) atomic::add(score + i, static_cast<double>(total));
  };
  engine.for_each(count << lanes.bits, add_up, lanes.cost);
  engine.for_each(count, [=] YOKE_FN(Offset i) {
    score[i] = measure.score(source[i], target[i], static_cast<std::int64_t>(score[i]));
  });
  return {std::move(pairs.sources), std::move(pairs.targets), std::move(scores)};
}

inline void require_room_for_pairs(const Device& device, Offset pairs) {
  // Joining the batches takes half as much again.
  require_room(device, 24.0 * static_cast<double>(pairs), std::to_string(pairs) + " or more pairs",
               "ask for a smaller top");
}

/// Each vertex's most similar others. For a batch of vertices, it lists the far end of every path
/// of two edges, a wedge, and then groups each vertex's wedges by that end.
template <class Engine>
class TopSimilar {
 public:
  TopSimilar(Engine& engine, const Adjacency& lists, SimilarityMeasure measure, std::uint32_t top)
      : engine_(engine), lists_(lists), measure_(measure), top_(top) {}

  SimilarityResult run() {
    const Device& device = engine_.device();
    const std::vector<Offset> starts = count_wedges();
    const Offset usual = std::min<Offset>(device.is_cuda() ? 1 << 28 : device.threads() << 20,
                                          device.memory().available() / 128);
    std::vector<SimilarityResult> batches;
    Offset rows = 0;
    for (Vertex first = 0; starts[first] < starts.back();) {
      engine_.report({"vertices", first, starts.size() - 1});
      const auto beyond =
          std::upper_bound(starts.begin() + first + 2, starts.end(), starts[first] + usual);
      const auto end = static_cast<Vertex>(beyond - starts.begin() - 1);
      const Offset wedges = starts[end] - starts[first];
      if (wedges > max_dimension)
        throw InputError("a vertex starts 2^32 or more paths of two edges");
      if (wedges > ends_.size()) {
        ends_ = Buffer<Vertex>(device, std::max(wedges, std::min(usual, starts.back())));
        worths_ = Buffer<double>(device, ends_.size());
      }
      batches.push_back(best_of(first, end - first, wedges));
      rows += batches.back().sources.size();
      first = end;
    }
    ends_ = {};
    worths_ = {};
    require_room(device, 8.0 * static_cast<double>(rows),
                 "joining " + std::to_string(rows) + " pairs", "ask for a smaller top");
    return {join_column(device, batches, &SimilarityResult::sources),
            join_column(device, batches, &SimilarityResult::targets),
            join_column(device, batches, &SimilarityResult::similarities)};
  }

  // nvcc wants the functions that hold lambdas to be public.

  /// Fills `before_`, and returns how many wedges come before each vertex's.
  std::vector<Offset> count_wedges() {
    const Device& device = engine_.device();
    const Adjacency lists = lists_;
    const Vertex* const degree = measure_.degrees;
    const Offset top = top_;
    before_ = Buffer<Offset>(device, lists.arcs + 1, 0);
    Offset* const before = before_.data();
    const auto others = [=] YOKE_FN(Edge edge) -> Vertex {
      if (edge.source == edge.target) return 0;
      before[edge.index] = lists.degree(edge.source);
      return degree[edge.source] - 1;
    };
    // A vertex is paired with at least the other neighbours of any one neighbour.
    const auto least_rows = [=] YOKE_FN(Vertex, Vertex most) { return most < top ? most : top; };
    auto rows = engine_.scalar(Offset{0}, combine::sum);
    engine_.run(gather(engine_.vertices(), combine::max, others, least_rows)
                    .along({lists, lists})
                    .into(rows));
    require_room_for_pairs(device, rows.value());
    device.backend().exclusive_sum(before, before_.size());

    Buffer<Offset> starts(device, Offset{engine_.graph().vertices()} + 1);
    Offset* const start = starts.data();
    engine_.for_each(starts.size(), [=] YOKE_FN(Offset v) { start[v] = before[lists.offsets[v]]; });
    return starts.to_vector();
  }

  /// Lists the wedges of `size` vertices from `first` on.
  Adjacency list_wedges(Vertex first, Vertex size, Offset wedges, Offset* offsets) {
    const Adjacency lists = lists_;
    const SimilarityMeasure measure = measure_;
    const Offset* const before = before_.data();
    Vertex* const ends = ends_.data();
    double* const worths = measure.by_degree != nullptr ? worths_.data() : nullptr;
    Offset first_arc = 0;
    Offset end_arc = 0;
    engine_.device().backend().copy(&first_arc, lists.offsets + first, sizeof(Offset));
    engine_.device().backend().copy(&end_arc, lists.offsets + first + size, sizeof(Offset));
    engine_.for_each(Offset{size} + 1, [=] YOKE_FN(Offset i) {
      offsets[i] = before[lists.offsets[first + i]] - before[first_arc];
    });
    const Lanes lanes = Lanes::for_lists(engine_, end_arc - first_arc);
    const auto expand = [=] YOKE_FN(Offset thread) {
      const Offset arc = first_arc + lanes.list_of(thread);
      const Vertex middle = lists.neighbours[arc];
      const Vertex* const beyond = lists.begin(middle);
      const Offset place = before[arc] - before[first_arc];
      const Offset length = before[arc + 1] - before[arc];
      for (Offset i = lanes.lane_of(thread); i < length; i += lanes.count()) {
        ends[place + i] = beyond[i] != middle ? beyond[i] : no_vertex;
        if (worths != nullptr) worths[place + i] = static_cast<double>(measure.worth(middle));
      }
    };
    engine_.for_each((end_arc - first_arc) << lanes.bits, expand, lanes.cost);
    return {offsets, ends, worths, wedges, static_cast<Vertex>(wedges)};
  }

  SimilarityResult best_of(Vertex first, Vertex size, Offset wedges) {
    const Device& device = engine_.device();
    Buffer<Offset> offsets(device, Offset{size} + 1);
    Buffer<Offset> counts(device, Offset{size} + 1, 0);
    const Adjacency paths = list_wedges(first, size, wedges, offsets.data());
    const SimilarityMeasure measure = measure_;
    const Offset top = top_;
    Offset* const count = counts.data();
    // A vertex's candidates, and then the best of them, overwrite its wedges.
    Vertex* const other = ends_.data();
    double* const score = worths_.data();
    const auto entry = [=] YOKE_FN(Edge wedge) {
      return Keyed<std::int64_t>{wedge.source == first + wedge.target ? no_vertex : wedge.source,
                                 static_cast<std::int64_t>(wedge.weight)};
    };
    const auto write = [=] YOKE_FN(KeyTotal<std::int64_t> shared) {
      const Offset place = paths.offsets[shared.vertex] + shared.rank;
      other[place] = shared.key;
      score[place] = measure.score(first + shared.vertex, shared.key, shared.total);
      return Vertex{1};
    };
    const auto note = [=] YOKE_FN(Vertex i, Vertex candidates) { count[i] = candidates; };
    const KeyTables tables(engine_, paths, size);
    engine_.run(
        gather_by_key(Indices(size), tables, combine::sum, entry, combine::sum, write, note));
    const auto select = [=] YOKE_FN(Offset i) {
      const Offset start = paths.offsets[i];
      TopVertices best(other + start, score + start, top);
      for (Offset j = start; j < start + count[i]; ++j) best.offer(other[j], score[j]);
      best.sort();
      count[i] = count[i] < top ? count[i] : top;
    };
    engine_.for_each(size, select, wedges / size);
    device.backend().exclusive_sum(count, counts.size());

    const Offset rows = counts.get(size);
    require_room_for_pairs(device, rows);
    SimilarityResult result{{device, rows}, {device, rows}, {device, rows}};
    Vertex* const source = result.sources.data();
    Vertex* const target = result.targets.data();
    double* const similarity = result.similarities.data();
    engine_.for_each(rows, [=] YOKE_FN(Offset row) {
      const Offset i = run_at(count, size, row);
      source[row] = first + static_cast<Vertex>(i);
      target[row] = other[paths.offsets[i] + row - count[i]];
      similarity[row] = score[paths.offsets[i] + row - count[i]];
    });
    return result;
  }

 private:
  Engine& engine_;
  Adjacency lists_;
  SimilarityMeasure measure_;
  std::uint32_t top_;
  Buffer<Offset> before_;  ///< How many wedges begin with an earlier arc than each.
  Buffer<Vertex> ends_;
  Buffer<double> worths_;
};

/// What a shared neighbour of each degree is worth, in units of `unit`; empty if it is always 1.
/// The host works it out, as logarithms differ among processors.
inline std::vector<std::int64_t> worths_by_degree(Measure measure, Vertex max_degree, double unit) {
  if (measure != Measure::adamic_adar && measure != Measure::resource_allocation) return {};
  std::vector<std::int64_t> worths(Offset{max_degree} + 1);
  for (Offset degree = measure == Measure::adamic_adar ? 2 : 1; degree <= max_degree; ++degree) {
    const auto size = static_cast<double>(degree);
    worths[degree] =
        std::llround(1 / (measure == Measure::adamic_adar ? std::log(size) : size) / unit);
  }
  return worths;
}

template <class Engine>
SimilarityResult find_similar(Engine& engine, const SimilarityOptions& options) {
  engine.require_one_part("similarity");
  const Device& device = engine.device();
  const DerivedLists undirected = undirected_lists(engine);
  const Adjacency lists = undirected.lists;
  Buffer<Vertex> degrees(device, engine.graph().vertices());
  Vertex* const degree = degrees.data();
  const bool loops = engine.graph().storage().summary.loops > 0;
  engine.for_each(degrees.size(), [=] YOKE_FN(Offset v) {
    degree[v] = simple_degree(lists, static_cast<Vertex>(v), loops);
  });
  // Every sum stays below 2^53, where a double is exact.
  const double unit = std::ldexp(1, static_cast<int>(std::bit_width(lists.max_degree)) - 52);
  const std::vector<std::int64_t> table = worths_by_degree(options.measure, lists.max_degree, unit);
  const Buffer<std::int64_t> worths(device, std::span(table));
  const SimilarityMeasure measure{options.measure, degree, worths.data(), table.empty() ? 1 : unit};

  if (options.top) return TopSimilar<Engine>(engine, lists, measure, *options.top).run();
  if (options.pairs.empty()) return score_pairs(engine, lists, measure, edges_of(engine, lists));
  Buffer<Vertex> sources(device.host(), options.pairs.size());
  Buffer<Vertex> targets(device.host(), options.pairs.size());
  for (std::size_t i = 0; i < options.pairs.size(); ++i) {
    for (const Vertex v : options.pairs[i]) require_vertex(engine.graph().storage().summary, v);
    sources.data()[i] = options.pairs[i][0];
    targets.data()[i] = options.pairs[i][1];
  }
  return score_pairs(engine, lists, measure,
                     {std::move(sources).move_to(device), std::move(targets).move_to(device)});
}

}  // namespace yoke::graph::detail
