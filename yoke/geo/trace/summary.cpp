#include <algorithm>
#include <limits>

#include <yoke/geo/trace.hpp>
#include <yoke/geo/trace/lanes.hpp>

namespace yoke::geo {
namespace detail::tracing {
namespace {

double idle_fraction_of(const Trace& trace) {
  const double until = known_until(trace);
  WorkerTime time;
  for (const Trace::Node& node : trace.nodes) {
    for (const Lane& lane : lanes_of(node)) time.add(lane, until);
  }
  return time.idle_fraction();
}

double overlap_of(const Trace& trace) {
  double first_potrf = std::numeric_limits<double>::infinity();
  double last_generation = -first_potrf;
  for (const Trace::Node& node : trace.nodes) {
    for (const Trace::Task& task : node.tasks) {
      if (task.activity == Activity::potrf) first_potrf = std::min(first_potrf, task.begin);
      if (task.activity == Activity::generate)
        last_generation = std::max(last_generation, task.end);
    }
  }
  return std::max(last_generation - first_potrf, 0.0);
}

}  // namespace
}  // namespace detail::tracing

TraceSummary summarise(const Trace& trace) {
  namespace tracing = detail::tracing;
  tracing::check(trace);
  return {tracing::idle_fraction_of(trace), tracing::overlap_of(trace), std::nullopt};
}

}  // namespace yoke::geo
