#include "reference.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <numeric>
#include <queue>
#include <set>
#include <utility>

namespace yoke::test::reference {
namespace {

using graph::no_vertex;
using graph::unreached;
constexpr double infinity = std::numeric_limits<double>::infinity();

/// The vertices in the order in which a breadth-first search reaches them.
std::vector<Vertex> search(const Lists& graph, Vertex source, std::vector<Depth>& depth) {
  depth.assign(graph.size(), unreached);
  depth[source] = 0;
  std::vector<Vertex> order{source};
  for (std::size_t next = 0; next < order.size(); ++next) {
    const Vertex v = order[next];
    for (const Vertex w : graph[v]) {
      if (depth[w] != unreached) continue;
      depth[w] = depth[v] + 1;
      order.push_back(w);
    }
  }
  return order;
}

/// Dijkstra's algorithm, for paths that never get better as they get longer.
template <class Extend>
std::vector<double> cheapest(const Lists& graph, Vertex source, double start, double none,
                             Extend extend) {
  using Entry = std::pair<double, Vertex>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  std::vector<double> cost(graph.size(), none);
  cost[source] = start;
  queue.emplace(start, source);
  while (!queue.empty()) {
    const auto [so_far, v] = queue.top();
    queue.pop();
    if (so_far > cost[v]) continue;
    for (const Vertex& w : graph[v]) {
      const double offer = extend(so_far, graph.weight(w));
      if (offer < cost[w]) queue.emplace(cost[w] = offer, w);
    }
  }
  return cost;
}

std::vector<Vertex> finishing_order(const Lists& graph) {
  std::vector<Vertex> order;
  std::vector<bool> seen(graph.size());
  std::vector<std::pair<Vertex, std::size_t>> stack;
  for (Vertex root = 0; root < graph.size(); ++root) {
    if (!seen[root]) stack.emplace_back(root, 0);
    while (!stack.empty()) {
      const auto [v, next] = stack.back();
      seen[v] = true;
      ++stack.back().second;
      if (next == graph[v].size()) {
        order.push_back(v);
        stack.pop_back();
      } else if (!seen[graph[v][next]]) {
        stack.emplace_back(graph[v][next], 0);
      }
    }
  }
  return order;
}

}  // namespace

const Vertex* Lists::find(Vertex from, Vertex to) const {
  const auto list = (*this)[from];
  const auto place = std::ranges::lower_bound(list, to);
  return place != list.end() && *place == to ? &*place : nullptr;
}

Lists lists_of(const Csr<double>& arcs) {
  return {arcs.offsets.to_vector(), arcs.columns.to_vector(), arcs.values.to_vector()};
}

Lists reversed(const Lists& graph) {
  Lists result{std::vector<Offset>(graph.size() + 1), graph.targets, graph.weights};
  for (const Vertex w : graph.targets) ++result.offsets[w + 1];
  std::partial_sum(result.offsets.begin(), result.offsets.end(), result.offsets.begin());
  std::vector<Offset> next = result.offsets;
  for (Vertex v = 0; v < graph.size(); ++v) {
    for (const Vertex& w : graph[v]) {
      if (!graph.weights.empty()) result.weights[next[w]] = graph.weight(w);
      result.targets[next[w]++] = v;
    }
  }
  return result;
}

Lists simple(const Lists& graph) {
  const Lists in = reversed(graph);
  Lists result{{0}, {}, {}};
  for (Vertex v = 0; v < graph.size(); ++v) {
    std::set<Vertex> neighbours(graph[v].begin(), graph[v].end());
    neighbours.insert(in[v].begin(), in[v].end());
    neighbours.erase(v);
    result.targets.insert(result.targets.end(), neighbours.begin(), neighbours.end());
    result.offsets.push_back(result.targets.size());
  }
  return result;
}

std::vector<Depth> depths(const Lists& graph, Vertex source) {
  std::vector<Depth> depth;
  search(graph, source, depth);
  return depth;
}

std::vector<double> distances(const Lists& graph, Vertex source) {
  return cheapest(graph, source, 0, infinity, std::plus{});
}

std::vector<double> widths(const Lists& graph, Vertex source) {
  auto result = cheapest(graph, source, -infinity, 0,
                         [](double so_far, double weight) { return std::max(so_far, -weight); });
  for (double& width : result) width = -width;
  return result;
}

// A long double counts up to 2^16384 paths.
std::vector<double> dependencies(const Lists& graph, Vertex source) {
  std::vector<Depth> depth;
  std::vector<Vertex> order = search(graph, source, depth);
  std::vector<long double> paths(graph.size());
  paths[source] = 1;
  for (const Vertex v : order) {
    for (const Vertex w : graph[v]) {
      if (depth[w] == depth[v] + 1) paths[w] += paths[v];
    }
  }
  std::vector<double> dependency(graph.size());
  std::ranges::reverse(order);
  for (const Vertex v : order) {
    for (const Vertex w : graph[v]) {
      if (depth[w] != depth[v] + 1) continue;
      dependency[v] += static_cast<double>(paths[v] / paths[w]) * (1 + dependency[w]);
    }
  }
  dependency[source] = 0;
  return dependency;
}

std::vector<Vertex> weak_components(const Lists& graph) {
  std::vector<Vertex> parent(graph.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](Vertex v) {
    while (parent[v] != v) v = parent[v] = parent[parent[v]];
    return v;
  };
  for (Vertex v = 0; v < graph.size(); ++v) {
    for (const Vertex w : graph[v]) {
      const auto [low, high] = std::minmax({root(v), root(w)});
      parent[high] = low;
    }
  }
  for (Vertex v = 0; v < graph.size(); ++v) parent[v] = root(v);
  return parent;
}

// Kosaraju's algorithm.
std::vector<Vertex> strong_components(const Lists& graph) {
  const Lists in = reversed(graph);
  std::vector<Vertex> order = finishing_order(graph);
  std::ranges::reverse(order);
  std::vector<Vertex> component(graph.size(), no_vertex);
  for (const Vertex root : order) {
    if (component[root] != no_vertex) continue;
    std::vector<Vertex> members{root};
    component[root] = root;
    for (std::size_t next = 0; next < members.size(); ++next) {
      for (const Vertex w : in[members[next]]) {
        if (component[w] != no_vertex) continue;
        component[w] = root;
        members.push_back(w);
      }
    }
    const Vertex smallest = std::ranges::min(members);
    for (const Vertex v : members) component[v] = smallest;
  }
  return component;
}

std::vector<double> ranks(const Lists& out, const Lists& in, const Walk& walk) {
  const Vertex size = out.size();
  std::vector<double> restart = walk.restart;
  if (restart.empty()) restart.assign(size, 1.0 / std::max(1U, size));
  std::vector<double> ways_out(size);
  for (Vertex v = 0; v < size; ++v) {
    for (const Vertex& w : out[v]) ways_out[v] += walk.weighted ? out.weight(w) : 1;
  }
  std::vector<double> rank = restart;
  std::vector<double> share(size);
  for (std::uint32_t iteration = 0; iteration < walk.iterations; ++iteration) {
    double stranded = 0;
    for (Vertex v = 0; v < size; ++v) {
      share[v] = ways_out[v] > 0 ? rank[v] / ways_out[v] : 0;
      stranded += ways_out[v] > 0 ? 0 : rank[v];
    }
#pragma omp parallel for schedule(dynamic, 1024) if (size > 100000)
    for (Vertex v = 0; v < size; ++v) {
      double sum = stranded * restart[v];
      for (const Vertex& u : in[v]) sum += share[u] * (walk.weighted ? in.weight(u) : 1);
      rank[v] = (1 - walk.damping) * restart[v] + walk.damping * sum;
    }
  }
  return rank;
}

// Each triangle is counted from its least busy corner, whose neighbours are marked in a table.
std::vector<std::uint64_t> triangles(const Lists& graph) {
  const auto rank = [&](Vertex v) { return std::pair(graph[v].size(), v); };
  std::vector<std::vector<Vertex>> busier(graph.size());
#pragma omp parallel for schedule(dynamic, 1024)
  for (Vertex v = 0; v < graph.size(); ++v) {
    std::ranges::copy_if(graph[v], std::back_inserter(busier[v]),
                         [&](Vertex w) { return rank(w) > rank(v); });
  }
  std::vector<std::uint64_t> total(graph.size());
#pragma omp parallel
  {
    std::vector<std::uint64_t> count(graph.size());
    std::vector<bool> marked(graph.size());
#pragma omp for schedule(dynamic, 1024)
    for (Vertex u = 0; u < graph.size(); ++u) {
      for (const Vertex v : busier[u]) marked[v] = true;
      for (const Vertex v : busier[u]) {
        for (const Vertex w : busier[v]) {
          if (!marked[w]) continue;
          for (const Vertex corner : {u, v, w}) ++count[corner];
        }
      }
      for (const Vertex v : busier[u]) marked[v] = false;
    }
#pragma omp critical
    std::ranges::transform(total, count, total.begin(), std::plus{});
  }
  return total;
}

// Removes one vertex of the lowest degree at a time.
std::vector<std::uint32_t> cores(const Lists& graph) {
  std::vector<std::uint32_t> degree(graph.size());
  std::vector<std::vector<Vertex>> with_degree(graph.size());
  for (Vertex v = 0; v < graph.size(); ++v) {
    degree[v] = static_cast<std::uint32_t>(graph[v].size());
    with_degree[degree[v]].push_back(v);
  }
  for (std::uint32_t k = 0; k < graph.size(); ++k) {
    while (!with_degree[k].empty()) {
      const Vertex v = with_degree[k].back();
      with_degree[k].pop_back();
      if (degree[v] != k) continue;
      for (const Vertex w : graph[v]) {
        if (degree[w] > k) with_degree[--degree[w]].push_back(w);
      }
    }
  }
  return degree;
}

std::vector<double> clustering(const Lists& graph) {
  const Lists neighbours = simple(graph);
  std::vector<double> coefficient(graph.size());
  std::vector<int> is_neighbour(graph.size());
  for (Vertex v = 0; v < graph.size(); ++v) {
    const auto k = static_cast<double>(neighbours[v].size());
    double arcs = 0;
    for (const Vertex a : neighbours[v]) is_neighbour[a] = 1;
    for (const Vertex a : neighbours[v]) {
      for (const Vertex b : graph[a]) arcs += a != b ? is_neighbour[b] : 0;
    }
    for (const Vertex a : neighbours[v]) is_neighbour[a] = 0;
    if (k > 1) coefficient[v] = arcs / (k * (k - 1));
  }
  return coefficient;
}

std::vector<Vertex> labels(const Lists& graph, bool directed, std::uint32_t iterations) {
  std::vector<Vertex> label(graph.size());
  std::iota(label.begin(), label.end(), 0);
  for (std::uint32_t iteration = 0; iteration < iterations; ++iteration) {
    std::vector<std::map<Vertex, int>> votes(graph.size());
    for (Vertex v = 0; v < graph.size(); ++v) {
      for (const Vertex w : graph[v]) {
        if (w == v) continue;
        ++votes[w][label[v]];
        if (directed) ++votes[v][label[w]];
      }
    }
    for (Vertex v = 0; v < graph.size(); ++v) {
      if (votes[v].empty()) continue;
      label[v] =
          std::ranges::max_element(votes[v], {}, [](auto vote) { return vote.second; })->first;
    }
  }
  return label;
}

std::vector<double> as_lengths(const std::vector<Depth>& depths) {
  std::vector<double> lengths(depths.begin(), depths.end());
  std::ranges::replace(lengths, unreached, infinity);
  return lengths;
}

bool is_path_tree(const Lists& graph, Vertex source, std::span<const double> lengths,
                  std::span<const Vertex> parents, bool weighted) {
  if (parents.size() != graph.size() || parents[source] != source) return false;
  std::vector<std::vector<Vertex>> children(graph.size());
  std::size_t reached = 1;
  for (Vertex v = 0; v < graph.size(); ++v) {
    if (std::isinf(lengths[v]) != (parents[v] == no_vertex)) return false;
    if (v == source || parents[v] == no_vertex) continue;
    const Vertex* arc = graph.find(parents[v], v);
    if (arc == nullptr) return false;
    if (lengths[parents[v]] + (weighted ? graph.weight(*arc) : 1) != lengths[v]) return false;
    children[parents[v]].push_back(v);
    ++reached;
  }
  // Arcs of weight 0 could pass all that and still form a cycle.
  std::vector<Vertex> tree{source};
  for (std::size_t next = 0; next < tree.size(); ++next) {
    const auto& below = children[tree[next]];
    tree.insert(tree.end(), below.begin(), below.end());
  }
  return tree.size() == reached;
}

double worst_error(std::span<const double> found, std::span<const double> expected, double floor) {
  if (found.size() != expected.size()) return infinity;
  double worst = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (found[i] == expected[i]) continue;
    const double error = std::abs(found[i] - expected[i]) / std::max(floor, std::abs(expected[i]));
    if (std::isnan(error)) return infinity;
    worst = std::max(worst, error);
  }
  return worst;
}

}  // namespace yoke::test::reference
