#include <algorithm>
#include <array>

#include <yoke/graph/halo/sides.hpp>
#include <yoke/graph/halo/updates.hpp>

namespace yoke::graph::detail {
namespace {

HaloSide side_of(const std::vector<Offset>& starts) {
  if (starts.back() - starts.front() >= active_flag) {
    throw InputError("a part shares 2^31 or more vertices with the others; use more parts");
  }
  HaloSide side;
  for (std::size_t peer = 0; peer + 1 < starts.size(); ++peer) {
    side.runs.push_back({static_cast<std::uint32_t>(starts[peer] - starts.front()),
                         static_cast<std::uint32_t>(starts[peer + 1] - starts.front()), 0});
    side.longest_run = std::max(side.longest_run, side.runs.back().size());
  }
  return side;
}

}  // namespace

void pair_sides(HaloMap& halo, yoke::detail::Communicator& link) {
  HaloSide& ghosts = halo.ghost_side =
      side_of({halo.ghost_starts.begin(), halo.ghost_starts.end()});
  HaloSide& shared = halo.shared_side = side_of(halo.shared_starts);

  std::vector<std::array<std::uint32_t, 2>> starts(link.size());
  for (int peer = 0; peer < link.size(); ++peer) {
    starts[peer] = {ghosts.runs[peer].begin, shared.runs[peer].begin};
  }
  starts = link.all_to_all(starts);
  for (int peer = 0; peer < link.size(); ++peer) {
    shared.runs[peer].theirs = starts[peer][0];
    ghosts.runs[peer].theirs = starts[peer][1];
  }
  ghosts.on_device = Buffer<PeerRun>(link.device(), ghosts.runs);
  shared.on_device = Buffer<PeerRun>(link.device(), shared.runs);
}

}  // namespace yoke::graph::detail
