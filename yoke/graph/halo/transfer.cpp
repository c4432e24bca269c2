#include <array>
#include <cstring>
#include <optional>
#include <utility>

#include <yoke/graph/halo/transfer.hpp>

namespace yoke::graph::detail {
namespace {

using yoke::detail::PeerMessage;

/// Owners keep records for no more than one in so many entries. With more updates than that, values
/// alone are smaller.
constexpr std::uint32_t refresh_thinning = 4;

/// The room that the receiver of a run keeps ready for its records.
std::size_t eager_bytes(const PeerRun& run) { return run.size() == 0 ? 0 : 256 + run.size(); }

}  // namespace

void make_room(const Device& device, Buffer<std::byte>& box, std::size_t bytes) {
  if (bytes <= box.size()) return;
  box = {};
  box = Buffer<std::byte>(device, bytes + bytes / 4);
}

const HaloSide& HaloTransfer::sending_side() const {
  return flow_ == Flow::to_owners ? halo_->ghost_side : halo_->shared_side;
}

const HaloSide& HaloTransfer::receiving_side() const {
  return flow_ == Flow::to_owners ? halo_->shared_side : halo_->ghost_side;
}

std::uint32_t HaloTransfer::thinning() const {
  return flow_ == Flow::to_owners ? 1 : refresh_thinning;
}

void HaloTransfer::open(Flow flow, std::vector<std::shared_ptr<SharedArray>> arrays) {
  flow_ = flow;
  channels_.clear();
  headers_.clear();
  for (auto& array : arrays) channels_.push_back({std::move(array)});
  if (channels_.empty()) return;

  const std::size_t header_bytes = header_count() * sizeof(UpdateHeader);
  std::vector<std::size_t> starts{header_bytes};
  for (const UpdateChannel& channel : channels_) {
    starts.push_back(starts.back() +
                     sending_side().size() / thinning() * record_bytes(channel.width()));
  }
  if (outbox_.size() < starts.back()) {  // It has room for all entries, so it needs no slack.
    outbox_ = {};
    outbox_ = Buffer<std::byte>(device(), starts.back());
  }
  for (std::size_t c = 0; c < channels_.size(); ++c)
    channels_[c].outbox = outbox_.data() + starts[c];
  device().backend().fill(outbox_.data(), header_bytes, std::array<std::byte, 1>{});
}

HaloScan HaloTransfer::scan_for(const UpdateChannel& channel) {
  const HaloSide& side = sending_side();
  const bool refreshes = flow_ == Flow::to_ghosts;
  HaloScan search{.runs = side.on_device.data(),
                  .peers = link_->size(),
                  .longest_run = side.longest_run,
                  .list = refreshes ? halo_->shared.data() : nullptr,
                  .first_ghost = halo_->ghost_starts.front(),
                  .headers = reinterpret_cast<UpdateHeader*>(outbox_.data()) +
                             (&channel - channels_.data()) * link_->size(),
                  .records = channel.outbox,
                  .thinning = thinning()};
  if (SharedArray* const array = channel.array.get()) {
    search.data = array->data;
    search.known = (refreshes ? array->sent : array->agreed).data();
    search.width = array->width;
    search.restarts = array->restarts;
  }
  return search;
}

/// Whether an owner's updates go as the whole segment that holds them, straight into the ghosts.
bool HaloTransfer::goes_whole(const UpdateChannel& channel, const UpdateHeader& updates,
                              const PeerRun& run) const {
  const std::size_t width = channel.width();
  return flow_ == Flow::to_ghosts &&
         (updates.count > run.size() / refresh_thinning ||
          updates.count * record_bytes(width) > (updates.last - updates.first()) * width);
}

std::size_t HaloTransfer::record_bytes_with(int peer, bool sent) const {
  const PeerRun& run = (sent ? sending_side() : receiving_side()).runs[peer];
  std::size_t bytes = 0;
  for (const UpdateChannel& channel : channels_) {
    const UpdateHeader& updates = (sent ? channel.told : channel.heard)[peer];
    if (!goes_whole(channel, updates, run)) bytes += updates.count * record_bytes(channel.width());
  }
  return bytes;
}

yoke::detail::Transfer HaloTransfer::headers_to_read() {
  headers_.resize(header_count());
  return {headers_.data(), outbox_.data(), std::span(headers_).size_bytes()};
}

void HaloTransfer::read_headers() {
  if (headers_.empty()) {
    const auto [to, from, bytes] = headers_to_read();
    device().backend().copy(to, from, bytes);
  }
  for (auto next = headers_.begin(); UpdateChannel& channel : channels_) {
    channel.told.assign(next, next + link_->size());
    channel.heard.resize(link_->size());
    next += link_->size();
  }
}

void HaloTransfer::list_outgoing() {
  outgoing_.clear();
  for (const UpdateChannel& channel : channels_) {
    const std::size_t width = channel.width();
    const std::size_t each = record_bytes(width);
    for (int peer = 0; peer < link_->size(); ++peer) {
      const UpdateHeader& updates = channel.told[peer];
      const PeerRun& run = sending_side().runs[peer];
      if (goes_whole(channel, updates, run)) {
        outgoing_.push_back({peer,
                             channel.array->sent.data() + (run.begin + updates.first()) * width,
                             (updates.last - updates.first()) * width});
      } else {
        outgoing_.push_back(
            {peer, channel.outbox + run.begin / thinning() * each, updates.count * each});
      }
    }
  }
}

void HaloTransfer::list_incoming() {
  incoming_.clear();
  std::byte* next = inbox_.data();
  for (UpdateChannel& channel : channels_) {
    const std::size_t width = channel.width();
    channel.inbox = next;
    for (int peer = 0; peer < link_->size(); ++peer) {
      const UpdateHeader& updates = channel.heard[peer];
      if (goes_whole(channel, updates, receiving_side().runs[peer])) {
        const std::size_t first = halo_->ghost_starts[peer] + updates.first();
        incoming_.push_back(
            {peer, channel.array->data + first * width, (updates.last - updates.first()) * width});
        channel.has_segments = true;
      } else {
        incoming_.push_back({peer, next, updates.count * record_bytes(width)});
        next += incoming_.back().bytes;
        channel.records += updates.count;
      }
    }
  }
}

Announcement HaloTransfer::announce(const FrontierTotals& frontier, bool holds_back) {
  std::size_t room = 0;
  for (const PeerRun& run : receiving_side().runs) room += eager_bytes(run);
  make_room(device(), inbox_, room);
  read_headers();
  list_outgoing();
  incoming_.reserve(outgoing_.size());  // Accepting must not fail.

  Announcement ours{.frontier = frontier};
  for (int peer = 0; peer < link_->size(); ++peer) {
    for (const UpdateChannel& channel : channels_) ours.updates += channel.told[peer].count;
    holds_back |= record_bytes_with(peer, true) > eager_bytes(sending_side().runs[peer]);
  }
  ours.held_back = holds_back ? 1 : 0;

  // Each peer's piece is the announcement, and then a header for each channel.
  yoke::detail::Payload told;
  const auto append = [&](const auto& item) {
    const auto bytes = std::as_bytes(std::span(&item, 1));
    told.insert(told.end(), bytes.begin(), bytes.end());
  };
  for (int peer = 0; peer < link_->size(); ++peer) {
    append(ours);
    for (const UpdateChannel& channel : channels_) append(channel.told[peer]);
  }
  yoke::detail::Payload heard(told.size());
  Announcement all{};
  const auto accept = [&]() -> std::optional<std::span<const PeerMessage>> {
    const std::byte* next = heard.data();
    const auto take = [&](auto& item) {
      std::memcpy(&item, std::exchange(next, next + sizeof(item)), sizeof(item));
    };
    for (int peer = 0; peer < link_->size(); ++peer) {
      Announcement theirs{};
      take(theirs);
      all = {all.frontier + theirs.frontier, all.updates + theirs.updates,
             all.held_back + theirs.held_back};
      for (UpdateChannel& channel : channels_) take(channel.heard[peer]);
    }
    if (all.updates == 0 || all.held_back > 0) return std::nullopt;
    list_incoming();
    return incoming_;
  };
  is_delivered_ = link_->offer(
      told, heard, device(), std::span(outgoing_).first(holds_back ? 0 : outgoing_.size()), accept);

  if (all.updates == 0) {
    close();
  } else if (!is_delivered_) {
    room = 0;
    for (int peer = 0; peer < link_->size(); ++peer) room += record_bytes_with(peer, false);
    make_room(device(), inbox_, room);
    device().synchronize();
    list_incoming();
  }
  return all;
}

void HaloTransfer::deliver() {
  if (channels_.empty() || std::exchange(is_delivered_, true)) return;
  link_->send_receive(device(), outgoing_, incoming_);
}

}  // namespace yoke::graph::detail
