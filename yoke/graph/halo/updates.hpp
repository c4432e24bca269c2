#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <yoke/core/detail/atomic.hpp>
#include <yoke/core/device.hpp>
#include <yoke/graph/storage/halo_side.hpp>
#include <yoke/graph/storage/sets.hpp>

/// The work of an exchange that is done on the part's own device, each piece written once for the
/// CPU and the GPU.
///
/// An entry of a halo side has an update if its value is not the one that both ends last knew.
/// Updates travel as records: the entry's number at the other end, and then the value.
namespace yoke::graph::detail {

/// Set in a record's number if the ghost was accepted.
inline constexpr std::uint32_t active_flag = 1U << 31;

YOKE_FN constexpr std::size_t record_bytes(std::size_t width) { return 4 + (width + 3) / 4 * 4; }

/// What a run has to tell. It starts as zeros.
struct UpdateHeader {
  std::uint32_t count;
  // The segment of the run that holds all the updates.
  std::uint32_t inverted_first;
  std::uint32_t last;

  [[nodiscard]] std::uint32_t first() const { return count == 0 ? 0 : ~inverted_first; }
};

/// Values of one size, which is known when compiling if it is a common one.
template <std::size_t Width>
struct ValueBytes {
  std::size_t any_width;

  [[nodiscard]] YOKE_FN std::size_t width() const { return Width != 0 ? Width : any_width; }

  [[nodiscard]] YOKE_FN bool differ(const std::byte* a, const std::byte* b) const {
    bool different = false;
    if constexpr (Width != 0) {
      for (std::size_t i = 0; i < Width; i += 4) different |= word_at(a + i) != word_at(b + i);
    } else {
      for (std::size_t i = 0; i < any_width; ++i) different |= a[i] != b[i];
    }
    return different;
  }

  YOKE_FN void copy(std::byte* to, const std::byte* from) const {
    constexpr std::size_t alignment = Width != 0 ? 4 : 1;
    std::memcpy(__builtin_assume_aligned(to, alignment), __builtin_assume_aligned(from, alignment),
                width());
  }

  YOKE_FN static std::uint32_t word_at(const std::byte* place) {
    std::uint32_t word = 0;
    std::memcpy(&word, __builtin_assume_aligned(place, 4), 4);
    return word;
  }
};

template <class Body>
void with_values(std::size_t width, Body body) {
  if (width == 4) return body(ValueBytes<4>{});
  if (width == 8) return body(ValueBytes<8>{});
  if (width == 16) return body(ValueBytes<16>{});
  body(ValueBytes<0>{width});
}

/// A search of a halo side for one array's updates. With a width of 0 it is for the accepted ghosts
/// that had no update in any array, and it leaves no ghost accepted. `find_updates` goes through
/// all the entries, and TellListed through those of a list of vertices.
struct HaloScan {
  const PeerRun* runs;
  int peers;
  std::uint32_t longest_run;
  const Vertex* list;  ///< Null if the entries are the ghosts.
  Vertex first_ghost;

  std::byte* data;
  std::byte* known;
  std::size_t width;
  bool restarts;  ///< Whether an entry goes back to its known value, and not the other way round.

  Word* accepted;  ///< By vertex. May be null.
  /// By entry: accepted, with updates. If it is null, there is at most one array to search, and
  /// such ghosts stop being accepted at once.
  Word* pending;
  bool only_accepted;  ///< Whether to pass over the other ghosts.

  UpdateHeader* headers;
  /// A run's records start at its beginning, and fill at most its length, both divided by
  /// `thinning`.
  std::byte* records;
  std::uint32_t thinning;

  [[nodiscard]] YOKE_FN Vertex vertex(std::uint32_t entry) const {
    return list != nullptr ? list[entry] : first_ghost + entry;
  }

  [[nodiscard]] YOKE_FN bool is_accepted(Vertex v) const {
    return (yoke::detail::atomic::peek(accepted + v / word_bits) & bit_of(v)) != 0;
  }

  template <class Kind>
  [[nodiscard]] YOKE_FN bool has_changed(Kind values, std::uint32_t entry) const {
    const Vertex v = vertex(entry);
    return v != no_vertex &&
           values.differ(data + v * values.width(), known + entry * values.width());
  }

  /// Those of a word's worth of ghosts that are accepted. With a width of 0 they all have updates,
  /// and otherwise those do that have changed. No other thread may be at that word.
  [[nodiscard]] YOKE_FN Word take_accepted(std::uint32_t word) const {
    Word& place = accepted[first_ghost / word_bits + word];
    Word found = place;
    if (found == 0 || width != 0) return found;
    place = 0;
    if (pending != nullptr) {
      found &= ~pending[word];
      pending[word] = 0;
    }
    return found;
  }

  /// Whether one entry has an update.
  template <class Kind>
  [[nodiscard]] YOKE_FN bool take(Kind values, std::uint32_t entry) const {
    namespace atomic = yoke::detail::atomic;
    const Vertex v = vertex(entry);
    if (only_accepted && !is_accepted(v)) return false;
    if (values.width() != 0) return has_changed(values, entry);
    atomic::clear_bits(accepted + v / word_bits, bit_of(v));
    if (pending == nullptr) return true;
    return (atomic::clear_bits(pending + entry / word_bits, bit_of(entry)) & bit_of(entry)) == 0;
  }

  /// Claims records for the updates in a segment of a run, and returns the first one's number.
  [[nodiscard]] YOKE_FN std::uint32_t announce(int peer, std::uint32_t count, std::uint32_t first,
                                               std::uint32_t last) const {
    namespace atomic = yoke::detail::atomic;
    atomic::raise(&headers[peer].inverted_first, ~first);
    atomic::raise(&headers[peer].last, last);
    return atomic::add(&headers[peer].count, count);
  }

  /// Writes an entry's record, if there is room for it, and marks its update as sent.
  template <class Kind>
  YOKE_FN void tell(Kind values, const PeerRun& run, std::uint32_t entry,
                    std::uint32_t number) const {
    namespace atomic = yoke::detail::atomic;
    const Vertex v = vertex(entry);
    std::byte* const value = data + v * values.width();
    if (number < run.size() / thinning) {
      const bool active =
          values.width() != 0 && accepted != nullptr && (only_accepted || is_accepted(v));
      if (active && pending != nullptr) {
        atomic::set_bits(pending + entry / word_bits, bit_of(entry));
      } else if (active) {
        atomic::clear_bits(accepted + v / word_bits, bit_of(v));
      }
      std::byte* const record =
          records + (run.begin / thinning + number) * record_bytes(values.width());
      *reinterpret_cast<std::uint32_t*>(record) =
          (run.theirs + entry - run.begin) | (active ? active_flag : 0);
      values.copy(record + 4, value);
    }
    std::byte* const agreed = known + entry * values.width();
    values.copy(restarts ? value : agreed, restarts ? agreed : value);
  }
};

/// What a part tells all others of the hubs in its frontier.
struct HubTotals {
  Offset count;
  Offset remote_arcs;  ///< Those that their copies in other parts will advance.
};

/// The vertex that a record was for.
struct Arrival {
  Vertex vertex;
  std::uint32_t joins_frontier;
};

/// Records that have come to their vertices' owner.
struct GhostContributions {
  const std::byte* records;
  Offset count;
  const Vertex* shared;
  void* data;
  Word* frontier;     ///< May be null.
  Arrival* arrivals;  ///< One for each record. May be null.
  bool racing;        ///< Whether two may be for one vertex, which needs values that are words.

  YOKE_FN void activate(Offset i, Vertex v) const {
    if (arrivals != nullptr) arrivals[i] = {v, 1};
    if (frontier != nullptr) yoke::detail::atomic::set_bits(frontier + v / word_bits, bit_of(v));
  }

  /// Combines one into its vertex, and puts that in the frontier if it changed and the ghost was.
  template <class T, class Rule>
  YOKE_FN void merge(Offset i) const {
    namespace atomic = yoke::detail::atomic;
    const std::byte* const record = records + i * record_bytes(sizeof(T));
    const std::uint32_t number = ValueBytes<4>::word_at(record);
    const Vertex v = shared[number & ~active_flag];
    if (arrivals != nullptr) arrivals[i] = {v, 0};
    T theirs;
    std::memcpy(&theirs, __builtin_assume_aligned(record + 4, 4), sizeof(T));

    constexpr std::size_t known_width = alignof(T) >= 4 ? sizeof(T) : 0;
    const ValueBytes<known_width> values{sizeof(T)};
    T* const place = static_cast<T*>(data) + v;
    for (T ours = *place;;) {
      const T merged = Rule{}(ours, theirs);
      if (!values.differ(reinterpret_cast<const std::byte*>(&merged),
                         reinterpret_cast<const std::byte*>(&ours))) {
        return;
      }
      if constexpr (can_race<T>) {
        if (racing) {
          if (atomic::at(place).compare_exchange_weak(ours, merged,
                                                      atomic::order::memory_order_relaxed))
            break;
          continue;
        }
      }
      *place = merged;
      break;
    }
    if ((number & active_flag) != 0) activate(i, v);
  }

  template <class T>
  static constexpr bool can_race = yoke::detail::atomic::is_word<T> && sizeof(T) >= 4;
};

template <class T, class Rule>
struct MergeContributions {
  GhostContributions contributions;

  YOKE_FN void operator()(Offset i) const { contributions.merge<T, Rule>(i); }
};

}  // namespace yoke::graph::detail
