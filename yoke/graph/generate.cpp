#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/graph/generate.hpp>
#include <yoke/graph/types.hpp>

namespace yoke::graph {
namespace {

constexpr unsigned largest_scale = 31;

/// Each random choice has a stream of its own. Those from 0 up are Kronecker's levels.
namespace stream {
constexpr unsigned shuffle = 100;
constexpr unsigned source = 101;
constexpr unsigned target = 102;
constexpr unsigned east = 103;
constexpr unsigned south = 104;
constexpr unsigned weight = 105;
}  // namespace stream

/// SplitMix64's finaliser. Within one stream, no two keys have the same hash.
std::uint64_t hash(std::uint64_t key, unsigned stream) {
  std::uint64_t z = key + 0x9E3779B97F4A7C15 * (stream + 1);
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
  return z ^ (z >> 31);
}

struct Ends {
  Vertex source;
  Vertex target;
};

/// Lists `draw(0)`, `draw(1)` and so on, as entries of a square pattern.
template <class Draw>
Coo draw_entries(Vertex vertices, Offset draws, const Device& host, Draw draw) {
  Coo entries{vertices, vertices, Buffer<Index>(host, draws), Buffer<Index>(host, draws), {}};
  Index* const rows = entries.row_of.data();
  Index* const columns = entries.column_of.data();
#pragma omp parallel for num_threads(host.threads())
  for (Offset i = 0; i < draws; ++i) {
    const Ends ends = draw(i);
    rows[i] = ends.source;
    columns[i] = ends.target;
  }
  return entries;
}

/// All vertices in the order of their hashes: a bucket sort, whose buckets are a matrix's rows.
Buffer<Vertex> shuffled_vertices(unsigned scale, const Device& host) {
  const Vertex vertices = Vertex{1} << scale;
  const auto key = [](Offset vertex) { return hash(vertex, stream::shuffle); };
  Coo entries = draw_entries(vertices, vertices, host, [&](Offset vertex) {
    return Ends{static_cast<Vertex>(key(vertex) >> 32 << scale >> 32), static_cast<Vertex>(vertex)};
  });
  Csr<double> buckets = compress(std::move(entries), {}, host);
  const Offset* const offsets = buckets.offsets.data();
  Vertex* const order = buckets.columns.data();
#pragma omp parallel for num_threads(host.threads())
  for (Vertex bucket = 0; bucket < vertices; ++bucket) {
    std::ranges::sort(order + offsets[bucket], order + offsets[bucket + 1], {}, key);
  }
  return std::move(buckets.columns);
}

Coo kronecker(unsigned scale, Offset draws, const Device& host) {
  const Buffer<Vertex> shuffled = shuffled_vertices(scale, host);
  return draw_entries(Vertex{1} << scale, draws, host, [scale, id = shuffled.data()](Offset edge) {
    Vertex row = 0;
    Vertex column = 0;
    for (unsigned level = 0; level < scale; ++level) {
      // The four quadrants take 57, 19, 19 and 5 draws in 100.
      const std::uint64_t percent = hash(edge, level) % 100;
      const auto past = [percent](unsigned bound) { return static_cast<Vertex>(percent >= bound); };
      const Vertex quadrant = past(57) + past(76) + past(95);
      row = 2 * row + quadrant / 2;
      column = 2 * column + quadrant % 2;
    }
    return Ends{id[row], id[column]};
  });
}

Coo uniform(unsigned scale, Offset draws, const Device& host) {
  const Vertex vertices = Vertex{1} << scale;
  return draw_entries(vertices, draws, host, [mask = vertices - 1](Offset edge) {
    return Ends{static_cast<Vertex>(hash(edge, stream::source) & mask),
                static_cast<Vertex>(hash(edge, stream::target) & mask)};
  });
}

/// Each vertex draws an edge to the east and one to the south. One that is not kept is a loop.
Coo lattice(unsigned scale, Offset draws, const Device& host) {
  const Vertex vertices = Vertex{1} << scale;
  const Vertex width = Vertex{1} << (scale / 2);
  return draw_entries(vertices, draws, host, [=](Offset edge) {
    const auto from = static_cast<Vertex>(edge / 2);
    const bool east = edge % 2 == 0;
    const Vertex to = from + (east ? 1 : width);
    const bool inside = east ? to % width != 0 : to < vertices;
    const bool kept = inside && hash(from, east ? stream::east : stream::south) % 10 < 7;
    return Ends{from, kept ? to : from};
  });
}

void drop_loops(Coo& edges) {
  const auto sources = edges.row_of.span();
  const auto targets = edges.column_of.span();
  Offset kept = 0;
  for (Offset i = 0; i < sources.size(); ++i) {
    const Ends ends{sources[i], targets[i]};
    sources[kept] = ends.source;
    targets[kept] = ends.target;
    kept += ends.source != ends.target ? 1 : 0;
  }
  edges.row_of.resize(kept);
  edges.column_of.resize(kept);
}

/// Weights that depend on an edge's ends but not on their order.
Buffer<double> weights_of(const Csr<double>& arcs, const Device& host) {
  Buffer<double> weights(host, arcs.entries());
  const Offset* const offsets = arcs.offsets.data();
  const Vertex* const targets = arcs.columns.data();
  double* const weight = weights.data();
#pragma omp parallel for num_threads(host.threads()) schedule(dynamic, 1024)
  for (Vertex source = 0; source < arcs.rows; ++source) {
    for (Offset arc = offsets[source]; arc < offsets[source + 1]; ++arc) {
      const auto [low, high] = std::minmax(source, targets[arc]);
      const Offset pair = Offset{low} * arcs.rows + high;
      weight[arc] = static_cast<double>(hash(pair, stream::weight) % 255 + 1);
    }
  }
  return weights;
}

struct Family {
  std::string_view prefix;
  Offset draws_per_vertex;
  Coo (*draw)(unsigned scale, Offset draws, const Device& host);
};

constexpr std::array families{Family{"kron-", 16, kronecker}, Family{"urand-", 16, uniform},
                              Family{"road-", 2, lattice}};

std::pair<Family, unsigned> family_and_scale(std::string_view name) {
  for (const Family& family : families) {
    if (!name.starts_with(family.prefix)) continue;
    const char* const end = name.data() + name.size();
    unsigned scale = 0;
    const auto [stop, error] = std::from_chars(name.data() + family.prefix.size(), end, scale);
    if (error == std::errc{} && stop == end && scale <= largest_scale) return {family, scale};
  }
  throw InputError(
      fmt::format("there is no example graph '{}'; the names are kron-S, urand-S and road-S, "
                  "for 2^S vertices with S up to {}",
                  name, largest_scale));
}

}  // namespace

Csr<double> generate(std::string_view name, const Device& host) {
  const auto [family, scale] = family_and_scale(name);
  const Device cpu = host.host();
  const Offset draws = family.draws_per_vertex << scale;
  cpu.memory().require(2 * draws * (sizeof(Index) + sizeof(double)));

  Coo edges = family.draw(scale, draws, cpu);
  drop_loops(edges);
  Csr<double> arcs = compress(std::move(edges), {.repeats = Repeats::min, .mirror = true}, cpu);
  arcs.values = weights_of(arcs, cpu);
  return arcs;
}

}  // namespace yoke::graph
