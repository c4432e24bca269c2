#include <algorithm>
#include <limits>
#include <numeric>
#include <random>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include <yoke/graph/operators/cuda/source_lanes.hpp>
#include <yoke/graph/operators/sources.hpp>
#include <yoke/graph/storage/storage.hpp>

namespace yoke::graph {
namespace detail {
namespace {

/// For each source, whether an arc leaves it.
std::vector<std::uint8_t> have_ways_out([[maybe_unused]] const Device& device, const Adjacency& out,
                                        std::span<const Vertex> sources) {
#if YOKE_HAS_CUDA
  if (device.is_cuda()) return gpu::have_neighbours(device, out, sources);
#endif
  std::vector<std::uint8_t> flags(sources.size());
  std::ranges::transform(sources, flags.begin(), [&](Vertex v) { return out.degree(v) > 0; });
  return flags;
}

void check_searches(const Summary& summary, const Searches& searches) {
  if (searches.sources.size() > max_dimension) {
    throw InputError(fmt::format("there can be at most {} sources", max_dimension));
  }
  for (const Vertex source : searches.sources) require_vertex(summary, source);
  if (!(searches.cutoff >= 0)) {
    throw InputError(fmt::format("a cutoff must be 0 or more, not {}", searches.cutoff));
  }
  if (searches.weighted && summary.min_weight < 0) {
    throw InputError(
        fmt::format("shortest paths from many sources need weights of 0 or more, and one is {}",
                    summary.min_weight));
  }
}

}  // namespace

SourceRun::SourceRun(const Graph& whole, const Searches& searches,
                     std::function<void(const Progress&)> report)
    : graph(searches.weighted ? whole.with_lengths() : whole),
      device(whole.device()),
      packed(searches.packed),
      given_(searches.sources.size()),
      report_(std::move(report)) {
  check_searches(graph.storage().summary, searches);
  space.out = graph.storage().parts.front().edges().out;
  if (!searches.weighted) space.out.weights = nullptr;
  space.vertices = graph.vertices();
  space.max_hops = static_cast<Depth>(std::min<double>(searches.cutoff, space.vertices));
  space.max_length = std::min(searches.cutoff, std::numeric_limits<double>::max());

  const std::vector<std::uint8_t> is_start = have_ways_out(device, space.out, searches.sources);
  std::vector<SearchStart> starts;
  for (Vertex row = 0; row < given_; ++row) {
    if (is_start[row] != 0) starts.push_back({row, searches.sources[row]});
  }
  starts_ = Buffer<SearchStart>(device, std::span<const SearchStart>(starts));
  space.starts = starts_.data();
  space.count = static_cast<Vertex>(starts.size());
}

void SourceRun::report(Offset done) const {
  report_({"sources", space.count == 0 ? given_ : done * given_ / space.count, given_});
}

}  // namespace detail

std::vector<Vertex> sample_vertices(const Graph& graph, Vertex count, std::uint64_t seed) {
  const Vertex vertices = graph.vertices();
  std::vector<Vertex> sample(count == 0 ? vertices : std::min(count, vertices));
  std::iota(sample.begin(), sample.end(), 0);
  if (sample.size() == vertices) return sample;
  // A Fisher-Yates shuffle that stores only the places that it touches beyond the sample.
  std::unordered_map<Vertex, Vertex> beyond;
  // The standard fixes this generator's numbers, but not those of its distributions.
  std::mt19937_64 random(seed);
  for (Vertex i = 0; i < count; ++i) {
    const auto j = static_cast<Vertex>(i + random() % (vertices - i));
    std::swap(sample[i], j < count ? sample[j] : beyond.try_emplace(j, j).first->second);
  }
  return sample;
}

}  // namespace yoke::graph
