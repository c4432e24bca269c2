// A hash table of pointers to copies of the distinct ids. Finding an id costs two misses of the
// cache, for its slot and for its copy, so both are fetched ahead for a batch of ids at a time.

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <new>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <yoke/core/detail/atomic.hpp>
#include <yoke/core/sort.hpp>
#include <yoke/io/formats/canonical_ids.hpp>
#include <yoke/io/text_numbering.hpp>

namespace yoke::io {
namespace {

/// An id's text follows this in memory.
struct alignas(8) StoredId {
  Index number;
  std::uint32_t size;

  [[nodiscard]] std::string_view text() const {
    return {reinterpret_cast<const char*>(this + 1), size};
  }
};

template <class Word>
std::uint64_t word_at(const char* place) {
  Word word = 0;
  std::memcpy(&word, place, sizeof word);
  return word;
}

/// The first and the last bytes of a text, which are all of one that has at most 16.
std::array<std::uint64_t, 2> ends_of_text(std::string_view text) {
  const char* const first = text.data();
  const std::size_t size = text.size();
  if (size >= 8) return {word_at<std::uint64_t>(first), word_at<std::uint64_t>(first + size - 8)};
  if (size >= 4) return {word_at<std::uint32_t>(first), word_at<std::uint32_t>(first + size - 4)};
  if (size == 0) return {};
  return {word_at<std::uint8_t>(first) << 8 | word_at<std::uint8_t>(first + size / 2),
          word_at<std::uint8_t>(first + size - 1)};
}

std::uint64_t hash_text(std::string_view text) {
  const auto stir = [](std::uint64_t hash, std::uint64_t word) {
    const __uint128_t product = static_cast<__uint128_t>(hash ^ word) * 0x9E3779B97F4A7C15;
    return static_cast<std::uint64_t>(product >> 64) ^ static_cast<std::uint64_t>(product);
  };
  const auto [head, tail] = ends_of_text(text);
  std::uint64_t hash = stir(text.size() * 0xBF58476D1CE4E5B9, head);
  for (std::size_t at = 8; at + 8 < text.size(); at += 8) {
    hash = stir(hash, word_at<std::uint64_t>(text.data() + at));
  }
  return stir(hash, tail);
}

bool is_same_text(std::string_view one, std::string_view other) {
  if (one.size() != other.size()) return false;
  if (one.size() > 16) return one == other;
  const auto [head, tail] = ends_of_text(one);
  const auto [other_head, other_tail] = ends_of_text(other);
  return head == other_head && tail == other_tail;
}

/// Where one thread stores its ids.
class alignas(64) IdArena {
 public:
  const StoredId* store(std::string_view text, Index number, const Device& host) {
    if (text.size() > max_dimension) throw InputError("an id is longer than 4 GiB");
    const std::size_t words = 1 + (text.size() + 7) / 8;
    if (blocks_.empty() || used_ + words > blocks_.back().size()) {
      const std::size_t grown = std::size_t{512} << std::min<std::size_t>(blocks_.size(), 9);
      blocks_.emplace_back(host, std::max(words, grown));
      used_ = 0;
    }
    StoredId* const stored = blocks_.back().data() + std::exchange(used_, used_ + words);
    *stored = {number, static_cast<std::uint32_t>(text.size())};
    std::ranges::copy(text, reinterpret_cast<char*>(stored + 1));
    return stored;
  }

 private:
  std::vector<Buffer<StoredId>> blocks_;
  std::size_t used_ = 0;
};

using IdGroup = std::span<const StoredId*>;

/// Sorts by the first seven bytes in which the group's ids differ, and returns the runs that tie.
std::vector<IdGroup> split_by_prefix(IdGroup group, const Device& host) {
  const std::string_view first = group.front()->text();
  std::size_t common = first.size();
  detail::for_each_index(host, group.size(), [&](std::size_t i) {
    const auto differs = std::ranges::mismatch(first, group[i]->text()).in1;
    yoke::detail::atomic::lower(&common, static_cast<std::size_t>(differs - first.begin()));
  });
  Buffer<std::uint64_t> keys(host, group.size());
  detail::for_each_index(host, group.size(), [&](std::size_t i) {
    const std::string_view rest = group[i]->text().substr(common, 7);
    std::uint64_t key = rest.size();  // So an id comes before itself with a zero byte added.
    for (std::size_t at = 0; at < rest.size(); ++at) {
      key |= word_at<std::uint8_t>(&rest[at]) << (56 - 8 * at);
    }
    keys.data()[i] = key;
  });
  Buffer<const StoredId*> sorted(host, std::span<const StoredId* const>(group));
  sort_pairs(keys, sorted);
  std::ranges::copy(sorted.span(), group.begin());

  std::vector<IdGroup> ties;
  for (std::size_t begin = 0, end = 0; begin < group.size(); begin = end) {
    while (end < group.size() && keys.data()[end] == keys.data()[begin]) ++end;
    if (end - begin > 1) ties.push_back(group.subspan(begin, end - begin));
  }
  return ties;
}

void sort_by_text(IdGroup all, const Device& host) {
  constexpr std::size_t few = 4096;
  std::vector<IdGroup> small;
  for (std::vector<IdGroup> pending{all}; !pending.empty();) {
    const IdGroup group = pending.back();
    pending.pop_back();
    if (group.size() <= few) {
      small.push_back(group);
    } else {
      std::ranges::copy(split_by_prefix(group, host), std::back_inserter(pending));
    }
  }
  const detail::Blocks blocks{small.size(), small.size() / 256 + 1};
  detail::for_each_task(host, blocks.count(), [&](std::size_t block) {
    for (std::size_t i = blocks.begin(block); i < blocks.end(block); ++i) {
      std::ranges::sort(small[i], {}, &StoredId::text);
    }
  });
}

}  // namespace

class TextNumbering::Table {
 public:
  explicit Table(const Device& cpu) : host(cpu), arenas_(cpu.threads()) {}

  /// Threads can then add so many ids without filling the table.
  void reserve(std::size_t more) {
    if (numbers + more > max_dimension) {
      throw InputError(fmt::format("the graph has about {} vertices or more", max_dimension));
    }
    const std::size_t needed = 2 * (numbers + more);
    if (needed <= slots_.size()) return;
    const Buffer<const StoredId*> ids = stored();
    slots_ = {};
    slots_ = Buffer<Slot>(host, std::bit_ceil(needed), 0);
    detail::for_each_index(host, ids.size(), [&](std::size_t i) {
      const std::uint64_t hash = hash_text(ids.data()[i]->text());
      for (std::uint64_t probe = hash; claim(probe, ids.data()[i], hash) != 0;) ++probe;
    });
  }

  void number_all(std::span<const std::string_view> ids, Index* found) {
    std::array<std::uint64_t, 64> hashes;
    for (std::size_t first = 0; first < ids.size(); first += hashes.size()) {
      const std::size_t count = std::min(hashes.size(), ids.size() - first);
      for (std::size_t i = 0; i < count; ++i) {
        hashes[i] = hash_text(ids[first + i]);
        __builtin_prefetch(&slot(hashes[i]));
      }
      for (std::size_t i = 0; i < count; ++i) {
        const Slot held = std::atomic_ref(slot(hashes[i])).load(std::memory_order_relaxed);
        if (held == 0) continue;
        __builtin_prefetch(id_in(held));
        __builtin_prefetch(reinterpret_cast<const char*>(id_in(held)) + 7 + ids[first + i].size());
      }
      for (std::size_t i = 0; i < count; ++i) found[first + i] = number(ids[first + i], hashes[i]);
    }
  }

  [[nodiscard]] Buffer<const StoredId*> stored() const {
    const detail::Blocks blocks{slots_.size()};
    const auto part = [&](std::size_t block) {
      return slots_.span().subspan(blocks.begin(block), blocks.end(block) - blocks.begin(block));
    };
    const auto starts = detail::task_starts(host, blocks.count(), [&](std::size_t block) {
      return part(block).size() - std::ranges::count(part(block), 0);
    });
    Buffer<const StoredId*> ids(host, starts.back());
    detail::for_each_task(host, blocks.count(), [&](std::size_t block) {
      const StoredId** next = ids.data() + starts[block];
      for (const Slot held : part(block)) {
        if (held != 0) *next++ = id_in(held);
      }
    });
    return ids;
  }

  Device host;
  /// How many have been given out. A thread that loses a race to store an id wastes one.
  alignas(64) std::atomic<std::size_t> numbers = 0;

 private:
  /// 0, or an id's address with three bits of its hash in those that alignment leaves free.
  using Slot = std::uintptr_t;
  static constexpr Slot tag_bits = alignof(StoredId) - 1;

  static Slot tag_of(std::uint64_t hash) { return hash >> 61; }
  static const StoredId* id_in(Slot held) {
    return reinterpret_cast<const StoredId*>(held & ~tag_bits);
  }

  Slot& slot(std::uint64_t probe) { return slots_.data()[probe & (slots_.size() - 1)]; }

  /// Returns what the slot held, which is 0 if it now holds this id.
  Slot claim(std::uint64_t probe, const StoredId* id, std::uint64_t hash) {
    Slot held = 0;
    std::atomic_ref(slot(probe))
        .compare_exchange_strong(held, reinterpret_cast<Slot>(id) | tag_of(hash));
    return held;
  }

  Index number(std::string_view text, std::uint64_t hash) {
    const StoredId* own = nullptr;
    for (std::uint64_t probe = hash;; ++probe) {
      Slot held = std::atomic_ref(slot(probe)).load(std::memory_order_acquire);
      if (held == 0) [[unlikely]] {
        if (own == nullptr) {
          own = arenas_[detail::worker()].store(text, static_cast<Index>(numbers++), host);
        }
        held = claim(probe, own, hash);
        if (held == 0) return own->number;
      }
      if ((held & tag_bits) == tag_of(hash) && is_same_text(id_in(held)->text(), text)) {
        return id_in(held)->number;
      }
    }
  }

  alignas(64) Buffer<Slot> slots_;
  std::vector<IdArena> arenas_;
};

TextNumbering::TextNumbering(const Device& host) : table_(std::make_unique<Table>(host.host())) {}
TextNumbering::~TextNumbering() = default;

void TextNumbering::add(const Read& read, std::span<Index> numbers) {
  // The table grows only between rounds, so that threads share it without locks.
  const detail::Blocks rounds{numbers.size(), std::size_t{1} << 18};
  for (std::size_t round = 0; round < rounds.count(); ++round) {
    const detail::Blocks blocks{rounds.end(round) - rounds.begin(round), 2048};
    table_->reserve(blocks.size);
    detail::for_each_task(table_->host, blocks.count(), [&](std::size_t block) {
      const std::size_t first = rounds.begin(round) + blocks.begin(block);
      std::vector<std::string_view> ids(blocks.end(block) - blocks.begin(block));
      std::string scratch;
      read(first, ids, scratch);
      table_->number_all(ids, numbers.data() + first);
    });
  }
}

void TextNumbering::add(std::span<const std::string_view> ids, std::span<Index> numbers) {
  if (ids.size() != numbers.size()) throw InputError("each id needs a place for its number");
  add([&](std::size_t first, std::span<std::string_view> part,
          std::string& /*scratch*/) { std::copy_n(&ids[first], part.size(), part.begin()); },
      numbers);
}

VertexIds TextNumbering::finish(Coo& edges) && {
  const Device& host = table_->host;
  Buffer<const StoredId*> ids = table_->stored();
  sort_by_text(ids.span(), host);

  Buffer<Index> renamed(host, table_->numbers);
  Buffer<Offset> starts(host, ids.size() + 1, 0);
  detail::for_each_index(host, ids.size(), [&](std::size_t vertex) {
    renamed.data()[ids.data()[vertex]->number] = static_cast<Index>(vertex);
    starts.data()[vertex] = ids.data()[vertex]->size;
  });
  Buffer<char> characters(host, exclusive_sum(starts));
  detail::for_each_index(host, ids.size(), [&](std::size_t vertex) {
    std::ranges::copy(ids.data()[vertex]->text(), characters.data() + starts.data()[vertex]);
  });

  detail::ParsedEntries parsed{.entries = std::move(edges)};
  detail::rename_vertices(
      renamed.span(),
      VertexIds::listed(std::move(characters), std::move(starts), VertexIds::Order::bytewise), host,
      parsed);
  detail::merge_unicode_forms(host, parsed);
  edges = std::move(parsed.entries);
  return std::move(parsed.ids);
}

}  // namespace yoke::io
