#pragma once

#include <vector>

#include <yoke/graph/operators/piles.hpp>
#include <yoke/graph/operators/session.hpp>

namespace yoke::graph::detail {

/// The near and far piles of all parts, which share one threshold. A part that kept its own would
/// run ahead of the others, and send distances that they later improve.
///
/// Every part has the same `whole`, and makes the same choices from it as one device would.
class PilesInParts {
 public:
  /// `hubs` is null unless the lists are the replicated ones.
  PilesInParts(RunContext& session, FrontierState& own, const Adjacency& lists, HubBroadcast* hubs);

  /// Adds up the parts' near piles, and packs their hubs.
  void count();
  /// Moves the threshold if that is due. `pass(is_far, range)` takes a PilePass on this part. False
  /// if nothing is left to advance.
  template <class Pass>
  bool make_ready(Pass pass) {
    const PileCare care = care_for(context_, all_lists_, whole_);
    if (care != PileCare::none) {
      advance_threshold(context_, all_lists_, whole_, care, Passes<Pass>{*this, pass});
    }
    own_->piles = whole_.piles;
    return whole_.counts.vertices > 0;
  }
  /// Notes that the near piles have been advanced.
  void note_step();

  [[nodiscard]] bool is_empty() const {
    return whole_.counts.vertices == 0 && !whole_.piles.in_use;
  }
  [[nodiscard]] const std::vector<Offset>& hub_counts() const { return hub_counts_; }

 private:
  /// As OwnPiles. Only the host calls these, but nvcc also compiles their caller for the GPU.
  template <class Pass>
  struct Passes {
    PilesInParts& all;
    Pass pass;

    [[nodiscard]] YOKE_FN KeyRange range_of([[maybe_unused]] bool far) const {
#ifdef __CUDA_ARCH__
      return {};
#else
      Buffer<KeyRange> range(all.session_->device, 1);
      pass(far, range.data());
      return all.session_->exchange->combine(range.get(0), KeyRangeRule{});
#endif
    }
    YOKE_FN void deal_from([[maybe_unused]] bool far) const {
#ifndef __CUDA_ARCH__
      all.own_->piles = all.whole_.piles;
      pass(far, nullptr);
      all.count();
#endif
    }
    template <class Change>
    YOKE_FN void once(Change change) const {
      change();
    }
  };

  RunContext* session_;
  FrontierState* own_;
  Adjacency lists_;
  HubBroadcast* hubs_;
  StepContext context_;
  Adjacency all_lists_;  ///< Only the figures, of all parts' lists.
  FrontierState whole_{};
  std::vector<Offset> hub_counts_;
};

}  // namespace yoke::graph::detail
