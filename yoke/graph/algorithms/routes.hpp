#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <yoke/graph/bfs.hpp>
#include <yoke/graph/many_sources.hpp>
#include <yoke/graph/sssp.hpp>

/// Shortest paths from many sources for the built-in algorithms, which take the sources one by one
/// where they cannot run side by side, or would leave most of the device idle.
namespace yoke::graph::detail {

/// What `bfs` and `sssp` run. Their sources compile these for both engines.
template <class Engine>
BfsResult search_by_hops(Engine& engine, std::span<const Vertex> sources, bool parents,
                         double cutoff);
template <class Engine>
SsspResult search_by_weight(Engine& engine, std::span<const Vertex> sources, bool parents,
                            double cutoff);

/// Forcing a direction also forces a way of searching, as only packed searches pull.
inline Choice packing_for(const Tuning& tuning) {
  if (tuning.direction == Direction::automatic) return Choice::automatic;
  return tuning.direction == Direction::pull ? Choice::on : Choice::off;
}

/// The sources that the user listed, once each, or else a sample.
inline std::vector<Vertex> chosen_sources(const Graph& graph, std::span<const Vertex> listed,
                                          Vertex samples, std::uint64_t seed) {
  if (listed.empty()) return sample_vertices(graph, samples, seed);
  if (samples != 0) throw InputError("give sources or a number of samples, not both");
  std::vector<Vertex> sources(listed.begin(), listed.end());
  std::ranges::sort(sources);
  sources.erase(std::ranges::unique(sources).begin(), sources.end());
  require_vertex(graph.storage().summary, sources.back());
  return sources;
}

inline bool should_go_one_by_one(const Graph& graph, const Searches& searches) {
  if (graph.parts() > 1) return true;
  if (searches.packed != Choice::automatic) return false;
  const Device& device = graph.device();
  // Beside one search on the whole device, one on a thread or a block takes this much longer.
  Offset slowdown = device.is_cuda() ? 6 : device.threads() / 4;
  if (device.is_cuda() && searches.weighted) {
    slowdown = std::clamp<Offset>(graph.arcs() >> 20, slowdown, 128);
  }
  const Offset search_bytes = 48 * (Offset{graph.vertices()} + 1);
  return searches.sources.size() < slowdown ||
         device.memory().available() < slowdown * search_bytes;
}

/// Adds one source's routes to `sums`. Both arrays are as the engine's results are.
template <class Engine, class Length, class T, class Value>
static void add_routes(Engine& engine, SearchStart start, const Buffer<Length>& lengths,
                       Value value, T* sums) {
  const Length* const length = lengths.data();
  const VertexIds ids = engine.result_ids();
  engine.for_each(lengths.size(), [=] YOKE_FN(Offset place) {
    const Vertex v = ids.global(static_cast<Vertex>(place));
    if (v == start.vertex || length[place] == combine::Min::identity<Length>()) return;
    add_to<T>(sums, place, value(start.route_to(v, length[place])));
  });
}

/// As `sum_over_sources`, on any graph. The sums are where the engine's results are.
template <class T, class Engine, class Value>
Buffer<T> sum_routes(Engine& engine, const Searches& searches, Value value) {
  if (!should_go_one_by_one(engine.graph(), searches)) {
    return sum_over_sources(engine, searches, value);
  }
  Buffer<T> sums(engine.device(), 0);
  for (Vertex row = 0; row < searches.sources.size(); ++row) {
    engine.report({"sources", row, searches.sources.size()});
    const auto source = searches.sources.subspan(row, 1);
    const auto add = [&](const auto& lengths) {
      if (row == 0 && !std::is_empty_v<T>) sums = Buffer<T>(engine.device(), lengths.size(), T{});
      add_routes(engine, {row, source[0]}, lengths, value, sums.data());
    };
    if (searches.weighted) {
      add(search_by_weight(engine, source, false, searches.cutoff).distances);
    } else {
      add(search_by_hops(engine, source, false, searches.cutoff).depths);
    }
  }
  return sums;
}

}  // namespace yoke::graph::detail
