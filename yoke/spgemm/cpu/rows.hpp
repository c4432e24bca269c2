#pragma once

#include <algorithm>
#include <cstddef>
#include <ranges>
#include <span>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/spgemm/backend/interface.hpp>

/// Walking the rows of a product on the CPU.
namespace yoke::spgemm::detail::cpu {

inline std::span<const Index> columns_of(const CsrPattern& pattern, Index row) {
  return {pattern.columns + pattern.offsets[row], pattern.length(row)};
}

/// Prefetches the rows of B that come soon after A's `entry`, as they may be anywhere in memory:
/// first their offsets, and a little later their start in `array`.
template <class T>
[[gnu::always_inline]] inline void prefetch_rows(const CsrPattern& a, Offset entry,
                                                 const Offset* offsets, const T* array) {
  constexpr Offset distance = 8;
  if (entry + 2 * distance >= a.entries) return;
  __builtin_prefetch(offsets + a.columns[entry + 2 * distance]);
  const T* const start = array + offsets[a.columns[entry + distance]];
  __builtin_prefetch(start);
}

/// Runs `body(rows)` on threads, for ranges of about equal work that together make `rows`.
/// `work[i]` is the work of all that come before row `rows.begin + i`.
template <class Body>
void for_each_chunk(const Device& host, RowRange rows, const Offset* work, Body body) {
  constexpr Offset per_row = 8;
  constexpr Offset least_chunk = 1 << 15;
  const auto before = [&](Index i) { return work[i] - work[0] + per_row * i; };
  const Offset total = before(rows.size());
  const yoke::detail::Blocks chunks{total, std::max(least_chunk, total / (64 * host.threads()))};
  const auto first_row = [&](std::size_t chunk) {
    const auto all = std::views::iota(Index{0}, rows.size());
    const auto found = std::ranges::lower_bound(all, chunks.begin(chunk), {}, before);
    return rows.begin + static_cast<Index>(found - all.begin());
  };
  yoke::detail::for_each_task(host, chunks.count(), [&](std::size_t chunk) {
    body(RowRange{first_row(chunk), first_row(chunk + 1)});
  });
}

/// Whether each thread can have a cell and a place in a list for every column. Those must leave
/// most of the memory free, and cost less to clear than the `work` that they serve.
inline bool suits_cells(const Device& host, Index cols, std::size_t cell_bytes, Offset work) {
  constexpr Offset always_cheap = 1 << 14;
  const std::size_t bytes = (std::size_t{cols} + 256) * (cell_bytes + sizeof(Index));
  return bytes * host.threads() <= host.memory().available() / 4 &&
         cols <= always_cheap + 4 * work / host.threads();
}

/// Makes a scratch array at least `size` long, and says if that replaced it.
template <class T>
bool reserve_scratch(Buffer<T>& scratch, const Device& host, std::size_t size) {
  if (size <= scratch.size()) return false;
  scratch = {};
  scratch = Buffer<T>(host, size);
  return true;
}

}  // namespace yoke::spgemm::detail::cpu
