#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include <yoke/core/detail/atomic.hpp>
#include <yoke/core/detail/loops.hpp>
#include <yoke/graph/storage/replicas.hpp>
#include <yoke/graph/storage/sets.hpp>

namespace yoke::graph::detail {
namespace replication {

using yoke::detail::CpuLoops;
using yoke::detail::Entries;
using yoke::detail::GpuLoops;
using yoke::detail::Indices;

struct Longest {
  Vertex length = 0;

  YOKE_FN void merge(const Longest& other) { length = std::max(length, other.length); }
};

/// For each owned vertex, how many of its arcs end in other parts.
template <class Loops>
Buffer<Vertex> cut_degrees(const Loops& loops, const Part& part) {
  Buffer<Vertex> degrees(loops.device(), part.owned);
  Vertex* const degree = degrees.data();
  const Adjacency out = part.out.view();
  const Vertex owned = part.owned;
  loops.for_each(Indices{owned}, [=] YOKE_FN(Offset v) {
    degree[v] = static_cast<Vertex>(out.offsets[v + 1] - out.find(static_cast<Vertex>(v), owned));
  });
  return degrees;
}

/// The arcs that enter a part's vertices from hubs. With `neighbours`, each is put at its hub's
/// cursor. Either way that cursor moves on.
struct HubArcs {
  Adjacency in;
  Vertex owned;
  const Word* is_hub;
  Offset* cursors;
  Vertex* neighbours;
  double* weights;

  YOKE_FN void put(Offset place, Vertex target, Offset arc) const {
    if (neighbours != nullptr) neighbours[place] = target;
    if (weights != nullptr) weights[place] = in.weights[arc];
  }
};

template <class Loops>
void deal_arcs(const Loops& gpu, const HubArcs& arcs, Vertex /*vertices*/) {
  gpu.for_each(Entries{arcs.in.offsets, arcs.owned, arcs.in.arcs},
               [=] YOKE_FN(Vertex v, Offset arc) {
                 const Vertex source = arcs.in.neighbours[arc];
                 if (!has_bit(arcs.is_hub, source)) return;
                 arcs.put(yoke::detail::atomic::add<Offset>(arcs.cursors + source, 1), v, arc);
               });
}

/// An atomic addition would make a core wait for each miss of its cache. So each thread has a range
/// of sources to itself, and picks their arcs from all the lists.
inline void deal_arcs(const CpuLoops& cpu, const HubArcs& arcs, Vertex vertices) {
  const auto threads = static_cast<Offset>(cpu.device().threads());
  const std::size_t ranges = arcs.in.arcs < (1 << 16) ? 1 : threads;
  yoke::detail::for_each_task(cpu.device(), ranges, [&, arcs](std::size_t range) {
    const auto low = static_cast<Vertex>(vertices * range / ranges);
    const auto high = static_cast<Vertex>(vertices * (range + 1) / ranges);
    const Adjacency in = arcs.in;
    // Picking a batch first makes the loop that misses the cache free of branches.
    std::array<std::pair<Offset, Vertex>, 256> batch;
    std::size_t picked = 0;
    const auto deal_batch = [&] {
      std::array<Offset, batch.size()> places;
      for (std::size_t i = 0; i < picked; ++i) {
        places[i] = arcs.cursors[in.neighbours[batch[i].first]]++;
        if (arcs.neighbours != nullptr) __builtin_prefetch(arcs.neighbours + places[i], 1);
        if (arcs.weights != nullptr) __builtin_prefetch(arcs.weights + places[i], 1);
      }
      for (std::size_t i = 0; i < picked; ++i) arcs.put(places[i], batch[i].second, batch[i].first);
      picked = 0;
    };
    for (Vertex v = 0; v < arcs.owned; ++v) {
      for (Offset arc = in.offsets[v], end = in.offsets[v + 1]; arc < end; ++arc) {
        const Vertex source = in.neighbours[arc];
        batch[picked] = {arc, v};
        picked += static_cast<unsigned>(source - low < high - low) & has_bit(arcs.is_hub, source);
        if (picked == batch.size()) deal_batch();
      }
    }
    deal_batch();
  });
}

template <class Loops>
Lists replicated_lists(const Loops& loops, const Part& part, const Buffer<Word>& hubs) {
  const Device& device = loops.device();
  const Vertex vertices = part.with_ghosts();
  const Edges edges = part.edges();
  const Adjacency out = edges.out;
  const Word* const is_hub = hubs.data();

  Buffer<Offset> offsets(device, Offset{vertices} + 1);
  Offset* const offset = offsets.data();
  loops.for_each(Indices{offsets.size()}, [=] YOKE_FN(Offset i) {
    const auto v = static_cast<Vertex>(i);
    offset[i] = i == vertices || has_bit(is_hub, v) ? 0 : out.degree(v);
  });
  deal_arcs(loops, {edges.in, part.owned, is_hub, offset, nullptr, nullptr}, vertices);
  const auto longest = loops.template reduce<Longest>(
      Indices{vertices},
      [=] YOKE_FN(Longest & total, Offset v) { total.merge({static_cast<Vertex>(offset[v])}); });
  device.backend().exclusive_sum(offset, offsets.size());

  const Offset arcs = offsets.get(vertices);
  // A part that has weights only one way has no arcs the other.
  const bool weighted = out.weights != nullptr || edges.in.weights != nullptr;
  Buffer<Vertex> neighbours(device, arcs);
  Buffer<double> weights(device, weighted ? arcs : 0);
  Vertex* const neighbour = neighbours.data();
  double* const weight = weights.data();
  loops.for_each(Entries{out.offsets, part.owned, out.arcs}, [=] YOKE_FN(Vertex v, Offset arc) {
    if (has_bit(is_hub, v)) return;
    const Offset place = offset[v] + arc - out.offsets[v];
    neighbour[place] = out.neighbours[arc];
    if (weight != nullptr) weight[place] = out.weights[arc];
  });
  Buffer<Offset> cursors = offsets.copy_to(device);
  deal_arcs(loops, {edges.in, part.owned, is_hub, cursors.data(), neighbour, weight}, vertices);
  return {{vertices, vertices, std::move(offsets), std::move(neighbours), std::move(weights)},
          longest.length};
}

YOKE_GPU_INSTANCE Buffer<Vertex> cut_degrees(const GpuLoops&, const Part&);
YOKE_GPU_INSTANCE Lists replicated_lists(const GpuLoops&, const Part&, const Buffer<Word>&);

}  // namespace replication

#ifndef __CUDACC__
namespace {

using yoke::detail::Communicator;
using yoke::detail::with_loops;

/// A hub has so many cut arcs for each part. On Kronecker graphs, that sends the fewest records.
constexpr Offset hub_arcs_per_part = 4;
/// A CPU takes as long to make replicas as for a search, so it needs them only if there is a ghost
/// for every so many arcs.
constexpr Offset most_arcs_per_ghost = 20;

/// Ascending ids as the gaps between them. A gap is the sum of its bytes, all but the last of which
/// are `gap_goes_on`.
using Gaps = std::vector<std::uint8_t>;
constexpr Vertex gap_goes_on = 255;

struct OwnHubs {
  Gaps ids;
  bool are_worth_replicating;
};

/// Replicas pay if a few vertices have much of the cut.
OwnHubs find_hubs(const Part& part, const Vertex* ids, Communicator& link) {
  const std::vector<Vertex> degrees = with_loops(link.device(), [&](const auto& loops) {
                                        return replication::cut_degrees(loops, part);
                                      }).to_vector();
  OwnHubs hubs{};
  Vertex last = 0;
  Offset count = 0;
  Offset cut = 0;
  Offset cut_at_hubs = 0;
  for (Vertex v = 0; v < part.owned; ++v) {
    cut += degrees[v];
    if (degrees[v] < hub_arcs_per_part * link.size()) continue;
    cut_at_hubs += degrees[v];
    const Vertex gap = ids[v] - std::exchange(last, ids[v]);
    hubs.ids.insert(hubs.ids.end(), gap / gap_goes_on, gap_goes_on);
    hubs.ids.push_back(static_cast<std::uint8_t>(gap % gap_goes_on));
    ++count;
  }
  count = link.sum(count);
  const Offset vertices = link.sum(part.owned);
  cut = link.sum(cut);
  cut_at_hubs = link.sum(cut_at_hubs);
  hubs.are_worth_replicating = count > 0 && count <= vertices / 4 && cut_at_hubs >= cut / 2;
  return hubs;
}

bool has_room(const Part& part, const Device& device) {
  const Edges edges = part.edges();
  const Offset arcs = std::max(edges.out.arcs, edges.in.arcs);
  const Offset bytes =
      arcs * (sizeof(Vertex) + (edges.out.weights != nullptr ? sizeof(double) : 0)) +
      2 * sizeof(Offset) * part.with_ghosts();
  return bytes <= device.memory().available() / 2;
}

bool has_much_traffic(const Part& part, Communicator& link) {
  const Offset ghosts = link.sum(part.with_ghosts() - part.owned);
  return link.device().is_cuda() || ghosts * most_arcs_per_ghost >= link.sum(part.out.view().arcs);
}

/// From each part's hubs.
Replicas replicate(const Part& part, const Vertex* ids, const std::vector<Gaps>& hubs,
                   Communicator& link) {
  const std::vector<Vertex>& ghost_starts = part.halo.ghost_starts;
  Replicas replicas{.starts = {0}};
  std::vector<Vertex> copies;
  std::vector<Word> is_hub(part.with_ghosts() / word_bits + 1);
  for (int peer = 0; peer < link.size(); ++peer) {
    // The hubs ascend, and so does the run of this part's vertices that the peer owns.
    Vertex v = peer == link.rank() ? 0 : ghost_starts[peer];
    const Vertex end = peer == link.rank() ? part.owned : ghost_starts[peer + 1];
    Vertex hub = 0;
    for (const Vertex gap : hubs[peer]) {
      hub += gap;
      if (gap == gap_goes_on) continue;
      while (v < end && ids[v] < hub) ++v;
      const bool is_here = v < end && ids[v] == hub;
      copies.push_back(is_here ? v : no_vertex);
      if (is_here) is_hub[v / word_bits] |= bit_of(v);
    }
    replicas.starts.push_back(static_cast<Vertex>(copies.size()));
  }
  replicas.copies = Buffer<Vertex>(link.device(), copies);
  replicas.out = with_loops(link.device(), [&](const auto& loops) {
    return replication::replicated_lists(loops, part, Buffer<Word>(link.device(), is_hub));
  });
  return replicas;
}

}  // namespace

const Replicas* replicas_of(const Part& part, Choice choice, Communicator& link) {
  const bool is_forced = choice == Choice::on;
  if (choice == Choice::off || (part.lacks_hubs && !is_forced)) return nullptr;
  if (part.replicas) return part.replicas.get();
  if (!is_forced && !has_much_traffic(part, link)) return nullptr;
  if (!is_forced && link.any(!has_room(part, link.device()))) return nullptr;

  const Vertex* const ids = (link.device().is_cuda() ? part.halo.host_ids : part.halo.ids).data();
  const OwnHubs own = find_hubs(part, ids, link);
  part.lacks_hubs = !own.are_worth_replicating;
  if (part.lacks_hubs && !is_forced) return nullptr;
  const auto hubs = link.all_to_all_v(std::vector(link.size(), own.ids));
  std::shared_ptr<const Replicas> made;
  try {
    made = std::make_shared<Replicas>(replicate(part, ids, hubs, link));
  } catch (const OutOfMemory&) {
    // Parts that share a GPU have each counted on all of its free memory.
    if (is_forced) throw;
  }
  if (!link.any(made == nullptr)) part.replicas = std::move(made);
  return part.replicas.get();
}
#endif

}  // namespace yoke::graph::detail
