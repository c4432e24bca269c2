#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include <yoke/graph/engine.hpp>

/// Modularity in fixed point. Weights become integers, whose sums do not depend on their order, so
/// every device and any number of threads get the same bits.
namespace yoke::graph::detail {

using Weight = std::int64_t;

/// All the weights together stay near 2^50 or below, so a double holds any sum of them exactly.
inline constexpr int total_weight_bits = 50;

/// Turns a weight into an integer. A positive weight stays positive.
struct FixedPoint {
  double scale = 1;  ///< A power of 2, so the product is exact, fused with the addition or not.

  YOKE_FN Weight operator()(double weight) const {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is not negative, and far below 2^52.
    const auto nearest = static_cast<Weight>(weight * scale + 0.5);
    return nearest == 0 && weight > 0 ? 1 : nearest;
  }
};

/// The weight of the arcs that enter some vertices, and of those that leave them. In an undirected
/// graph the two are equal, and `out` is not kept.
struct Volume {
  Weight in;
  Weight out;

  YOKE_FN Volume operator-(const Volume& other) const { return {in - other.in, out - other.out}; }
};

/// A view of an array of volumes.
struct Volumes {
  Weight* data;
  bool directed;

  YOKE_FN Volume operator[](Offset i) const {
    return directed ? Volume{data[2 * i], data[2 * i + 1]} : Volume{data[i], 0};
  }
  YOKE_FN void add(Offset i, const Volume& volume) const {
    if (volume.in != 0) atomic::add(data + (directed ? 2 * i : i), volume.in);
    if (volume.out != 0) atomic::add(data + 2 * i + 1, volume.out);
  }
};

/// What modularity needs to know of a graph.
struct WeighedGraph {
  bool weighted = false;
  bool directed = false;
  FixedPoint fixed;
  Weight total = 0;        ///< Of all arcs, with an undirected loop twice.
  Buffer<Weight> volumes;  ///< Of each of this part's vertices.

  [[nodiscard]] Volumes view(Buffer<Weight>& array) const { return {array.data(), directed}; }
  [[nodiscard]] Buffer<Weight> zeros(const Device& device, Offset count) const {
    return {device, directed ? 2 * count : count, 0};
  }
};

/// The weight of the arcs in `lists`, or with `labels`, of those whose ends have the same. With
/// `sums`, it also stores that of each list there.
template <class Engine>
Weight weigh_lists(Engine& engine, const WeighedGraph& graph, const Adjacency& lists,
                   const Vertex* labels, Weight* sums) {
  Edges edges{lists, lists};
  edges.in.weights = graph.weighted ? lists.weights : nullptr;
  const FixedPoint fixed = graph.fixed;
  const bool directed = graph.directed;
  const auto weight = [=] YOKE_FN(Edge edge) -> Weight {
    if (labels != nullptr && labels[edge.source] != labels[edge.target]) return 0;
    return fixed(edge.weight) * (!directed && edge.source == edge.target ? 2 : 1);
  };
  const auto keep = [=] YOKE_FN(Vertex v, Weight sum) {
    if (sums != nullptr) sums[directed ? 2 * Offset{v} : v] = sum;
    return sum;
  };
  auto total = engine.scalar(Weight{0}, combine::sum);
  engine.run(gather(engine.vertices(), combine::sum, weight, keep).along(edges).into(total));
  return total.value();
}

template <class Engine>
WeighedGraph weigh_graph(Engine& engine, bool weighted) {
  const Summary& summary = engine.graph().storage().summary;
  const Edges edges = engine.edges();
  WeighedGraph graph{weighted && summary.weighted, summary.directed};
  if (graph.weighted && summary.max_weight > 0) {
    const int most_bits =
        std::ilogb(summary.max_weight) + 2 + static_cast<int>(std::bit_width(summary.arcs));
    if (!summary.whole_weights || most_bits > total_weight_bits) {
      // The first scale is safe whatever the weights are, and the total then shows what is spare.
      constexpr int largest_exponent = 1023;
      int exponent = std::min(total_weight_bits - most_bits, largest_exponent);
      graph.fixed.scale = std::ldexp(1, exponent);
      const auto total =
          static_cast<std::uint64_t>(weigh_lists(engine, graph, edges.in, nullptr, nullptr));
      exponent += total_weight_bits - 1 - static_cast<int>(std::bit_width(total));
      graph.fixed.scale = std::ldexp(1, std::min(exponent, largest_exponent));
    }
  }
  graph.volumes = graph.zeros(engine.device(), engine.local_vertices());
  graph.total = weigh_lists(engine, graph, edges.in, nullptr, graph.volumes.data());
  if (graph.directed && graph.total > 0)
    weigh_lists(engine, graph, edges.out, nullptr, graph.volumes.data() + 1);
  return graph;
}

/// The volume of each of so many groups. A vertex whose group is no_vertex is left out.
template <class Engine>
Buffer<Weight> sum_volumes(Engine& engine, const WeighedGraph& graph, Volumes volumes,
                           const Buffer<Vertex>& groups, Offset count) {
  Buffer<Weight> sums = graph.zeros(engine.device(), count);
  const Volumes sum = graph.view(sums);
  const Vertex* const group = groups.data();
  const Offset size = groups.size();
  // Neighbours in the numbering are often in one group, and then share an atomic addition.
  const Offset run = engine.device().is_cuda() ? 4 : 64;
  const auto add_run = [=] YOKE_FN(Offset i) {
    Volume pending{};
    for (Offset v = i * run, end = std::min(v + run, size); v < end; ++v) {
      pending = {pending.in + volumes[v].in, pending.out + volumes[v].out};
      if (v + 1 < end && group[v + 1] == group[v]) continue;
      if (group[v] != no_vertex) sum.add(group[v], pending);
      pending = {};
    }
  };
  engine.for_each((size + run - 1) / run, add_run, run);
  return sums;
}

/// `sums` has the labels' volumes. Of several parts, just one has each.
template <class Engine>
double modularity_from(Engine& engine, const WeighedGraph& graph, const Buffer<Vertex>& labels,
                       double resolution, Buffer<Weight> sums) {
  const Volumes sum = graph.view(sums);
  const auto total = static_cast<double>(graph.total);
  constexpr double unit = 0x1p62;
  const auto chance = [=] YOKE_FN(Offset label) {
    const double in = static_cast<double>(sum[label].in) / total;
    const double out = sum.directed ? static_cast<double>(sum[label].out) / total : in;
    return static_cast<Weight>(in * out * unit);
  };
  auto expected = engine.scalar(Weight{0}, combine::sum);
  engine.run(compute(Indices(sums.size() / (graph.directed ? 2 : 1)), chance).into(expected));
  const Weight inside = weigh_lists(engine, graph, engine.edges().in, labels.data(), nullptr);
  return std::fma(-resolution, static_cast<double>(expected.value()) / unit,
                  static_cast<double>(inside) / total);
}

template <class Engine>
double modularity_of(Engine& engine, WeighedGraph& graph, const Buffer<Vertex>& labels,
                     double resolution) {
  if (graph.total == 0) return 0;
  return modularity_from(
      engine, graph, labels, resolution,
      sum_volumes(engine, graph, graph.view(graph.volumes), labels, labels.size()));
}

}  // namespace yoke::graph::detail
