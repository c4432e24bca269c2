#include <numeric>

#include <yoke/core/buffer.hpp>
#include <yoke/graph/reductions.hpp>

namespace yoke::graph {
namespace {

struct GroupCount {
  Vertex group;
  Index members;
};

/// Adds to `sizes[i]` all ranks' members of the group `i * ranks + rank`. Groups tend to be named
/// by low vertices, so ranges of them would be uneven.
void count_among_ranks(std::span<const Vertex> groups, std::span<Index> sizes,
                       yoke::detail::Communicator& link) {
  const auto ranks = static_cast<Vertex>(link.size());
  std::vector<std::vector<GroupCount>> piles(ranks);
  Buffer<Vertex> sorted(link.device().host(), groups);
  std::ranges::sort(sorted.span());
  for (const Vertex group : sorted.span()) {
    std::vector<GroupCount>& pile = piles[group % ranks];
    if (pile.empty() || pile.back().group != group) pile.push_back({group, 0});
    ++pile.back().members;
  }
  sorted = {};
  for (const auto& [group, members] : link.all_to_all_joined<std::vector<GroupCount>>(piles)) {
    sizes[group / ranks] += members;
  }
}

}  // namespace

GroupSizes group_sizes(const HeldRows<Vertex>& groups, Vertex vertices) {
  const Group& group = groups.group;
  const Offset ranks = group.has_ranks() ? group.size() : 1;
  Buffer<Index> counts(group.host(), vertices / ranks + 1, 0);
  const std::span<Index> sizes = counts.span();
  if (group.has_ranks()) {
    group.run(
        [&](yoke::detail::Communicator& link) { count_among_ranks(groups.values, sizes, link); });
  } else {
    for (const Vertex name : groups.values) ++sizes[name];
  }
  detail::TopRows<Index> top;
  std::uint64_t count = 0;
  const Offset rank = group.first_local();
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] == 0) continue;
    top.offer(i * ranks + rank, sizes[i]);
    ++count;
  }
  const std::vector<std::uint64_t> all = detail::from_all_ranks(std::vector{count}, group);
  return {top.of_all_ranks(group), std::reduce(all.begin(), all.end())};
}

}  // namespace yoke::graph
