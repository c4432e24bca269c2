#pragma once

#include <cstdint>
#include <numeric>
#include <utility>

#include <yoke/core/detail/selection.hpp>
#include <yoke/core/sort.hpp>
#include <yoke/graph/algorithms/engine_loops.hpp>
#include <yoke/graph/mst.hpp>
#include <yoke/graph/multigraph.hpp>

/// A spanning forest by Borůvka's method: in each round, every tree takes the lightest edge that
/// leaves it. A vertex remembers its own lightest such edge, and reads its list again only when
/// that edge has come to lie within its tree.
namespace yoke::graph::detail {

inline constexpr std::uint64_t no_key = ~std::uint64_t{0};

/// An edge out of a vertex's tree. The weight is an integer that sorts as the number does.
struct alignas(16) Exit {
  std::uint64_t weight;
  Vertex neighbour;
};

struct LightestExit {
  template <class T>
  YOKE_FN static T identity() {
    return {no_key, no_vertex};
  }
  YOKE_FN Exit operator()(const Exit& a, const Exit& b) const {
    return b.weight < a.weight || (b.weight == a.weight && b.neighbour < a.neighbour) ? b : a;
  }
};

/// The smaller end above the larger.
YOKE_FN inline std::uint64_t pack_ends(Vertex a, Vertex b) {
  return a < b ? std::uint64_t{a} << 32 | b : std::uint64_t{b} << 32 | a;
}

/// For each vertex, the ends of the edge that it brought into the forest, or no_key.
template <class Engine>
Buffer<std::uint64_t> grow_forest(Engine& engine, const Multigraph& links) {
  const Device& device = engine.device();
  const Vertex size = links.vertices;
  Buffer<Exit> exits(device, size);
  Buffer<Vertex> labels(device, 2 * Offset{size});
  Buffer<std::uint64_t> weights(device, size, no_key);
  Buffer<std::uint64_t> edges(device, size, no_key);
  Exit* const exit = exits.data();
  const VertexView<Vertex> tree(labels.data());
  const VertexView<Vertex> parent(labels.data() + size);  // Among the trees' roots.
  const VertexView<std::uint64_t> lightest(weights.data());
  const VertexView<std::uint64_t> ends(edges.data());
  engine.for_each(size, [=] YOKE_FN(Offset i) {
    const auto v = static_cast<Vertex>(i);
    tree.store(v, v);
    parent.store(v, v);
    exit[v] = {0, v};
  });

  const auto root_of = [=] YOKE_FN(Vertex v) {
    Vertex root = tree[v];
    for (Vertex above = parent[root]; above != root; above = parent[root]) {
      const Vertex next = parent[above];
      if (next == above) return above;
      parent.store(root, next);
      root = next;
    }
    return root;
  };
  const auto is_stale = [=] YOKE_FN(Vertex v) {
    const Exit known = exit[v];
    const Vertex root = root_of(v);
    if (root != tree[v]) tree.store(v, root);
    if (root == v) ends.store(v, no_key);
    if (known.neighbour == no_vertex) return false;
    if (root_of(known.neighbour) == root) return true;
    lightest.lower(root, known.weight);
    return false;
  };
  const auto way_out = [=] YOKE_FN(Edge edge) -> Exit {
    if (tree[edge.source] == tree[edge.target]) return {no_key, no_vertex};
    return {sort_key(edge.weight), edge.source};
  };
  const auto remember = [=] YOKE_FN(Vertex v, Exit best) {
    exit[v] = best;
    if (best.neighbour != no_vertex) lightest.lower(tree[v], best.weight);
  };
  const auto break_ties = [=] YOKE_FN(Vertex v) {
    const Exit known = exit[v];
    if (known.neighbour != no_vertex && known.weight == lightest[tree[v]])
      ends.lower(tree[v], pack_ends(v, known.neighbour));
  };
  // Of two trees that take the same edge, the first keeps its root.
  const auto hook = [=] YOKE_FN(Vertex v) -> Vertex {
    if (tree[v] != v || ends[v] == no_key) return 0;
    lightest.store(v, no_key);
    const Vertex one = tree[static_cast<Vertex>(ends[v] >> 32)];
    const Vertex other = one != v ? one : tree[static_cast<Vertex>(ends[v])];
    if (ends[other] != ends[v] || other < v) parent.store(v, other);
    return 1;
  };

  auto stale = engine.frontier();
  auto growing = engine.scalar(Vertex{0}, combine::sum);
  const auto trees = growing.view();
  const auto all = engine.vertices();
  engine.loop(filter(all, is_stale).along(links.edges()).into(stale),
              gather(stale, LightestExit{}, way_out, remember).along(links.edges()),
              compute(all, break_ties), compute(all, hook).into(growing),
              until([=] YOKE_FN() { return *trees == 0; }));
  return edges;
}

/// The sum, in an order that is the same on every device.
template <class Engine>
double sum_in_order(Engine& engine, const Buffer<double>& values) {
  constexpr Offset run = 32;
  const double* from = values.data();
  Offset size = values.size();
  Buffer<double> sums;
  while (size > run * run) {
    Buffer<double> next(engine.device(), (size + run - 1) / run);
    double* const to = next.data();
    const auto add_run = [=] YOKE_FN(Offset i) {
      double sum = 0;
      for (Offset j = i * run; j < (i + 1) * run && j < size; ++j) sum += from[j];
      to[i] = sum;
    };
    engine.for_each(next.size(), add_run, run);
    sums = std::move(next);
    from = sums.data();
    size = sums.size();
  }
  const std::vector<double> last = sums.empty() ? values.to_vector() : sums.to_vector();
  return std::accumulate(last.begin(), last.end(), 0.0);
}

template <class Engine>
MstResult spanning_forest(Engine& engine) {
  engine.require_one_part("mst");
  const Device& device = engine.device();
  Buffer<std::uint64_t> edges = grow_forest(engine, both_directions(engine, true));

  // The rows are in the order of the arcs, so an edge's row is its arc's rank among those taken.
  const Adjacency out = engine.edges().out;
  const bool directed = engine.graph().directed();
  Buffer<std::uint64_t> bitmap = yoke::detail::empty_bitmap(device, out.arcs);
  Buffer<Vertex> origins(device, edges.size());
  std::uint64_t* const taken = bitmap.data();
  std::uint64_t* const edge = edges.data();
  Vertex* const origin = origins.data();
  const auto find_arc = [=] YOKE_FN(Offset i) {
    if (edge[i] == no_key) return;
    const auto low = static_cast<Vertex>(edge[i] >> 32);
    const auto high = static_cast<Vertex>(edge[i]);
    origin[i] = low;
    edge[i] = out.find(low, high);
    if (directed && out.contains(high, low)) {
      const Offset back = out.find(high, low);
      if (!out.contains(low, high) || out.weight(back) < out.weight(edge[i])) {
        origin[i] = high;
        edge[i] = back;
      }
    }
    yoke::detail::include(taken, edge[i]);
  };
  engine.for_each(edges.size(), find_arc, 8);
  const yoke::detail::Selection rows =
      yoke::detail::selection_of(loops_of(engine), std::move(bitmap));

  MstResult forest{{device, rows.count}, {device, rows.count}, {device, rows.count}};
  const yoke::detail::Ranks ranks = rows.ranks();
  Vertex* const source = forest.sources.data();
  Vertex* const target = forest.targets.data();
  double* const weight = forest.weights.data();
  engine.for_each(edges.size(), [=] YOKE_FN(Offset i) {
    if (edge[i] == no_key) return;
    const Offset row = ranks.rank(edge[i]);
    source[row] = origin[i];
    target[row] = out.neighbours[edge[i]];
    weight[row] = out.weight(edge[i]);
  });
  forest.weight = sum_in_order(engine, forest.weights);
  return forest;
}

}  // namespace yoke::graph::detail
