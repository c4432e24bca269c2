#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <yoke/core/detail/binary_search.hpp>
#include <yoke/graph/algorithms/definition.hpp>
#include <yoke/graph/algorithms/giant_component.hpp>
#include <yoke/graph/algorithms/hash.hpp>
#include <yoke/graph/algorithms/label_equivalences.hpp>
#include <yoke/graph/components.hpp>

/// Afforest (Sutton, Ben-Nun and Barak, IPDPS 2018). Joining each vertex to its first two
/// neighbours nearly always forms the largest component, and the arcs of its members, which are
/// most arcs, then need not be read at all. Here a sample of the vertices goes first, and the
/// others read their second neighbour only if they are not yet in the component that it has made.
namespace yoke::graph::detail {

/// Lock-free union-find. A parent is never larger than its child, so a root names its set.
struct Forest {
  VertexView<Vertex> parent;

  /// An ancestor that was a root not long ago. Reads may be out of date, as an old parent is still
  /// an ancestor; that lets caches serve the few roots that everyone asks about.
  [[nodiscard]] YOKE_FN Vertex climb(Vertex v) const {
    for (Vertex above = parent[v]; above != v; above = parent[v]) {
      const Vertex next = parent[above];
      if (next != above) parent.store(v, next);
      v = next;
    }
    return v;
  }

  YOKE_FN void join(Vertex u, Vertex v) const {
    for (Vertex a = climb(u), b = climb(v); a != b;) {
      const Vertex high = a > b ? a : b;
      const Vertex low = a > b ? b : a;
      if (parent.claim(high, high, low)) return;
      a = climb(parent.latest(high));
      b = climb(low);
    }
  }

  /// Points a vertex at its root, and returns that. No joins may be under way.
  YOKE_FN Vertex flatten(Vertex v) const {  // NOLINT(modernize-use-nodiscard)
    Vertex root = parent[v];
    for (Vertex above = parent.latest(root); above != root; above = parent.latest(root)) {
      root = above;
      parent.store(v, root);
    }
    return root;
  }
};

/// The size of the sample of vertices that vote.
inline constexpr Offset voters = 2048;
/// One vertex in so many joins its neighbours before the first vote.
inline constexpr Offset sample_gap = 8;

/// Boyer and Moore's majority vote, which finds the component that has over half the voters.
struct Vote {
  Vertex candidate;
  Vertex lead;

  YOKE_FN Vote operator+(const Vote& other) const {
    if (candidate == other.candidate) return {candidate, lead + other.lead};
    return lead >= other.lead ? Vote{candidate, lead - other.lead}
                              : Vote{other.candidate, other.lead - lead};
  }
};

/// Ends all dissent at once: every part learns which names share a tree anywhere, and joins them.
template <class Engine>
void merge_names(Engine& engine, Forest forest, VertexView<Vertex> name) {
  const auto here = engine.vertices_and_ghosts();
  Buffer<LabelEquivalence> found(engine.device(), engine.local_vertices());
  LabelEquivalence* const pair = found.data();
  engine.run(compute(here, [=] YOKE_FN(Vertex v) {
    const Vertex roots = name[forest.parent[v]];
    pair[v] = name[v] == roots ? 0 : LabelEquivalence{name[v]} << 32 | roots;
  }));
  std::vector<LabelEquivalence> pairs = found.to_vector();
  std::erase(pairs, 0);
  std::ranges::sort(pairs);
  pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());

  const Buffer<LabelEquivalence> table(engine.device(),
                                       resolve_equivalences(engine.from_all_parts(pairs)));
  const LabelEquivalence* const entry = table.data();
  const std::size_t size = table.size();
  engine.run(compute(here, [=] YOKE_FN(Vertex v) {
    const Offset first =
        yoke::detail::first_at_least(entry, 0, size, LabelEquivalence{name[v]} << 32);
    if (first < size && entry[first] >> 32 == name[v])
      name.store(v, static_cast<Vertex>(entry[first]));
  }));
}

/// What joins the parts' forests: each vertex's name, which is the least id known to be in its
/// component. A forest holds its part's ghosts too, and names pass between parts through those.
template <class Engine>
void agree_on_names(Engine& engine, Forest forest, VertexView<Vertex> name) {
  auto dissent = engine.scalar(Offset{0}, combine::sum);
  const auto dissenters = dissent.view();
  const auto here = engine.vertices_and_ghosts();
  const auto to_root = [=] YOKE_FN(Vertex v) { name.lower(forest.flatten(v), name[v]); };
  const auto from_root = [=] YOKE_FN(Vertex v) -> Offset {
    const Vertex roots = name[forest.parent[v]];
    return name.lower(v, roots) || name[v] != roots ? 1 : 0;
  };
  engine.loop(compute(here, to_root), compute(here, from_root).into(dissent),
              until([=] YOKE_FN(Step step) { return *dissenters == 0 || step.index == 8; }));
  // A name crosses one halo side in a round, which would take too many for a long component.
  if (dissent.value() > 0) merge_names(engine, forest, name);
}

/// Lists ascend, so a vertex can take its first neighbour as its parent without any search.
struct Plant {
  Forest forest;
  Adjacency out;

  YOKE_FN void operator()(Vertex v) const {
    forest.parent.store(v, out.degree(v) > 0 && *out.begin(v) < v ? *out.begin(v) : v);
  }
};

struct Flatten {
  Forest forest;

  YOKE_FN void operator()(Vertex v) const { forest.flatten(v); }
};

/// Where all lists are short, there is little to skip, and each vertex joins all its neighbours.
template <class Engine>
ComponentsResult join_all_neighbours(Engine& engine) {
  auto parents = engine.vertex_array(no_vertex);
  const Forest forest{parents.view()};
  const auto all = engine.vertices();
  const Adjacency out = engine.edges().out;
  const bool directed = engine.graph().directed();
  const auto join_the_rest = [=] YOKE_FN(Vertex v) {
    const Vertex* const first = out.begin(v);
    for (const Vertex *w = first, *end = out.end(v); w < end && (directed || *w < v); ++w) {
      if (w != first || *w > v) forest.join(v, *w);
    }
  };
  engine.run(compute(all, Plant{forest, out}), compute(all, Flatten{forest}),
             compute(all, join_the_rest), compute(all, Flatten{forest}));
  return {engine.result(std::move(parents))};
}

template <class Engine>
ComponentsResult afforest(Engine& engine) {
  constexpr Vertex short_list = 16;
  const bool whole = engine.graph().parts() == 1;
  const Adjacency out = engine.edges().out;
  if (whole && out.max_degree <= short_list) return join_all_neighbours(engine);
  if (!whole && engine.graph().storage().summary.branching > short_list) {
    if (auto found = giant_and_rest(engine)) return {std::move(*found)};
  }

  auto parents = engine.vertex_array(no_vertex);
  auto vote = engine.scalar(Vote{}, combine::sum);
  auto rest = engine.frontier();
  const Forest forest{parents.view()};
  const auto largest = vote.view();
  const auto all = engine.vertices();
  const bool directed = engine.graph().directed();
  const auto ids = engine.ids();
  // In one part, a root's number is its name.
  std::optional<VertexArray<Vertex>> names;
  if (!whole) names = engine.vertex_array(no_vertex, combine::min, Ghosts::mirrored);
  const auto name = names ? names->view() : forest.parent;

  const auto join_first_two = [=] YOKE_FN(Vertex v) {
    if (out.degree(v) > 0 && out.begin(v)[0] > v) forest.join(v, out.begin(v)[0]);
    if (out.degree(v) > 1) forest.join(v, out.begin(v)[1]);
  };
  const Vertex local = engine.local_vertices();
  const auto join_sampled = [=]
      YOKE_FN(Offset i) { join_first_two(static_cast<Vertex>(i * sample_gap)); };
  const auto join_if_outside = [=] YOKE_FN(Vertex v) {
    if (!whole || forest.climb(v) != forest.climb(largest->candidate)) join_first_two(v);
  };
  const auto cast_vote = [=] YOKE_FN(Offset voter) {
    const auto v = static_cast<Vertex>(Offset{scramble(static_cast<Vertex>(voter))} * local >> 32);
    forest.flatten(v);
    return Vote{name[v], out.degree(v) > 0 ? 1U : 0U};
  };
  const auto has_more = [=] YOKE_FN(Vertex v) {
    forest.flatten(v);
    return name[v] != largest->candidate && (directed || out.degree(v) > 0);
  };
  const auto join = [=] YOKE_FN(Edge edge) { forest.join(edge.source, edge.target); };

  const auto plant = compute(engine.vertices_and_ghosts(), Plant{forest, out});
  const auto flatten = compute(all, Flatten{forest});
  const auto link = compute(all, join_if_outside);
  const auto poll = compute(Indices(local > 0 ? voters : 0), cast_vote).into(vote);
  const auto select = filter(all, has_more).into(rest);
  if (names) {
    engine.run(plant, flatten, link,
               compute(all, [=] YOKE_FN(Vertex v) { name.store(v, ids.global(v)); }));
    agree_on_names(engine, forest, name);
    engine.run(poll, select);
    engine.run(advance(rest, join), flatten);
  } else {
    engine.run(plant, flatten, compute(Indices(local / sample_gap), join_sampled), poll, link, poll,
               select, advance(rest, join), flatten);
  }
  if (directed) engine.run(advance(rest, join).along(engine.edges().reversed()), flatten);
  if (!names) return {engine.result(std::move(parents))};
  agree_on_names(engine, forest, name);
  return {engine.result(std::move(*names))};
}

YOKE_GPU_INSTANCE ComponentsResult afforest(CudaEngine&);

}  // namespace yoke::graph::detail

#ifndef __CUDACC__
namespace yoke::graph {

ComponentsResult connected_components(const Graph& graph, const ComponentsOptions& options) {
  return run_linked(graph, [](auto& engine) { return detail::afforest(engine); }, options.run);
}

namespace detail {

void register_connected_components(std::vector<Algorithm>& all) {
  Descriptor(connected_components,
             {.name = "cc",
              .call = "connected_components",
              .summary = "connected components, ignoring directions",
              .details = "The component of each vertex, ignoring directions. A component is named "
                         "by its first vertex, in the order of the ids.",
              .method = "Afforest (Sutton, Ben-Nun and Barak, IPDPS 2018)"})
      .column(&ComponentsResult::components, {"component", Column::Kind::group})
      .add_to(all);
}

}  // namespace detail
}  // namespace yoke::graph
#endif
