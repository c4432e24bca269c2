#pragma once

#include <cstdint>
#include <type_traits>

#include <yoke/spgemm/cuda/block.cuh>
#include <yoke/spgemm/cuda/grouping.cuh>

/// New values on a known pattern. Each product's place in its row of C has been noted, in as few
/// bytes as the row allows, so neither B's columns nor C's are read, and there is no table to
/// build.
namespace yoke::spgemm::detail::gpu {

/// The bytes of a place in a group's rows. The largest number stands for `nowhere`.
YOKE_FN inline unsigned place_bytes(const Group& group) {
  return group.most.entries < 0xFF ? 1 : group.most.entries < 0xFFFF ? 2 : 4;
}

struct CudaReplay final : Replay {
  CudaReplay(Buffer<Offset> row_starts, Buffer<std::byte> all_places, Grouping rows)
      : starts(std::move(row_starts)), places(std::move(all_places)), grouping(std::move(rows)) {}

  Buffer<Offset> starts;  ///< Where each row's places begin.
  Buffer<std::byte> places;
  Grouping grouping;
};

template <class Value>
struct Replaying {
  Pattern a;
  const Offset* b_offsets;
  Factors<Value> factors;
  const Offset* starts;
  const std::byte* places;
  const Offset* c_offsets;
  Value* values;
  bool deterministic;
};

template <class Place, class Value>
struct Placed {
  Index place;
  Value value;

  [[nodiscard]] __device__ bool is_kept() const { return place != static_cast<Place>(nowhere); }
};

/// Places are read a few dozen bytes at a time, which is too little to keep memory busy. So they
/// are asked for this many bytes at a time, and as far ahead.
inline constexpr unsigned lookahead = 1024;

__device__ inline void prefetch(const std::byte* places, Span row, unsigned from, Crew crew) {
  constexpr unsigned line = 128;
  const unsigned mine = (from / line + crew.rank) * line;
  if (crew.rank < lookahead / line && mine < row.size()) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(places + row.begin + mine));
  }
}

/// Loads a row's products by their position in B and their number.
template <class Place, class Value>
__device__ auto loader(const Replaying<Value>& job, Index row) {
  const auto* const places = reinterpret_cast<const Place*>(job.places + __ldg(job.starts + row));
  return [places, b = job.factors.b](auto e, auto number) {
    return Placed<Place, Value>{__ldcs(places + number), __ldg(b + e)};
  };
}

template <class Semiring, unsigned Lanes, class Place, class Value>
__global__ void __launch_bounds__(max_threads)
    replay_with_lanes(const __grid_constant__ GroupRows rows,
                      const __grid_constant__ Replaying<Value> job) {
  const LaneRow<Lanes> row(rows);
  const Span entries = row.span_in(job.a.offsets);
  const Span mine = row.span_in(job.c_offsets);
  const auto load = loader<Place>(job, row.number());
  auto* const values = reinterpret_cast<Value*>(row.memory());
  const Span places = row.span_in(job.starts);
  prefetch(job.places, places, 0, row.crew());
  for (Index i = row.crew().rank; i < mine.size(); i += Lanes) values[i] = Semiring::zero();
  row.template walk<true>(
      job.a.columns, job.factors.a, entries, job.b_offsets, load,
      [&](const Batch<Placed<Place, Value>, Value>& loaded) {
        if constexpr (Lanes == warp_size)
          prefetch(job.places, places, loaded.before * sizeof(Place) + lookahead, row.crew());
        // Where a node has several unknowns, neighbouring rows of B have one pattern, and a lane
        // meets one place again and again. It adds those products up before it touches the row.
        Value sum{};
        bool carried = false;
#pragma unroll
        for (unsigned k = 0; k < batch && k < loaded.size; ++k) {
          const auto [place, value] = loaded.items[k];
          const Value product = Semiring::multiply(loaded.scales[k], value);
          sum = carried ? Semiring::add(sum, product) : product;
          const unsigned next = (k + 1) % batch;
          carried = Lanes == warp_size && next != 0 && loaded.has[k] && loaded.has[next] &&
                    loaded.items[next].place == place;
          add_in_turn<Semiring>(values, loaded.has[k] && !carried && loaded.items[k].is_kept(),
                                place, sum, loaded.turns);
        }
      });
  for (Index i = row.crew().rank; i < mine.size(); i += Lanes)
    write_once(job.values + mine.begin + i, values[i]);
}

template <class Semiring, class Value>
__global__ void clear_rows(const __grid_constant__ GroupRows rows,
                           const __grid_constant__ Replaying<Value> job) {
  const Crew slice = slice_of(rows);
  const Span mine = row_of(job.c_offsets, rows[blockIdx.x / slice.size]);
  for (Offset e = mine.begin + slice.rank * blockDim.x + threadIdx.x; e < mine.end;
       e += slice.size * blockDim.x) {
    job.values[e] = Semiring::zero();
  }
}

/// A row that is short enough for 16-bit places is added up in shared memory. A longer one is added
/// up in C, once that is clear, and several blocks can share it.
template <class Semiring, class Place, class Value>
__global__ void __launch_bounds__(max_threads)
    replay_with_block(const __grid_constant__ GroupRows rows,
                      const __grid_constant__ Replaying<Value> job) {
  constexpr bool staged = sizeof(Place) < sizeof(Index);
  const Index row = rows[blockIdx.x / rows.group.slices];
  const Span mine = row_of(job.c_offsets, row);
  Value* const values =
      staged ? reinterpret_cast<Value*>(shared_memory()) : job.values + mine.begin;
  if constexpr (staged) {
    for (Index i = threadIdx.x; i < mine.size(); i += blockDim.x) values[i] = Semiring::zero();
  }
  walk_block(
      job.a.columns, job.factors.a, row_of(job.a.offsets, row),
      [&](Index k) { return row_of(job.b_offsets, k); }, job.deterministic, loader<Place>(job, row),
      [&](Placed<Place, Value> product, Value scale) {
        if (!product.is_kept()) return;
        add_to<Semiring>(values + product.place, Semiring::multiply(scale, product.value),
                         job.deterministic);
      },
      slice_of(rows));
  if constexpr (staged) {
    for (Index i = threadIdx.x; i < mine.size(); i += blockDim.x)
      write_once(job.values + mine.begin + i, values[i]);
  }
}

template <class Semiring, class Value>
auto replay_kernel(const Group& group) -> void (*)(GroupRows, Replaying<Value>) {
  if (group.method == Method::bitmap) return replay_with_block<Semiring, Index, Value>;
  if (group.lanes == 0) return replay_with_block<Semiring, std::uint16_t, Value>;
  if (group.lanes == 8) return replay_with_lanes<Semiring, 8, std::uint8_t, Value>;
  return place_bytes(group) == 1 ? replay_with_lanes<Semiring, 32, std::uint8_t, Value>
                                 : replay_with_lanes<Semiring, 32, std::uint16_t, Value>;
}

template <class Semiring, class Value>
void refill(const Replay& any_replay, const Operands& operands, Factors<Value> factors, Pattern c,
            Value* values, bool deterministic) {
  const auto& replay = dynamic_cast<const CudaReplay&>(any_replay);
  const Replaying<Value> job{
      operands.a,           operands.b.offsets, factors, replay.starts.data(),
      replay.places.data(), c.offsets,          values,  deterministic};
  replay.grouping.run([&](GroupRows rows, cudaStream_t stream) {
    if (rows.group.method == Method::bitmap)
      launch_group(clear_rows<Semiring, Value>, rows, stream, job);
    if (deterministic) rows.group.slices = 1;
    launch_group(replay_kernel<Semiring, Value>(rows.group), rows, stream, job);
  });
}

}  // namespace yoke::spgemm::detail::gpu
