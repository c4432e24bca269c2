#pragma once

#include <cstdint>
#include <utility>

#include <yoke/graph/algorithms/hash.hpp>
#include <yoke/graph/components.hpp>
#include <yoke/graph/engine.hpp>

/// Strong components by colouring (Orzan, 2004).
///
/// Every vertex takes the best colour of those that can reach it. One that keeps its own is a root,
/// and its component is what it reaches backwards within that colour. No component spans colours,
/// so each colour's remainder is a region of its own in the next round. Colours are drawn at
/// random, which makes the rounds few even on a long chain of components.
namespace yoke::graph::detail {

/// Lower is better. The low half is the vertex. Busy vertices come first, as they are likely to be
/// in a large component, and so to finish many others at once.
YOKE_FN inline std::uint64_t colour_of(Vertex v, const Edges& edges, std::uint32_t round) {
  std::uint64_t rank = 64;
  for (Offset paths = Offset{edges.out.degree(v)} * edges.in.degree(v); paths > 0; paths /= 16) {
    --rank;
  }
  return rank << 56 | std::uint64_t{scramble(v + scramble(round)) >> 8} << 32 | v;
}

/// Renames each component from its root to its smallest vertex.
template <class Engine>
void name_by_smallest(Engine& engine, VertexView<Vertex> component) {
  auto names = engine.vertex_array(no_vertex);
  const auto name = names.view();
  engine.run(compute(engine.vertices(), [=] YOKE_FN(Vertex v) { name.lower(component[v], v); }),
             compute(engine.vertices(),
                     [=] YOKE_FN(Vertex v) { component.store(v, name[component[v]]); }));
}

template <class Engine>
ComponentsResult colour_components(Engine& engine) {
  engine.require_one_part("strong components");
  auto components = engine.vertex_array(no_vertex);
  auto regions = engine.vertex_array(no_vertex);  // no_vertex once a vertex has its component
  auto colours = engine.vertex_array(~std::uint64_t{0});
  const auto component = components.view();
  const auto region = regions.view();
  const auto colour = colours.view();
  const Edges edges = engine.edges();
  auto active = engine.frontier();
  auto frontier = engine.frontier();

  const auto can_be_on_a_cycle = [=] YOKE_FN(Vertex v) {
    const bool can = edges.out.degree(v) > 0 && edges.in.degree(v) > 0;
    (can ? region : component).store(v, can ? 0 : v);
    return can;
  };
  const auto spread = [=] YOKE_FN(Edge edge) {
    return region[edge.target] == region[edge.source] &&
           colour.lower(edge.target, colour[edge.source]);
  };
  const auto is_root = [=] YOKE_FN(Vertex v) {
    return static_cast<Vertex>(colour[v]) == v && component.claim(v, no_vertex, v);
  };
  const auto enlist = [=] YOKE_FN(Edge edge) {
    return colour[edge.target] == colour[edge.source] &&
           component.claim(edge.target, no_vertex, component[edge.source]);
  };
  const auto is_left = [=] YOKE_FN(Vertex v) {
    const bool left = component[v] == no_vertex;
    region.store(v, left ? static_cast<Vertex>(colour[v]) : no_vertex);
    return left;
  };

  engine.run(filter(engine.vertices(), can_be_on_a_cycle).into(active));
  for (std::uint32_t round = 0; engine.size(active) > 0; ++round) {
    const auto draw_colour = [=] YOKE_FN(Vertex v) {
      colour.store(v, colour_of(v, edges, round));
      return true;
    };
    engine.run(filter(active, draw_colour).into(frontier));
    engine.until_empty(frontier, spread);
    engine.run(filter(active, is_root).into(frontier));
    engine.loop(advance(frontier, enlist).along(edges.reversed()), until_empty(frontier));
    engine.run(filter(active, is_left));
  }
  name_by_smallest(engine, component);
  return {engine.result(std::move(components))};
}

extern template ComponentsResult colour_components(CudaEngine&);

}  // namespace yoke::graph::detail
