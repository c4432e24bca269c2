#include <algorithm>
#include <chrono>

#include <yoke/core/group/thread_link.hpp>

namespace yoke::detail {
namespace {

using Clock = std::chrono::steady_clock;

/// The others are usually close behind, and waking from sleep takes longer than a small step.
constexpr std::chrono::microseconds longest_spin{100};
/// When other programs have the cores, spinning keeps the awaited part from running. So after a few
/// spins in vain, only one meeting in many tries it.
constexpr int max_vain_spins = 4;
constexpr std::uint64_t meetings_per_trial = 32;

}  // namespace

void MeetingPlace::wait_for_all() {
  const std::uint64_t before = arrivals_++;
  const std::uint64_t all_here = (before / stalls_.size() + 1) * stalls_.size();
  if (before + 1 == all_here) {
    if (sleepers_ == 0) return;
    // With the lock, no part is between looking at the count and falling asleep.
    {
      const std::scoped_lock lock(mutex_);
    }
    changed_.notify_all();
    return;
  }
  const bool is_trial = before / stalls_.size() % meetings_per_trial == 0;
  if (!crowded_ && (vain_spins_ < max_vain_spins || is_trial) && spin_until(all_here)) return;
  std::unique_lock lock(mutex_);
  ++sleepers_;
  changed_.wait(lock, [&] { return arrivals_ >= all_here || deserted_; });
  --sleepers_;
  if (arrivals_ < all_here) throw_out_of_step();
}

bool MeetingPlace::spin_until(std::uint64_t arrivals) {
  for (const auto end = Clock::now() + longest_spin; Clock::now() < end;) {
    if (arrivals_ < arrivals) continue;
    if (vain_spins_ > 0) vain_spins_ = 0;
    return true;
  }
  ++vain_spins_;
  return false;
}

void MeetingPlace::leave(const std::exception_ptr& failure) {
  const std::scoped_lock lock(mutex_);
  if (!failure_) failure_ = failure;
  deserted_ = true;
  changed_.notify_all();
}

void MeetingPlace::rethrow_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

void ThreadLink::trade_pieces(std::span<const std::byte> outgoing, std::span<std::byte> incoming) {
  const std::size_t side = trades_++ % 2;
  place_->stall(rank()).messages.at(side).assign(outgoing.begin(), outgoing.end());
  place_->wait_for_all();
  const std::size_t piece = outgoing.size() / size();
  for (int peer = 0; peer < size(); ++peer) {
    const Message& message = place_->stall(peer).messages.at(side);
    if (message.size() != outgoing.size()) throw_out_of_step();
    std::copy_n(message.data() + rank() * piece, piece, incoming.data() + peer * piece);
  }
}

void ThreadLink::move_parcels(const Device& where, std::span<const Parcel> outgoing,
                              std::span<const Parcel> incoming) {
  place_->stall(rank()).where = &where;
  place_->stall(rank()).parcels = outgoing;
  place_->wait_for_all();
  // Others are reading this part's parcels, so even with a failure it must stay until they are
  // done.
  std::exception_ptr failure;
  try {
    for (int step = 0; step < size(); ++step) {
      const int sender = (rank() + step) % size();  // Each starts at another, to spread the load.
      const MeetingPlace::Stall& stall = place_->stall(sender);
      if (stall.where == nullptr) throw_out_of_step();
      collect(where, incoming, sender, *stall.where, stall.parcels);
    }
  } catch (...) {
    failure = std::current_exception();
  }
  if (where.is_cuda()) courier().wait();
  place_->wait_for_all();
  place_->stall(rank()).where = nullptr;
  if (failure) std::rethrow_exception(failure);
  if (where.is_cuda()) courier().finish();
}

}  // namespace yoke::detail
