#pragma once

#include <algorithm>

#include <yoke/graph/operators/cuda/fold.cuh>
#include <yoke/graph/operators/cuda/grid.cuh>

/// `collect` of operators/executor.hpp on a GPU. Each block stages the vertices that it emits in
/// shared memory. At the end it reserves their places in the list, and their edges' places in the
/// sum of degrees, with a single atomic addition, so the next step can share out edges without a
/// scan.
namespace yoke::graph::detail::gpu {

/// Counts in one word: the vertices, which are at most all that the blocks can stage, and above
/// them the edges.
inline constexpr unsigned packed_vertex_bits = 22;
static_assert(max_blocks * stage_capacity < 1U << packed_vertex_bits);

__device__ inline Offset pack(Vertex degree) { return Offset{degree} << packed_vertex_bits | 1; }
__device__ inline Counts unpack(Offset packed) {
  return {packed & ((1U << packed_vertex_bits) - 1), packed >> packed_vertex_bits};
}

/// Sets a vertex's bit, and says whether it was clear.
__device__ inline bool admit(Word* bits, Vertex v) {
  return (atomic::set_bits(bits + v / word_bits, bit_of(v)) & bit_of(v)) == 0;
}

/// This lane's share of the lists of the staged vertices from `head` up to `tail`. If there are
/// fewer lists than warps, several warps share each.
template <class Near>
__device__ ListSegment share_of_stage(const Adjacency& lists, unsigned head, unsigned tail,
                                      const Near& is_near) {
  const unsigned count = tail - head;
  const bool splits = lists.max_degree > warp_size && count < block_warps();
  const unsigned log_pieces = splits ? lanes_for(count) - lanes_for(block_warps()) : 0;
  const unsigned window = 1U << window_for(count, block_warps());
  const unsigned i = head + (warp_in_block() >> log_pieces) * window + lane();
  if (lane() >= window || i >= tail) return {};
  ListSegment list = whole_list(lists, shared().stage[i]);
  const unsigned piece = warp_in_block() & ((1U << log_pieces) - 1);
  if (!is_near(list.vertex)) list.length = 0;
  const auto begin = static_cast<Vertex>(Offset{list.length} * piece >> log_pieces);
  const auto end = static_cast<Vertex>(Offset{list.length} * (piece + 1) >> log_pieces);
  return {list.begin + begin, list.vertex, end - begin};
}

/// Advances what the block has staged, and what that stages in turn, while there is little of it.
/// Returns how many of the staged vertices are dealt with.
template <class Near, class Visit, class Emit>
__device__ unsigned follow_up(const StepContext& context, const Adjacency& lists,
                              const Near& is_near, const FollowUp<Visit>& follow,
                              const Emit& emit) {
  Shared& block = shared();
  const auto visit = [&](const Edge& edge) {
    if (follow.visit(edge)) emit(edge.target);
    return None{};
  };
  const bool may_be_long = lists.max_degree > context.thresholds.short_list;
  constexpr Vertex most_edges = 512;  // For a warp. All blocks together are quicker with more.
  unsigned head = 0;
  for (unsigned round = 0; round < follow.rounds; ++round) {
    const unsigned tail = block.staged;
    if (tail == head || tail - head > blockDim.x || tail > stage_capacity / 2) break;
    const ListSegment list = share_of_stage(lists, head, tail, is_near);
    const bool too_long =
        may_be_long &&
        __reduce_add_sync(all_lanes, std::min(list.length, most_edges)) >= most_edges;
    if (__syncthreads_or(too_long ? 1 : 0) != 0) break;
    fold_window(lists, list, Discard{}, visit);
    head = tail;
    __syncthreads();
  }
  return head;
}

/// Adds the staged vertices from `head` up to `tail` to the next frontier.
template <class Near>
__device__ void hand_in(const FrontierState& frontier, const Adjacency& lists, unsigned head,
                        unsigned tail, const Near& is_near, Counter* counter) {
  Vertex* const stage = shared().stage;
  const FrontierBuffers side = frontier.next;
  Offset mine = 0;
  for (unsigned i = head + threadIdx.x; i < tail; i += blockDim.x) {
    const ListSegment list = whole_list(lists, stage[i]);
    if (is_near(list.vertex) && admit(side.bits, list.vertex)) {
      mine += pack(list.length);
    } else {
      stage[i] = no_vertex;
    }
  }
  Offset packed = block_exclusive_sum(mine, [&](Offset of_block) {
    return lane() == 0 && of_block != 0 ? atomic::add(&counter->value, of_block) : 0;
  });
  if (unpack(packed + mine).vertices > frontier.capacity) return;
  for (unsigned i = head + threadIdx.x; i < tail; i += blockDim.x) {
    const Vertex v = stage[i];
    if (v == no_vertex) continue;
    const Counts place = unpack(packed);
    side.list[place.vertices] = v;
    side.starts[place.vertices] = place.edges;
    packed += pack(whole_list(lists, v).length);
  }
}

/// `produce(emit)` must end with no barrier wider than the block's.
template <class Near, class Follow, class Produce>
__device__ Collected collect(const Grid& grid, const StepContext& context,
                             const FrontierState& frontier, const Adjacency& lists,
                             const Near& is_near, const Follow& follow, const Produce& produce) {
  Shared& block = shared();
  const auto emit = [&](Vertex v) {
    // Most targets in a part are ghosts, which would fill the stage only to be set aside.
    if constexpr (requires { Near::knows_at_once; } && !given<Follow>) {
      if (!is_near(v)) return;
    }
    if (const unsigned place = atomicAdd(&block.staged, 1); place < stage_capacity) {
      block.stage[place] = v;
    } else {
      // Only the bit is kept. Capping the count keeps it from wrapping, however much is emitted.
      atomicMin(&block.staged, stage_capacity + 1);
      if (is_near(v)) admit(frontier.next.bits, v);
    }
  };
  produce(emit);
  // The last threads are the likeliest to have had nothing else to do.
  for (Offset i = Grid::threads() - 1 - Grid::thread(); i < frontier.counts.vertices;
       i += Grid::threads()) {
    frontier.current.bits[frontier.current.list[i] / word_bits] = 0;
  }
  __syncthreads();

  unsigned head = 0;
  if constexpr (given<Follow>) head = follow_up(context, lists, is_near, follow, emit);
  const unsigned staged = block.staged;
  if (staged > stage_capacity && threadIdx.x == 0) grid.counter()->overflows = 1;
  if (staged > head) {
    hand_in(frontier, lists, head, std::min(staged, unsigned{stage_capacity}), is_near,
            grid.counter());
  }
  const Counter total = grid.read_counter();
  if (threadIdx.x == 0) block.staged = 0;
  return {unpack(total.value), total.overflows == 0};
}

}  // namespace yoke::graph::detail::gpu
