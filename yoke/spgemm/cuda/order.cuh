#pragma once

#include <yoke/spgemm/cuda/block.cuh>

/// Putting a row's pattern in order: its columns are written, and each tile learns where its first
/// entry is. Products can then go straight to their places, so values are never moved or sorted.
namespace yoke::spgemm::detail::gpu {

/// Lanes have few tiles, so each finds its place by looking at all the others. After the table is
/// room for four more words than the most tiles, which is a multiple of 4, and then for the
/// columns.
template <unsigned Lanes>
__device__ void order_table(const LaneRow<Lanes>& row, const TileTable& table, Index max_tiles,
                            Index* columns, Index entries) {
  const unsigned rank = row.thread_group().rank;
  unsigned* const tiles = table.end();
  Index* const staged = tiles + max_tiles + 4;
  unsigned count = 0;
  for (unsigned slot = rank; slot < table.slots(); slot += Lanes) {
    const TileBits bits = table.bits(slot);
    const unsigned taken = row.vote(bits != 0);
    if (bits != 0) tiles[count + rank_in(taken)] = sortable(table.key(slot), bits);
    count += __popc(taken);
  }
  if (rank < 4) tiles[count + rank] = no_key;
  __syncwarp();

  for (unsigned i = rank; i < count; i += Lanes) {
    const unsigned mine = tiles[i];
    Index place = 0;
    for (unsigned j = 0; j < count; j += 4) {
      const uint4 four = *reinterpret_cast<const uint4*>(tiles + j);
      for (const unsigned other : {four.x, four.y, four.z, four.w}) {
        if (other < mine) place += columns_in(other);
      }
    }
    const unsigned slot = table.find(key_in(mine));
    table.first_place(slot) = place;
    write_columns({key_in(mine), table.bits(slot)}, staged + place);
  }
  __syncwarp();
  for (Index i = rank; i < entries; i += Lanes) write_once(columns + i, staged[i]);
  __syncwarp();
}

/// Calls `use(i, place)` for each of `count` items in a row, where `place` is the sum of `size`
/// over those before it. Returns the sum over all. Neighbouring lanes get neighbouring items.
template <class Size, class Use>
__device__ Index lay_out(unsigned count, Size size, Use use) {
  const unsigned each = (count + blockDim.x - 1) / blockDim.x * warp_size;
  const unsigned begin = warp_in_block() * each;
  const unsigned end = std::min(count, begin + each);
  Index mine = 0;
  for (unsigned i = begin + lane(); i < end; i += warp_size) mine += size(i);
  const Sums<Index> sums = sum_warps<Index>(__reduce_add_sync(all_lanes, mine));
  Index place = sums.before;
  for (unsigned first = begin; first < end; first += warp_size) {
    const unsigned i = first + lane();
    const Index own = i < end ? size(i) : 0;
    const Index through = place + inclusive_sum(own);
    if (i < end) use(i, through - own);
    place = shuffle(through, warp_size - 1);
  }
  return sums.all;
}

/// Batcher's bitonic sort, of a power of 2 of words in shared memory.
template <class Word>
__device__ void sort_block(Word* words, unsigned count) {
  for (unsigned run = 2; run <= count; run *= 2) {
    for (unsigned apart = run / 2; apart > 0; apart /= 2) {
      __syncthreads();
      for (unsigned pair = threadIdx.x; pair < count / 2; pair += blockDim.x) {
        const unsigned low = 2 * pair - (pair & (apart - 1));
        const Word x = words[low];
        const Word y = words[low + apart];
        if ((x > y) != ((low & run) == 0)) continue;
        words[low] = y;
        words[low + apart] = x;
      }
    }
  }
  __syncthreads();
}

/// A block sorts its tiles, in as many words after the table as that has slots.
__device__ inline void order_table(const TileTable& table, Index* columns) {
  unsigned* const tiles = table.end();
  const unsigned count = lay_out(
      table.slots(), [&](unsigned slot) { return table.bits(slot) != 0 ? 1U : 0U; },
      [&](unsigned slot, Index place) {
        if (table.bits(slot) != 0) tiles[place] = sortable(table.key(slot), table.bits(slot));
      });
  const unsigned padded = 1U << (32 - __clz(count - 1));
  for (unsigned i = count + threadIdx.x; i < padded; i += blockDim.x) tiles[i] = no_key;
  sort_block(tiles, padded);
  lay_out(
      count, [&](unsigned i) { return columns_in(tiles[i]); },
      [&](unsigned i, Index place) {
        const unsigned slot = table.find(key_in(tiles[i]));
        table.first_place(slot) = place;
        write_columns({key_in(tiles[i]), table.bits(slot)}, columns + place);
      });
}

/// A window's bitmap, and after it the first place of each pair of tiles.
class RankedBitmap {
 public:
  __device__ RankedBitmap(TileBits* bitmap, unsigned slots)
      : pairs_(reinterpret_cast<const uint2*>(bitmap)), first_places_(bitmap + slots) {}

  /// Returns how many columns it wrote.
  __device__ Index order(Index first_key, unsigned tiles, Index* columns) const {
    return lay_out(
        tiles / 2, [&](unsigned i) { return __popc(pairs_[i].x) + __popc(pairs_[i].y); },
        [&](unsigned i, Index place) {
          first_places_[i] = place;
          const uint2 pair = pairs_[i];
          const Index key = first_key + 2 * i;
          write_columns({key + 1, pair.y}, write_columns({key, pair.x}, columns + place));
        });
  }

  /// `column` counts from the window's first.
  [[nodiscard]] __device__ Index place_of(Index column) const {
    const uint2 pair = pairs_[column / (2 * tile_columns)];
    const ColumnTile tile = tile_of(column);
    const bool second = tile.key % 2 != 0;
    const TileBits present = second ? pair.y : pair.x;
    const Index place = first_places_[tile.key / 2] + (second ? __popc(pair.x) : 0) +
                        __popc(present & (tile.bits - 1));
    return (present & tile.bits) != 0 ? place : nowhere;
  }

 private:
  const uint2* pairs_;
  Index* first_places_;
};

}  // namespace yoke::spgemm::detail::gpu
