#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include <yoke/graph/algorithms/derived_lists.hpp>
#include <yoke/graph/algorithms/hash.hpp>

/// The layout on which triangles are counted. Vertices are ranked by falling degree, and each edge
/// is kept only in the list of its end of later rank, so that no list is long.
namespace yoke::graph::detail {

/// What functions capture. Every vertex here is a rank.
struct RankedView {
  static constexpr Vertex narrow_words = 8;
  static constexpr Vertex wide_words = 64;

  Adjacency lists;
  const Vertex* owners;    ///< The vertex in whose list each arc is.
  const Vertex* vertices;  ///< The graph's own number for each rank.

  /// The first `hubs` vertices have a symmetric matrix of bits for the edges among them.
  Vertex hubs;
  Vertex row_words;
  Word* matrix;
  Vertex* hub_counts;  ///< How many of each list's first entries are hubs; null without hubs.

  /// Each other vertex may have a Bloom filter of its list, which is wide up to rank `wide_end`.
  Word* filters;
  Vertex wide_end;

  [[nodiscard]] YOKE_FN Word* matrix_word(Vertex row, Vertex column) const {
    return matrix + (row * row_words + column / word_bits);
  }

  [[nodiscard]] YOKE_FN Offset filter_start(Vertex v) const {
    const Vertex wide = std::min(v, wide_end) - hubs;
    return Offset{v - hubs} * narrow_words + Offset{wide} * (wide_words - narrow_words);
  }

  /// A vertex with this hash sets `filter_bits` in this word of the filter of `v`.
  [[nodiscard]] YOKE_FN Word* filter_word(Vertex v, std::uint32_t hash) const {
    return filters + filter_start(v) +
           (hash >> 10 & (v < wide_end ? wide_words - 1 : narrow_words - 1));
  }
  YOKE_FN static Word filter_bits(std::uint32_t hash) { return bit_of(hash) | bit_of(hash >> 5); }

  /// Enters the arc u → w in the matrix or a filter.
  YOKE_FN void index(Vertex u, Vertex w) const {
    if (u < hubs) {
      atomic::set_bits(matrix_word(u, w), bit_of(w));
      atomic::set_bits(matrix_word(w, u), bit_of(u));
    } else if (filters != nullptr) {
      atomic::set_bits(filter_word(u, scramble(w)), filter_bits(scramble(w)));
    }
  }
};

struct RankedLists {
  RankedView view{};
  DerivedLists lists;
  Buffer<Vertex> owners;
  Buffer<Vertex> vertices;
  Buffer<Word> matrix;
  Buffer<Vertex> hub_counts;
  Buffer<Word> filters;
};

/// Lists up to this long are searched without a filter, and their vertices keep their order.
inline constexpr Vertex low_degree = 16;
inline constexpr Vertex degree_classes = 64;

/// Two classes for each doubling of the degree, with the highest degrees first.
YOKE_FN inline Vertex degree_class(Vertex degree) {
  if (degree <= low_degree) return degree_classes - 1;
  Vertex halvings = 0;
  for (; degree > 3; degree /= 2) ++halvings;
  return degree_classes - 2 * halvings - degree;
}

/// A counting sort by class. It is stable, and so keeps whatever locality the graph's order has.
template <class Engine>
static Buffer<Vertex> rank_by_degree(Engine& engine, const Adjacency& lists, Vertex* vertex_of) {
  constexpr Offset run = 256;
  const Offset count = engine.local_vertices();
  const Offset runs = (count + run - 1) / run;
  Buffer<Offset> counts(engine.device(), degree_classes * runs, 0);
  Buffer<Vertex> ranks(engine.device(), count);
  Offset* const next = counts.data();
  Vertex* const rank = ranks.data();
  for (const bool places : {false, true}) {
    if (places && runs > 0) engine.device().backend().exclusive_sum(next, counts.size());
    engine.run(compute(Indices(runs), [=] YOKE_FN(Offset i) {
      for (auto v = static_cast<Vertex>(i * run); v < std::min(count, (i + 1) * run); ++v) {
        rank[v] = static_cast<Vertex>(next[degree_class(lists.degree(v)) * runs + i]++);
        if (places) vertex_of[rank[v]] = v;
      }
    }));
  }
  return ranks;
}

/// How many vertices have degrees above `low_degree`, 64 and 256.
struct DegreeCounts {
  Vertex middling;
  Vertex high;
  Vertex very_high;

  YOKE_FN static DegreeCounts of(Vertex degree) {
    return {degree > low_degree, degree > 64, degree > 256};
  }
  YOKE_FN DegreeCounts operator+(const DegreeCounts& other) const {
    return {middling + other.middling, high + other.high, very_high + other.very_high};
  }
};

/// The matrix and the filters only save time, so each is left out, or made smaller, if it would
/// take more bytes than this.
inline Offset room_for_index(const Device& device) { return device.memory().available() / 8; }

inline void add_matrix(RankedLists& ranked, const DegreeCounts& counts, Offset spare) {
  constexpr Vertex usual_hubs = 1 << 14;
  constexpr Vertex most_hubs = 1 << 17;
  const Device& device = ranked.vertices.device();
  RankedView& view = ranked.view;
  const auto vertices = static_cast<Vertex>(ranked.vertices.size());
  const auto side = [](Offset bytes) {
    return static_cast<Vertex>(std::sqrt(8 * static_cast<double>(bytes)));
  };
  const Vertex busiest =
      std::min({counts.very_high, side(view.lists.arcs * sizeof(Vertex)), most_hubs});
  view.hubs = std::min(std::max(std::min(counts.middling, usual_hubs), busiest), side(spare));
  view.row_words = (view.hubs + word_bits - 1) / word_bits;
  view.wide_end = std::max(view.hubs, counts.high);
  ranked.matrix = Buffer<Word>(device, Offset{view.hubs} * view.row_words, 0);
  ranked.hub_counts = Buffer<Vertex>(device, vertices, 0);
  view.matrix = ranked.matrix.data();
  view.hub_counts = ranked.hub_counts.data();
}

/// Gives a view empty filters for the ranks from its `hubs` up to `end`, and returns their memory.
inline Buffer<Word> add_filters(RankedView& view, const Device& device, Vertex end, Offset spare) {
  const Offset words = view.filter_start(end);
  Buffer<Word> filters(device, words * sizeof(Word) <= spare ? words : 0, 0);
  view.filters = filters.data();
  return filters;
}

/// Puts each arc in its place, by counting the smaller ones in its list, and enters it in the
/// matrix or a filter. That is the same order of work as looking at the list's pairs.
template <class Engine>
static void sort_and_index(Engine& engine, RankedLists& ranked, const Vertex* unsorted) {
  const RankedView view = ranked.view;
  Vertex* const sorted = ranked.lists.neighbours.data();
  engine.run(compute(Indices(view.lists.arcs), [=] YOKE_FN(Offset arc) {
    const Vertex u = view.owners[arc];
    const Vertex w = unsorted[arc];
    const Offset begin = view.lists.offsets[u];
    Vertex place = 0;
    for (Offset i = begin, end = view.lists.offsets[u + 1]; i < end; ++i)
      place += unsorted[i] < w ? 1 : 0;
    sorted[begin + place] = w;
    if (w < view.hubs) atomic::add_together(view.hub_counts + u, 1);
    view.index(u, w);
  }));
}

template <class Engine>
static RankedLists rank_lists(Engine& engine) {
  const Device& device = engine.device();
  const DerivedLists undirected = undirected_lists(engine);
  const Adjacency lists = undirected.lists;
  const auto all = engine.vertices();
  RankedLists ranked{.vertices = Buffer<Vertex>(device, engine.local_vertices())};
  const Buffer<Vertex> ranks = rank_by_degree(engine, lists, ranked.vertices.data());
  const Vertex* const rank = ranks.data();

  Buffer<Offset> lengths(device, ranks.size() + 1, 0);
  Offset* const length = lengths.data();
  auto counts = engine.scalar(DegreeCounts{}, combine::sum);
  const auto is_earlier = [=]
      YOKE_FN(Edge edge) -> Vertex { return rank[edge.source] < rank[edge.target]; };
  const auto note = [=] YOKE_FN(Vertex v, Vertex count) {
    length[rank[v]] = count;
    return DegreeCounts::of(lists.degree(v));
  };
  engine.run(gather(all, combine::sum, is_earlier, note).along(undirected.edges()).into(counts));
  ranked.lists = DerivedLists::with_lengths(std::move(lengths), lists.max_degree);
  const Adjacency forward = ranked.lists.lists;

  ranked.owners = Buffer<Vertex>(device, forward.arcs);
  Buffer<Vertex> unsorted(device, forward.arcs);
  auto filled = engine.vertex_array(Vertex{0});
  const auto fill = filled.view();
  Vertex* const owner = ranked.owners.data();
  Vertex* const entry = unsorted.data();
  const auto place = [=] YOKE_FN(Edge edge) {
    const Vertex u = rank[edge.source];
    const Vertex w = rank[edge.target];
    if (w >= u) return;
    const Offset arc = forward.offsets[u] + fill.add(edge.source, 1) - 1;
    owner[arc] = u;
    entry[arc] = w;
  };
  engine.run(advance(all, place).along(undirected.edges()));

  ranked.view = {.lists = forward, .owners = owner, .vertices = ranked.vertices.data()};
  if (const DegreeCounts found = counts.value(); found.middling > 0) {
    const Offset spare = room_for_index(device);
    add_matrix(ranked, found, spare);
    ranked.filters = add_filters(ranked.view, device, engine.local_vertices(), spare);
  }
  sort_and_index(engine, ranked, entry);
  return ranked;
}

}  // namespace yoke::graph::detail
