#include <algorithm>
#include <numeric>

#include <yoke/graph/algorithms/synonyms.hpp>

namespace yoke::graph::detail {

std::vector<Synonym> resolve_synonyms(std::span<const Synonym> pairs) {
  std::vector<Vertex> names;
  for (const Synonym pair : pairs) {
    names.insert(names.end(), {static_cast<Vertex>(pair >> 32), static_cast<Vertex>(pair)});
  }
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());

  std::vector<std::size_t> parent(names.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root_of = [&](Synonym name) {
    std::size_t i = std::ranges::lower_bound(names, static_cast<Vertex>(name)) - names.begin();
    while (parent[i] != i) i = parent[i] = parent[parent[i]];
    return i;
  };
  for (const Synonym pair : pairs) {
    const auto [low, high] = std::minmax({root_of(pair >> 32), root_of(pair)});
    parent[high] = low;
  }

  std::vector<Synonym> resolved(names.size());
  std::ranges::transform(names, resolved.begin(),
                         [&](Vertex name) { return Synonym{name} << 32 | names[root_of(name)]; });
  return resolved;
}

}  // namespace yoke::graph::detail
