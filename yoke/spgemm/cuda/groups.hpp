#pragma once

#include <cstddef>
#include <cstdint>

#include <yoke/core/portable.hpp>
#include <yoke/spgemm/backend.hpp>

/// Rows are grouped by their size, and each group has a kernel launch that is sized for it
/// (Nagasaka, Nukada and Matsuoka, ICPP 2017).
///
/// A row's pattern is kept as *tiles*: 32 adjacent columns to a word of bits. Where columns come in
/// runs, that makes tables small and sorting cheap; elsewhere it costs nothing.
namespace yoke::spgemm::detail::gpu {

inline constexpr unsigned tile_columns = 32;
/// A block takes this many entries of a row of A at a time.
inline constexpr unsigned block_sources = 128;
/// As a kernel's bound, it leaves each thread 64 registers. With fewer they spill, and lose more
/// than the extra warps gain.
inline constexpr unsigned max_threads = 1024;
inline constexpr unsigned keys_per_lane = 8;
/// The rows of a run are this far apart, so that neighbours are at work together and share what
/// they read of B.
inline constexpr unsigned run_stride = 512;
inline constexpr Index unlimited = 0xFFFFFFFF;

/// How a row's products are brought together.
enum class Method : std::uint8_t {
  sort,    ///< By sorting them all, in registers.
  hash,    ///< In a hash table of tiles.
  bitmap,  ///< With a bit for each column, in as many windows as that takes.
};

struct RowSize {
  Index tiles;
  Index entries;
  Index work;  ///< Products, or entries of A if those are more; `unlimited` at most.
};

struct Group {
  Method method;
  unsigned lanes;    ///< That share a row; 0 if a whole block does.
  unsigned threads;  ///< In a block.
  unsigned slots;    ///< The tiles that a table or a window has room for.
  RowSize most;
  unsigned row_bytes = 0;  ///< Of shared memory.
  unsigned slices = 1;     ///< How many blocks share a row.
  unsigned run = 1;        ///< How many rows a warp takes, one after another.
  unsigned room = 0;       ///< The most shared memory that any group's block asks for.

  [[nodiscard]] YOKE_FN unsigned rows_per_block() const { return lanes > 0 ? threads / lanes : 1; }
};

/// The id of no group, for a row with nothing left to do.
inline constexpr std::uint8_t no_group = 31;

/// The groups of one phase, from the smallest rows up. The last takes any row.
struct Groups {
  static constexpr unsigned capacity = 15;

  Group groups[capacity];
  unsigned count = 0;
  unsigned first_of_blocks = 0;  ///< The groups from this one on give each row a block.
  /// Ids start here, so that a row's one byte also says which phase it is waiting for.
  unsigned first_id = 0;

  /// The id of the first group, from the one at `from` on, that can take a row.
  [[nodiscard]] YOKE_FN std::uint8_t choose(const RowSize& row, unsigned from = 0) const {
    unsigned i = from;
    while (row.tiles > groups[i].most.tiles || row.entries > groups[i].most.entries ||
           row.work > groups[i].most.work) {
      ++i;
    }
    return static_cast<std::uint8_t>(first_id + i);
  }
};

/// For a GPU whose blocks can have `shared_bytes`. When counting, a warp's table is sized by hope,
/// and a row that overflows it goes to a block.
Groups counting_groups(const Operands& operands, bool packed, std::size_t shared_bytes);
Groups filling_groups(const Operands& operands, std::size_t shared_bytes);
/// Here `Method::hash` means values in shared memory, and `Method::bitmap` values in C itself.
Groups replaying_groups(const Operands& operands, std::size_t shared_bytes);

}  // namespace yoke::spgemm::detail::gpu
