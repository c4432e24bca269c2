#include <algorithm>
#include <utility>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/graph/partition/vertex_set.hpp>

namespace yoke::graph::detail {

VertexSet::VertexSet(const std::vector<std::span<const Vertex>>& lists, Vertex vertices,
                     const Device& host) {
  std::size_t mentions = 0;
  for (const std::span<const Vertex> list : lists) mentions += list.size();
  if (vertices / 4 >= mentions * sizeof(Vertex)) {
    members_ = Buffer<Vertex>(host, mentions);
    Vertex* next = members_.data();
    for (const std::span<const Vertex> list : lists) next = std::ranges::copy(list, next).out;
    std::ranges::sort(members_.span());
    members_.resize(mentions - std::ranges::unique(members_.span()).size());
    return;
  }
  const yoke::detail::CpuLoops loops(host, host.threads());
  Buffer<std::uint64_t> bits = yoke::detail::empty_bitmap(host, vertices);
  for (const std::span<const Vertex> list : lists) {
    loops.for_each(yoke::detail::Indices{list.size()}, [list, words = bits.data()](Offset i) {
      yoke::detail::include(words, list[i]);
    });
  }
  bitmap_ = yoke::detail::selection_of(loops, std::move(bits));
  members_ = yoke::detail::members_of(loops, *bitmap_);
}

void VertexSet::find_places(std::span<Vertex> list) const {
  if (bitmap_) {
    const yoke::detail::Ranks ranks = bitmap_->ranks();
    for (Vertex& v : list) v = static_cast<Vertex>(ranks.rank(v));
    return;
  }
  const std::span<const Vertex> all = members_.span();
  for (Vertex& v : list) v = static_cast<Vertex>(std::ranges::lower_bound(all, v) - all.begin());
}

}  // namespace yoke::graph::detail
