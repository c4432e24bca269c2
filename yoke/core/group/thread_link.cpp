#include <algorithm>
#include <chrono>

#include <yoke/core/group/thread_link.hpp>

namespace yoke::detail {
namespace {

using Clock = std::chrono::steady_clock;

/// The others are usually close behind, and waking from sleep takes longer than a small step.
constexpr std::chrono::microseconds longest_spin{100};
/// When other programs have the cores, spinning keeps the awaited part from running. So after a few
/// spins in vain, only one collective in many tries it.
constexpr int max_vain_spins = 4;
constexpr std::uint64_t meetings_per_trial = 32;

}  // namespace

void SharedMailboxes::wait_for_all() {
  const std::uint64_t before = arrivals_++;
  const std::uint64_t all_here = (before / mailboxes_.size() + 1) * mailboxes_.size();
  if (before + 1 == all_here) {
    if (sleepers_ == 0) return;
    // With the lock, no part is between looking at the count and falling asleep.
    {
      const std::scoped_lock lock(mutex_);
    }
    changed_.notify_all();
    return;
  }
  const bool is_trial = before / mailboxes_.size() % meetings_per_trial == 0;
  if (!crowded_ && (vain_spins_ < max_vain_spins || is_trial) && spin_until(all_here)) return;
  std::unique_lock lock(mutex_);
  ++sleepers_;
  changed_.wait(lock, [&] { return arrivals_ >= all_here || deserted_; });
  --sleepers_;
  if (arrivals_ < all_here) throw_out_of_step();
}

bool SharedMailboxes::spin_until(std::uint64_t arrivals) {
  for (const auto end = Clock::now() + longest_spin; Clock::now() < end;) {
    if (arrivals_ < arrivals) continue;
    if (vain_spins_ > 0) vain_spins_ = 0;
    return true;
  }
  ++vain_spins_;
  return false;
}

void SharedMailboxes::leave(const std::exception_ptr& failure) {
  const std::scoped_lock lock(mutex_);
  if (!failure_) failure_ = failure;
  deserted_ = true;
  changed_.notify_all();
}

void SharedMailboxes::rethrow_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

void ThreadLink::exchange_pieces(std::span<const std::byte> outgoing,
                                 std::span<std::byte> incoming) {
  const std::size_t side = all_to_alls_++ % 2;
  place_->mailbox(rank()).messages.at(side).assign(outgoing.begin(), outgoing.end());
  place_->wait_for_all();
  const std::size_t piece = outgoing.size() / size();
  for (int peer = 0; peer < size(); ++peer) {
    const Payload& message = place_->mailbox(peer).messages.at(side);
    if (message.size() != outgoing.size()) throw_out_of_step();
    std::copy_n(message.data() + rank() * piece, piece, incoming.data() + peer * piece);
  }
}

void ThreadLink::move_messages(const Device& where, std::span<const PeerMessage> outgoing,
                               const AcceptOffers& meet) {
  place_->mailbox(rank()).where = &where;
  place_->mailbox(rank()).peer_messages = outgoing;
  const auto incoming = meet();
  if (!incoming) {
    place_->mailbox(rank()).where = nullptr;
    return;
  }
  // Others are reading this part's messages, so even with a failure it must stay until they are
  // done.
  std::exception_ptr failure;
  try {
    for (int step = 0; step < size(); ++step) {
      const int sender = (rank() + step) % size();  // Each starts at another, to spread the load.
      const SharedMailboxes::Mailbox& mailbox = place_->mailbox(sender);
      if (mailbox.where == nullptr) throw_out_of_step();
      collect(where, *incoming, sender, *mailbox.where, mailbox.peer_messages);
    }
  } catch (...) {
    failure = std::current_exception();
  }
  if (where.is_cuda()) copy_stream().wait();
  place_->wait_for_all();
  place_->mailbox(rank()).where = nullptr;
  if (failure) std::rethrow_exception(failure);
  if (where.is_cuda()) copy_stream().finish();
}

}  // namespace yoke::detail
