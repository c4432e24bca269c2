#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include <yoke/core/detail/communicator.hpp>
#include <yoke/graph/halo/touched.hpp>
#include <yoke/graph/halo/updates.hpp>
#include <yoke/graph/options.hpp>
#include <yoke/graph/storage/storage.hpp>

namespace yoke::graph::detail {

/// A vertex array as the exchange sees it, with its type reduced to a size and a rule.
struct SharedArray {
  using Merge = void (*)(const Device& device, const GhostContributions& contributions);

  std::byte* data = nullptr;
  std::size_t width = 0;
  Merge merge = nullptr;  ///< Null if ghosts' writes are dropped.
  bool can_race = false;
  bool mirrored = false;
  /// Whether a ghost starts again after each merge, as it must if merging twice would count twice.
  bool restarts = false;
  /// Whether it has been written outside a step, so that all of its halo must be searched.
  bool written_aside = false;

  Buffer<std::byte> agreed;  ///< If it merges, each ghost's value after the last exchange.
  Buffer<std::byte> sent;    ///< If it is mirrored, what the ghosts of each shared vertex have.
};

/// How ghosts that a step accepted reach their owners' frontier.
struct Handover {
  Word* accepted = nullptr;  ///< A bitmap that has those ghosts.
  Word* frontier = nullptr;  ///< Where owners put them. It may be the same bitmap.
  /// Up to so many arrivals are returned as a list instead, and the frontier is left alone.
  Offset most_listed = 0;
  /// Whether changes to `min` and `max` arrays at other ghosts may wait for a later merge.
  bool only_accepted = false;
};

struct MergeOutcome {
  bool told = false;  ///< Whether this part sent anything.
  Offset arrivals = 0;
  const Arrival* list = nullptr;  ///< On the device, until the next merge.
  bool is_listed = false;         ///< See Handover::most_listed.
};

/// All that passes between the parts of a graph, be they threads or ranks, on CPUs or on GPUs. Only
/// what has changed is sent, and it goes from one device's memory to the other's. Every part must
/// make the same calls in one order.
class Exchange {
 public:
  Exchange(const Part& part, yoke::detail::Communicator& link, Choice listing);

  /// Includes an array in every later exchange, for as long as it lives. All its values must be
  /// `initial`, but for those of its ghosts if it restarts.
  void share(const std::shared_ptr<SharedArray>& array, std::span<const std::byte> initial);
  [[nodiscard]] bool has_mirrors() const;

  /// The live arrays that have the rule `min` or `max`.
  [[nodiscard]] std::vector<std::shared_ptr<SharedArray>> extreme_arrays() const;
  void note_writes_aside() const;

  /// Says that the last step wrote only at these vertices, which holds until the next refresh.
  void confine(const StepReach& reach) { touched_.confine(reach, has_mirrors()); }

  /// Merges ghosts into their owners. Those that were accepted join their owners' frontier, unless
  /// the owner knew their updates already.
  MergeOutcome merge_ghosts(const Handover& handover = {});

  /// Refreshes mirrored ghosts, in two halves. The second touches only what the first found, and
  /// the ghosts, so the device may go on to other vertices between them.
  void prepare_refresh();
  void refresh();

  /// Sets each ghost's bit to its owner's.
  void mirror(Word* bits);
  void clear_ghosts(Word* bits) const;

  /// Every part's `value`, combined in the order of the parts.
  template <class T, class Rule>
  T combine(const T& value, Rule rule) {
    struct Contribution {
      T value;  // Not a bare T, as a vector<bool> is no array.
    };
    T total = Rule::template identity<T>();
    for (const Contribution& theirs : link_->all_gather(Contribution{value}))
      total = rule(total, theirs.value);
    return total;
  }

  template <class T>
  std::vector<T> join(const std::vector<T>& ours) {
    return link_->all_gather_v(ours);
  }

  /// The owned vertices as so many runs, for a walk of `lists`, which must be the part's own.
  const std::vector<Members>& slices(const Adjacency& lists, int count);

  [[nodiscard]] yoke::detail::Communicator& link() const { return *link_; }
  [[nodiscard]] bool is_first() const { return link_->rank() == 0; }

 private:
  struct HaloSide {
    std::vector<PeerRun> runs;
    Buffer<PeerRun> on_device;
    std::uint32_t longest_run = 0;

    [[nodiscard]] std::uint32_t size() const { return runs.back().end; }
  };

  /// One array's updates, or with no array the frontier's, in one exchange.
  struct UpdateChannel {
    std::shared_ptr<SharedArray> array;
    std::size_t outbox = 0;  ///< Where its records start.
    std::size_t inbox = 0;
    std::vector<UpdateHeader> told;
    std::vector<UpdateHeader> heard;

    [[nodiscard]] std::size_t width() const { return array ? array->width : 0; }
  };

  struct Slices {
    const Offset* offsets;
    std::vector<Members> members;
    Buffer<Vertex> list;
    Buffer<Offset> starts;
  };

  /// Makes a channel for each array that is still alive and passes the test.
  void open_channels(bool (*is_wanted)(const SharedArray&));
  [[nodiscard]] const Device& device() const { return link_->device(); }
  [[nodiscard]] HaloSide halo_side_of(const std::vector<Offset>& starts) const;
  /// Finds each channel's updates and exchanges the headers. False if no part has any.
  bool find_and_announce(const HaloSide& halo_side, const HaloScan& common);
  void merge_channel(const UpdateChannel& channel, Word* frontier, Arrival* arrivals);

  const Part* part_;
  yoke::detail::Communicator* link_;
  Vertex first_ghost_;
  HaloSide ghosts_;
  HaloSide shared_;
  std::vector<std::weak_ptr<SharedArray>> arrays_;

  std::vector<UpdateChannel> channels_;  ///< Those of the exchange that is under way.
  Buffer<std::byte> headers_;
  Buffer<std::byte> outbox_;
  Buffer<std::byte> inbox_;
  Buffer<std::byte> arrivals_;
  Buffer<Word> pending_;
  bool pending_anywhere_ = false;  ///< Whether it may have bits of ghosts that are not listed.
  TouchedList touched_;
  std::vector<Slices> slices_;
};

/// Makes a buffer for messages at least so large. What it held is lost.
void make_room(const Device& device, Buffer<std::byte>& box, std::size_t bytes);

}  // namespace yoke::graph::detail
