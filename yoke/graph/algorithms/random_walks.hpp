#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <string>

#include <yoke/graph/algorithms/result_size.hpp>
#include <yoke/graph/algorithms/row_lists.hpp>
#include <yoke/graph/engine.hpp>
#include <yoke/graph/random.hpp>
#include <yoke/graph/walks.hpp>

/// Random walks, each on a thread and with a random stream of its own. node2vec's bias (Grover and
/// Leskovec, KDD 2016) comes by rejection (Yang et al., SOSP 2019), which needs no tables.
namespace yoke::graph::detail {

/// The numbers of one stream, in turn.
struct Draws {
  Random random;
  std::uint64_t drawn = 0;

  YOKE_FN Offset below(Offset bound) { return random.below(bound, drawn++); }
  YOKE_FN double uniform() { return random.uniform(drawn++); }
};

struct Walker {
  Adjacency out;
  /// The sum of the integer weights of the arcs before each, or null without weights. It may wrap
  /// round, as only differences within one list are used.
  const Offset* before;
  /// For a step back, to a neighbour of the previous vertex, and further out.
  double bias[3];
  bool biased;

  [[nodiscard]] YOKE_FN Offset weight_of(Offset begin, Offset end) const {
    return before != nullptr ? before[end] - before[begin] : end - begin;
  }

  [[nodiscard]] YOKE_FN int distance(Vertex previous, Vertex next) const {
    return next == previous ? 0 : bias[1] == bias[2] || out.contains(previous, next) ? 1 : 2;
  }

  /// A neighbour by the weights alone. Some arc must have a weight.
  YOKE_FN Vertex propose(Offset begin, Offset end, Draws& draws) const {
    const Offset ticket = draws.below(weight_of(begin, end));
    if (before == nullptr) return out.neighbours[begin + ticket];
    Offset arc = begin;
    for (Offset size = end - begin; size > 1; size -= size / 2)
      arc += weight_of(begin, arc + size / 2) <= ticket ? size / 2 : 0;
    return out.neighbours[arc];
  }

  /// A biased step, by two passes over the list.
  YOKE_FN Vertex choose_exactly(Vertex previous, Offset begin, Offset end, Draws& draws) const {
    Offset weights[3] = {};
    for (Offset arc = begin; arc < end; ++arc)
      weights[distance(previous, out.neighbours[arc])] += weight_of(arc, arc + 1);
    int chosen = 0;
    double total = 0;
    for (int kind = 0; kind < 3; ++kind) {
      const auto weight = static_cast<double>(weights[kind]);
      total = std::fma(weight, bias[kind], total);
      if (weight > 0 && draws.uniform() * total <= weight * bias[kind]) chosen = kind;
    }
    Offset ticket = draws.below(weights[chosen]);
    for (Offset arc = begin;; ++arc) {
      if (distance(previous, out.neighbours[arc]) != chosen) continue;
      if (ticket < weight_of(arc, arc + 1)) return out.neighbours[arc];
      ticket -= weight_of(arc, arc + 1);
    }
  }

  /// The vertex after `here`, or no_vertex at a dead end.
  YOKE_FN Vertex step(Vertex previous, Vertex here, Draws& draws) const {
    const Offset begin = out.offsets[here];
    const Offset end = out.offsets[here + 1];
    if (weight_of(begin, end) == 0) return no_vertex;
    if (!biased || previous == no_vertex) return propose(begin, end, draws);
    // Giving up after as much work as the exact way takes keeps an extreme p or q from stalling it.
    for (Offset tries = end - begin + 2; tries > 0; --tries) {
      const Vertex next = propose(begin, end, draws);
      const double height = draws.uniform();
      // Most heights settle it without a search in the previous vertex's list.
      if (next != previous && (height < bias[1]) == (height < bias[2])) {
        if (height < bias[1]) return next;
      } else if (height < bias[distance(previous, next)]) {
        return next;
      }
    }
    return choose_exactly(previous, begin, end, draws);
  }
};

/// For Walker::before. Each list has its own scale, so that only its own weights limit precision.
template <class Engine>
Buffer<Offset> cumulative_weights(Engine& engine) {
  const Edges edges = engine.edges();
  Buffer<Offset> sums(engine.device(), edges.out.arcs + 1, 0);
  auto maxima = engine.vertex_array(0.0);
  const auto heaviest = maxima.view();
  Offset* const sum = sums.data();
  const double range = std::ldexp(1, 63 - static_cast<int>(std::bit_width(edges.out.max_degree)));
  const auto weight = [] YOKE_FN(Edge edge) { return edge.weight; };
  const auto note = [=] YOKE_FN(Vertex v, double most) { heaviest.store(v, most); };
  const auto round = [=] YOKE_FN(Edge edge) {
    if (edge.weight > 0)
      sum[edge.index] = static_cast<Offset>(edge.weight / heaviest[edge.source] * range) + 1;
  };
  engine.run(gather(engine.vertices(), combine::max, weight, note).along(edges.reversed()),
             advance(engine.vertices(), round));
  engine.device().backend().exclusive_sum(sum, sums.size());
  return sums;
}

template <class Engine>
WalksResult take_walks(Engine& engine, const WalksOptions& options) {
  engine.require_one_part("walks");
  const Device& device = engine.device();
  const Offset origins = options.starts.empty() ? engine.graph().vertices() : options.starts.size();
  const Offset per_start = options.per_start;
  const Offset width = Offset{options.length} + 1;
  const Offset count = origins * per_start;
  require_room(device,
               8.0 * static_cast<double>(origins) * options.per_start * static_cast<double>(width),
               std::to_string(count) + " walks of " + std::to_string(options.length) + " steps",
               "ask for fewer or shorter walks, or give the starts in batches");
  WalksResult result{{device, count * width}, width};

  const Buffer<Vertex> starts(device, options.starts);
  const Buffer<Offset> before =
      options.weighted && engine.graph().weighted() ? cumulative_weights(engine) : Buffer<Offset>();
  const double least = std::min({options.p, 1.0, options.q});
  const Walker walker{engine.edges().out,
                      before.data(),
                      {least / options.p, least, least / options.q},
                      options.p != 1 || options.q != 1};
  const Vertex* const start = starts.data();
  std::int64_t* const steps = result.steps.data();
  const Random random(options.seed);
  // Batches give the caller a turn. Each is long enough to fill a GPU.
  const Offset batch =
      std::max<Offset>((Offset{1} << 26) / width, device.is_cuda() ? 1 << 20 : 1024);
  for (Offset first = 0; first < count; first += batch) {
    engine.report({"walks", first, count});
    const auto walk = [=] YOKE_FN(Offset i) {
      const Offset row = first + i;
      Draws draws{random.stream(row)};
      Vertex previous = no_vertex;
      Vertex here =
          start != nullptr ? start[row / per_start] : static_cast<Vertex>(row / per_start);
      steps[row * width] = here;
      for (Offset column = 1; column < width; ++column) {
        const Vertex next = here != no_vertex ? walker.step(previous, here, draws) : no_vertex;
        steps[row * width + column] = next != no_vertex ? std::int64_t{next} : -1;
        previous = here;
        here = next;
      }
    };
    engine.for_each(std::min(batch, count - first), walk, 8 * width);
  }
  return result;
}

}  // namespace yoke::graph::detail
