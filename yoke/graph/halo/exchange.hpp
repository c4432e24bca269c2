#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include <yoke/core/detail/communicator.hpp>
#include <yoke/graph/halo/touched.hpp>
#include <yoke/graph/halo/transfer.hpp>
#include <yoke/graph/options.hpp>
#include <yoke/graph/storage/storage.hpp>

namespace yoke::graph::detail {

/// The ghosts that a step accepted.
struct AcceptedGhosts {
  Word* bits = nullptr;  ///< A bitmap that has them, until the search takes them out.
  /// Whether to look for changes to `min` and `max` arrays at those ghosts alone. Any others wait
  /// for a later merge.
  bool are_all = false;
};

/// The frontier that their owners put them in.
struct OwnersFrontier {
  Word* bits = nullptr;
  /// Up to so many arrivals are returned as a list instead, and the frontier is left alone.
  Offset most_listed = 0;
  FrontierTotals share{};  ///< To be summed over the parts on the way.
};

struct MergeOutcome {
  Announcement all{};
  bool told = false;  ///< Whether this part sent anything.
  Offset arrivals = 0;
  const Arrival* list = nullptr;  ///< On the device, until the next merge.
  bool is_listed = false;         ///< Whether the arrivals are there, and not in the frontier.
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

  /// Merges ghosts into their owners, in two halves, of which a GPU only queues the first. Those
  /// that were accepted join their owners' frontier, unless the owner knew their updates already.
  void search_ghosts(const AcceptedGhosts& accepted = {});
  /// See HaloTransfer::headers_to_read.
  [[nodiscard]] yoke::detail::Transfer headers_to_read() { return transfer_.headers_to_read(); }
  MergeOutcome merge_found(const OwnersFrontier& frontier = {});
  void merge_ghosts() {
    search_ghosts();
    merge_found();
  }

  /// Refreshes mirrored ghosts, in two halves. With `holds_back`, the messages wait for the second.
  /// That touches only what the first found, and the ghosts, so the device may go on to other
  /// vertices between them.
  void prepare_refresh(bool holds_back = false);
  void refresh();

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
  struct Slices {
    const Offset* offsets;
    std::vector<Members> members;
    Buffer<Vertex> list;
    Buffer<Offset> starts;
  };

  [[nodiscard]] const Device& device() const { return link_->device(); }
  [[nodiscard]] std::vector<std::shared_ptr<SharedArray>> arrays_where(
      bool (*is_wanted)(const SharedArray&)) const;
  void search_channels(const AcceptedGhosts& accepted);
  void merge_channel(const UpdateChannel& channel, Word* frontier, Arrival* arrivals);

  const Part* part_;
  yoke::detail::Communicator* link_;
  std::vector<std::weak_ptr<SharedArray>> arrays_;
  HaloTransfer transfer_;
  Buffer<std::byte> arrivals_;
  Buffer<Word> pending_;
  TouchedList touched_;
  std::vector<Slices> slices_;
};

}  // namespace yoke::graph::detail
