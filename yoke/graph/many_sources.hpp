#pragma once

#include <type_traits>

#include <yoke/graph/operators/cpu/sources.hpp>
#include <yoke/graph/run.hpp>
#include <yoke/graph/searches.hpp>

#ifdef __CUDACC__
#include <yoke/graph/operators/cuda/sources.cuh>
#endif

/// Shortest paths from many sources at once, on the threads of a CPU or on a GPU.
///
/// As many searches run side by side as the device's memory and its cap allow. Each call reports
/// its progress in "sources", can be cancelled, and needs the graph in one part.
namespace yoke::graph {

namespace detail {

template <class Engine>
SourceRun source_run(Engine& engine, const Searches& searches) {
  engine.require_one_part("a search from many sources at once");
  return {engine.graph(), searches, [&](const Progress& progress) { engine.report(progress); }};
}

template <class Visit>
struct WithoutValue {
  Visit visit;

  YOKE_FN NoSum operator()(const Route& route) const {
    visit(route);
    return {};
  }
};

}  // namespace detail

/// For each vertex, the sum of `value(Route)` over the other sources that reach it. The value is a
/// number, or a struct with `+` whose default value is zero.
///
/// ```
/// const auto harmonic = sum_over_sources(engine, {.sources = all},
///                                        [] YOKE_FN(Route route) { return 1 / route.length; });
/// ```
template <class Processor, class Value>
auto sum_over_sources(BasicEngine<Processor>& engine, const Searches& searches, Value value) {
  using T = std::remove_cvref_t<std::invoke_result_t<const Value&, Route>>;
  return detail::ManySources<Processor>::template sum<T>(detail::source_run(engine, searches),
                                                         value);
}

/// Calls `visit(Route)` once for each source and each other vertex that it reaches, in parallel and
/// in no order.
///
/// ```
/// for_each_route(engine, {.sources = landmarks, .weighted = true}, [=] YOKE_FN(Route route) {
///   table[route.row * vertices + route.target] = route.length;
/// });
/// ```
template <class Processor, class Visit>
void for_each_route(BasicEngine<Processor>& engine, const Searches& searches, Visit visit) {
  sum_over_sources(engine, searches, detail::WithoutValue<Visit>{visit});
}

/// Sends `demand(Route)` from each source to each other vertex that it reaches, in equal shares
/// over all the shortest paths between them, and returns the traffic at each vertex or arc. The
/// numbers of paths cannot overflow. `demand` may be called more than once for a route.
///
/// Throws InputError if an arc of a shortest path adds nothing to its length, as there may then be
/// endlessly many.
///
/// ```
/// const Buffer<double> betweenness = route_flows(
///     engine, {.sources = all}, FlowsAt::inner_vertices, [] YOKE_FN(Route) { return 1.0; });
/// ```
template <class Processor, class Demand>
Buffer<double> route_flows(BasicEngine<Processor>& engine, const Searches& searches, FlowsAt at,
                           Demand demand) {
  return detail::ManySources<Processor>::flows(detail::source_run(engine, searches), at, demand);
}

}  // namespace yoke::graph
