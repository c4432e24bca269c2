#include <algorithm>

#include <yoke/graph/operators/piles_in_parts.hpp>

namespace yoke::graph::detail {

PilesInParts::PilesInParts(RunContext& session, FrontierState& own, const Adjacency& lists,
                           HubBroadcast* hubs)
    : session_(&session),
      own_(&own),
      lists_(lists),
      hubs_(hubs),
      context_(session.context_of_all_parts()) {
  context_.may_follow = hubs == nullptr;
}

void PilesInParts::count() {
  struct Share {
    Counts near;
    HubTotals hubs;
    Offset arcs;
    Offset max_degree;
  };
  const bool has_hubs = hubs_ != nullptr && own_->counts.vertices > 0;
  const Share ours{own_->counts, has_hubs ? hubs_->pack(own_->current.bits) : HubTotals{},
                   lists_.arcs, lists_.max_degree};
  whole_.piles = own_->piles;
  whole_.counts = {};
  all_lists_ = {};
  hub_counts_.clear();
  for (const Share& share : session_->exchange->link().all_gather(ours)) {
    whole_.counts = whole_.counts + share.near + Counts{0, share.hubs.remote_arcs};
    all_lists_.arcs += share.arcs;
    all_lists_.max_degree = std::max(all_lists_.max_degree, static_cast<Vertex>(share.max_degree));
    hub_counts_.push_back(share.hubs.count);
  }
}

void PilesInParts::note_step() {
  whole_.piles.edges += with_follow_ups(context_, all_lists_, whole_.counts.edges);
  ++whole_.piles.steps;
  own_->piles = whole_.piles;
}

}  // namespace yoke::graph::detail
