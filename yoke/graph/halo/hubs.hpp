#pragma once

#include <span>

#include <yoke/graph/halo/exchange.hpp>
#include <yoke/graph/storage/replicas.hpp>

namespace yoke::graph::detail {

/// Puts the hubs of each part's frontier into all the others', with their values in the `min` and
/// `max` arrays. A part packs its hubs once, and every peer gets the same message.
class HubBroadcast {
 public:
  HubBroadcast(const Part& part, const Replicas& replicas, Exchange& exchange);

  [[nodiscard]] Adjacency lists() const { return replicas_->out.view(); }

  /// Finds this part's hubs in a frontier.
  HubTotals pack(const Word* frontier);
  /// Sends what was last packed, given how many hubs each part has. All parts call it together.
  /// Returns how many have come, which is the most that this part's frontier has gained.
  Offset deliver(std::span<const Offset> counts, Word* frontier);

 private:
  const Part* part_;
  const Replicas* replicas_;
  Exchange* exchange_;
  Buffer<HubTotals> totals_;
  Buffer<std::byte> outbox_;
  Buffer<std::byte> inbox_;
};

}  // namespace yoke::graph::detail
