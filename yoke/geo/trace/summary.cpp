#include <algorithm>
#include <limits>
#include <utility>

#include <yoke/core/error.hpp>
#include <yoke/geo/planner/bound.hpp>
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

/// The lane's workers, with the mean time of each kernel that they ran; none if they ran no kernel.
std::optional<Workers> workers_of(const Lane& lane, double length) {
  constexpr double least_seconds = 1e-9;  // A task that the clock could not tell from none.
  ByActivity<double> tasks{};
  for (const Trace::Task* task : lane.tasks) ++tasks[index_of(task->activity)];
  const ByActivity<double> busy = lane.busy_seconds(length);

  Workers workers{lane.workers, {}};
  for (std::size_t k = 0; k < all_kernels.size(); ++k) {
    if (tasks[k] > 0) workers.seconds[k] = std::max(busy[k] / tasks[k], least_seconds);
  }
  if (workers.seconds == Workers().seconds) return std::nullopt;
  return workers;
}

Cluster cluster_of(const Trace& trace) {
  const double length = length_of(trace);
  Cluster cluster;
  cluster.tile = trace.tile;
  for (const Trace::Node& node : trace.nodes) {
    NodeKind kind;
    kind.name = node.name;
    for (const Lane& lane : lanes_of(node)) {
      if (const auto workers = workers_of(lane, length)) kind.workers.push_back(*workers);
    }
    if (!kind.workers.empty()) cluster.nodes.push_back(std::move(kind));
  }
  return cluster;
}

std::optional<double> bound_of(const Trace& trace) {
  if (!trace.complete || trace.points == 0 || trace.tile == 0) return std::nullopt;
  try {
    return lp_seconds(cluster_of(trace), (trace.points - 1) / trace.tile + 1);
  } catch (const Error&) {
    // The solver does not load, or the evaluation failed before every kernel had run.
    return std::nullopt;
  }
}

}  // namespace
}  // namespace detail::tracing

TraceSummary summarise(const Trace& trace) {
  namespace tracing = detail::tracing;
  tracing::check(trace);
  return {tracing::idle_fraction_of(trace), tracing::overlap_of(trace), tracing::bound_of(trace)};
}

}  // namespace yoke::geo
