// From keys to vertices. Every distinct id gets a slot in one table: by its value if the ids are
// integers that lie close together, and otherwise by its hash. The slots in use are put in the
// order of their ids, and each is then overwritten with its vertex.

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/detail/atomic.hpp>
#include <yoke/io/formats/id_keys.hpp>

namespace yoke::io::detail {
namespace {

namespace atomic = yoke::detail::atomic;
using KeyLists = std::vector<std::span<const Key>>;

constexpr Key vacant = std::numeric_limits<Key>::max();
constexpr std::size_t max_slots = std::size_t{1} << 32;

struct Slots {
  Buffer<Key> table;
  /// For each list of keys, their slots.
  std::vector<Buffer<Index>> of_keys;
};

struct UsedSlot {
  Key key;
  Index slot;
};

struct KeyRange {
  Key least = vacant;
  Key largest = 0;
};

KeyRange range_of(const KeyLists& lists, const Device& host) {
  KeyRange range;
  for (const std::span<const Key> list : lists) {
    const Blocks blocks{list.size()};
    for_each_task(host, blocks.count(), [&](std::size_t block) {
      KeyRange own;
      for (std::size_t i = blocks.begin(block), end = blocks.end(block); i < end; ++i) {
        own = {std::min(own.least, list[i]), std::max(own.largest, list[i])};
      }
      atomic::lower(&range.least, own.least);
      atomic::improve(&range.largest, own.largest, std::greater());
    });
  }
  return range;
}

void place_by_value(const KeyLists& lists, KeyRange range, Slots& slots, const Device& host) {
  slots.table = Buffer<Key>(host, range.largest - range.least + 1, vacant);
  for (std::size_t list = 0; list < lists.size(); ++list) {
    const auto place = [keys = lists[list], least = range.least, table = slots.table.data(),
                        slot_of = slots.of_keys[list].data()](std::size_t i) {
      const auto slot = static_cast<Index>(keys[i] - least);
      // Writing only once keeps the cache line shared among the threads.
      if (atomic::peek(table + slot) == vacant) atomic::poke(table + slot, keys[i]);
      slot_of[i] = slot;
    };
    for_each_index(host, lists[list].size(), place);
  }
}

/// Linear probing without locks. False if a long search shows the table to be too full.
bool insert(const IdKeys& keys, Key key, std::uint64_t hash, std::span<Key> table, Index& slot) {
  const std::size_t max_probes = table.size() < max_slots ? 48 : max_slots;
  for (std::size_t probe = 0; probe < max_probes; ++probe) {
    slot = static_cast<Index>((hash + probe) & (table.size() - 1));
    Key held = atomic::peek(&table[slot]);
    if (held == vacant) held = atomic::compare_and_swap(&table[slot], vacant, key);
    if (held == vacant || held == key || keys.same_id(held, key)) return true;
  }
  return false;
}

/// Hashes a batch of keys before it inserts any, so that their misses of the cache overlap.
bool insert_all(const IdKeys& keys, std::span<const Key> list, std::span<Key> table, Index* slots) {
  std::array<std::uint64_t, 16> hashes{};
  for (std::size_t first = 0; first < list.size(); first += hashes.size()) {
    const std::size_t count = std::min(hashes.size(), list.size() - first);
    for (std::size_t i = 0; i < count; ++i) {
      hashes[i] = keys.hash(list[first + i]);
      __builtin_prefetch(&table[hashes[i] & (table.size() - 1)]);
    }
    for (std::size_t i = 0; i < count; ++i) {
      if (!insert(keys, list[first + i], hashes[i], table, slots[first + i])) return false;
    }
  }
  return true;
}

/// The number of ids is not known, so this starts again with a larger table whenever one fills.
void place_by_hash(const IdKeys& keys, const KeyLists& lists, std::size_t mentions, Slots& slots,
                   const Device& host) {
  for (std::size_t size = std::bit_ceil(mentions / 8 + 1024);; size *= 4) {
    slots.table = {};
    slots.table = Buffer<Key>(host, std::min(size, max_slots), vacant);
    std::atomic<bool> fits = true;
    for (std::size_t list = 0; list < lists.size(); ++list) {
      const Blocks blocks{lists[list].size()};
      for_each_task(host, blocks.count(), [&](std::size_t block) {
        const std::size_t begin = blocks.begin(block);
        const auto part = lists[list].subspan(begin, blocks.end(block) - begin);
        if (fits &&
            !insert_all(keys, part, slots.table.span(), slots.of_keys[list].data() + begin)) {
          fits = false;
        }
      });
    }
    if (fits) return;
    if (size >= max_slots) throw InputError("the graph has more vertices than can be numbered");
  }
}

Buffer<UsedSlot> used_slots(std::span<const Key> table, const Device& host) {
  const Blocks blocks{table.size()};
  const auto starts = task_starts(host, blocks.count(), [&](std::size_t block) {
    return std::count_if(table.begin() + blocks.begin(block), table.begin() + blocks.end(block),
                         [](Key key) { return key != vacant; });
  });
  if (starts.back() > max_dimension) {
    throw InputError(fmt::format("the graph has more than {} vertices", max_dimension));
  }
  Buffer<UsedSlot> used(host, starts.back());
  for_each_task(host, blocks.count(), [&](std::size_t block) {
    UsedSlot* next = used.data() + starts[block];
    for (std::size_t slot = blocks.begin(block); slot < blocks.end(block); ++slot) {
      if (table[slot] != vacant) *next++ = {table[slot], static_cast<Index>(slot)};
    }
  });
  return used;
}

/// Sorts a run for each thread, and merges them in pairs.
template <class Less>
void sort_in_parallel(Buffer<UsedSlot>& used, const Device& host, Less less) {
  Blocks runs{used.size(), used.size() / host.threads() + 1024};
  for_each_task(host, runs.count(), [&](std::size_t run) {
    std::sort(used.data() + runs.begin(run), used.data() + runs.end(run), less);
  });
  Buffer<UsedSlot> merged(host, used.size());
  for (; runs.count() > 1; runs.length *= 2) {
    const auto start = [&](std::size_t run) { return used.data() + runs.begin(run); };
    for_each_task(host, (runs.count() + 1) / 2, [&](std::size_t pair) {
      const std::size_t run = 2 * pair;
      std::merge(start(run), start(run + 1), start(run + 1), start(run + 2),
                 merged.data() + runs.begin(run), less);
    });
    std::swap(used, merged);
  }
}

VertexIds::Order sort_by_id(const IdKeys& keys, Buffer<UsedSlot>& used, bool as_text,
                            const Device& host) {
  const auto is_text = [&](std::size_t i) {
    std::string scratch;
    const Key key = used.data()[i].key;
    return !is_own_key(key) && !is_plain_integer(keys.text_of(key, scratch));
  };
  const bool are_integers = !as_text && sum_over(host, used.size(), is_text) == 0;
  sort_in_parallel(used, host, [&](const UsedSlot& a, const UsedSlot& b) {
    if (are_integers && is_own_key(a.key) && is_own_key(b.key)) return a.key < b.key;
    std::string scratch_a;
    std::string scratch_b;
    const std::string_view id_a = keys.text_of(a.key, scratch_a);
    const std::string_view id_b = keys.text_of(b.key, scratch_b);
    return are_integers ? is_smaller_integer(id_a, id_b) : id_a < id_b;
  });
  return are_integers ? VertexIds::Order::numeric : VertexIds::Order::bytewise;
}

VertexIds format_ids(const IdKeys& keys, std::span<const UsedSlot> used, VertexIds::Order order,
                     const Device& host) {
  Buffer<Offset> starts(host, used.size() + 1, 0);
  for_each_index(host, used.size(), [&](std::size_t vertex) {
    std::string scratch;
    starts.data()[vertex] = keys.text_of(used[vertex].key, scratch).size();
  });
  host.backend().exclusive_sum(starts.data(), starts.size());
  Buffer<char> characters(host, starts.span().back());
  for_each_index(host, used.size(), [&](std::size_t vertex) {
    std::string scratch;
    const std::string_view id = keys.text_of(used[vertex].key, scratch);
    std::copy(id.begin(), id.end(), characters.data() + starts.data()[vertex]);
  });
  return VertexIds::listed(std::move(characters), std::move(starts), order);
}

}  // namespace

Numbering number_ids(const IdKeys& keys, const KeyLists& lists, const Device& host, bool as_text) {
  Slots slots;
  std::size_t mentions = 0;
  for (const std::span<const Key> list : lists) {
    slots.of_keys.push_back(touched_buffer<Index>(host, list.size()));
    mentions += list.size();
  }
  const KeyRange range = range_of(lists, host);
  const bool is_dense = !as_text && mentions > 0 && is_own_key(range.largest) &&
                        range.largest - range.least < std::min(mentions + 4096, max_slots);
  if (is_dense) {
    place_by_value(lists, range, slots, host);
  } else {
    place_by_hash(keys, lists, mentions, slots, host);
  }
  Buffer<UsedSlot> used = used_slots(slots.table.span(), host);
  if (is_dense && used.size() == slots.table.size()) {
    return {VertexIds::range(static_cast<Index>(used.size()), range.least),
            std::move(slots.of_keys)};
  }

  const auto order = is_dense ? VertexIds::Order::numeric : sort_by_id(keys, used, as_text, host);
  Key* const table = slots.table.data();
  for_each_index(host, used.size(),
                 [&](std::size_t vertex) { table[used.data()[vertex].slot] = vertex; });
  for (Buffer<Index>& list : slots.of_keys) {
    for_each_index(host, list.size(), [table, at = list.data()](std::size_t i) {
      at[i] = static_cast<Index>(table[at[i]]);
    });
  }
  return {format_ids(keys, used.span(), order, host), std::move(slots.of_keys)};
}

}  // namespace yoke::io::detail
