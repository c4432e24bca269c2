#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include <yoke/graph/engine.hpp>

/// Connected components for a graph in parts whose searches spread fast, after Slota, Rajamanickam
/// and Madduri (IPDPS 2014). A search from the busiest vertex finds the giant component, and while
/// it pulls, a ghost costs one bit where a name would cost many bytes. The few vertices that are
/// left then pass on their least id.
namespace yoke::graph::detail {

/// The label of the giant component's members. Any other vertex's is one more than an id.
inline constexpr Vertex in_giant = 0;

/// Calls `sweep(edges)` forwards, and if the graph is directed, each way in turn until it changes
/// nothing. It returns a total that changes whenever a label does, or nothing if it gave up.
template <class Engine, class Sweep>
bool sweep_both_ways(Engine& engine, Sweep sweep) {
  constexpr int most_sweeps = 16;
  std::optional<Offset> last = sweep(engine.edges());
  if (!engine.graph().directed()) return last.has_value();
  for (int done = 1; last && done < most_sweeps; ++done) {
    const Edges edges = done % 2 == 0 ? engine.edges() : engine.edges().reversed();
    if (const auto before = std::exchange(last, sweep(edges)); before == last) return true;
  }
  return false;
}

/// Nothing if the graph proves to be deep, or to have much outside that component.
template <class Engine>
std::optional<Buffer<Vertex>> giant_and_rest(Engine& engine) {
  const Graph& graph = engine.graph();
  auto labels = engine.vertex_array(no_vertex, combine::min);
  auto frontier = engine.frontier_of(graph.busiest_vertex());
  auto total = engine.scalar(Offset{0}, combine::sum);
  auto least = engine.scalar(no_vertex, combine::min);
  const auto label = labels.view();
  const auto all = engine.vertices();
  const auto ids = engine.ids();
  const Edges arcs = engine.edges();
  const bool directed = graph.directed();
  labels.set(graph.busiest_vertex(), in_giant);

  std::uint32_t rounds_left = 256;
  const auto sum_labels = [=] YOKE_FN(Vertex v) { return Offset{label[v]}; };
  const auto finish_sweep = [&](std::uint32_t rounds) -> std::optional<Offset> {
    rounds_left -= rounds;
    if (rounds_left == 0) return std::nullopt;
    if (!directed) return 0;
    engine.run(compute(all, sum_labels).into(total));
    return total.value();
  };
  const auto is_inside = [=] YOKE_FN(Vertex v) { return label[v] == in_giant; };
  const auto is_outside = [=] YOKE_FN(Vertex v) { return label[v] != in_giant; };
  const auto reach = [=] YOKE_FN(Edge edge) {
    label.store(edge.target, in_giant);
    return std::true_type{};
  };
  bool has_begun = false;
  const auto search = [&](const Edges& edges) {
    if (std::exchange(has_begun, true))
      engine.run(filter(all, is_inside).along(edges).into(frontier));
    return finish_sweep(engine.loop(until(AtRound{rounds_left}),
                                    advance(frontier, reach).along(edges).towards(is_outside),
                                    until_empty(frontier)));
  };
  if (!sweep_both_ways(engine, search)) return std::nullopt;

  // Half of all vertices may have no arcs, so the passes over all avoid branches on their labels.
  const auto is_left = [=] YOKE_FN(Vertex v) {
    const Vertex degree = arcs.out.degree(v) | arcs.in.degree(v);
    if (std::min(label[v], degree) == 0) return false;
    label.lower(v, ids.global(v) + 1);
    return true;
  };
  const auto pass_on = [=]
      YOKE_FN(Edge edge) { return label.lower(edge.target, label[edge.source]); };
  const auto spread = [&](const Edges& edges) -> std::optional<Offset> {
    engine.run(filter(all, is_left).along(edges).into(frontier));
    if (engine.size(frontier) > graph.vertices() / 16) return std::nullopt;
    return finish_sweep(engine.loop(until(AtRound{rounds_left}), until_empty(frontier),
                                    advance(frontier, pass_on).along(edges)));
  };
  if (!sweep_both_ways(engine, spread)) return std::nullopt;

  const auto giant = least.view();
  const auto id_if_inside = [=]
      YOKE_FN(Vertex v) { return ids.global(v) | (label[v] == in_giant ? 0 : Vertex{no_vertex}); };
  const auto name = [=] YOKE_FN(Vertex v) {
    const Vertex own = std::min(label[v] - 1, ids.global(v));
    const Vertex shared = *giant;
    label.store(v, label[v] == in_giant ? shared : own);
  };
  engine.run(compute(all, id_if_inside).into(least), compute(all, name));
  return engine.result(std::move(labels));
}

}  // namespace yoke::graph::detail
