#pragma once

#include <algorithm>
#include <cstddef>

#include <yoke/core/buffer.hpp>
#include <yoke/core/detail/cuda.cuh>
#include <yoke/graph/operators/cuda/executor.cuh>
#include <yoke/graph/operators/cuda/key_table.cuh>

/// `gather_by_key` on a GPU. A list's keys are counted in shared memory, by 1 to 32 lanes, by an
/// eighth of a block or by a whole one, as its length needs. The list of a hub is too long for
/// that, so blocks count a chunk of it each, and merge their counts in global memory.
namespace yoke::graph::detail::gpu {

inline constexpr unsigned teams_in_block = 8;

struct Chunk {
  Slot combined;
  Vertex hub;
  unsigned first;   ///< The hub's first chunk,
  Vertex distinct;  ///< in which this counts the hub's keys.
};

/// The lists that the warps leave to the blocks.
struct LongLists {
  struct Sizes {
    unsigned for_teams;
    unsigned for_blocks;
    unsigned chunks;
  };

  /// Steps take turns with the two, so that one can be cleared while the other is read.
  Sizes sizes[2];
  unsigned turn;
  Vertex* for_teams;
  Vertex* for_blocks;
  Chunk* chunks;
  /// Each chunk brings to its hub's table as many places as a block has in shared memory.
  std::uint64_t* codes;
  Vertex* keys;
  Offset* used;
};

struct CountChunks {
  Adjacency lists;
  unsigned capacity;
  Offset* chunks;

  YOKE_FN void operator()(Offset v) const {
    const Offset degree = lists.degree(static_cast<Vertex>(v));
    if (degree > capacity) atomic::add(chunks, (degree + capacity - 1) / capacity);
  }
};

/// Makes the queues and the hubs' tables for some lists in `memory`.
template <class Engine>
KeyTablesRef make_key_tables(Engine& engine, const Adjacency& lists, Vertex vertices,
                             Buffer<std::byte>& memory) {
  const Device& device = engine.device();
  const std::size_t spare = yoke::detail::activate(device).shared_bytes - sizeof(Shared);
  const SharedTables shape{SharedTables{6}.bytes() <= spare ? 6U : 3U};
  KeyTablesRef tables{.shared_bytes = shape.bytes(), .arcs_per_lane = shape.arcs_per_lane};
  if (lists.max_degree <= shape.capacity(warp_size)) return tables;

  const unsigned capacity = shape.capacity(max_block_threads);
  Offset chunks = 0;
  if (lists.max_degree > capacity) {
    Buffer<Offset> count(device, 1, 0);
    engine.for_each(vertices, CountChunks{lists, capacity, count.data()});
    chunks = count.get(0);
  }
  const Offset queue = std::min<Offset>(vertices, lists.arcs / shape.capacity(warp_size));
  const Offset places = chunks * shape.places();
  constexpr std::size_t header = (sizeof(LongLists) + 15) / 16 * 16;
  memory = Buffer<std::byte>(device,
                             header + chunks * (sizeof(Chunk) + capacity * sizeof(Offset)) +
                                 places * sizeof(Offset) + (places + 2 * queue) * sizeof(Vertex),
                             std::byte{0});
  LongLists lay_out{};
  lay_out.chunks = reinterpret_cast<Chunk*>(memory.data() + header);
  lay_out.codes = reinterpret_cast<std::uint64_t*>(lay_out.chunks + chunks);
  lay_out.used = lay_out.codes + places;
  lay_out.keys = reinterpret_cast<Vertex*>(lay_out.used + chunks * capacity);
  lay_out.for_teams = lay_out.keys + places;
  lay_out.for_blocks = lay_out.for_teams + queue;
  device.backend().copy(memory.data(), &lay_out, sizeof(lay_out));
  tables.long_lists = reinterpret_cast<LongLists*>(memory.data());
  return tables;
}

/// One thread's part in a step.
template <class Calls>
class KeyedFold {
 public:
  __device__ explicit KeyedFold(const Calls& calls)
      : calls_(calls), shape_{calls.step.tables.arcs_per_lane} {}

  template <class AnyMembers>
  __device__ void run(const AnyMembers& members) const {
    LongLists* const queues = calls_.step.tables.long_lists;
    const unsigned turn = queues != nullptr ? queues->turn : 0;
    shape_.clear();
    const Offset size = members.counts.vertices;
    const unsigned window = 1U << window_for(size, Grid::warps());
    // Long lists often lie side by side, and one warp should not get them all.
    const bool deals = lists().max_degree > shape_.capacity(4);
    const Offset own =
        deals ? lane() * Grid::warps() + Grid::warp() : Grid::warp() * window + lane();
    for (Offset first = 0; first < size; first += Grid::warps() * window) {
      const bool mine = lane() < window && first + own < size;
      const Vertex v = mine ? calls_.pick(members[first + own]) : no_vertex;
      ListSegment list = v != no_vertex ? whole_list(lists(), v) : no_list();
      if (list.length > shape_.capacity(warp_size)) {
        enqueue(list, *queues, queues->sizes[turn]);
        list = no_list();
      }
      fold_in_warp(list);
    }
    Grid::sync();
    if (queues != nullptr) fold_long_lists(*queues, turn);
  }

 private:
  using Combined = typename Calls::Combined;
  using Rule = typename Calls::CombineRule;

  __device__ static ListSegment no_list() { return {0, no_vertex, 0}; }
  __device__ const Adjacency& lists() const { return calls_.step.in; }
  __device__ unsigned chunk_length() const { return shape_.capacity(max_block_threads); }
  __device__ unsigned chunks_of(Vertex length) const { return (length - 1) / chunk_length() + 1; }

  __device__ void enqueue(const ListSegment& list, const LongLists& queues,
                          LongLists::Sizes& sizes) const {
    if (list.length <= shape_.capacity(max_block_threads / teams_in_block)) {
      queues.for_teams[atomicAdd(&sizes.for_teams, 1)] = list.vertex;
    } else if (list.length <= chunk_length()) {
      queues.for_blocks[atomicAdd(&sizes.for_blocks, 1)] = list.vertex;
    } else {
      const unsigned count = chunks_of(list.length);
      const unsigned first = atomicAdd(&sizes.chunks, count);
      for (unsigned i = 0; i < count; ++i) queues.chunks[first + i] = {{}, list.vertex, first, 0};
    }
  }

  /// Each lane brings a list or none. The longest go first, with shorter ones in the spare groups.
  __device__ void fold_in_warp(const ListSegment& mine) const {
    const unsigned slices = (max(mine.length, 1U) - 1) / shape_.arcs_per_lane;
    const unsigned log_need = warp_size - __clz(slices);
    Combined result = Calls::nothing();
    for (unsigned pending = ballot(mine.length > 0); pending != 0;) {
      const bool waits = (pending >> lane() & 1) != 0;
      const unsigned log_most = __reduce_max_sync(all_lanes, waits ? log_need : 0);
      const unsigned longest = ballot(waits && log_need == log_most);
      const unsigned others = pending & ~longest;
      const unsigned log_lanes = max(log_most, lanes_for(__popc(pending)));
      const unsigned lanes = 1U << log_lanes;
      const unsigned group = lane() >> log_lanes;
      const unsigned firsts = __popc(longest);

      ListSegment list = shuffle(mine, lane_ranked(group < firsts ? longest : others,
                                                   group < firsts ? group : group - firsts));
      if (group >= static_cast<unsigned>(__popc(pending))) list.length = 0;
      const auto table = shape_.table(threadIdx.x & ~(lanes - 1), lanes);
      table.add_list(calls_, list, lane() & (lanes - 1), lanes);
      __syncwarp();
      const Combined part =
          table.drain(calls_, list.vertex, lane() & (lanes - 1), *table.distinct, lanes);
      __syncwarp();
      if ((lane() & (lanes - 1)) == 0) *table.distinct = 0;
      __syncwarp();

      const unsigned rank = log_need == log_most ? rank_in(longest) : firsts + rank_in(others);
      const Combined combined = shuffle(group_reduce(part, Rule{}, lanes), rank << log_lanes);
      const bool done = waits && rank << log_lanes < warp_size;
      if (done) result = combined;
      pending &= ~ballot(done);
    }
    [[maybe_unused]] const bool again =
        mine.vertex != no_vertex && calls_.finish(mine.vertex, result);
    if constexpr (Calls::visits) {
      __syncwarp();
      fold_window(lists(), again ? mine : no_list(), Discard{}, [&](const Edge& edge) {
        calls_.visit({edge.target, edge.source, edge.index, edge.weight});
        return None{};
      });
    }
  }

  /// This block's first item of a queue, if `before` items of other queues were dealt out first.
  __device__ static unsigned first_item(unsigned before) {
    return (blockIdx.x + Grid::blocks() - before % Grid::blocks()) % Grid::blocks();
  }

  __device__ void fold_long_lists(LongLists& queues, unsigned turn) const {
    const LongLists::Sizes sizes = queues.sizes[turn];
    if (Grid::thread() == 0) {
      queues.sizes[1 - turn] = {};
      queues.turn = 1 - turn;
    }
    for (unsigned i = blockIdx.x; i < sizes.chunks; i += Grid::blocks()) count_chunk(queues, i);
#pragma unroll 1
    for (unsigned teams = 1; teams <= teams_in_block; teams *= teams_in_block) {
      const Vertex* const queue = teams == 1 ? queues.for_blocks : queues.for_teams;
      const unsigned size = teams == 1 ? sizes.for_blocks : sizes.for_teams;
      const unsigned team = threadIdx.x / (blockDim.x / teams);
      for (unsigned first = first_item(sizes.chunks + (teams == 1 ? 0 : sizes.for_blocks));
           first < size; first += teams * Grid::blocks()) {
        const unsigned i = first + team * Grid::blocks();
        fold_in_teams(i < size ? whole_list(lists(), queue[i]) : no_list(), teams);
      }
    }
    Grid::sync();
    if (sizes.chunks == 0) return;
    for (unsigned i = blockIdx.x; i < sizes.chunks; i += Grid::blocks()) drain_chunk(queues, i);
    Grid::sync();
    for (unsigned i = blockIdx.x; i < sizes.chunks; i += Grid::blocks()) {
      if (queues.chunks[i].first == i) finish_hub(queues.chunks + i);
    }
    Grid::sync();
  }

  /// The block's threads are `teams` equal teams, with a list each.
  __device__ void fold_in_teams(const ListSegment& list, unsigned teams) const {
    const unsigned threads = blockDim.x / teams;
    const unsigned lanes = max_block_threads / teams;
    const auto table = shape_.table(threadIdx.x / threads * lanes, lanes);
    table.add_list(calls_, list, threadIdx.x % threads, threads);
    __syncthreads();
    finish_in_teams(
        list, threads,
        table.drain(calls_, list.vertex, threadIdx.x % threads, *table.distinct, threads),
        table.distinct);
  }

  /// Combines the parts of each team of `threads`, finishes its vertex, and clears `distinct`.
  __device__ void finish_in_teams(const ListSegment& list, unsigned threads, const Combined& part,
                                  Vertex* distinct) const {
    const unsigned thread = threadIdx.x % threads;
    Slot* const slots = shared().slots + (threadIdx.x - thread) / warp_size;
    const Combined of_warp = group_reduce(part, Rule{});
    if (lane() == 0) as<Combined>(slots[thread / warp_size]) = of_warp;
    __syncthreads();
    if (thread < warp_size) {
      const auto combined = reduce_slots<Combined>(slots, threads / warp_size, Rule{});
      __syncwarp();
      if (thread == 0) {
        *distinct = 0;
        as<bool>(*slots) = list.vertex != no_vertex && calls_.finish(list.vertex, combined);
      }
    }
    __syncthreads();
    if constexpr (Calls::visits) {
      const Offset length = as<bool>(*slots) ? list.length : 0;
      for (Offset i = thread; i < length; i += threads)
        calls_.visit(calls_.edge(list.vertex, list.begin + i));
      __syncthreads();
    }
  }

  __device__ KeyTable<Offset> hub_table(const LongLists& queues, const Chunk& chunk) const {
    const Offset first = Offset{chunk.first} * shape_.places();
    return {queues.codes + first, queues.keys + first,
            queues.used + Offset{chunk.first} * chunk_length(),
            &queues.chunks[chunk.first].distinct,
            Offset{chunks_of(lists().degree(chunk.hub))} * shape_.places()};
  }

  __device__ void count_chunk(const LongLists& queues, unsigned index) const {
    const Chunk& chunk = queues.chunks[index];
    const ListSegment list = whole_list(lists(), chunk.hub);
    const Vertex skipped = (index - chunk.first) * chunk_length();
    const auto table = shape_.table(0, max_block_threads);
    table.add_list(calls_,
                   {list.begin + skipped, list.vertex, min(list.length - skipped, chunk_length())},
                   threadIdx.x, blockDim.x);
    __syncthreads();
    const auto merged = hub_table(queues, chunk);
    for (Vertex rank = threadIdx.x; rank < *table.distinct; rank += blockDim.x) {
      const auto [key, code] = table.take(rank);
      merged.template add<Calls>(key, code);
    }
    Grid::once([&] { *table.distinct = 0; });
  }

  __device__ void drain_chunk(const LongLists& queues, unsigned index) const {
    Chunk& chunk = queues.chunks[index];
    const auto table = hub_table(queues, chunk);
    const Offset first = Offset{index - chunk.first} * chunk_length();
    const Offset end = std::min<Offset>(first + chunk_length(), *table.distinct);
    const Combined combined =
        block_reduce(table.drain(calls_, chunk.hub, first + threadIdx.x, end, blockDim.x), Rule{});
    if (threadIdx.x == 0) as<Combined>(chunk.combined) = combined;
  }

  __device__ void finish_hub(Chunk* chunks) const {
    const ListSegment list = whole_list(lists(), chunks->hub);
    Combined part = Calls::nothing();
    for (unsigned i = threadIdx.x; i < chunks_of(list.length); i += blockDim.x)
      part = Rule{}(part, as<Combined>(chunks[i].combined));
    finish_in_teams(list, blockDim.x, part, &chunks->distinct);
  }

  const Calls& calls_;
  SharedTables shape_;
};

template <class AnyMembers, class Calls>
__device__ void fold_by_key(Executor<>& /*executor*/, const AnyMembers& members,
                            const Calls& calls) {
  KeyedFold<Calls>(calls).run(members);
}

}  // namespace yoke::graph::detail::gpu
