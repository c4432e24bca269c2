#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include <yoke/graph/algorithms/exchange_plan.hpp>
#include <yoke/graph/algorithms/id_table.hpp>
#include <yoke/graph/algorithms/ranked_lists.hpp>

/// Ranked lists for a graph in parts. All parts order vertices alike, by class of degree and then
/// by id, and each finds the triangles whose last corner it owns. The edge that closes one is in
/// the list of its middle corner, which may be a ghost. So a part fetches those lists, a range of
/// ranks at a time, and never holds more of them than about its share of the graph.
namespace yoke::graph::detail {

struct RankedPart {
  RankedLists ranked;     ///< Of the owned vertices and the ghosts, whose lists are empty.
  Buffer<double> values;  ///< One for each arc, if the caller wants them fetched with the lists.
  Buffer<Vertex> ranks;
  Buffer<Address> owners;
  ExchangePlan halo;
  DegreeCounts counts{};

  Buffer<Vertex> listed_ids;    ///< An IdTable of the vertices that are in the lists.
  Buffer<Vertex> listed_ranks;  ///< For each of its slots; no_vertex for an empty one.
  /// For each rank, the size of all the lists before it that must be fetched, with 1 more for each.
  Buffer<Offset> sizes_before;
};

/// A view of the lists of the ranks from `first` up to `end` that may close a triangle here.
struct ClosingView {
  Vertex first;
  Vertex end;
  Adjacency lists;  ///< Their weights are the arcs' values.
  const Vertex* rows;

  [[nodiscard]] YOKE_FN Vertex row_of(Vertex v) const { return rows[v - first]; }
  [[nodiscard]] YOKE_FN bool contains(Vertex v, Vertex w) const {
    return lists.contains(row_of(v), w);
  }
};

struct ClosingLists {
  ClosingView view{};
  ExchangePlan plan;  ///< Its requests are the rows, and its items count from the first rank.
  Buffer<Vertex> rows;
  Buffer<Offset> offsets;
  Buffer<Vertex> neighbours;
  Buffer<double> values;
  Buffer<Word> filters;
};

struct DegreeTotal {
  DegreeCounts counts{};

  YOKE_FN void merge(const DegreeTotal& other) { counts = counts + other.counts; }
};

template <class Engine>
static void rank_vertices_and_ghosts(Engine& engine, RankedPart& part, const Adjacency& lists) {
  const Vertex count = engine.local_vertices();
  Buffer<Vertex> degrees(engine.device(), count);
  Vertex* const degree = degrees.data();
  engine.for_each(count,
                  [=] YOKE_FN(Offset v) { degree[v] = lists.degree(static_cast<Vertex>(v)); });
  mirror_values(engine, part.halo, degrees);

  Buffer<std::uint64_t> keys(engine.device(), count);
  part.ranked.vertices = Buffer<Vertex>(engine.device(), count);
  std::uint64_t* const key = keys.data();
  Vertex* const unsorted = part.ranked.vertices.data();
  const VertexIds ids = engine.ids();
  const auto classify = [=] YOKE_FN(DegreeTotal & total, Offset i) {
    const auto v = static_cast<Vertex>(i);
    key[v] = std::uint64_t{degree_class(degree[v])} << 32 | ids.global(v);
    unsorted[v] = v;
    total.merge({DegreeCounts::of(degree[v])});
  };
  part.counts =
      loops_of(engine).template reduce<DegreeTotal>(yoke::detail::Indices{count}, classify).counts;
  sort_pairs(keys, part.ranked.vertices, 32 + static_cast<int>(std::bit_width(degree_classes - 1)));

  part.ranks = std::move(degrees);
  Vertex* const rank = part.ranks.data();
  const Vertex* const vertex = part.ranked.vertices.data();
  engine.for_each(count, [=] YOKE_FN(Offset r) { rank[vertex[r]] = static_cast<Vertex>(r); });
}

/// Keeps the arcs that lead to an earlier rank, and sorts them.
template <class Engine>
static void list_earlier_neighbours(Engine& engine, RankedPart& part, const Adjacency& lists) {
  const Device& device = engine.device();
  const auto loops = loops_of(engine);
  const Vertex count = engine.local_vertices();
  const Vertex* const rank = part.ranks.data();
  const yoke::detail::Entries arcs{lists.offsets, count, lists.arcs};
  Buffer<std::uint64_t> bitmap = yoke::detail::empty_bitmap(device, lists.arcs);
  std::uint64_t* const words = bitmap.data();
  loops.for_each(arcs, [=] YOKE_FN(Vertex v, Offset arc) {
    if (rank[lists.neighbours[arc]] < rank[v]) yoke::detail::include(words, arc);
  });
  const yoke::detail::Selection selection = yoke::detail::selection_of(loops, std::move(bitmap));
  const yoke::detail::Ranks kept = selection.ranks();
  const Offset size = selection.count;

  Buffer<std::uint64_t> keys(device, size);
  std::uint64_t* const unsorted = keys.data();
  const auto bits = static_cast<int>(std::bit_width(count));
  loops.for_each(arcs, [=] YOKE_FN(Vertex v, Offset arc) {
    if (kept.has(arc))
      unsorted[kept.rank(arc)] = std::uint64_t{rank[v]} << bits | rank[lists.neighbours[arc]];
  });
  sort_keys(keys, 2 * bits);

  Buffer<Offset> lengths(device, Offset{count} + 1, 0);
  Offset* const length = lengths.data();
  engine.for_each(count, [=] YOKE_FN(Offset v) {
    length[rank[v]] = kept.rank(lists.offsets[v + 1]) - kept.rank(lists.offsets[v]);
  });
  RankedLists& ranked = part.ranked;
  ranked.lists = DerivedLists::with_lengths(std::move(lengths), lists.max_degree);
  ranked.owners = Buffer<Vertex>(device, size);
  const std::uint64_t* const key = keys.data();
  Vertex* const owner = ranked.owners.data();
  Vertex* const neighbour = ranked.lists.neighbours.data();
  engine.for_each(size, [=] YOKE_FN(Offset arc) {
    owner[arc] = static_cast<Vertex>(key[arc] >> bits);
    neighbour[arc] = static_cast<Vertex>(key[arc] & ((std::uint64_t{1} << bits) - 1));
  });
  ranked.view = {.lists = ranked.lists.lists, .owners = owner, .vertices = ranked.vertices.data()};
}

/// A middle corner is in one of the part's lists, and not at its start.
template <class Engine>
static void find_middle_corners(Engine& engine, RankedPart& part) {
  const Device& device = engine.device();
  const Vertex count = engine.local_vertices();
  const RankedView view = part.ranked.view;
  const Vertex* const rank = part.ranks.data();
  Buffer<Vertex> lengths(device, count);
  Vertex* const length = lengths.data();
  engine.for_each(count, [=] YOKE_FN(Offset v) { length[v] = view.lists.degree(rank[v]); });
  mirror_values(engine, part.halo, lengths);

  part.listed_ids = IdTable::storage_for(device, std::min<Offset>(count, view.lists.arcs));
  part.listed_ranks = Buffer<Vertex>(device, part.listed_ids.size(), no_vertex);
  part.sizes_before = Buffer<Offset>(device, Offset{count} + 1, 0);
  const IdTable listed(part.listed_ids);
  Vertex* const listed_rank = part.listed_ranks.data();
  Offset* const size = part.sizes_before.data();
  const VertexIds ids = engine.ids();
  engine.for_each(view.lists.arcs, [=] YOKE_FN(Offset arc) {
    const Vertex v = view.lists.neighbours[arc];
    // A vertex that has its size is in the table. Writing only once keeps the cache lines shared.
    if (atomic::peek(size + v) != 0) return;
    Vertex* const entry = listed_rank + listed.insert(ids.global(view.vertices[v]));
    if (atomic::peek(entry) != v) atomic::poke(entry, v);
    if (arc > view.lists.offsets[view.owners[arc]])
      atomic::poke<Offset>(size + v, Offset{length[view.vertices[v]]} + 1);
  });
  exclusive_sum(part.sizes_before);
}

template <class Engine>
RankedPart rank_part(Engine& engine, const Adjacency& undirected) {
  RankedPart part{.owners = owner_addresses(engine)};
  part.halo = plan_halo(engine, part.owners);
  rank_vertices_and_ghosts(engine, part, undirected);
  list_earlier_neighbours(engine, part, undirected);
  find_middle_corners(engine, part);
  return part;
}

/// Asks for the lists from the rank `first` on that have `room` entries in all, or for just one.
template <class Engine>
static ClosingLists request_lists(Engine& engine, const RankedPart& part, Vertex first,
                                  Offset room) {
  const Offset limit = part.sizes_before.get(first) + room;
  Vertex end = first;
  for (Vertex last = engine.local_vertices(); end < last;) {
    const Vertex middle = end + (last - end) / 2;
    if (part.sizes_before.get(middle) < limit) {
      end = middle + 1;
    } else {
      last = middle;
    }
  }
  const Offset* const before = part.sizes_before.data() + first;
  const Vertex* const vertex = part.ranked.vertices.data() + first;
  const Address* const owner = part.owners.data();
  const auto address = [=]
      YOKE_FN(Offset i) { return before[i + 1] > before[i] ? owner[vertex[i]] : no_address; };
  return {{first, end}, plan_exchange(engine, end - first, address)};
}

/// The offsets of the lists that others have asked this part for.
template <class Engine>
static Buffer<Offset> requested_offsets(Engine& engine, const RankedPart& part,
                                        const ExchangePlan& plan) {
  Buffer<Offset> offsets(engine.device(), plan.places.size() + 1, 0);
  const Adjacency lists = part.ranked.view.lists;
  const Vertex* const rank = part.ranks.data();
  const Vertex* const place = plan.places.data();
  Offset* const length = offsets.data();
  engine.for_each(plan.places.size(),
                  [=] YOKE_FN(Offset i) { length[i] = lists.degree(rank[place[i]]); });
  exclusive_sum(offsets);
  return offsets;
}

/// Answers the requests, whose lists have the offsets `asked`, and receives lists of ids.
template <class Engine>
static void exchange_lists(Engine& engine, const RankedPart& part, const Buffer<Offset>& asked,
                           bool with_values, ClosingLists& closing) {
  const Device& device = engine.device();
  const ExchangePlan& plan = closing.plan;
  closing.rows = Buffer<Vertex>(device, closing.view.end - closing.view.first);
  closing.offsets = Buffer<Offset>(device, plan.items.size() + 1, 0);
  const Offset* const before = part.sizes_before.data() + closing.view.first;
  const Offset* const item = plan.items.data();
  Vertex* const row = closing.rows.data();
  Offset* const length = closing.offsets.data();
  engine.for_each(plan.items.size(), [=] YOKE_FN(Offset i) {
    row[item[i]] = static_cast<Vertex>(i);
    length[i] = before[item[i] + 1] - before[item[i]] - 1;
  });
  exclusive_sum(closing.offsets);

  const std::vector<Offset> sent = entry_starts(asked, plan.received);
  const std::vector<Offset> received = entry_starts(closing.offsets, plan.sent);
  Buffer<Vertex> neighbours(device, sent.back());
  Buffer<double> values(device, with_values ? sent.back() : 0);
  const RankedView view = part.ranked.view;
  const VertexIds ids = engine.ids();
  const Vertex* const rank = part.ranks.data();
  const Vertex* const place = plan.places.data();
  const Offset* const start = asked.data();
  const double* const own_value = part.values.data();
  Vertex* const neighbour = neighbours.data();
  double* const value = values.data();
  // Several parts may ask for each vertex, but a batch has far fewer requests than an Index counts.
  const yoke::detail::Entries entries{start, static_cast<Index>(plan.places.size()), sent.back()};
  loops_of(engine).for_each(entries, [=] YOKE_FN(Vertex i, Offset entry) {
    const Offset arc = view.lists.offsets[rank[place[i]]] + (entry - start[i]);
    neighbour[entry] = ids.global(view.vertices[view.lists.neighbours[arc]]);
    if (with_values) value[entry] = own_value[arc];
  });
  closing.neighbours = exchange_runs(*plan.link, neighbours, sent, received);
  if (with_values) closing.values = exchange_runs(*plan.link, values, sent, received);
}

/// Turns the ids into ranks, which then ascend, and drops those that are in no list of this part.
template <class Engine>
static void keep_listed(Engine& engine, RankedPart& part, ClosingLists& closing) {
  const auto loops = loops_of(engine);
  const IdTable listed(part.listed_ids);
  const Vertex* const listed_rank = part.listed_ranks.data();
  Vertex* const fetched = closing.neighbours.data();
  const auto is_listed = [=] YOKE_FN(Offset entry) {
    fetched[entry] = listed_rank[listed.find(fetched[entry])];
    return fetched[entry] != no_vertex;
  };
  const yoke::detail::Selection kept =
      yoke::detail::select_where(loops, closing.neighbours.size(), is_listed);

  Buffer<Vertex> neighbours(engine.device(), kept.count);
  Buffer<double> values(engine.device(), closing.values.empty() ? 0 : kept.count);
  const double* const fetched_value = closing.values.data();
  Vertex* const neighbour = neighbours.data();
  double* const value = values.data();
  yoke::detail::for_each_member(loops, kept, [=] YOKE_FN(Offset entry, Offset place) {
    neighbour[place] = fetched[entry];
    if (value != nullptr) value[place] = fetched_value[entry];
  });
  const yoke::detail::Ranks places = kept.ranks();
  Offset* const offset = closing.offsets.data();
  engine.for_each(closing.offsets.size(),
                  [=] YOKE_FN(Offset row) { offset[row] = places.rank(offset[row]); });
  closing.neighbours = std::move(neighbours);
  closing.values = std::move(values);
  closing.view.lists = {offset, neighbour, value, kept.count};
  closing.view.rows = closing.rows.data();
}

/// The next batch of lists, from the rank `first` on, which it advances. A part that has had all
/// its lists gets empty batches until the others have too.
template <class Engine>
std::optional<ClosingLists> fetch_closing_lists(Engine& engine, RankedPart& part, Vertex& first,
                                                bool with_values) {
  constexpr Offset least_share = 1024;
  constexpr Offset most_share = 1 << 28;
  const auto parts = static_cast<Offset>(engine.graph().parts());
  const Offset share = std::clamp(engine.graph().arcs() / parts / 2, least_share, most_share);
  // If all parts ask the same one, its answers may be too large, and then all ask for less.
  for (Offset room = share;; room /= 2) {
    ClosingLists closing = request_lists(engine, part, first, room);
    if (closing.plan.idle) return std::nullopt;
    const Buffer<Offset> asked = requested_offsets(engine, part, closing.plan);
    const Offset answers = asked.get(asked.size() - 1) + asked.size();
    if (room > 1 && room * parts > 2 * share && engine.link()->any(answers > 2 * share)) continue;
    engine.report({"vertices", first, engine.local_vertices()});
    exchange_lists(engine, part, asked, with_values, closing);
    keep_listed(engine, part, closing);
    first = closing.view.end;
    return closing;
  }
}

/// Makes room for the matrix, and counts the hubs in each list.
template <class Engine>
static void add_matrix_in_part(Engine& engine, RankedPart& part) {
  // Most hubs are ghosts in every part, so the matrix is kept to the size of this part's arcs.
  const auto side = static_cast<Vertex>(8 * std::sqrt(part.ranked.view.lists.arcs));
  DegreeCounts counts = part.counts;
  counts.middling = std::min(counts.middling, side);
  add_matrix(part.ranked, counts, room_for_index(engine.device()));
  const RankedView view = part.ranked.view;
  engine.for_each(part.ranked.hub_counts.size(), [=] YOKE_FN(Offset i) {
    const auto v = static_cast<Vertex>(i);
    view.hub_counts[v] = static_cast<Vertex>(view.lists.find(v, view.hubs) - view.lists.offsets[v]);
  });
}

/// Enters the hubs' lists of a batch in the matrix, and the others in filters that only the batch
/// has. Returns a view for those, whose `hubs` is the first rank with a filter.
template <class Engine>
static RankedView index_closing_lists(Engine& engine, const RankedPart& part,
                                      ClosingLists& closing) {
  const RankedView whole = part.ranked.view;
  RankedView filtered = whole;
  filtered.hubs = std::max(whole.hubs, closing.view.first);
  filtered.wide_end = std::max(whole.wide_end, filtered.hubs);
  if (part.counts.middling > 0 && filtered.hubs < closing.view.end) {
    closing.filters =
        add_filters(filtered, engine.device(), closing.view.end, room_for_index(engine.device()));
  }
  const Adjacency lists = closing.view.lists;
  const Vertex first = closing.view.first;
  const Offset* const item = closing.plan.items.data();
  const yoke::detail::Entries arcs{lists.offsets, static_cast<Index>(closing.plan.items.size()),
                                   lists.arcs};
  loops_of(engine).for_each(arcs, [=] YOKE_FN(Vertex row, Offset arc) {
    // No vertex of the batch is a hub in one view and not in the other.
    filtered.index(first + static_cast<Vertex>(item[row]), lists.neighbours[arc]);
  });
  return filtered;
}

/// What a triangle is worth to its last, middle and first corners.
template <class Score>
struct CornerScores {
  Score u;
  Score v;
  Score w;
};

/// Merges the lists of the two ends of an arc u → v, if v is in the batch. What a triangle is worth
/// to its other corners is credited to the arcs that lead there, as few threads share an arc.
template <class Score, class Worth>
struct MergeWithClosingList {
  RankedView ranked;
  ClosingView closing;
  const double* values;
  Score* credits;
  Score* scores;
  Worth worth;

  YOKE_FN void operator()(Offset arc) const {
    const Vertex v = ranked.lists.neighbours[arc];
    if (v < closing.first || v >= closing.end) return;
    const Vertex u = ranked.owners[arc];
    Offset a = ranked.lists.offsets[u];
    if (a == arc) return;
    const Vertex row = closing.row_of(v);
    CornerScores<Score> total{};
    for (Offset b = closing.lists.offsets[row], end = closing.lists.offsets[row + 1];
         a < arc && b < end;) {
      const Vertex x = ranked.lists.neighbours[a];
      const Vertex y = closing.lists.neighbours[b];
      if (x == y) {
        const CornerScores<Score> one = worth(values[arc], values[a], closing.lists.weights[b]);
        atomic::add(credits + a, one.w);
        total.u += one.u;
        total.v += one.v;
      }
      a += static_cast<Offset>(x <= y);
      b += static_cast<Offset>(y <= x);
    }
    if (total.u != 0) atomic::add(scores + ranked.vertices[u], total.u);
    if (total.v != 0) atomic::add(credits + arc, total.v);
  }
};

/// What its triangles are worth to each owned vertex. `value_of(u, v)` gives a value to an edge of
/// the owned vertex u, and `worth(uv, uw, vw)` turns those of a triangle into CornerScores.
template <class Score, class Engine, class ValueOf, class Worth>
static Buffer<Score> score_valued_triangles(Engine& engine, const Adjacency& undirected,
                                            ValueOf value_of, Worth worth) {
  RankedPart part = rank_part(engine, undirected);
  const RankedView view = part.ranked.view;
  const Offset arcs = view.lists.arcs;
  part.values = Buffer<double>(engine.device(), arcs);
  double* const value = part.values.data();
  engine.for_each(arcs, [=] YOKE_FN(Offset arc) {
    value[arc] =
        value_of(view.vertices[view.owners[arc]], view.vertices[view.lists.neighbours[arc]]);
  });

  Buffer<Score> credits(engine.device(), arcs, 0);
  Buffer<Score> scores(engine.device(), engine.local_vertices(), 0);
  Score* const credit = credits.data();
  Score* const score = scores.data();
  Vertex first = 0;
  while (const auto closing = fetch_closing_lists(engine, part, first, true)) {
    engine.for_each(
        arcs, MergeWithClosingList<Score, Worth>{view, closing->view, value, credit, score, worth},
        arcs / (Offset{owned_vertices(engine)} + 1));
  }
  engine.for_each(arcs, [=] YOKE_FN(Offset arc) {
    if (credit[arc] != 0)
      atomic::add(score + view.vertices[view.lists.neighbours[arc]], credit[arc]);
  });
  add_to_owners(engine, part.halo, scores);
  return scores;
}

}  // namespace yoke::graph::detail
