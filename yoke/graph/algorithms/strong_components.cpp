#include <cstdint>
#include <utility>

#include <yoke/graph/algorithms/definition.hpp>
#include <yoke/graph/algorithms/hash.hpp>
#include <yoke/graph/components.hpp>

/// Strong components by colouring (Orzan, 2004).
///
/// Every vertex takes the best colour of those that can reach it. One that keeps its own is a root,
/// and its component is what it reaches backwards within that colour. No component spans colours,
/// so each colour's remainder is a region of its own in the next round. Colours are drawn at
/// random, which makes the rounds few even on a long chain of components.
namespace yoke::graph::detail {

/// Lower is better. The low half is the vertex's id. Busy vertices come first, as they are likely
/// to be in a large component, and so to finish many others at once.
YOKE_FN inline std::uint64_t colour_of(Vertex v, Vertex id, const Edges& edges,
                                       std::uint32_t round) {
  std::uint64_t rank = 64;
  for (Offset paths = Offset{edges.out.degree(v)} * edges.in.degree(v); paths > 0; paths /= 16) {
    --rank;
  }
  return rank << 56 | std::uint64_t{scramble(id + scramble(round)) >> 8} << 32 | id;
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

/// The same where a root may be in another part, so that names can only pass along arcs.
template <class Engine>
Buffer<Vertex> spread_smallest(Engine& engine, VertexView<Vertex> component, Frontier& frontier) {
  auto names = engine.vertex_array(no_vertex, combine::min);
  const auto name = names.view();
  const auto ids = engine.ids();
  const auto start = [=] YOKE_FN(Vertex v) { return name.lower(v, ids.global(v)); };
  engine.run(filter(engine.vertices(), start).into(frontier));
  engine.until_empty(frontier, [=] YOKE_FN(Edge edge) {
    return component[edge.target] == component[edge.source] &&
           name.lower(edge.target, name[edge.source]);
  });
  return engine.result(std::move(names));
}

template <class Engine>
ComponentsResult colour_components(Engine& engine) {
  auto components = engine.vertex_array(no_vertex, combine::min, Ghosts::mirrored);
  // no_vertex once a vertex has its component
  auto regions = engine.vertex_array(no_vertex, Ghosts::mirrored);
  auto colours = engine.vertex_array(~std::uint64_t{0}, combine::min, Ghosts::mirrored);
  const auto ids = engine.ids();
  const auto component = components.view();
  const auto region = regions.view();
  const auto colour = colours.view();
  const Edges edges = engine.edges();
  auto active = engine.frontier();
  auto frontier = engine.frontier();

  const auto can_be_on_a_cycle = [=] YOKE_FN(Vertex v) {
    const bool can = edges.out.degree(v) > 0 && edges.in.degree(v) > 0;
    (can ? region : component).store(v, can ? 0 : ids.global(v));
    return can;
  };
  const auto spread = [=] YOKE_FN(Edge edge) {
    return region[edge.target] == region[edge.source] &&
           colour.lower(edge.target, colour[edge.source]);
  };
  const auto is_root = [=] YOKE_FN(Vertex v) {
    const Vertex id = ids.global(v);
    return static_cast<Vertex>(colour[v]) == id && component.claim(v, no_vertex, id);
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
      colour.store(v, colour_of(v, ids.global(v), edges, round));
      return true;
    };
    engine.run(filter(active, draw_colour).into(frontier));
    engine.until_empty(frontier, spread);
    engine.run(filter(active, is_root).into(frontier));
    engine.loop(advance(frontier, enlist).along(edges.reversed()), until_empty(frontier));
    engine.run(filter(active, is_left));
  }
  if (engine.graph().parts() > 1) return {spread_smallest(engine, component, frontier)};
  name_by_smallest(engine, component);
  return {engine.result(std::move(components))};
}

YOKE_GPU_INSTANCE ComponentsResult colour_components(CudaEngine&);

}  // namespace yoke::graph::detail

#ifndef __CUDACC__
namespace yoke::graph {

ComponentsResult strong_components(const Graph& graph, const ComponentsOptions& options) {
  if (!graph.directed()) return connected_components(graph, options);
  return run_linked(
      graph, [](auto& engine) { return detail::colour_components(engine); }, options.run);
}

namespace detail {

void register_strong_components(std::vector<Algorithm>& all) {
  Descriptor(strong_components,
             {.name = "scc",
              .call = "strong_components",
              .summary = "strongly connected components",
              .details = "The set of vertices that each vertex can both reach and be reached from. "
                         "A component is named by its first vertex, in the order of the ids.",
              .method = "colouring, in a random order",
              .needs = {.passes = 5}})
      .column(&ComponentsResult::components, {"component", Column::Kind::group})
      .add_to(all);
}

}  // namespace detail
}  // namespace yoke::graph
#endif
