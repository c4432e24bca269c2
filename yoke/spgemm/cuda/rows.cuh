#pragma once

#include <algorithm>
#include <cstdint>

#include <yoke/core/detail/warp.cuh>
#include <yoke/spgemm/backend/interface.hpp>
#include <yoke/spgemm/cuda/bins.hpp>

/// The operands as kernels read them.
namespace yoke::spgemm::detail::gpu {

using namespace yoke::detail::warp;  // NOLINT(google-build-using-namespace)

using TileBits = std::uint32_t;

struct alignas(8) ColumnTile {
  Index key;  ///< The columns, divided by 32.
  TileBits bits;
};

__device__ inline ColumnTile tile_of(Index column) {
  return {column / tile_columns, TileBits{1} << (column % tile_columns)};
}

/// Positions from `begin` up to `end` in a matrix's arrays.
struct EntrySpan {
  Offset begin;
  Offset end;

  [[nodiscard]] __device__ Index size() const { return static_cast<Index>(end - begin); }
};

__device__ inline EntrySpan row_of(const Offset* offsets, Index row) {
  return {__ldg(offsets + row), __ldg(offsets + row + 1)};
}

/// Stores part of the result, and lets the cache drop it before the operands, which are read again.
template <class T>
__device__ void write_once(T* place, T value) {
#ifdef __CUDA_ARCH__
  __stcs(place, value);
#else
  *place = value;  // clang's pass for the host does not know the instruction.
#endif
}

__device__ inline void write_once(Complex* place, Complex value) {
  write_once(reinterpret_cast<double2*>(place), double2{value.real, value.imag});
}

/// Loads one of an operand's values.
template <class Value>
__device__ Value read_only(const Value* place) {
  return __ldg(place);
}

__device__ inline Complex read_only(const Complex* place) {
  return {__ldg(&place->real), __ldg(&place->imag)};
}

/// The first position in a span for which `is_before` is false.
template <class Before>
__device__ Offset bisect(EntrySpan span, Before is_before) {
  while (span.begin < span.end) {
    const Offset middle = span.begin + (span.end - span.begin) / 2;
    if (is_before(middle)) {
      span.begin = middle + 1;
    } else {
      span.end = middle;
    }
  }
  return span.begin;
}

/// A pattern as rows of tiles, whose keys do not descend. It is packed if that makes it much
/// shorter; otherwise each column is a tile.
struct TileRows {
  const Offset* offsets;
  const ColumnTile* packed;
  const Index* columns;

  __device__ static TileRows of(const CsrPattern& pattern) {
    return {pattern.offsets, nullptr, pattern.columns};
  }

  __device__ ColumnTile operator[](Offset e) const {
    if (packed == nullptr) return tile_of(__ldg(columns + e));
    const uint2 both = __ldg(reinterpret_cast<const uint2*>(packed + e));
    return {both.x, both.y};
  }

  /// Where the tiles from `key` on start.
  [[nodiscard]] __device__ Offset find(EntrySpan row, Index key) const {
    return bisect(row, [&](Offset e) { return (*this)[e].key < key; });
  }
};

struct TiledProblem : OperandPatterns {
  TileRows b_tiles;

  /// The columns of a tile that the mask lets a row of C have.
  [[nodiscard]] __device__ TileBits allowed(Index row, Index key) const {
    const TileRows tiles = TileRows::of(mask);
    const EntrySpan span = row_of(mask.offsets, row);
    TileBits bits = 0;
    for (Offset e = tiles.find(span, key); e < span.end && tiles[e].key == key; ++e) {
      bits |= tiles[e].bits;
    }
    return masking == Masking::plain ? bits : ~bits;
  }
};

/// Gives each lane the sum of `term(e, span)` over its own span. The warp shares the long ones.
template <class T, class Term>
__device__ T sum_over(EntrySpan mine, Term term) {
  constexpr Index short_row = 16;
  T sum{};
  if (mine.size() <= short_row) {
#pragma unroll 4
    for (Offset e = mine.begin; e < mine.end; ++e) sum = sum + term(e, mine);
  }
  // Octets take four of the others at a time, unless one is long enough to keep the warp busy.
  const unsigned long_ones = ballot(mine.size() > 16 * short_row);
  for (unsigned pending = ballot(mine.size() > short_row); pending != 0;) {
    const bool by_octets = (pending & ~long_ones) != 0;
    const unsigned kind = by_octets ? pending & ~long_ones : pending;
    const unsigned log_lanes = by_octets ? 3 : 5;
    const unsigned lanes = 1U << log_lanes;
    const EntrySpan span = shuffle(mine, lane_ranked(kind, lane() >> log_lanes));
    T part{};
    if (lane() >> log_lanes < static_cast<unsigned>(__popc(kind))) {
#pragma unroll 4
      for (Offset e = span.begin + lane() % lanes; e < span.end; e += lanes)
        part = part + term(e, span);
    }
    const unsigned my_group = rank_in(kind) << log_lanes;
    part = shuffle(group_reduce(part, [](T x, T y) { return x + y; }, lanes), my_group);
    const bool done = (kind >> lane() & 1) != 0 && my_group < warp_size;
    if (done) sum = part;
    pending &= ~ballot(done);
  }
  return sum;
}

}  // namespace yoke::spgemm::detail::gpu
