#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <variant>

#include <yoke/core/detail/binary_search.hpp>
#include <yoke/graph/halo/updates.hpp>

/// The kernels of an exchange. Each is called for every number below a count, on either processor.
namespace yoke::graph::detail {

/// For records without values.
struct Activate {
  GhostContributions contributions;

  YOKE_FN void operator()(Offset i) const {
    const Vertex v =
        contributions.shared[ValueBytes<4>::word_at(contributions.records + 4 * i) & ~active_flag];
    contributions.activate(i, v);
  }
};

/// Copies a value, of whole words if it can be.
YOKE_FN inline void copy_value(std::byte* to, const std::byte* from, std::size_t width) {
  if (width % 4 != 0) return ValueBytes<0>{width}.copy(to, from);
  for (std::size_t i = 0; i < width; i += 4) ValueBytes<4>{}.copy(to + i, from + i);
}

/// Stores owners' records in their ghosts.
struct Refresh {
  const std::byte* records;
  std::byte* ghosts;
  std::byte* known;  ///< May be null.
  std::size_t width;

  YOKE_FN void operator()(Offset i) const {
    const std::byte* const record = records + i * record_bytes(width);
    const std::size_t place = ValueBytes<4>::word_at(record) * width;
    copy_value(ghosts + place, record + 4, width);
    if (known != nullptr) copy_value(known + place, record + 4, width);
  }
};

/// Between values in the order of `ids`, and in the order of the graph.
struct Reorder {
  const Vertex* ids;
  const std::byte* from;
  std::byte* to;
  std::size_t width;
  bool to_graph;

  YOKE_FN void operator()(Offset i) const {
    copy_value(to + (to_graph ? ids[i] : i) * width, from + (to_graph ? i : ids[i]) * width, width);
  }
};

/// Lists a run of vertices as Members need them.
struct ListSlice {
  const Offset* offsets;
  Vertex first;
  Vertex* list;
  Offset* starts;

  YOKE_FN void operator()(Offset i) const {
    list[first + i] = static_cast<Vertex>(first + i);
    starts[first + i] = offsets[first + i] - offsets[first];
  }
};

/// The vertices that a step may have written, each once.
struct TouchedVertices {
  Vertex* list;
  std::uint32_t* count;
  Word* listed;
  Vertex lowest;  ///< Those below it are of no interest.

  YOKE_FN void add(Vertex v) const {
    namespace atomic = yoke::detail::atomic;
    if (v < lowest || (atomic::set_bits(listed + v / word_bits, bit_of(v)) & bit_of(v)) != 0)
      return;
    list[atomic::add<std::uint32_t>(count, 1)] = v;
  }
};

/// Lists a step's members and their neighbours. Each member is one unit of work, which comes just
/// before those of its arcs, and a call takes `grain` units.
struct TouchNeighbourhoods {
  TouchedVertices touched;
  Members members;
  Adjacency lists;  ///< Without offsets, if the step reads no arcs.
  Offset grain;

  /// Without `starts`, every list has room for the longest.
  [[nodiscard]] YOKE_FN Offset place(Offset member) const {
    if (lists.offsets == nullptr) return member;
    return member +
           (members.starts != nullptr ? members.starts[member] : member * lists.max_degree);
  }

  YOKE_FN void operator()(Offset task) const {
    const Offset begin = task * grain;
    const Offset end = begin + grain;
    const Offset size = members.counts.vertices;
    const auto has_begun = [&, this](Offset member) { return place(member) <= begin; };
    for (Offset i = yoke::detail::partition_point(0, size, has_begun) - 1;
         i < size && place(i) < end; ++i) {
      const Vertex v = members[i];
      const Offset own = place(i);
      const Offset last = own + (lists.offsets != nullptr ? lists.degree(v) : 0);
      for (Offset unit = own < begin ? begin : own; unit <= last && unit < end; ++unit) {
        touched.add(unit == own ? v : lists.begin(v)[unit - own - 1]);
      }
    }
  }
};

struct TouchArrivals {
  TouchedVertices touched;
  const Arrival* arrivals;

  YOKE_FN void operator()(Offset i) const { touched.add(arrivals[i].vertex); }
};

/// Clears the bits that were set for the touched vertices.
struct Untouch {
  TouchedVertices touched;

  YOKE_FN void operator()(Offset i) const {
    if (i >= *touched.count) return;
    yoke::detail::atomic::poke<Word>(touched.listed + touched.list[i] / word_bits, 0);
  }
};

/// Writes the records of the touched vertices that have updates. A ghost is in one run, but an
/// owned vertex may be in any, so it takes a call for each.
struct TellListed {
  TouchedVertices touched;
  HaloScan search;

  [[nodiscard]] YOKE_FN unsigned calls_each() const {
    return search.list == nullptr ? 1 : search.peers;
  }

  YOKE_FN void operator()(Offset call) const {
    if (call >= Offset{*touched.count} * calls_each()) return;
    const Vertex v = touched.list[call / calls_each()];
    if ((v >= search.first_ghost) != (search.list == nullptr)) return;
    if (search.list == nullptr) {
      const std::uint32_t entry = v - search.first_ghost;
      const auto ends_before = [&, this](Offset peer) { return search.runs[peer].end <= entry; };
      return offer(yoke::detail::partition_point(0, search.peers, ends_before), entry);
    }
    const Offset peer = call % calls_each();
    const PeerRun run = search.runs[peer];
    const Offset entry = yoke::detail::first_at_least(search.list, run.begin, run.end, v);
    if (entry < run.end && search.list[entry] == v) offer(peer, static_cast<std::uint32_t>(entry));
  }

  YOKE_FN void offer(Offset peer, std::uint32_t entry) const {
    const ValueBytes<0> values{search.width};
    if (!search.take(values, entry)) return;
    const PeerRun run = search.runs[peer];
    search.tell(values, run, entry, search.announce(static_cast<int>(peer), 1, 0, run.size()));
  }
};

/// Starts a record, with its number among all hubs, for each of a part's own that is in a frontier.
/// A call takes a word's worth of hubs.
struct ListHubs {
  const Vertex* copies;
  Vertex first;
  Vertex end;
  const Word* frontier;
  Adjacency whole;
  Adjacency local;
  HubTotals* totals;
  std::byte* records;
  std::size_t record_size;

  YOKE_FN void operator()(Offset word) const {
    namespace atomic = yoke::detail::atomic;
    const Vertex* const hubs = copies + first + word * word_bits;
    const Word present = bits_below(word, end - first);
    // Neither loop branches, so that a GPU has many of their reads under way at once.
    const auto hub_if_in = [&](Word set, Vertex i) { return hubs[(set >> i & 1) * i]; };
    Word found = 0;
    for (Vertex i = 0; i < word_bits; ++i)
      found |= Word{has_bit(frontier, hub_if_in(present, i))} << i;
    found &= present;
    if (found == 0) return;
    HubTotals ours{};
    for (Vertex i = 0; i < word_bits; ++i) {
      const Vertex v = hub_if_in(found, i);
      const Offset counts = found >> i & 1;
      ours = {ours.count + counts, ours.remote_arcs + counts * (whole.degree(v) - local.degree(v))};
    }
    atomic::add(&totals->remote_arcs, ours.remote_arcs);
    Offset place = atomic::add(&totals->count, ours.count);
    for_each_bit(word, found, [&, this](Vertex i) {
      *reinterpret_cast<Vertex*>(records + place++ * record_size) = first + i;
    });
  }
};

/// One array's values in the hubs' records.
struct HubValues {
  const Vertex* copies;
  std::byte* records;
  std::size_t record_size;
  std::size_t position;  ///< In a record.
  std::byte* data;
  std::size_t width;

  [[nodiscard]] YOKE_FN Vertex vertex(Offset i) const {
    return copies[ValueBytes<4>::word_at(records + i * record_size)];
  }
  [[nodiscard]] YOKE_FN std::byte* value(Offset i) const {
    return records + i * record_size + position;
  }
};

struct PackHubs {
  HubValues hubs;

  YOKE_FN void operator()(Offset i) const {
    copy_value(hubs.value(i), hubs.data + hubs.vertex(i) * hubs.width, hubs.width);
  }
};

/// Gives the hubs' ghosts their owners' values, and puts them in the frontier.
struct UnpackHubs {
  HubValues hubs;
  std::byte* agreed;
  Vertex first_ghost;
  Word* frontier;

  YOKE_FN void operator()(Offset i) const {
    const Vertex v = hubs.vertex(i);
    if (v == no_vertex) return;
    copy_value(hubs.data + v * hubs.width, hubs.value(i), hubs.width);
    copy_value(agreed + (v - first_ghost) * hubs.width, hubs.value(i), hubs.width);
    yoke::detail::atomic::set_bits(frontier + v / word_bits, bit_of(v));
  }
};

/// Copies a bitmap, and makes a byte of its bits for each 8 vertices in a list. Padding gets any
/// bit.
struct GatherBits {
  const Word* bits;
  Word* copy;
  Offset words;
  const Vertex* list;
  std::uint8_t* to;
  Offset bytes;

  YOKE_FN void operator()(Offset i) const {
    if (i < words) copy[i] = bits[i];
    if (i >= bytes) return;
    struct alignas(16) Row {
      Vertex vertices[8];
    };
    Row row;
    std::memcpy(&row, __builtin_assume_aligned(list + 8 * i, alignof(Row)), sizeof(row));
    unsigned byte = 0;
    for (unsigned k = 0; k < 8; ++k) {
      const Vertex v = row.vertices[k] == no_vertex ? 0 : row.vertices[k];
      byte |= (bits[v / word_bits] >> v % word_bits & 1) << k;
    }
    to[i] = static_cast<std::uint8_t>(byte);
  }
};

using HaloKernel =
    std::variant<Activate, Refresh, Reorder, ListSlice, TouchNeighbourhoods, TouchArrivals, Untouch,
                 TellListed, ListHubs, PackHubs, UnpackHubs, GatherBits>;

// On a GPU, these only queue the work.
void find_updates(const Device& device, const HaloScan& search);
void run_halo_kernel(const Device& device, Offset count, const HaloKernel& kernel_body);

namespace gpu {
void find_updates(const Device& device, const HaloScan& search);
void run_halo_kernel(const Device& device, Offset count, const HaloKernel& kernel_body);
}  // namespace gpu

}  // namespace yoke::graph::detail
