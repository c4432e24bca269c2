#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>

#include <yoke/core/buffer.hpp>
#include <yoke/graph/edges.hpp>
#include <yoke/graph/operators/wide_number.hpp>
#include <yoke/graph/searches.hpp>

/// What the processors' searches from many sources have in common.
///
/// Sources are dealt in turn to *slots*. Each slot adds into totals of its own, without atomics,
/// and the slots' totals are added in order at the end. So a result does not depend on timing.
namespace yoke::graph::detail {

/// Has `sum<T>(run, value)` and `flows(run, at, demand)`, for many_sources.hpp.
template <class Processor>
struct ManySources;

struct SearchStart {
  Vertex row;
  Vertex vertex;

  [[nodiscard]] YOKE_FN Route route_to(Vertex target, double length) const {
    return {row, vertex, target, length};
  }
};

/// What a search needs to know, on any processor.
struct SearchSpace {
  Adjacency out;  ///< Has weights only if paths are measured by them.
  Vertex vertices;
  Depth max_hops;
  double max_length;  ///< Finite, so that a sum that overflows is no path.
  const SearchStart* starts;
  Vertex count;  ///< Of the starts.

  [[nodiscard]] YOKE_FN bool weighted() const { return out.weights != nullptr; }
};

enum class SearchOutcome : std::uint8_t {
  done,
  too_many_paths,  ///< For a NarrowNumber.
  flat_arc,        ///< An arc of a shortest path adds nothing to its length.
};

/// One call's searches, checked. Sources that no arc leaves reach nothing, and are left out.
class SourceRun {
 public:
  SourceRun(const Graph& whole, const Searches& searches,
            std::function<void(const Progress&)> report);

  /// Tells the caller that so many of the starts are done. Throws if the caller cancels.
  void report(Offset done) const;
  /// How many flows there are.
  [[nodiscard]] Offset size_for(FlowsAt at) const {
    return at == FlowsAt::arcs ? space.out.arcs : space.vertices;
  }

  Graph graph;
  Device device;
  Choice packed;
  SearchSpace space{};

 private:
  Buffer<SearchStart> starts_;
  std::size_t given_;
  std::function<void(const Progress&)> report_;
};

/// Runs `attempt(Count{})` with counts of paths in doubles, and again with wider ones if it must.
template <class Attempt>
void with_room_for_counts(Attempt attempt) {
  SearchOutcome outcome = attempt(NarrowNumber{});
  if (outcome == SearchOutcome::too_many_paths) outcome = attempt(WideNumber{});
  if (outcome == SearchOutcome::done) return;
  throw InputError(
      "shortest paths cannot be counted, because an edge on one has a weight of 0, or one too "
      "small to add to the path's length; remove such edges, or give them larger weights");
}

/// The value of a function that returns nothing.
struct NoSum {
  YOKE_FN NoSum operator+(NoSum /*other*/) const { return {}; }
};

/// How many totals a sum of this type needs.
template <class T>
Offset totals_of(const SearchSpace& space) {
  return std::is_empty_v<T> ? 0 : space.vertices;
}

template <class T>
YOKE_FN void add_to([[maybe_unused]] T* totals, [[maybe_unused]] Offset place,
                    [[maybe_unused]] const T& value) {
  if constexpr (!std::is_empty_v<T>) totals[place] = totals[place] + value;
}

/// Brandes's accumulation (J. Math. Sociol. 2001), for any demand. The traffic through a vertex is
/// its count of paths times the sum of its successors' *shares*, and its own share is the traffic
/// that enters it, divided by its count.
template <class Demand>
struct FlowRule {
  FlowsAt at;
  Demand demand;

  [[nodiscard]] YOKE_FN double demand_of(const Route& route) const {
    return route.target == route.source ? 0 : static_cast<double>(demand(route));
  }

  /// What counts at a vertex, of the traffic that leaves it and of that which ends there.
  [[nodiscard]] YOKE_FN double counted(const Route& route, double leaving, double ending) const {
    if (at == FlowsAt::vertices) return leaving + ending;
    return route.target == route.source ? 0 : leaving;
  }

  /// Adds the traffic at the route's target to `flows`, and returns its share.
  template <class Count>
  YOKE_FN Count settle(const Route& route, const Count& paths, const Count& shares,
                       double* flows) const {
    const double leaving = paths.times(shares);
    const double ending = demand_of(route);
    if (at != FlowsAt::arcs) flows[route.target] += counted(route, leaving, ending);
    return paths.dividing(leaving + ending);
  }
};

}  // namespace yoke::graph::detail
