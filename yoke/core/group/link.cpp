#include <algorithm>
#include <cstdint>
#include <utility>

#include <yoke/core/backend.hpp>
#include <yoke/core/error.hpp>
#include <yoke/core/group/link.hpp>

namespace yoke::detail {
namespace {

using Clock = std::chrono::steady_clock;

std::uint64_t bytes_with_others(std::span<const Parcel> parcels, int rank) {
  std::uint64_t bytes = 0;
  for (const Parcel& parcel : parcels) bytes += parcel.peer == rank ? 0 : parcel.bytes;
  return bytes;
}

/// Takes parcels off the front of a list, up to and including the next that has bytes for `peer`.
const Parcel* take_next(std::span<const Parcel>& parcels, int peer) {
  while (!parcels.empty()) {
    const Parcel& parcel = parcels.front();
    parcels = parcels.subspan(1);
    if (parcel.peer == peer && parcel.bytes > 0) return &parcel;
  }
  return nullptr;
}

}  // namespace

void throw_out_of_step() { throw Error("the parts of a group did not all make the same calls"); }

void Link::trade(std::span<const std::byte> outgoing, std::span<std::byte> incoming) {
  const std::uint64_t bytes = outgoing.size() - outgoing.size() / size();
  end_stretch({.bytes_sent = bytes, .bytes_received = bytes});
  trade_pieces(outgoing, incoming);
  begin_stretch();
}

void Link::transfer(const Device& where, std::span<const Parcel> outgoing,
                    std::span<const Parcel> incoming) {
  end_stretch({.bytes_sent = bytes_with_others(outgoing, rank()),
               .bytes_received = bytes_with_others(incoming, rank()),
               .moved_parcels = true});
  move_parcels(where, outgoing, incoming);
  begin_stretch();
}

PartUsage Link::work(const std::function<void(Communicator&)>& body) {
  if (seat_.courier != nullptr) courier().make_current();
  begin_stretch();
  body(*this);
  // The caller may hand one part's arrays to another's stream.
  if (size() > 1) device().synchronize();
  end_stretch({});
  return std::move(usage_);
}

void Link::collect(const Device& where, std::span<const Parcel> incoming, int sender,
                   const Device& theirs, std::span<const Parcel> offered) const {
  while (const Parcel* const to = take_next(incoming, sender)) {
    const Parcel* const from = take_next(offered, rank());
    if (from == nullptr || from->bytes != to->bytes) throw_out_of_step();
    if (where.is_cuda() && seat_.courier != nullptr) {
      courier().fetch(to->data, from->data, to->bytes, theirs);
    } else {
      where.backend().copy(to->data, from->data, to->bytes);
    }
  }
  if (take_next(offered, rank()) != nullptr) throw_out_of_step();
}

void Link::trade_pieces(std::span<const std::byte> outgoing, std::span<std::byte> incoming) {
  std::ranges::copy(outgoing, incoming.begin());
}

void Link::move_parcels(const Device& where, std::span<const Parcel> outgoing,
                        std::span<const Parcel> incoming) {
  collect(where, incoming, rank(), where, outgoing);
  if (!incoming.empty()) where.synchronize();
}

void Link::begin_stretch() {
  if (seat_.turn != nullptr) turn_ = std::unique_lock(*seat_.turn);
  began_ = Clock::now();
}

void Link::end_stretch(PartUsage::Stretch stretch) {
  if (turn_) {
    stretch.overlapped = seat_.courier != nullptr && courier().device_has_work();
    device().synchronize();
  }
  stretch.busy_seconds = std::chrono::duration<double>(Clock::now() - began_).count();
  usage_.busy_seconds += stretch.busy_seconds;
  usage_.bytes_sent += stretch.bytes_sent;
  if (turn_) {
    usage_.stretches.push_back(stretch);
    turn_.unlock();
  }
}

}  // namespace yoke::detail
