// From integer ids to vertices. Ids that lie close together are bits of a bitmap, where a vertex is
// the rank of its bit. Others go into a hash table, whose keys are then sorted.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>

#include <yoke/core/detail/hash.hpp>
#include <yoke/core/detail/selection.hpp>
#include <yoke/io/arrays/number_view.hpp>
#include <yoke/io/arrays/room.hpp>

#ifndef __CUDACC__
#include <fmt/format.h>
#endif

namespace yoke::io {
namespace detail::integer_ids {

namespace atomic = yoke::detail::atomic;
using yoke::detail::First;
using yoke::detail::GpuLoops;
using yoke::detail::Indices;
using yoke::detail::Ranks;
using yoke::detail::Selection;

constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;
constexpr Offset most_slots = Offset{1} << 32;

/// Of the ids with their sign bits flipped, unless they are unsigned. That makes them sort as
/// words.
struct Extent {
  std::uint64_t low = ~std::uint64_t{0};
  std::uint64_t high = 0;
  First inexact;

  YOKE_FN void merge(const Extent& other) {
    low = other.low < low ? other.low : low;
    high = other.high > high ? other.high : high;
    inexact.merge(other.inexact);
  }
};

/// The sources, the targets and the other vertices. An id's key is its distance above the lowest.
struct Ids {
  std::array<NumberView, 3> lists;
  std::uint64_t lowest;
  std::uint64_t largest_key;

  [[nodiscard]] Offset mentions() const { return lists[0].size + lists[1].size + lists[2].size; }
};

inline void refuse_too_many(Offset count) {
  if (count > max_dimension) throw InputError("the graph has more vertices than can be numbered");
}

template <class Loops>
Extent extent_of(const Loops& loops, NumberView ids) {
  const std::uint64_t flip = ids.kind == Numbers::Kind::unsigned_integer ? 0 : sign_bit;
  const double exact_limit = ids.item_size == 8 ? 0x1p53 : 0x1p24;
  const auto widen = [=] YOKE_FN(Extent & extent, Offset i) {
    if (ids.kind == Numbers::Kind::real) {
      const double id = ids.real(i);
      if (!(std::fabs(id) <= exact_limit) || id != std::floor(id)) return extent.inexact.merge({i});
    }
    const std::uint64_t word = ids.integer(i) ^ flip;
    extent.merge({word, word, {}});
  };
  return loops.template reduce<Extent>(Indices{ids.size}, widen);
}

template <class Loops>
Buffer<std::int64_t> number_by_rank(const Loops& loops, const Ids& ids,
                                    std::span<Buffer<Index>> ends) {
  const std::uint64_t lowest = ids.lowest;
  Buffer<std::uint64_t> bitmap = yoke::detail::empty_bitmap(loops.device(), ids.largest_key + 1);
  std::uint64_t* const words = bitmap.data();
  for (const NumberView list : ids.lists) {
    loops.for_each(Indices{list.size}, [=]
                   YOKE_FN(Offset i) { yoke::detail::include(words, list.integer(i) - lowest); });
  }
  const Selection present = selection_of(loops, std::move(bitmap));
  refuse_too_many(present.count);
  const Ranks keys = present.ranks();
  for (std::size_t end = 0; end < 2; ++end) {
    const NumberView list = ids.lists[end];
    Index* const vertices = ends[end].data();
    loops.for_each(Indices{list.size}, [=] YOKE_FN(Offset i) {
      vertices[i] = static_cast<Index>(keys.rank(list.integer(i) - lowest));
    });
  }
  Buffer<std::int64_t> distinct(loops.device(), present.count);
  std::int64_t* const listed = distinct.data();
  for_each_member(loops, present, [=] YOKE_FN(Offset key, Offset vertex) {
    listed[vertex] = static_cast<std::int64_t>(lowest + key);
  });
  return distinct;
}

/// Linear probing without locks. Any word can be a key, so the largest key stands for a vacant
/// slot, and has slot 0 to itself.
struct KeyTable {
  std::uint64_t* keys;
  Offset size;
  std::uint64_t vacant;
  std::uint32_t* is_full;

  /// If a long search shows the table to be too full, it says so and gives any slot.
  [[nodiscard]] YOKE_FN Index insert(std::uint64_t key) const {
    if (key == vacant) return 0;
    const Offset most_probes = size < most_slots ? 64 : size;
    Offset slot = yoke::detail::mix(key);
    for (Offset probe = 0; probe < most_probes; ++probe, ++slot) {
      slot &= size - 1;
      if (slot == 0) continue;
      std::uint64_t held = atomic::peek(keys + slot);
      if (held == vacant) held = atomic::compare_and_swap(keys + slot, vacant, key);
      if (held == vacant || held == key) return static_cast<Index>(slot);
      if (probe == 4 && atomic::load(is_full) != 0) return 0;
    }
    atomic::poke(is_full, 1U);
    return 0;
  }
};

/// Gives each end its slot. The number of ids is not known, so this starts again with a larger
/// table whenever one fills.
template <class Loops>
Buffer<std::uint64_t> fill_table(const Loops& loops, const Ids& ids,
                                 std::span<Buffer<Index>> ends) {
  const std::uint64_t lowest = ids.lowest;
  for (Offset size = std::bit_ceil(ids.mentions() / 16 + 1024);; size *= 4) {
    Buffer<std::uint64_t> keys(loops.device(), std::min(size, most_slots), ids.largest_key);
    Buffer<std::uint32_t> is_full(loops.device(), 1, 0U);
    const KeyTable table{keys.data(), keys.size(), ids.largest_key, is_full.data()};
    for (std::size_t end = 0; end < ids.lists.size() && is_full.get(0) == 0; ++end) {
      const NumberView list = ids.lists[end];
      Index* const slots = end < ends.size() ? ends[end].data() : nullptr;
      loops.for_each(Indices{list.size}, [=] YOKE_FN(Offset i) {
        const Index slot = table.insert(list.integer(i) - lowest);
        if (slots != nullptr) slots[i] = slot;
      });
    }
    if (is_full.get(0) == 0) return keys;
    refuse_too_many(keys.size());
  }
}

template <class Loops>
Buffer<std::int64_t> number_by_hash(const Loops& loops, const Ids& ids,
                                    std::span<Buffer<Index>> ends) {
  const Device& device = loops.device();
  Buffer<std::uint64_t> table = fill_table(loops, ids, ends);
  const Offset size = table.size();
  const std::uint64_t* const held = table.data();
  const std::uint64_t vacant = ids.largest_key;
  const Selection used = select_where(
      loops, size, [=] YOKE_FN(Offset slot) { return slot == 0 || held[slot] != vacant; });
  refuse_too_many(used.count);
  Buffer<std::uint64_t> keys(device, used.count);
  Buffer<Index> slots(device, used.count);
  std::uint64_t* const listed_keys = keys.data();
  Index* const listed_slots = slots.data();
  for_each_member(loops, used, [=] YOKE_FN(Offset slot, Offset i) {
    listed_keys[i] = held[slot];
    listed_slots[i] = static_cast<Index>(slot);
  });
  table = {};
  sort_pairs(keys, slots, static_cast<int>(std::bit_width(vacant)));

  Buffer<std::int64_t> distinct(device, used.count);
  Buffer<Index> vertex_of_slot(device, size);
  std::int64_t* const listed = distinct.data();
  Index* const vertex_of = vertex_of_slot.data();
  const std::uint64_t* const sorted_keys = keys.data();
  const Index* const sorted_slots = slots.data();
  const std::uint64_t lowest = ids.lowest;
  loops.for_each(Indices{used.count}, [=] YOKE_FN(Offset vertex) {
    listed[vertex] = static_cast<std::int64_t>(lowest + sorted_keys[vertex]);
    vertex_of[sorted_slots[vertex]] = static_cast<Index>(vertex);
  });
  for (Buffer<Index>& end : ends) {
    Index* const at = end.data();
    loops.for_each(Indices{end.size()}, [=] YOKE_FN(Offset i) { at[i] = vertex_of[at[i]]; });
  }
  return distinct;
}

template <class Loops>
NumberedEdges number(const Loops& loops, const Ids& ids) {
  const Offset edges = ids.lists[0].size;
  std::array ends{Buffer<Index>(loops.device(), edges), Buffer<Index>(loops.device(), edges)};
  const bool is_dense = ids.largest_key < 8 * ids.mentions() + 4096;
  Buffer<std::int64_t> distinct =
      is_dense ? number_by_rank(loops, ids, ends) : number_by_hash(loops, ids, ends);
  const auto vertices = static_cast<Index>(distinct.size());
  return {{vertices, vertices, std::move(ends[0]), std::move(ends[1]), {}}, std::move(distinct)};
}

/// Numbers the vertices among `ends` from `first`, and returns their old numbers.
template <class Loops>
Buffer<Index> number_side(const Loops& loops, Buffer<Index>& ends, Index vertices, Offset first) {
  Buffer<std::uint64_t> bitmap = yoke::detail::empty_bitmap(loops.device(), vertices);
  std::uint64_t* const words = bitmap.data();
  Index* const at = ends.data();
  loops.for_each(Indices{ends.size()},
                 [=] YOKE_FN(Offset i) { yoke::detail::include(words, at[i]); });
  const Selection side = selection_of(loops, std::move(bitmap));
  refuse_too_many(first + side.count);
  const Ranks ranks = side.ranks();
  loops.for_each(Indices{ends.size()},
                 [=] YOKE_FN(Offset i) { at[i] = static_cast<Index>(first + ranks.rank(at[i])); });
  return members_of(loops, side);
}

YOKE_GPU_INSTANCE Extent extent_of(const GpuLoops&, NumberView);
YOKE_GPU_INSTANCE NumberedEdges number(const GpuLoops&, const Ids&);
YOKE_GPU_INSTANCE Buffer<Index> number_side(const GpuLoops&, Buffer<Index>&, Index, Offset);

#ifndef __CUDACC__
/// The least and the greatest of the lists' ids, in a type that holds any.
struct Bounds {
  __int128_t low = 0;
  __int128_t high = 0;
};

Bounds bounds_of(std::span<const ReadableNumbers> lists, const Device& device) {
  constexpr std::array names{"sources", "targets", "vertices"};
  std::optional<Bounds> all;
  for (std::size_t i = 0; i < lists.size(); ++i) {
    const NumberView& list = lists[i].view();
    if (list.size == 0) continue;
    const Extent extent =
        yoke::detail::with_loops(device, [&](const auto& loops) { return extent_of(loops, list); });
    if (const Offset row = extent.inexact.place; row != First::none) {
      throw InputError(fmt::format("{}[{}] is {}, not an exact whole number, so no id", names.at(i),
                                   row, lists[i].shown(row)));
    }
    const __int128_t shift = list.kind == Numbers::Kind::unsigned_integer ? 0 : sign_bit;
    const Bounds own{extent.low - shift, extent.high - shift};
    all = all ? Bounds{std::min(all->low, own.low), std::max(all->high, own.high)} : own;
  }
  return all.value_or(Bounds{});
}
#endif

}  // namespace detail::integer_ids

#ifndef __CUDACC__
std::optional<NumberedEdges> number_edges(const Numbers& sources, const Numbers& targets,
                                          const Numbers& vertices, const Device& device) {
  namespace ids = detail::integer_ids;
  using detail::ReadableNumbers;
  if (sources.size != targets.size) {
    throw InputError(
        fmt::format("there are {} sources but {} targets", sources.size, targets.size));
  }
  // Each mention gets a position. At worst it is a new id too, with a few slots, and is sorted.
  std::size_t bytes = 0;
  for (const Numbers& list : {sources, targets, vertices}) {
    bytes += ReadableNumbers::bytes_to_upload(list) + 64 * list.size;
  }
  const bool must_stay = sources.on_gpu || targets.on_gpu || vertices.on_gpu;
  const Device worker = must_stay ? device : detail::with_room_for(bytes, device);
  const std::array lists{ReadableNumbers(sources, worker), ReadableNumbers(targets, worker),
                         ReadableNumbers(vertices, worker)};
  const auto [low, high] = ids::bounds_of(lists, worker);
  const bool are_unsigned = high >= ids::sign_bit;
  if (are_unsigned && low < 0) return std::nullopt;

  const ids::Ids all{{lists[0].view(), lists[1].view(), lists[2].view()},
                     static_cast<std::uint64_t>(low),
                     static_cast<std::uint64_t>(high - low)};
  NumberedEdges numbered =
      yoke::detail::with_loops(worker, [&](const auto& loops) { return ids::number(loops, all); });
  numbered.are_unsigned = are_unsigned;
  return numbered;
}

Sides separate_sides(Coo& edges) {
  if (edges.row_of.empty()) {
    edges.rows = edges.cols = 0;
    return {};
  }
  return yoke::detail::with_loops(edges.row_of.device(), [&](const auto& loops) {
    using detail::integer_ids::number_side;
    Sides sides{number_side(loops, edges.row_of, edges.rows, 0), {}};
    sides.right = number_side(loops, edges.column_of, edges.cols, sides.left.size());
    edges.rows = edges.cols = static_cast<Index>(sides.left.size() + sides.right.size());
    return sides;
  });
}
#endif

}  // namespace yoke::io
