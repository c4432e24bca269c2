#pragma once

#include <algorithm>
#include <bit>
#include <functional>
#include <optional>
#include <vector>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/graph/operators/cpu/serial_searches.hpp>

/// Many sources on the CPU: each thread runs whole searches, and meets no other until they end.
namespace yoke::graph::detail {

struct OnCpu;

namespace cpu {

/// Shares out jobs of one or more starts among as many threads as have room for a search.
class SourceSchedule {
 public:
  /// Each thread needs `search_bytes`, and each slot `total_bytes`.
  SourceSchedule(const SourceRun& run, Vertex starts_per_job, std::size_t search_bytes,
                 std::size_t total_bytes);

  [[nodiscard]] std::size_t threads() const { return threads_; }
  [[nodiscard]] std::size_t slots() const { return slots_; }

  using Job = std::function<SearchOutcome(std::size_t thread, std::size_t slot,
                                          std::span<const SearchStart> starts)>;
  /// Does every job, unless one fails. Reports progress about every 50 ms.
  [[nodiscard]] SearchOutcome run(const Job& job) const;

 private:
  const SourceRun* run_;
  Offset starts_per_job_;
  std::size_t threads_;
  std::size_t slots_;
};

/// Calls `job(search, starts, totals)` for all the starts, and makes `sums` the sum of the totals.
template <class Search, class T, class Job>
SearchOutcome run_searches(const SourceRun& run, Vertex starts_per_job, Offset size,
                           Buffer<T>& sums, Job job) {
  const SourceSchedule schedule(run, starts_per_job,
                                Search::bytes_per_vertex * (Offset{run.space.vertices} + 1),
                                size * sizeof(T));
  struct alignas(128) OwnSearch {
    std::optional<Search> search;
  };
  // Each array is made by the thread that first needs it, so that they are filled side by side.
  std::vector<OwnSearch> searches(schedule.threads());
  std::vector<Buffer<T>> totals(schedule.slots());
  const SearchOutcome outcome =
      schedule.run([&](std::size_t thread, std::size_t slot, std::span<const SearchStart> starts) {
        std::optional<Search>& search = searches[thread].search;
        if (!search) search.emplace(run.device, run.space);
        if (totals[slot].size() != size) totals[slot] = Buffer<T>(run.device, size, T{});
        return job(*search, starts, totals[slot].data());
      });
  if (outcome != SearchOutcome::done) return outcome;
  sums = totals[0].empty() ? Buffer<T>(run.device, size, T{}) : std::move(totals[0]);
  yoke::detail::for_each_index(run.device, size, [&](std::size_t i) {
    for (std::size_t slot = 1; slot < totals.size(); ++slot) {
      add_to(sums.data(), i, totals[slot].data()[i]);
    }
  });
  return outcome;
}

template <class T, class Value>
void sum_by_hops(const SourceRun& run, const Value& value, Buffer<T>& sums) {
  using Mask = PackedSearch::Mask;
  const Offset threads = run.device.threads();
  const Offset even_share = (run.space.count + threads - 1) / threads;
  const Offset wanted = run.packed == Choice::automatic ? even_share : PackedSearch::width;
  const auto width = static_cast<Vertex>(std::clamp<Offset>(wanted, 1, PackedSearch::width));
  const auto job = [&](PackedSearch& search, std::span<const SearchStart> starts, T* totals) {
    search.run(starts, [&](Vertex target, Mask mask, Depth depth) {
      T sum{};
      for (; mask != 0; mask &= mask - 1) {
        sum = sum + value(starts[std::countr_zero(mask)].route_to(target, depth));
      }
      add_to(totals, target, sum);
    });
    return SearchOutcome::done;
  };
  run_searches<PackedSearch>(run, run.packed == Choice::off ? 1 : width, totals_of<T>(run.space),
                             sums, job);
}

template <class T, class Value>
void sum_by_weight(const SourceRun& run, const Value& value, Buffer<T>& sums) {
  const auto job = [&](WeightedSearch& search, std::span<const SearchStart> starts, T* totals) {
    for (const Vertex v : search.run(starts[0].vertex).subspan(1)) {
      add_to<T>(totals, v, value(starts[0].route_to(v, search.distances()[v])));
    }
    return SearchOutcome::done;
  };
  run_searches<WeightedSearch>(run, 1, totals_of<T>(run.space), sums, job);
}

}  // namespace cpu

template <>
struct ManySources<OnCpu> {
  template <class T, class Value>
  static Buffer<T> sum(const SourceRun& run, const Value& value) {
    Buffer<T> sums;
    if (run.space.weighted()) {
      cpu::sum_by_weight(run, value, sums);
    } else {
      cpu::sum_by_hops(run, value, sums);
    }
    return sums;
  }

  template <class Demand>
  static Buffer<double> flows(const SourceRun& run, FlowsAt at, const Demand& demand) {
    const FlowRule<Demand> rule{at, demand};
    const auto job = [&](auto& search, std::span<const SearchStart> starts, double* totals) {
      return search.run(starts[0], rule, totals);
    };
    Buffer<double> sums;
    with_room_for_counts([&](auto zero) {
      using Count = decltype(zero);
      return run.space.weighted()
                 ? cpu::run_searches<cpu::WeightedFlows<Count>>(run, 1, run.size_for(at), sums, job)
                 : cpu::run_searches<cpu::HopFlows<Count>>(run, 1, run.size_for(at), sums, job);
    });
    return sums;
  }
};

}  // namespace yoke::graph::detail
