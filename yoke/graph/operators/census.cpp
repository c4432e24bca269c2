#include <algorithm>
#include <numeric>
#include <optional>
#include <span>

#include <yoke/graph/halo/kernels.hpp>
#include <yoke/graph/operators/census.hpp>
#include <yoke/graph/operators/control.hpp>

namespace yoke::graph::detail {
namespace {

using yoke::detail::PeerMessage;

/// The most edges that later frontiers can have. If vertices come back, nothing says.
Offset unexplored_edges(const FrontierTotals& totals) {
  const Offset known = totals.seen.edges + totals.counts.edges;
  return totals.graph.edges - (known <= totals.graph.edges ? known : 0);
}

std::vector<PeerMessage> messages_of(const HaloSide& side, Word* bits) {
  std::vector<PeerMessage> messages;
  messages.reserve(side.runs.size());
  for (int peer = 0; const PeerRun& run : side.runs) {
    messages.push_back(
        {peer++, bits + run.begin / word_bits, run.size() / word_bits * sizeof(Word)});
  }
  return messages;
}

}  // namespace

FrontierCensus::FrontierCensus(const Part& part, const Summary& graph, Direction direction,
                               yoke::detail::Communicator& link)
    : part_(&part), graph_(&graph), direction_(direction), link_(&link) {}

FrontierTotals FrontierCensus::share_of(const FrontierState& frontier,
                                        const Adjacency& lists) const {
  return {frontier.counts,
          frontier.seen,
          {part_->owned, lists.arcs},
          detail::is_empty(frontier) ? 0U : 1U};
}

void FrontierCensus::count(const FrontierState& frontier, const Adjacency& lists) {
  const std::vector ours(link_->size(), share_of(frontier, lists));
  std::vector<FrontierTotals> theirs(ours.size());
  const auto accept = [&]() -> std::optional<std::span<const PeerMessage>> {
    totals_ = std::accumulate(theirs.begin(), theirs.end(), FrontierTotals{});
    pulls_ = should_pull(direction_, totals_.counts, totals_.seen, totals_.graph, shared_push_cost);
    if (!is_packed_ || !pulls_) return std::nullopt;
    return incoming_;
  };
  if (is_packed_) link_->device().synchronize();
  has_arrived_ =
      link_->offer(std::as_bytes(std::span(ours)), std::as_writable_bytes(std::span(theirs)),
                   is_packed_ ? link_->device() : link_->device().host(),
                   std::span(outgoing_).first(is_packed_ ? outgoing_.size() : 0), accept);
  counted_ = &frontier;
  measured_ = lists.offsets;
}

void FrontierCensus::note_merge(const FrontierState& frontier, const Adjacency& lists,
                                bool can_pull, const Announcement& all) {
  forget();
  // Owners may know all that they were sent already.
  const bool may_be_empty = all.frontier.waiting == 0 && all.updates > 0;
  if (may_be_empty || (can_pull && foresees_pull(all))) return;
  totals_ = all.frontier;
  pulls_ = false;
  counted_ = &frontier;
  measured_ = can_pull ? lists.offsets : nullptr;
}

void FrontierCensus::forget() {
  counted_ = nullptr;
  is_packed_ = has_arrived_ = false;
}

bool FrontierCensus::is_broad(Offset edges) const {
  if (direction_ != Direction::automatic) return direction_ == Direction::pull;
  return outweighs_tests(shared_push_cost * edges, graph_->vertices);
}

bool FrontierCensus::foresees_pull() const { return is_broad(unexplored_edges(totals_)); }

bool FrontierCensus::foresees_pull(const Announcement& all) const {
  const double arriving = std::min(static_cast<double>(all.updates) * graph_->branching,
                                   static_cast<double>(unexplored_edges(all.frontier)));
  return is_broad(all.frontier.counts.edges + static_cast<Offset>(arriving));
}

void FrontierCensus::pack(const Word* bits) {
  const HaloMap& halo = part_->halo;
  const Device& device = link_->device();
  const Offset owned_words = halo.ghost_starts.front() / word_bits;
  const Offset words = part_->with_ghosts() / word_bits;
  if (incoming_.empty()) {
    bits_ = Buffer<Word>(device, words + halo.shared_side.size() / word_bits + 1);
    outgoing_ = messages_of(halo.shared_side, bits_.data() + words);
    incoming_ = messages_of(halo.ghost_side, bits_.data() + owned_words);
  }
  auto* const packed = reinterpret_cast<std::uint8_t*>(bits_.data() + words);
  const Offset bytes = halo.shared_side.size() / 8;
  run_halo_kernel(device, std::max(owned_words, bytes),
                  GatherBits{bits, bits_.data(), owned_words, halo.shared.data(), packed, bytes});
  is_packed_ = true;
}

Word* FrontierCensus::with_ghosts(const FrontierState& frontier) {
  if (has_arrived_) return bits_.data();
  pack(frontier.current.bits);
  link_->device().synchronize();
  link_->send_receive(link_->device(), outgoing_, incoming_);
  return bits_.data();
}

}  // namespace yoke::graph::detail
