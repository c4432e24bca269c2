#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>

#include <yoke/graph/operators/sources.hpp>

/// Searches that one thread runs from start to end. Each keeps its arrays from one source to the
/// next, and clears them only where it has been. The loops over arcs avoid branches, which could
/// not be predicted.
namespace yoke::graph::detail::cpu {

/// Breadth-first search from up to 64 sources, which are the bits of a word (Then et al., "The More
/// the Merrier", VLDB 2014). A list is read once for all the sources that reach it at one depth.
class PackedSearch {
 public:
  using Mask = std::uint64_t;
  static constexpr Vertex width = 64;
  static constexpr std::size_t bytes_per_vertex = 3 * (sizeof(Mask) + sizeof(Vertex));

  PackedSearch(const Device& host, const SearchSpace& space)
      : space_(space),
        cells_(host, space.vertices, Cell{}),
        masks_(host, space.vertices),
        lists_(host, 3 * (Offset{space.vertices} + 1)) {}

  /// Calls `reach(target, mask, depth)` for the starts that reach a vertex at each depth above 0.
  template <class Reach>
  void run(std::span<const SearchStart> starts, Reach reach) {
    Cell* const cells = cells_.data();
    Mask* const masks = masks_.data();
    Vertex* level = lists_.data();
    Vertex* next = level + space_.vertices + 1;
    Vertex* const touched = next + space_.vertices + 1;
    Offset found = 0;
    Offset touches = 0;
    const auto offer = [&](Vertex v, Mask mask) {
      const Cell cell = cells[v];
      const Mask fresh = mask & ~(cell.seen | cell.next);
      next[found] = v;
      found += static_cast<Offset>(fresh != 0) & static_cast<Offset>(cell.next == 0);
      cells[v].next = cell.next | fresh;
    };
    for (std::size_t i = 0; i < starts.size(); ++i) offer(starts[i].vertex, Mask{1} << i);
    for (Depth depth = 0; found > 0; ++depth) {
      std::swap(level, next);
      const Offset size = std::exchange(found, 0);
      for (Offset i = 0; i < size; ++i) {
        Cell& cell = cells[level[i]];
        touched[touches] = level[i];
        touches += cell.seen == 0 ? 1 : 0;
        masks[i] = std::exchange(cell.next, 0);
        cell.seen |= masks[i];
        if (depth > 0) reach(level[i], masks[i], depth);
      }
      if (depth == space_.max_hops) break;
      for (Offset i = 0; i < size; ++i) {
        const Mask mask = masks[i];
        const Vertex* const end = space_.out.end(level[i]);
        for (const Vertex* w = space_.out.begin(level[i]); w != end; ++w) offer(*w, mask);
      }
    }
    for (Offset i = 0; i < touches; ++i) cells[touched[i]].seen = 0;
  }

 private:
  struct Cell {
    Mask seen = 0;
    Mask next = 0;
  };

  SearchSpace space_;
  Buffer<Cell> cells_;
  Buffer<Mask> masks_;  ///< Of the level's members, in its order.
  Buffer<Vertex> lists_;
};

/// Dijkstra's algorithm, with a heap in which each node has four children.
class WeightedSearch {
 public:
  static constexpr std::size_t bytes_per_vertex = 3 * sizeof(double) + 2 * sizeof(Vertex);

  WeightedSearch(const Device& host, const SearchSpace& space)
      : space_(space),
        distances_(host, space.vertices, no_path),
        heap_(host, space.vertices),
        places_(host, space.vertices),
        order_(host, space.vertices) {}

  /// The vertices that `source` reaches, nearest first. Their distances last until the next run.
  std::span<const Vertex> run(Vertex source) {
    double* const distance = distances_.data();
    const Adjacency out = space_.out;
    const double max_length = space_.max_length;
    for (Offset i = 0; i < settled_; ++i) distance[order_.data()[i]] = no_path;
    distance[source] = 0;
    raise(0, {0, source});
    settled_ = 0;
    for (Offset waiting = 1; waiting > 0;) {
      const Entry nearest = take_nearest(--waiting);
      order_.data()[settled_++] = nearest.vertex;
      const Offset end = out.offsets[nearest.vertex + 1];
      for (Offset arc = out.offsets[nearest.vertex]; arc < end; ++arc) {
        const Vertex w = out.neighbours[arc];
        const double length = nearest.distance + out.weights[arc];
        if (length >= distance[w] || length > max_length) continue;
        raise(distance[w] == no_path ? waiting++ : places_.data()[w], {length, w});
        distance[w] = length;
      }
    }
    return {order_.data(), settled_};
  }

  [[nodiscard]] const double* distances() const { return distances_.data(); }

 private:
  static constexpr double no_path = std::numeric_limits<double>::infinity();
  static constexpr Offset children = 4;

  struct Entry {
    double distance;
    Vertex vertex;
  };

  void put(Offset place, const Entry& entry) {
    heap_.data()[place] = entry;
    places_.data()[entry.vertex] = static_cast<Vertex>(place);
  }

  void raise(Offset place, const Entry& entry) {
    while (place > 0) {
      const Offset parent = (place - 1) / children;
      if (heap_.data()[parent].distance <= entry.distance) break;
      put(std::exchange(place, parent), heap_.data()[parent]);
    }
    put(place, entry);
  }

  /// Leaves `size` entries. The hole sinks to the bottom first, where the last entry mostly
  /// belongs.
  Entry take_nearest(Offset size) {
    const Entry* const heap = heap_.data();
    const Entry nearest = heap[0];
    Offset place = 0;
    for (Offset first = 1; first < size; first = children * place + 1) {
      const auto child = [&](Offset i) { return std::min(first + i, size - 1); };
      const auto nearer = [&](Offset a, Offset b) {
        return a + (b - a) * static_cast<Offset>(heap[b].distance < heap[a].distance);
      };
      const Offset least = nearer(nearer(first, child(1)), nearer(child(2), child(3)));
      put(std::exchange(place, least), heap[least]);
    }
    raise(place, Entry(heap[size]));
    return nearest;
  }

  SearchSpace space_;
  Buffer<double> distances_;
  Buffer<Entry> heap_;
  Buffer<Vertex> places_;
  Buffer<Vertex> order_;
  Offset settled_ = 0;
};

/// The flows from one source, by hops.
///
/// An arc costs one access each way, and no depths are kept. Going down, a level's counts are
/// copied out before it adds to its neighbours' cells, so adding to a finished vertex does no harm.
/// Going up, a level's shares enter the cells only when all are known, so just successors have one.
template <class Count>
class HopFlows {
 public:
  static constexpr std::size_t bytes_per_vertex = 2 * (sizeof(Count) + sizeof(Vertex));

  HopFlows(const Device& host, const SearchSpace& space)
      : space_(space),
        cells_(host, space.vertices, Count{}),
        counts_(host, space.vertices),
        order_(host, Offset{space.vertices} + 1),
        level_starts_(host, Offset{space.vertices} + 1) {}

  /// After any outcome but `done`, the search cannot be used again.
  template <class Rule>
  SearchOutcome run(const SearchStart& start, const Rule& rule, double* flows) {
    const Depth levels = count_paths(start.vertex);
    if (levels == 0) return SearchOutcome::too_many_paths;
    Count* const cells = cells_.data();
    Count* const counts = counts_.data();
    const Vertex* const order = order_.data();
    const Vertex* const starts = level_starts_.data();
    const Adjacency out = space_.out;
    clear(starts[levels]);
    for (Depth depth = levels; depth-- > 0;) {
      const Offset begin = starts[depth];
      const Offset end = starts[depth + 1];
      for (Offset i = begin; i < end; ++i) {
        const Offset first = out.offsets[order[i]];
        const Offset last = depth + 1 < levels ? out.offsets[order[i] + 1] : first;
        Count shares{};
        for (Offset arc = first; arc < last; ++arc) shares = shares + cells[out.neighbours[arc]];
        for (Offset arc = first; rule.at == FlowsAt::arcs && arc < last; ++arc) {
          flows[arc] += counts[i].times(cells[out.neighbours[arc]]);
        }
        counts[i] = rule.settle(start.route_to(order[i], depth), counts[i], shares, flows);
      }
      for (Offset i = begin; i < end; ++i) cells[order[i]] = counts[i];
    }
    clear(starts[levels]);
    return SearchOutcome::done;
  }

 private:
  /// Returns the number of levels, or 0 if a count is out of range.
  Depth count_paths(Vertex source) {
    Count* const cells = cells_.data();
    Count* const counts = counts_.data();
    Vertex* const order = order_.data();
    const Adjacency out = space_.out;
    order[0] = source;
    cells[source] = Count::one();
    level_starts_.data()[0] = 0;
    Depth levels = 0;
    for (Offset begin = 0, size = 1; begin < size;) {
      const Offset end = size;
      level_starts_.data()[++levels] = static_cast<Vertex>(end);
      for (Offset i = begin; i < end; ++i) {
        counts[i] = cells[order[i]].normalised();
        if (is_out_of_range(counts[i])) return 0;
      }
      if (levels > space_.max_hops) break;
      for (; begin < end; ++begin) {
        const Count count = counts[begin];
        const Vertex* const last = out.end(order[begin]);
        for (const Vertex* arc = out.begin(order[begin]); arc != last; ++arc) {
          const Vertex w = *arc;
          const Count before = cells[w];
          order[size] = w;
          size += static_cast<Offset>(std::bit_cast<std::uint64_t>(before.fraction) == 0);
          cells[w] = before + count;
        }
      }
    }
    return levels;
  }

  void clear(Offset reached) {
    for (Offset i = 0; i < reached; ++i) cells_.data()[order_.data()[i]] = Count{};
  }

  SearchSpace space_;
  Buffer<Count> cells_;
  Buffer<Count> counts_;  ///< In the order of the search. Each gives way to its share.
  Buffer<Vertex> order_;
  Buffer<Vertex> level_starts_;
};

/// The flows from one source, by weight.
template <class Count>
class WeightedFlows {
 public:
  static constexpr std::size_t bytes_per_vertex = WeightedSearch::bytes_per_vertex + sizeof(Count);

  WeightedFlows(const Device& host, const SearchSpace& space)
      : space_(space), search_(host, space), cells_(host, space.vertices) {}

  template <class Rule>
  SearchOutcome run(const SearchStart& start, const Rule& rule, double* flows) {
    const std::span<const Vertex> order = search_.run(start.vertex);
    const double* const distance = search_.distances();
    Count* const cells = cells_.data();
    for (const Vertex v : order) cells[v] = Count{};
    cells[start.vertex] = Count::one();
    bool is_flat = false;
    for (const Vertex v : order) {
      const Count count = cells[v] = cells[v].normalised();
      if (is_out_of_range(count)) return SearchOutcome::too_many_paths;
      for_each_successor(v, [&](Offset /*arc*/, Vertex w) {
        is_flat |= distance[w] == distance[v];
        cells[w] = cells[w] + count;
      });
      if (is_flat) return SearchOutcome::flat_arc;
    }
    for (Offset i = order.size(); i-- > 0;) {
      const Vertex v = order[i];
      Count shares{};
      for_each_successor(v, [&](Offset arc, Vertex w) {
        shares = shares + cells[w];
        if (rule.at == FlowsAt::arcs) flows[arc] += cells[v].times(cells[w]);
      });
      cells[v] = rule.settle(start.route_to(v, distance[v]), cells[v], shares, flows);
    }
    return SearchOutcome::done;
  }

 private:
  template <class Visit>
  void for_each_successor(Vertex v, Visit visit) const {
    const double* const distance = search_.distances();
    const Adjacency& out = space_.out;
    const double here = distance[v];
    for (Offset arc = out.offsets[v], end = out.offsets[v + 1]; arc < end; ++arc) {
      const Vertex w = out.neighbours[arc];
      const double length = here + out.weights[arc];
      if (length == distance[w] && length <= space_.max_length && w != v) visit(arc, w);
    }
  }

  SearchSpace space_;
  WeightedSearch search_;
  Buffer<Count> cells_;  ///< Each count gives way to its share.
};

}  // namespace yoke::graph::detail::cpu
