#include <algorithm>
#include <cstdint>
#include <utility>

#include <yoke/graph/algorithms/definition.hpp>
#include <yoke/graph/algorithms/hash.hpp>
#include <yoke/graph/components.hpp>

/// Strong components in the manner of Slota, Rajamanickam and Madduri (IPDPS 2014). Two searches
/// from a busy vertex find its component, which is usually most of the graph, and colouring (Orzan,
/// 2004) finds the rest.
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

/// How a vertex stands to the pivot.
enum Reach : Vertex { not_reached, reached_forwards, reached_both_ways };

/// Finds the component of the vertex that the most paths of two arcs pass through. Its members
/// take their smallest id as their component, and the others their Reach as their region.
template <class Engine>
void search_from_pivot(Engine& engine, VertexView<Vertex> component, VertexView<Vertex> region,
                       Frontier& frontier, Frontier& active) {
  auto reaches = engine.vertex_array(Vertex{not_reached}, combine::max, Ghosts::mirrored);
  auto best = engine.scalar(std::uint64_t{0}, combine::max);
  auto smallest = engine.scalar(no_vertex, combine::min);
  const auto reach = reaches.view();
  const auto pivot = best.view();
  const auto name = smallest.view();
  const auto all = engine.vertices();
  const auto ids = engine.ids();
  const Edges edges = engine.edges();

  engine.run(compute(all, [=] YOKE_FN(Vertex v) {
               const Offset paths = Offset{edges.out.degree(v)} * edges.in.degree(v);
               return std::min(paths, Offset{no_vertex}) << 32 | ids.global(v);
             }).into(best));
  for (const Vertex from : {not_reached, reached_forwards}) {
    const Edges along = from == not_reached ? edges : edges.reversed();
    const auto is_pivot = [=] YOKE_FN(Vertex v) {
      return ids.global(v) == static_cast<Vertex>(*pivot) && reach.claim(v, from, from + 1);
    };
    const auto waits = [=] YOKE_FN(Vertex v) { return reach[v] == from; };
    const auto visit = [=] YOKE_FN(Edge edge) { return reach.claim(edge.target, from, from + 1); };
    engine.run(filter(all, is_pivot).along(along).into(frontier),
               drain(advance(frontier, visit).along(along).towards(waits)));
  }

  const auto id_if_found = [=] YOKE_FN(Vertex v) {
    return reach[v] == reached_both_ways ? ids.global(v) : Vertex{no_vertex};
  };
  const auto is_left = [=] YOKE_FN(Vertex v) {
    const bool found = reach[v] == reached_both_ways;
    const bool left = !found && edges.out.degree(v) > 0 && edges.in.degree(v) > 0;
    (left ? region : component).store(v, left ? reach[v] : found ? *name : ids.global(v));
    return left;
  };
  engine.run(compute(all, id_if_found).into(smallest), filter(all, is_left).into(active));
}

/// Whether a short list has no other vertex of the region of `v`, so that `v` is on no cycle.
YOKE_FN inline bool is_dead_end(const Adjacency& lists, Vertex v, VertexView<Vertex> region) {
  constexpr Vertex short_list = 16;
  if (lists.degree(v) > short_list) return false;
  for (const Vertex *w = lists.begin(v), *end = lists.end(v); w < end; ++w) {
    if (*w != v && region[*w] == region[v]) return false;
  }
  return true;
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

  const auto draw_colour = [=] YOKE_FN(Vertex v, Step step) {
    colour.store(v, colour_of(v, ids.global(v), edges, step.index));
    if (!is_dead_end(edges.out, v, region) && !is_dead_end(edges.in, v, region)) return true;
    component.store(v, ids.global(v));
    region.store(v, no_vertex);
    return false;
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

  search_from_pivot(engine, component, region, frontier, active);
  engine.loop(until_empty(active), filter(active, draw_colour).into(frontier),
              drain(advance(frontier, spread)),
              filter(active, is_root).along(edges.reversed()).into(frontier),
              drain(advance(frontier, enlist).along(edges.reversed())), filter(active, is_left));
  if (engine.graph().parts() > 1) return {spread_smallest(engine, component, frontier)};
  name_by_smallest(engine, component);
  return {engine.result(std::move(components))};
}

/// Whether every arc has its opposite. The lists by target then add nothing to those by source.
struct Symmetry {
  bool holds;
};

template <class Engine>
Symmetry symmetry_of(Engine& engine) {
  auto mismatch = engine.scalar(Vertex{0}, combine::max);
  const Edges edges = engine.edges();
  const Offset vertices = engine.local_vertices();
  const auto differs = [=] YOKE_FN(Offset i) -> Vertex {
    return (i < vertices && edges.out.offsets[i] != edges.in.offsets[i]) ||
           (i < edges.out.arcs && edges.out.neighbours[i] != edges.in.neighbours[i]);
  };
  engine.run(compute(Indices(std::max(vertices, edges.out.arcs)), differs).into(mismatch));
  return {.holds = mismatch.value() == 0};
}

YOKE_GPU_INSTANCE Symmetry symmetry_of(CudaEngine&);
YOKE_GPU_INSTANCE ComponentsResult colour_components(CudaEngine&);

}  // namespace yoke::graph::detail

#ifndef __CUDACC__
namespace yoke::graph {

ComponentsResult strong_components(const Graph& graph, const ComponentsOptions& options) {
  const auto is_symmetric = [](auto& engine) {
    return derived<detail::Symmetry>(engine, [&] { return detail::symmetry_of(engine); })->holds;
  };
  if (!graph.directed() || (graph.parts() == 1 && run_linked(graph, is_symmetric))) {
    return connected_components(graph, options);
  }
  return run_linked(
      graph, [](auto& engine) { return detail::colour_components(engine); }, options.run);
}

namespace detail {

void register_strong_components(std::vector<Algorithm>& all) {
  Descriptor(
      strong_components,
      {.name = "scc",
       .call = "strong_components",
       .summary = "strongly connected components",
       .details = "The set of vertices that each vertex can both reach and be reached from. "
                  "A component is named by its first vertex, in the order of the ids.",
       .method =
           "searches from a pivot, then colouring (Slota, Rajamanickam and Madduri, IPDPS 2014)",
       .needs = {.passes = 5}})
      .column(&ComponentsResult::components, {"component", Column::Kind::group})
      .add_to(all);
}

}  // namespace detail
}  // namespace yoke::graph
#endif
