#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <yoke/core/detail/communicator.hpp>
#include <yoke/core/detail/downloads.hpp>
#include <yoke/graph/halo/updates.hpp>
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

/// A frontier in one part, or the sum over all.
struct FrontierTotals {
  Counts counts;
  Counts seen;
  Counts graph;
  Offset waiting;  ///< Parts in which it is not empty.

  FrontierTotals operator+(const FrontierTotals& other) const {
    return {counts + other.counts, seen + other.seen, graph + other.graph, waiting + other.waiting};
  }
};

/// What a part tells all others with its headers, or the sum over all.
struct Announcement {
  FrontierTotals frontier;
  Offset updates;
  Offset held_back;  ///< Parts whose records cannot go in the same meeting.
};

/// One array's updates, or with no array the frontier's, in one transfer.
struct UpdateChannel {
  std::shared_ptr<SharedArray> array;
  std::byte* outbox = nullptr;
  std::byte* inbox = nullptr;
  Offset records = 0;         ///< In the inbox, one peer's after another's.
  bool has_segments = false;  ///< Whether any values go straight into the ghosts.
  std::vector<UpdateHeader> told;
  std::vector<UpdateHeader> heard;

  [[nodiscard]] std::size_t width() const { return array ? array->width : 0; }
};

enum class Flow : std::uint8_t { to_owners, to_ghosts };

/// Moves updates between the parts. It is opened, its channels are searched, and then it is
/// announced, delivered and closed. As in MPI's eager protocol, the receivers keep some room ready,
/// so records that are few travel with their headers.
class HaloTransfer {
 public:
  HaloTransfer(const HaloMap& halo, yoke::detail::Communicator& link)
      : halo_(&halo), link_(&link) {}

  /// Makes a channel for each array. A null one stands for the frontier.
  void open(Flow flow, std::vector<std::shared_ptr<SharedArray>> arrays);
  [[nodiscard]] std::span<const UpdateChannel> channels() const { return channels_; }
  /// A search of the whole sending side for a channel's updates.
  [[nodiscard]] HaloScan scan_for(const UpdateChannel& channel);
  /// The copy that `announce` begins with. A caller that must wait for the device anyway can make
  /// it instead, once the searches are queued.
  [[nodiscard]] yoke::detail::Transfer headers_to_read();

  /// Waits for the searches, and exchanges their headers. It closes the transfer if no part has
  /// updates. With `holds_back`, no messages move before `deliver`.
  Announcement announce(const FrontierTotals& frontier, bool holds_back);
  void deliver();
  void close() { channels_.clear(); }

 private:
  [[nodiscard]] const Device& device() const { return link_->device(); }
  [[nodiscard]] const HaloSide& sending_side() const;
  [[nodiscard]] const HaloSide& receiving_side() const;
  [[nodiscard]] std::uint32_t thinning() const;
  [[nodiscard]] std::size_t header_count() const { return channels_.size() * link_->size(); }
  [[nodiscard]] bool goes_whole(const UpdateChannel& channel, const UpdateHeader& updates,
                                const PeerRun& run) const;
  /// Of all channels' records between this part and one other.
  [[nodiscard]] std::size_t record_bytes_with(int peer, bool sent) const;
  void read_headers();
  void list_outgoing();
  void list_incoming();

  const HaloMap* halo_;
  yoke::detail::Communicator* link_;
  Flow flow_ = Flow::to_owners;
  std::vector<UpdateChannel> channels_;
  std::vector<UpdateHeader> headers_;  ///< Empty until they are asked for.
  Buffer<std::byte> outbox_;           ///< All headers, and then each channel's records.
  Buffer<std::byte> inbox_;
  std::vector<yoke::detail::PeerMessage> outgoing_;
  std::vector<yoke::detail::PeerMessage> incoming_;
  bool is_delivered_ = false;
};

/// Makes a buffer at least so large; what it held is lost. Messages do not wait for the stream in
/// which it is allocated, so the device must be waited for before any arrives.
void make_room(const Device& device, Buffer<std::byte>& box, std::size_t bytes);

}  // namespace yoke::graph::detail
