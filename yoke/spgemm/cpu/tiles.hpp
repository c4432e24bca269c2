#pragma once

#include <cstdint>
#include <optional>

#include <yoke/spgemm/backend.hpp>

namespace yoke::spgemm::detail::cpu {

using Word = std::uint64_t;
inline constexpr Index word_bits = 64;

inline Word bit_of(Index number) { return Word{1} << (number % word_bits); }

/// Those of a row's columns that share one word of a bitmap.
struct Tile {
  Word bits;
  Index word;
};

/// A pattern by tiles, so that a run of columns joins a bitmap in one step.
struct Tiles {
  Buffer<Offset> offsets;
  Buffer<Tile> tiles;
};

/// B's tiles, if they would save more time than they take to make, and there is memory to spare.
std::optional<Tiles> tile_if_worthwhile(const Device& host, const Operands& operands);

}  // namespace yoke::spgemm::detail::cpu
