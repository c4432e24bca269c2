#pragma once

#include <vector>

#include <yoke/core/detail/communicator.hpp>
#include <yoke/graph/halo/exchange.hpp>
#include <yoke/graph/options.hpp>

namespace yoke::graph::detail {

/// What all parts know of one frontier between two steps: whether it is empty, which way it is to
/// be advanced, and for a pull, their ghosts' bits. A part that pushed would miss the arcs into one
/// that pulled, so all have the same knowledge at the same time, and make the same calls.
class FrontierCensus {
 public:
  FrontierCensus(const Part& part, const Summary& graph, Direction direction,
                 yoke::detail::Communicator& link);

  /// This part's term of the totals.
  [[nodiscard]] FrontierTotals share_of(const FrontierState& frontier,
                                        const Adjacency& lists) const;

  /// Counts a frontier that `lists` have measured, and chooses its direction. If that is to pull,
  /// bits that were packed travel in the same meeting.
  void count(const FrontierState& frontier, const Adjacency& lists);
  /// Takes the totals that came with the merge after a push for a count, if they leave no doubt.
  void note_merge(const FrontierState& frontier, const Adjacency& lists, bool can_pull,
                  const Announcement& all);
  /// For when a step may have changed a frontier.
  void forget();

  [[nodiscard]] bool knows(const FrontierState& frontier) const { return counted_ == &frontier; }
  [[nodiscard]] bool knows_direction(const FrontierState& frontier, const Adjacency& lists) const {
    return knows(frontier) && measured_ == lists.offsets;
  }
  [[nodiscard]] bool is_empty() const { return totals_.waiting == 0; }
  [[nodiscard]] bool pulls() const { return pulls_; }

  /// Whether the next frontier may well be pulled, after a pull of this one or after a merge.
  [[nodiscard]] bool foresees_pull() const;
  [[nodiscard]] bool foresees_pull(const Announcement& all) const;

  /// Gathers what other parts need of a frontier's bitmap to pull. A GPU only queues that.
  void pack(const Word* bits);
  /// A copy of the frontier's bitmap in which each ghost has its owner's bit.
  [[nodiscard]] Word* with_ghosts(const FrontierState& frontier);

 private:
  [[nodiscard]] bool is_broad(Offset edges) const;

  const Part* part_;
  const Summary* graph_;
  Direction direction_;
  yoke::detail::Communicator* link_;

  FrontierTotals totals_{};
  const FrontierState* counted_ = nullptr;
  const Offset* measured_ = nullptr;  ///< Null if no direction has been chosen.
  bool pulls_ = false;

  Buffer<Word> bits_;  ///< The copy, never null, and then a bit for each shared entry.
  std::vector<yoke::detail::PeerMessage> outgoing_;
  std::vector<yoke::detail::PeerMessage> incoming_;
  bool is_packed_ = false;
  bool has_arrived_ = false;
};

}  // namespace yoke::graph::detail
