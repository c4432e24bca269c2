#pragma once

#include <yoke/graph/operators/cuda/bitmap.cuh>
#include <yoke/graph/operators/cuda/collect.cuh>
#include <yoke/graph/operators/cuda/fold.cuh>
#include <yoke/graph/operators/cuda/grid.cuh>
#include <yoke/graph/operators/cuda/intersect.cuh>

namespace yoke::graph::detail::gpu {

/// The threads of a loop's kernel as an executor; see operators/executor.hpp.
///
/// Inside `collect` and `count`, `produce` gets an executor whose calls do not wait, as the one
/// barrier at the end of those will do.
template <bool Waits = true>
class Executor {
 public:
  /// Whether to list what a filter keeps at once, which saves the barriers of counting it later.
  static constexpr bool lists_as_it_filters = true;
  static constexpr bool meets_ghosts = false;

  __device__ explicit Executor(const LoopLaunch& launch) : launch_(launch), grid_(launch.scratch) {}

  [[nodiscard]] __device__ const StepContext& context() const { return launch_.context; }
  [[nodiscard]] __device__ Step step() const { return {shared().state.round}; }

  template <class State>
  [[nodiscard]] __device__ State& state(SetRef<State> ref) const {
    return *reinterpret_cast<State*>(shared().state.sets + ref.slot);
  }

  template <class Change>
  __device__ void once(Change change) const {
    Grid::once(change);
  }

  /// Every block writes the same value, so none has to wait for another.
  template <class T>
  __device__ void publish(T* place, const T& value) const {
    Grid::once([&] { *place = value; });
  }

  template <class Body>
  __device__ void for_each(Offset size, Body body) const {
    const unsigned threads = Grid::threads();
    for (Offset i = Grid::thread(); i < size; i += threads) body(i);
    if constexpr (Waits) Grid::sync();
  }

  template <class T, class Rule, class Body>
  __device__ T reduce(Offset size, Rule rule, Body body) const {
    T total = Rule::template identity<T>();
    Executor<false>(launch_).for_each(size, [&](Offset i) { total = rule(total, body(i)); });
    return grid_.reduce(total, rule);
  }

  template <class Rule, class Value, class Finish, class TotalRule>
  __device__ auto fold(const Walk& work, Rule rule, Value value, Finish finish,
                       TotalRule total_rule) const {
    using Total = ResultOf<Finish, Vertex, ResultOf<Value, Edge>>;
    const Total total = work.split
                            ? fold_equal_shares<Total>(grid_, work, rule, value, finish, total_rule)
                            : fold_whole_lists<Total>(work, rule, value, finish, total_rule);
    return Waits ? grid_.reduce(total, total_rule) : total;
  }

  template <class Candidates, class Keep, class Settle>
  __device__ Counts filter_bitmap(const Adjacency& lists, Candidates candidates, Keep keep,
                                  Settle settle) const {
    return grid_.reduce(gpu::filter_bitmap(context().words, lists, candidates, keep, settle),
                        combine::Sum{});
  }

  template <class Wants, class Visit>
  __device__ Counts pull(const FrontierState& frontier, const Edges& edges, Wants wants,
                         Visit visit) const {
    return grid_.reduce(gpu::pull(context(), frontier, edges, wants, visit), combine::Sum{});
  }

  [[nodiscard]] __device__ Counts count_and_compact(const FrontierState& frontier,
                                                    const Adjacency& lists) const {
    return gpu::count_and_compact(grid_, context().words, frontier, lists.offsets);
  }

  template <class Near, class Follow, class Produce>
  __device__ Collected collect(const FrontierState& frontier, const Adjacency& lists, Near is_near,
                               Follow follow, Produce produce) const {
    const Executor<false> within(launch_);
    return gpu::collect(grid_, context(), frontier, lists, is_near, follow,
                        [&](const auto& emit) { produce(within, emit); });
  }

  template <class Rule, class Value, class Finish>
  __device__ void intersect(const Members& members, const Adjacency& lists, Rule rule, Value value,
                            Finish finish) const {
    gpu::intersect(members, lists, rule, value, finish);
    Grid::sync();
  }

  template <class Produce>
  __device__ Offset count(Produce produce) const {
    Offset* const drawn = &grid_.counter()->value;
    const Executor<false> within(launch_);
    produce(within, [&] {
      // The lanes that draw together share one atomic addition.
      const auto group = cooperative_groups::coalesced_threads();
      const Offset first = group.thread_rank() == 0 ? atomic::add<Offset>(drawn, group.size()) : 0;
      return group.shfl(first, 0) + group.thread_rank();
    });
    return grid_.read_counter().value;
  }

 private:
  const LoopLaunch& launch_;
  Grid grid_;
};

/// For an advance on a graph in parts, other than a drain. It has a kernel of its own, so that a
/// search on one GPU does not pay for setting ghosts aside.
struct PartExecutor : Executor<> {
  using Executor::Executor;

  static constexpr bool meets_ghosts = true;
};

}  // namespace yoke::graph::detail::gpu
