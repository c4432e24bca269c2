#pragma once

#include <type_traits>

#include <yoke/spgemm/cuda/binning.cuh>
#include <yoke/spgemm/cuda/table.cuh>

/// Functions with which 8, 16 or 32 lanes compute one row of C. The rows of a warp go through every
/// loop together, so that its lanes stay converged.
namespace yoke::spgemm::detail::gpu {

/// A lane loads from this many rows of B before it uses any, to keep enough loads in flight.
inline constexpr unsigned batch = 4;

/// A row of B, and the entry of A that scales it.
template <class Value>
struct alignas(16) ScaledRow {
  std::uint32_t begin;
  /// Its length, and above that how many of the row's products come before it.
  std::uint32_t counts;
  Value scale;

  [[nodiscard]] __device__ unsigned length() const { return counts & 0xFFFF; }
  [[nodiscard]] __device__ unsigned before() const { return counts >> 16; }
};

/// Lanes that have different rows of B could add to the same entry of C, so they take turns.
struct Turns {
  unsigned mine;
  unsigned count;
};

/// What a lane has loaded from each of a batch of B's rows.
template <class Item, class Value>
struct LoadBatch {
  Item items[batch];
  Value scales[batch];
  bool has[batch];
  unsigned size;    ///< No lane has anything from this one on.
  unsigned before;  ///< The number of the first one's first product.
  Turns turns;
};

template <unsigned Lanes>
class LaneRow {
 public:
  __device__ explicit LaneRow(const BinnedRows& rows) : LaneRow(rows, thread_group_number()) {}

  /// The bin's row `i`.
  __device__ LaneRow(const BinnedRows& rows, Offset i)
      : memory_(shared_memory() + threadIdx.x / Lanes * rows.bin.row_bytes),
        bytes_(rows.bin.row_bytes) {
    exists_ = i < rows.size;
    number_ = exists_ ? rows[static_cast<Index>(i)] : 0;
  }

  /// Lanes past the bin's last row run the same code on an empty row.
  [[nodiscard]] __device__ bool exists() const { return exists_; }
  [[nodiscard]] __device__ Index number() const { return number_; }
  [[nodiscard]] __device__ EntrySpan span_in(const Offset* offsets) const {
    return exists_ ? row_of(offsets, number_) : EntrySpan{};
  }
  /// The row's own shared memory.
  [[nodiscard]] __device__ std::byte* memory() const {
    return memory_ + Lanes * sizeof(ScaledRow<double>);
  }

  __device__ static Offset thread_group_number() {
    return (Offset{blockIdx.x} * blockDim.x + threadIdx.x) / Lanes;
  }
  __device__ static ThreadGroup thread_group() { return {threadIdx.x % Lanes, Lanes}; }
  __device__ static unsigned vote(bool yes) {
    return ballot(yes) & all_lanes >> (warp_size - Lanes) << (lane() - thread_group().rank);
  }
  __device__ static Index sum(Index value) {
    if constexpr (Lanes == warp_size) return __reduce_add_sync(all_lanes, value);
    return group_reduce(value, [](Index x, Index y) { return x + y; }, Lanes);
  }

  /// Goes through the products of `entries` of A, in an order that depends only on the row. Each
  /// lane calls `load(position in B, number of the product)` for some, and all lanes together call
  /// `use(LoadBatch)`. Products are numbered only if Numbered.
  template <bool Numbered, class Value, class Load, class Use>
  __device__ void walk(const Index* a_columns, const Value* a_values, EntrySpan entries,
                       const Offset* b_offsets, Load load, Use use) const {
    // Complex sources are too large for the room at the start, and have their own at the end.
    auto* const sources = sizeof(ScaledRow<Value>) == sizeof(ScaledRow<double>)
                              ? reinterpret_cast<ScaledRow<Value>*>(memory_)
                              : reinterpret_cast<ScaledRow<Value>*>(memory_ + bytes_) - Lanes;
    const unsigned rank = thread_group().rank;
    const Index longest_row =
        Lanes == warp_size ? entries.size() : __reduce_max_sync(all_lanes, entries.size());
    unsigned numbered = 0;
    for (Index done = 0; done < longest_row; done += Lanes) {
      ScaledRow<Value> source{};
      if (const Offset e = entries.begin + done + rank; e < entries.end) {
        const EntrySpan row = row_of(b_offsets, __ldg(a_columns + e));
        source.begin = static_cast<std::uint32_t>(row.begin);
        source.counts = row.size();
        if constexpr (!std::is_same_v<Value, char>) source.scale = read_only(a_values + e);
      }
      if constexpr (Numbered) {
        const unsigned through = numbered + inclusive_sum(source.length(), Lanes);
        source.counts |= (through - source.length()) << 16;
        numbered = shuffle(through, lane() | (Lanes - 1));
      }
      __syncwarp();
      sources[rank] = source;
      __syncwarp();
      const unsigned count = std::min(Lanes, longest_row - done);
      // Most steps give all the lanes one row of B, and that is worth code of its own.
      if (const unsigned log_width = log_width_for(source.length(), count);
          1U << log_width == Lanes) {
        walk_sources(sources, count, Lanes, Turns{0, 1}, load, use);
      } else {
        const Turns turns{rank >> log_width, Lanes >> log_width};
        walk_sources(sources, count, 1U << log_width, turns, load, use);
      }
    }
    __syncwarp();
  }

 private:
  /// A warp gives each row of B about as many lanes as the mean one has entries.
  __device__ static unsigned log_width_for(unsigned length, unsigned count) {
    if constexpr (Lanes < warp_size) return 3;
    const unsigned total = sum(length);
    return total > 16 * count ? 5 : total > 8 * count ? 4 : total > 4 * count ? 3 : 2;
  }

  template <class Value, class Load, class Use>
  __device__ __forceinline__ static void walk_sources(const ScaledRow<Value>* sources,
                                                      unsigned count, unsigned width, Turns turns,
                                                      Load load, Use use) {
    // A batch never reaches past the last source, as its size divides their number.
    for (unsigned first = 0; first < count; first += batch * turns.count) {
      LoadBatch<decltype(load(0U, 0U)), Value> loaded{};
      loaded.turns = turns;
      loaded.size =
          turns.count == 1 ? batch : (count - first + turns.count - 1) >> (__ffs(turns.count) - 1);
      ScaledRow<Value> mine[batch];
      unsigned longest = 0;
#pragma unroll
      for (unsigned k = 0; k < batch; ++k) {
        mine[k] = sources[first + k * turns.count + turns.mine];
        loaded.scales[k] = mine[k].scale;
        longest = std::max(longest, mine[k].length());
      }
      loaded.before = mine[0].before();
      if (width < warp_size) longest = __reduce_max_sync(all_lanes, longest);
#pragma unroll 1
      for (unsigned done = 0; done < longest; done += width) {
        const unsigned j = done + (thread_group().rank & (width - 1));
#pragma unroll
        for (unsigned k = 0; k < batch; ++k) {
          loaded.has[k] = j < mine[k].length();
          if (loaded.has[k]) loaded.items[k] = load(mine[k].begin + j, mine[k].before() + j);
        }
        use(loaded);
      }
    }
  }

  std::byte* memory_;
  unsigned bytes_;
  bool exists_;
  Index number_;
};

/// Builds a row's pattern in a table. With MayOverflow the table may be too small, and the result
/// is then false in all the row's lanes.
template <bool MayOverflow, unsigned Lanes>
__device__ bool build_table(const LaneRow<Lanes>& row, const TiledProblem& problem, Index first_row,
                            const TileTable& table) {
  // A search this long means that the table is nearly full.
  const unsigned probes = MayOverflow ? 24 : table.slots();
  const EntrySpan entries = row.span_in(problem.a.offsets + first_row);
  bool fits = true;
  table.clear(row.thread_group());
  const auto for_each_tile = [&](auto note) {
    row.template walk<false, char>(
        problem.a.columns, nullptr, entries, problem.b_tiles.offsets,
        [&](unsigned e, unsigned) { return problem.b_tiles[e]; },
        [&](const LoadBatch<ColumnTile, char>& tiles) {
#pragma unroll
          for (unsigned k = 0; k < batch && k < tiles.size; ++k) {
            if (tiles.has[k]) note(tiles.items[k]);
            __syncwarp();  // Lanes that probed for different times would otherwise stay apart.
          }
        });
  };
  if (problem.masking == Masking::plain) {
    __syncwarp();
    fits = table.seed(problem.mask, row.span_in(problem.mask.offsets + first_row),
                      row.thread_group(), probes);
    for_each_tile([&](ColumnTile tile) { table.add_if_seeded(tile, probes); });
  } else if constexpr (MayOverflow) {
    for_each_tile([&](ColumnTile tile) { fits = fits && table.try_insert(tile, probes); });
  } else {
    for_each_tile([&](ColumnTile tile) { table.insert(tile); });
  }
  if (problem.masking != Masking::none) {
    table.apply_mask(problem, first_row + row.number(), row.thread_group());
    __syncwarp();
  }
  return row.vote(!fits) == 0;
}

/// Adds a product to a row's values, without atomics and so always in the same order.
template <class Semiring, class Value>
__device__ __forceinline__ void add_in_turn(Value* values, bool has_one, Index place, Value product,
                                            Turns turns) {
  for (unsigned turn = 0; turn < turns.count; ++turn) {
    if (turn == turns.mine && has_one) values[place] = Semiring::add(values[place], product);
    __syncwarp();
  }
}

}  // namespace yoke::spgemm::detail::gpu
