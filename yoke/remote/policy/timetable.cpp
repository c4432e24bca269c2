#include <algorithm>
#include <cmath>

#include <yoke/remote/policy/timetable.hpp>

namespace yoke::remote::detail {
namespace {

/// Even a job that takes no time needs its GPUs at its start.
double end_after(double from, double length) {
  return from + length > from ? from + length : std::nextafter(from, never);
}

}  // namespace

void Availability::release(double time, std::int64_t gpus) {
  if (time > steps_.back().time) steps_.push_back({.time = time, .free = steps_.back().free});
  steps_.back().free += gpus;
}

void Availability::hold(double until, std::int64_t gpus) {
  const std::size_t last = split_at(until);
  for (std::size_t step = 0; step < last; ++step) steps_[step].free -= gpus;
}

void Availability::reserve(double from, double length, std::int64_t gpus) {
  const std::size_t first = split_at(from);
  const std::size_t last = split_at(end_after(from, length));
  steps_[first].begins_reservation = true;
  for (std::size_t step = first; step < last; ++step) steps_[step].free -= gpus;
}

double Availability::earliest(double from, double length, std::int64_t gpus) const {
  double start = never;
  for (const Step& step : steps_) {
    if (start != never && step.time >= end_after(start, length)) break;
    start = step.free < gpus ? never : std::min(start, std::max(step.time, from));
  }
  return start;
}

/// Fewer GPUs are free than before only where a reservation begins.
bool Availability::can_spare(double until, std::int64_t gpus) const {
  for (const Step& step : steps_) {
    if (step.time >= until) break;
    if (step.begins_reservation && step.free < gpus) return false;
  }
  return true;
}

std::size_t Availability::split_at(double time) {
  auto step = std::ranges::lower_bound(steps_, time, {}, &Step::time);
  if (step != steps_.begin() && (step == steps_.end() || step->time != time)) {
    step = steps_.insert(step, {.time = time, .free = std::prev(step)->free});
  }
  return static_cast<std::size_t>(step - steps_.begin());
}

bool Timetable::reserve(const JobRequest& request) {
  if (request.nodes == 1) return reserve_one_node(request);
  const std::uint32_t last_share = request.gpus - request.fewer_on_last;
  double start = now_;
  for (double tried = already; tried < start && start != never;) {
    tried = start;
    start = earliest_of(request.nodes, request, last_share, tried);
    if (last_share < request.gpus) {
      start = std::max(start, earliest_of(request.nodes - 1, request, request.gpus, tried));
    }
  }
  if (start == never) return false;

  std::vector<NodeId> chosen;
  for (NodeId node = 0; chosen.size() < request.nodes; ++node) {
    const std::uint32_t gpus = request.gpus_at(chosen.size());
    if (earliest_on(node, request, gpus, start) > start || std::ranges::binary_search(chosen, node))
      continue;
    availability_of(node).reserve(start, request.limit, gpus);
    chosen.push_back(node);
    // A smaller share may fit on a node that was passed over. The loop goes on from node 0.
    if (request.gpus_at(chosen.size()) < gpus) node = no_node;
  }
  return true;
}

bool Timetable::reserve_one_node(const JobRequest& request) {
  NodeId best = no_node;
  double start = never;
  for (NodeId node = 0; node < cluster_->size(); ++node) {
    const double time = earliest_on(node, request, request.gpus, now_, start);
    if (time < start) {
      start = time;
      best = node;
    }
  }
  if (best != no_node) availability_of(best).reserve(start, request.limit, request.gpus);
  return best != no_node;
}

void Timetable::add(const Allocation& allocation) {
  const auto hold = [&](NodeId node, double until, std::uint32_t gpus) {
    if (find(node) != nullptr) availability_of(node).hold(until, gpus);
  };
  for (const auto& [node, gpus] : allocation.own) hold(node, allocation.end, gpus);
  for (const Allocation::BorrowedGpu& loan : allocation.loans) {
    hold(loan.lender, loan.until, 1);
    if (cluster_->migrates()) hold(loan.home, allocation.end, 1);
  }
}

Availability& Timetable::availability_of(NodeId node) {
  slots_.resize(cluster_->size(), no_node);
  if (slots_[node] == no_node) {
    const std::span<const double> untils = cluster_->untils(node);
    slots_[node] = static_cast<NodeId>(reserved_.size());
    Availability& made = reserved_.emplace_back(now_, cluster_->gpus(node) - std::ssize(untils));
    for (const double until : untils) made.release(until, 1);
  }
  return reserved_[slots_[node]];
}

/// Any time from `before` on may be given as `never`.
double Timetable::earliest_on(NodeId node, const JobRequest& request, std::uint32_t gpus,
                              double from, double before) const {
  const double ready = std::max(cluster_->ready_at(node, gpus), from);
  if (ready >= before || !allows(request.may_host, node)) return never;
  const Availability* const reserved = find(node);
  return reserved == nullptr ? ready : reserved->earliest(ready, request.limit, gpus);
}

double Timetable::earliest_of(std::uint32_t nodes, const JobRequest& request, std::uint32_t gpus,
                              double from) const {
  if (nodes > cluster_->size()) return never;
  std::vector<double> times(cluster_->size());
  for (NodeId node = 0; node < times.size(); ++node) {
    times[node] = earliest_on(node, request, gpus, from);
  }
  std::ranges::nth_element(times, times.begin() + nodes - 1);
  return times[nodes - 1];
}

}  // namespace yoke::remote::detail
