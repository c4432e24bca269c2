#pragma once

#include <algorithm>
#include <limits>
#include <type_traits>

#include <cuda/atomic>

#include <yoke/core/detail/warp.cuh>
#include <yoke/graph/combine.hpp>
#include <yoke/graph/operators/sources.hpp>

/// Searches on a GPU with a block of threads for each source. A level costs two barriers within the
/// block, and none among blocks, which suits deep graphs, small ones, and weights.
namespace yoke::graph::detail::gpu {

using namespace yoke::detail::warp;  // NOLINT(google-build-using-namespace)

inline constexpr unsigned max_search_threads = 1024;
inline constexpr double no_path = std::numeric_limits<double>::infinity();

/// Each array has a run of `stride` elements for each block. Between searches, all marks are 0 and
/// all distances infinite.
struct BlockArrays {
  Offset stride;
  Vertex* order;         ///< The vertices that were reached.
  Vertex* level_starts;  ///< In `order`.
  /// By hops, a vertex's depth plus 1. By weight, first whether it is waiting to be advanced, and
  /// then how many of its predecessors are yet to be counted.
  Vertex* marks;
  double* distances;  ///< These two only by weight.
  Vertex* piles;      ///< Two runs for each block.
  double first_width;
};

/// One block's searches. All its threads must make each call.
class BlockSearch {
 public:
  __device__ BlockSearch(const SearchSpace& space, const BlockArrays& arrays)
      : space_(space), arrays_(arrays), base_(blockIdx.x * arrays.stride) {
    if (threadIdx.x == 0) state().long_count = 0;
  }

  [[nodiscard]] __device__ Offset base() const { return base_; }
  [[nodiscard]] __device__ Vertex* order() const { return arrays_.order + base_; }
  [[nodiscard]] __device__ Vertex* level_starts() const { return arrays_.level_starts + base_; }
  [[nodiscard]] __device__ Vertex* marks() const { return arrays_.marks + base_; }
  [[nodiscard]] __device__ double* distances() const { return arrays_.distances + base_; }
  [[nodiscard]] __device__ static Vertex reached() { return state().reached; }
  [[nodiscard]] __device__ double length_to(Vertex v) const {
    return space_.weighted() ? distances()[v] : marks()[v] - 1;
  }

  /// Whether an arc from a vertex at distance `here` lies on a shortest path, and lengthens it.
  [[nodiscard]] __device__ bool is_tight(double here, Offset arc, Vertex w) const {
    if (!space_.weighted()) return marks()[w] == static_cast<Vertex>(here) + 2;
    const double length = here + space_.out.weights[arc];
    return length == distances()[w] && length > here && length <= space_.max_length;
  }

  /// Lists the vertices level by level, and returns how many levels there are. `open(v, depth)`
  /// gives a function of (arc, target) that says whether the target joins the next level.
  template <class Open>
  __device__ Depth find_levels(Vertex source, Depth max_hops, Open open) const {
    restart(source);
    Depth levels = 0;
    for (Vertex begin = 0, end = 1; begin < end;) {
      if (threadIdx.x == 0) level_starts()[levels + 1] = end;
      const auto open_list = [&](Vertex v) {
        return [this, joins = open(v, levels)](Offset arc, Vertex w) {
          if (joins(arc, w)) order()[atomicAdd(&state().reached, 1U)] = w;
        };
      };
      if (levels < max_hops) walk(order() + begin, end - begin, open_list);
      ++levels;
      begin = end;
      end = reached();
      __syncthreads();
    }
    return levels;
  }

  /// Gives `w` this depth unless it has one. Returns its mark from before.
  __device__ Vertex claim(Vertex w, Depth depth) const {
    const Vertex mark = marks()[w];
    return mark != 0 ? mark : atomicCAS(marks() + w, 0U, depth + 1);
  }

  /// Finds the distances by weight, and lists the vertices in no order. Each round advances the
  /// waiting vertices within a width of the nearest. The width follows how many of them that takes.
  __device__ void find_distances(Vertex source) const {
    Vertex* waiting = arrays_.piles + 2 * base_;
    Vertex* later = waiting + arrays_.stride;
    if (threadIdx.x == 0) {
      waiting[0] = source;
      distances()[source] = 0;
    }
    restart(source);
    double nearest = 0;
    double width = arrays_.first_width;
    for (Vertex count = 1; count > 0;) {
      once([] { state().piles = {0, 0, bits_of(no_path)}; });
      advance_near(waiting, count, later, nearest + width);
      const Piles piles = state().piles;
      if (piles.near < count && piles.near < std::max(blockDim.x / 2, count / 8)) width *= 2;
      if (piles.near > std::max(blockDim.x, count / 2)) {
        width = std::max(width / 2, std::numeric_limits<double>::min());
      }
      count = piles.later;
      nearest = __longlong_as_double(piles.nearest);
      Vertex* const emptied = waiting;
      waiting = later;
      later = emptied;
    }
  }

  /// Calls `body(v)` for each vertex that was reached, and waits for all.
  template <class Body>
  __device__ void for_each_reached(Body body) const {
    const Vertex count = reached();
    for (Offset i = threadIdx.x; i < count; i += blockDim.x) body(order()[i]);
    __syncthreads();
  }

  __device__ void clear(Vertex v) const {
    marks()[v] = 0;
    if (space_.weighted()) distances()[v] = no_path;
  }

  /// Sums `open(v)(arc, target)` over each member's arcs, calls `finish(v, sum)`, and waits for
  /// all. A list goes to a thread, a warp or the block, by its length.
  template <class T, class Open, class Finish>
  __device__ void fold(const Vertex* members, Vertex count, Open open, Finish finish) const {
    const Offset* const offsets = space_.out.offsets;
    bool has_deferred = false;
    for (Offset first = 0; first < count; first += blockDim.x) {
      // Neighbours in the list go to different warps, so that a short level keeps them all busy.
      const Offset i = first + lane() * block_warps() + warp_in_block();
      const Vertex v = i < count ? members[i] : 0;
      const Offset degree = i < count ? offsets[v + 1] - offsets[v] : 0;
      const bool is_ours = i < count && !(degree > warp_list && defer(v));
      has_deferred |= i < count && !is_ours;
      T sum{};
      if (is_ours && degree <= thread_list) sum = fold_list<T>(v, 0, 1, open);
      for (unsigned todo = ballot(is_ours && degree > thread_list); todo != 0; todo &= todo - 1) {
        const unsigned owner = __ffs(static_cast<int>(todo)) - 1;
        const T part = fold_list<T>(shuffle(v, owner), lane(), warp_size, open);
        const T whole = group_reduce(part, combine::Sum{});
        if (lane() == owner) sum = whole;
      }
      if (is_ours) finish(v, sum);
    }
    if (__syncthreads_or(static_cast<int>(has_deferred)) != 0) fold_deferred<T>(open, finish);
  }

  /// The same for a function that returns nothing.
  template <class Open>
  __device__ void walk(const Vertex* members, Vertex count, Open open) const {
    const auto open_list = [&](Vertex v) {
      return [visit = open(v)](Offset arc, Vertex w) {
        visit(arc, w);
        return NoSum{};
      };
    };
    fold<NoSum>(members, count, open_list, [](Vertex, NoSum) {});
  }

  /// Runs `change` in one thread, while the others wait.
  template <class Change>
  __device__ static void once(Change change) {
    __syncthreads();
    if (threadIdx.x == 0) change();
    __syncthreads();
  }

 private:
  static constexpr Offset thread_list = 12;
  static constexpr Offset warp_list = 1024;
  static constexpr unsigned max_deferred = 256;

  /// Lengths are not negative, so their bits are in the same order as they are.
  using Bits = long long;
  __device__ static Bits bits_of(double length) { return __double_as_longlong(length); }

  struct Piles {
    Vertex near;
    Vertex later;
    Bits nearest;  ///< Of the later ones.
  };

  struct State {
    Vertex reached;
    Piles piles;
    unsigned long_count;
    Vertex long_lists[max_deferred];
    alignas(WideNumber) std::byte sums[warp_size * sizeof(WideNumber)];
  };

  __device__ static State& state() {
    __shared__ State memory;
    return memory;
  }

  __device__ void restart(Vertex source) const {
    once([&] {
      order()[0] = source;
      level_starts()[0] = 0;
      state().reached = 1;
    });
  }

  __device__ static bool defer(Vertex v) {
    const unsigned place = atomicAdd(&state().long_count, 1U);
    if (place < max_deferred) state().long_lists[place] = v;
    return place < max_deferred;
  }

  template <class T, class Open>
  __device__ T fold_list(Vertex v, unsigned first, unsigned stride, const Open& open) const {
    const Adjacency& out = space_.out;
    const auto value = open(v);
    T sum{};
    for (Offset arc = out.offsets[v] + first, end = out.offsets[v + 1]; arc < end; arc += stride) {
      sum = sum + value(arc, out.neighbours[arc]);
    }
    return sum;
  }

  template <class T, class Open, class Finish>
  __device__ void fold_deferred(const Open& open, const Finish& finish) const {
    T* const sums = reinterpret_cast<T*>(state().sums);
    const unsigned count = std::min(state().long_count, unsigned{max_deferred});
    for (unsigned i = 0; i < count; ++i) {
      const Vertex v = state().long_lists[i];
      const T part = group_reduce(fold_list<T>(v, threadIdx.x, blockDim.x, open), combine::Sum{});
      if constexpr (!std::is_empty_v<T>) {
        if (lane() == 0) sums[warp_in_block()] = part;
        once([&] {
          T whole{};
          for (unsigned warp = 0; warp < block_warps(); ++warp) whole = whole + sums[warp];
          finish(v, whole);
        });
      }
    }
    once([] { state().long_count = 0; });
  }

  /// Relaxes the arcs of the waiting vertices up to `threshold`. The others go to `later`, and so
  /// do those that come nearer.
  __device__ void advance_near(const Vertex* waiting, Vertex count, Vertex* later,
                               double threshold) const {
    Piles& piles = state().piles;
    Vertex* const near = level_starts();
    double nearest = no_path;
    for (Offset i = threadIdx.x; i < count; i += blockDim.x) {
      const Vertex v = waiting[i];
      if (distances()[v] <= threshold) {
        marks()[v] = 0;
        near[atomicAdd(&piles.near, 1U)] = v;
      } else {
        later[atomicAdd(&piles.later, 1U)] = v;
        nearest = std::min(nearest, distances()[v]);
      }
    }
    __syncthreads();
    walk(near, piles.near, [&](Vertex v) {
      return [&, here = distances()[v]](Offset arc, Vertex w) {
        const double length = here + space_.out.weights[arc];
        if (length >= distances()[w] || length > space_.max_length) return;
        const Bits before = atomicMin(reinterpret_cast<Bits*>(distances() + w), bits_of(length));
        if (before <= bits_of(length)) return;
        nearest = std::min(nearest, length);
        if (before == bits_of(no_path)) order()[atomicAdd(&state().reached, 1U)] = w;
        if (atomicExch(marks() + w, 1U) == 0) later[atomicAdd(&piles.later, 1U)] = w;
      };
    });
    nearest = group_reduce(nearest, combine::Min{});
    if (lane() == 0) atomicMin(&piles.nearest, bits_of(nearest));
    __syncthreads();
  }

  const SearchSpace& space_;
  const BlockArrays& arrays_;
  Offset base_;
};

/// What a block does for each source in `sum_over_sources`.
template <class T, class Value>
struct BlockSum {
  Value value;

  __device__ SearchOutcome operator()(const SearchSpace& space, const BlockSearch& search,
                                      const SearchStart& start, T* totals) const {
    if (space.weighted()) {
      search.find_distances(start.vertex);
    } else {
      if (threadIdx.x == 0) search.marks()[start.vertex] = 1;
      search.find_levels(start.vertex, space.max_hops, [&](Vertex /*v*/, Depth depth) {
        return [&, depth](Offset /*arc*/, Vertex w) { return search.claim(w, depth + 1) == 0; };
      });
    }
    search.for_each_reached([&](Vertex v) {
      if (v != start.vertex) add_to<T>(totals, v, value(start.route_to(v, search.length_to(v))));
      search.clear(v);
    });
    return SearchOutcome::done;
  }
};

/// The same in `route_flows`. By weight, the levels are those of a topological order of the
/// shortest paths: a vertex joins one when its last predecessor has been counted.
template <class Count, class Demand>
struct BlockFlows {
  FlowRule<Demand> rule;
  Count* all_cells;          ///< Zero between searches. Each count gives way to its share.
  std::uint32_t* all_locks;  ///< Only for a WideNumber, which no atomic addition takes.

  __device__ SearchOutcome operator()(const SearchSpace& space, const BlockSearch& search,
                                      const SearchStart& start, double* flows) const {
    Count* const cells = all_cells + search.base();
    if (space.weighted() && !count_predecessors(space, search, start.vertex)) {
      return SearchOutcome::flat_arc;
    }
    bool out_of_range = false;
    for (Depth level = count_paths(space, search, start.vertex); level-- > 0;) {
      const Vertex begin = search.level_starts()[level];
      const auto open = [&](Vertex v) {
        return
            [&, here = search.length_to(v), count = cells[v].normalised()](Offset arc, Vertex w) {
              if (!search.is_tight(here, arc, w)) return Count{};
              if (rule.at == FlowsAt::arcs) flows[arc] += count.times(cells[w]);
              return cells[w];
            };
      };
      const auto settle = [&](Vertex v, const Count& shares) {
        const Count count = cells[v].normalised();
        out_of_range |= is_out_of_range(count);
        cells[v] = rule.settle(start.route_to(v, search.length_to(v)), count, shares, flows);
      };
      search.template fold<Count>(search.order() + begin, search.level_starts()[level + 1] - begin,
                                  open, settle);
    }
    search.for_each_reached([&](Vertex v) {
      search.clear(v);
      cells[v] = Count{};
    });
    return __syncthreads_or(static_cast<int>(out_of_range)) != 0 ? SearchOutcome::too_many_paths
                                                                 : SearchOutcome::done;
  }

  /// False if an arc of a shortest path does not lengthen it.
  __device__ static bool count_predecessors(const SearchSpace& space, const BlockSearch& search,
                                            Vertex source) {
    search.find_distances(source);
    bool is_flat = false;
    search.walk(search.order(), BlockSearch::reached(), [&](Vertex v) {
      return [&, v, here = search.distances()[v]](Offset arc, Vertex w) {
        if (search.is_tight(here, arc, w)) atomicAdd(search.marks() + w, 1U);
        is_flat |= search.distances()[w] == here && here + space.out.weights[arc] == here && w != v;
      };
    });
    return __syncthreads_or(static_cast<int>(is_flat)) == 0;
  }

  /// Returns the number of levels.
  __device__ Depth count_paths(const SearchSpace& space, const BlockSearch& search,
                               Vertex source) const {
    Count* const cells = all_cells + search.base();
    if (threadIdx.x == 0) {
      cells[source] = Count::one();
      search.marks()[source] = 1;
    }
    const auto open = [&](Vertex v, Depth depth) {
      return [&, depth, here = search.length_to(v), count = cells[v].normalised()](Offset arc,
                                                                                   Vertex w) {
        if (space.weighted()) {
          if (!search.is_tight(here, arc, w)) return false;
          add(search.base() + w, count);
          return atomicSub(search.marks() + w, 1U) == 1;
        }
        const Vertex mark = search.claim(w, depth + 1);
        if (mark == 0 || mark == depth + 2) add(search.base() + w, count);
        return mark == 0;
      };
    };
    return search.find_levels(source, space.weighted() ? unreached : space.max_hops, open);
  }

  __device__ void add(Offset place, const Count& count) const {
    if constexpr (std::is_same_v<Count, NarrowNumber>) {
      atomicAdd(&all_cells[place].fraction, count.fraction);
    } else {
      const cuda::atomic_ref<std::uint32_t, cuda::thread_scope_block> lock(all_locks[place]);
      while (lock.exchange(1, cuda::std::memory_order_acquire) != 0) {
      }
      all_cells[place] = all_cells[place] + count;
      lock.store(0, cuda::std::memory_order_release);
    }
  }
};

/// What the blocks tell the host.
struct BlockStatus {
  Vertex done;
  unsigned outcome;
};

/// Block b takes every `gridDim.x`-th start from `first + b`, and notes in `turns` how many it has
/// taken. It stops after about 50 ms, so that the host can show progress and cancel.
template <class T, class Job>
__global__ void __launch_bounds__(max_search_threads, 1)
    block_search_kernel(const __grid_constant__ SearchSpace space,
                        const __grid_constant__ BlockArrays arrays, const __grid_constant__ Job job,
                        Vertex first, Vertex* turns, T* totals, Offset size, BlockStatus* status) {
  constexpr long long stint_cycles = 80'000'000;
  const long long began = clock64();
  const BlockSearch search(space, arrays);
  Offset turn = turns[blockIdx.x];
  for (bool stop = false; !stop;) {
    const Offset next = first + turn * gridDim.x + blockIdx.x;
    if (next >= space.count) break;
    const SearchOutcome outcome =
        job(space, search, space.starts[next], totals + blockIdx.x * size);
    ++turn;
    if (threadIdx.x == 0) {
      turns[blockIdx.x] = static_cast<Vertex>(turn);
      atomicAdd(&status->done, 1U);
      const auto ours = static_cast<unsigned>(outcome);
      stop = (atomicMax(&status->outcome, ours) | ours) != 0 || clock64() - began > stint_cycles;
    }
    stop = __syncthreads_or(static_cast<int>(stop)) != 0;
  }
}

}  // namespace yoke::graph::detail::gpu
