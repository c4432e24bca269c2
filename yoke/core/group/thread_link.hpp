#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <span>
#include <vector>

#include <yoke/core/group/link.hpp>

namespace yoke::detail {

/// Where the threads of one run meet.
class SharedMailboxes {
 public:
  /// What a part shows the others.
  struct alignas(64) Mailbox {
    /// All-to-alls use these in turn, so that one wait is enough: a part can only come back to a
    /// message after a further all-to-all, to which the others come when they have read it.
    std::array<Payload, 2> messages;
    const Device* where = nullptr;
    std::span<const PeerMessage> peer_messages;
  };

  /// `crowded` says that the parts outnumber the cores, so one that waits should give up its own.
  SharedMailboxes(int parts, bool crowded) : mailboxes_(parts), crowded_(crowded) {}

  [[nodiscard]] Mailbox& mailbox(int part) { return mailboxes_[part]; }

  /// Throws if a part has left, and so will never come.
  void wait_for_all();
  /// A part will come no more: it is done, or has this failure.
  void leave(const std::exception_ptr& failure);
  /// Once all have left, throws the first failure if there was one.
  void rethrow_failure() const;

 private:
  /// False if it gives up.
  bool spin_until(std::uint64_t arrivals);

  std::vector<Mailbox> mailboxes_;
  bool crowded_;
  std::atomic<std::uint64_t> arrivals_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<int> vain_spins_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool deserted_ = false;
  std::exception_ptr failure_;
};

/// The link between parts in one process. Each copies its messages from the senders' memory.
class ThreadLink final : public MeteredLink {
 public:
  ThreadLink(const RankContext& rank_context, SharedMailboxes& place)
      : MeteredLink(rank_context), place_(&place) {}

 private:
  void exchange_pieces(std::span<const std::byte> outgoing, std::span<std::byte> incoming) override;
  void move_messages(const Device& where, std::span<const PeerMessage> outgoing,
                     const AcceptOffers& meet) override;

  SharedMailboxes* place_;
  std::size_t all_to_alls_ = 0;
};

}  // namespace yoke::detail
