#include <algorithm>
#include <cstdint>
#include <utility>

#include <yoke/core/detail/backend.hpp>
#include <yoke/core/error.hpp>
#include <yoke/core/group/link.hpp>

namespace yoke::detail {
namespace {

using Clock = std::chrono::steady_clock;

std::uint64_t bytes_with_others(std::span<const PeerMessage> peer_messages, int rank) {
  std::uint64_t bytes = 0;
  for (const PeerMessage& peer_message : peer_messages)
    bytes += peer_message.peer == rank ? 0 : peer_message.bytes;
  return bytes;
}

/// Takes messages off the front of a list, up to and including the next that has bytes for `peer`.
const PeerMessage* take_next(std::span<const PeerMessage>& peer_messages, int peer) {
  while (!peer_messages.empty()) {
    const PeerMessage& peer_message = peer_messages.front();
    peer_messages = peer_messages.subspan(1);
    if (peer_message.peer == peer && peer_message.bytes > 0) return &peer_message;
  }
  return nullptr;
}

}  // namespace

void throw_out_of_step() { throw Error("the parts of a group did not all make the same calls"); }

void MeteredLink::all_to_all(std::span<const std::byte> outgoing, std::span<std::byte> incoming) {
  note(end_superstep(outgoing));
  exchange_pieces(outgoing, incoming);
  begin_superstep();
}

void MeteredLink::send_receive(const Device& where, std::span<const PeerMessage> outgoing,
                               std::span<const PeerMessage> incoming) {
  offer({}, {}, where, outgoing, [incoming] { return incoming; });
}

bool MeteredLink::offer(std::span<const std::byte> outgoing, std::span<std::byte> incoming,
                        const Device& where, std::span<const PeerMessage> messages,
                        const AcceptOffers& accept) {
  PartUsage::Superstep superstep = end_superstep(outgoing);
  move_messages(where, messages, [&] {
    exchange_pieces(outgoing, incoming);
    const auto places = accept();
    if (places) {
      superstep.bytes_sent += bytes_with_others(messages, rank());
      superstep.bytes_received += bytes_with_others(*places, rank());
      superstep.moved_messages = true;
    }
    return places;
  });
  note(superstep);
  begin_superstep();
  return superstep.moved_messages;
}

PartUsage MeteredLink::work(const std::function<void(Communicator&)>& body) {
  if (rank_context_.copy_stream != nullptr) copy_stream().make_current();
  begin_superstep();
  body(*this);
  // The caller may hand one part's arrays to another's stream.
  if (size() > 1) device().synchronize();
  note(end_superstep({}));
  return std::move(usage_);
}

void MeteredLink::collect(const Device& where, std::span<const PeerMessage> incoming, int sender,
                          const Device& theirs, std::span<const PeerMessage> offered) const {
  while (const PeerMessage* const to = take_next(incoming, sender)) {
    const PeerMessage* const from = take_next(offered, rank());
    if (from == nullptr || from->bytes != to->bytes) throw_out_of_step();
    if (where.is_cuda() && rank_context_.copy_stream != nullptr) {
      copy_stream().fetch(to->data, from->data, to->bytes, theirs);
    } else {
      where.backend().copy(to->data, from->data, to->bytes);
    }
  }
  if (take_next(offered, rank()) != nullptr) throw_out_of_step();
}

void MeteredLink::exchange_pieces(std::span<const std::byte> outgoing,
                                  std::span<std::byte> incoming) {
  std::ranges::copy(outgoing, incoming.begin());
}

void MeteredLink::move_messages(const Device& where, std::span<const PeerMessage> outgoing,
                                const AcceptOffers& meet) {
  const auto incoming = meet();
  if (!incoming) return;
  collect(where, *incoming, rank(), where, outgoing);
  if (!incoming->empty()) where.synchronize();
}

void MeteredLink::begin_superstep() {
  if (rank_context_.turn != nullptr) turn_ = std::unique_lock(*rank_context_.turn);
  began_ = Clock::now();
}

PartUsage::Superstep MeteredLink::end_superstep(std::span<const std::byte> pieces) {
  PartUsage::Superstep superstep{};
  superstep.bytes_sent = superstep.bytes_received = pieces.size() - pieces.size() / size();
  if (turn_) {
    superstep.overlapped = rank_context_.copy_stream != nullptr && copy_stream().device_has_work();
    device().synchronize();
  }
  superstep.busy_seconds = std::chrono::duration<double>(Clock::now() - began_).count();
  if (turn_) turn_.unlock();
  return superstep;
}

void MeteredLink::note(const PartUsage::Superstep& superstep) {
  usage_.busy_seconds += superstep.busy_seconds;
  usage_.bytes_sent += superstep.bytes_sent;
  if (rank_context_.turn != nullptr) usage_.supersteps.push_back(superstep);
}

}  // namespace yoke::detail
