#include <algorithm>
#include <array>
#include <utility>

#include <yoke/graph/halo/exchange.hpp>
#include <yoke/graph/halo/kernels.hpp>

namespace yoke::graph::detail {
namespace {

using yoke::detail::PeerMessage;

/// Owners keep records for no more than one in so many entries. With more updates than that, values
/// alone are smaller.
constexpr std::uint32_t refresh_thinning = 4;

/// Whether an owner's updates go as the whole segment that holds it, straight into the ghosts.
bool goes_whole(const UpdateHeader& updates, const PeerRun& run, std::size_t width) {
  return updates.count > (run.end - run.begin) / refresh_thinning ||
         updates.count * record_bytes(width) > (updates.last - updates.first()) * width;
}

void zero(const Device& device, void* bytes, std::size_t count) {
  constexpr std::array<std::byte, 1> nothing{};
  device.backend().fill(bytes, count, nothing);
}

}  // namespace

void make_room(const Device& device, Buffer<std::byte>& box, std::size_t bytes) {
  if (bytes <= box.size()) return;
  box = {};
  box = Buffer<std::byte>(device, bytes + bytes / 4);
  device.synchronize();  // Messages do not wait for the stream in which it was allocated.
}

Exchange::Exchange(const Part& part, yoke::detail::Communicator& link, Choice listing)
    : part_(&part),
      link_(&link),
      first_ghost_(part.halo.ghost_starts.front()),
      touched_(part, link.device(), listing) {
  const HaloMap& halo = part.halo;
  ghosts_ = halo_side_of({halo.ghost_starts.begin(), halo.ghost_starts.end()});
  shared_ = halo_side_of(halo.shared_starts);

  std::vector<std::array<std::uint32_t, 2>> starts(link.size());
  for (int peer = 0; peer < link.size(); ++peer) {
    starts[peer] = {ghosts_.runs[peer].begin, shared_.runs[peer].begin};
  }
  starts = link.all_to_all(starts);
  for (int peer = 0; peer < link.size(); ++peer) {
    shared_.runs[peer].theirs = starts[peer][0];
    ghosts_.runs[peer].theirs = starts[peer][1];
  }
  ghosts_.on_device = Buffer<PeerRun>(device(), ghosts_.runs);
  shared_.on_device = Buffer<PeerRun>(device(), shared_.runs);
  pending_ = Buffer<Word>(device(), ghosts_.size() / word_bits, 0);
}

Exchange::HaloSide Exchange::halo_side_of(const std::vector<Offset>& starts) const {
  if (starts.back() - starts.front() >= active_flag) {
    throw InputError("a part shares 2^31 or more vertices with the others; use more parts");
  }
  HaloSide halo_side;
  for (int peer = 0; peer < link_->size(); ++peer) {
    const PeerRun run{static_cast<std::uint32_t>(starts[peer] - starts.front()),
                      static_cast<std::uint32_t>(starts[peer + 1] - starts.front()), 0};
    halo_side.runs.push_back(run);
    halo_side.longest_run = std::max(halo_side.longest_run, run.end - run.begin);
  }
  return halo_side;
}

void Exchange::share(const std::shared_ptr<SharedArray>& array,
                     std::span<const std::byte> initial) {
  if (array->merge != nullptr) {
    array->agreed = Buffer<std::byte>(device(), ghosts_.size() * array->width);
    if (array->restarts) {
      device().backend().copy(array->agreed.data(), array->data + first_ghost_ * array->width,
                              array->agreed.size());
    } else {
      device().backend().fill(array->agreed.data(), ghosts_.size(), initial);
    }
  }
  if (array->mirrored) {
    array->sent = Buffer<std::byte>(device(), shared_.size() * array->width);
    device().backend().fill(array->sent.data(), shared_.size(), initial);
  }
  std::erase_if(arrays_, [](const auto& weak) { return weak.expired(); });
  arrays_.push_back(array);
}

bool Exchange::has_mirrors() const {
  return std::ranges::any_of(arrays_, [](const auto& weak) {
    const auto array = weak.lock();
    return array && array->mirrored;
  });
}

std::vector<std::shared_ptr<SharedArray>> Exchange::extreme_arrays() const {
  std::vector<std::shared_ptr<SharedArray>> found;
  for (const auto& weak : arrays_) {
    auto array = weak.lock();
    if (array && array->merge != nullptr && !array->restarts) found.push_back(std::move(array));
  }
  return found;
}

void Exchange::note_writes_aside() const {
  for (const auto& weak : arrays_) {
    if (const auto array = weak.lock()) array->written_aside = true;
  }
}

void Exchange::open_channels(bool (*is_wanted)(const SharedArray&)) {
  channels_.clear();
  for (const auto& weak : arrays_) {
    if (const auto array = weak.lock(); array && is_wanted(*array)) channels_.push_back({array});
  }
}

bool Exchange::find_and_announce(const HaloSide& halo_side, const HaloScan& common) {
  const std::size_t peers = link_->size();
  std::size_t bytes = 0;
  for (UpdateChannel& channel : channels_) {
    channel.outbox = bytes;
    bytes += halo_side.size() / common.thinning * record_bytes(channel.width());
  }
  make_room(device(), outbox_, bytes);
  std::vector<UpdateHeader> by_channel(channels_.size() * peers);
  make_room(device(), headers_, by_channel.size() * sizeof(UpdateHeader));
  zero(device(), headers_.data(), by_channel.size() * sizeof(UpdateHeader));

  for (std::size_t c = 0; c < channels_.size(); ++c) {
    HaloScan search = common;
    search.runs = halo_side.on_device.data();
    search.peers = link_->size();
    search.longest_run = halo_side.longest_run;
    search.headers = reinterpret_cast<UpdateHeader*>(headers_.data()) + c * peers;
    search.records = outbox_.data() + channels_[c].outbox;
    search.first_ghost = first_ghost_;
    bool is_confined = touched_.is_confined();
    if (SharedArray* const array = channels_[c].array.get()) {
      const bool refreshes = &halo_side == &shared_;
      search.data = array->data;
      search.known = (refreshes ? array->sent : array->agreed).data();
      search.width = array->width;
      search.restarts = array->restarts;
      search.only_frontier &= !array->restarts && !array->written_aside;
      is_confined &= !array->written_aside;
      if (refreshes || !array->mirrored) array->written_aside = false;
    } else {
      search.only_frontier = true;
    }
    if (halo_side.size() == 0) continue;
    if (is_confined) {
      touched_.find_updates(search);
    } else {
      find_updates(device(), search);
      pending_anywhere_ |= search.frontier != nullptr;
    }
  }
  device().backend().copy(by_channel.data(), headers_.data(),
                          by_channel.size() * sizeof(UpdateHeader));

  // A last header for each peer says whether this part has anything for anyone.
  const bool tells = std::ranges::any_of(by_channel, &UpdateHeader::count);
  std::vector<UpdateHeader> by_peer;
  for (std::size_t peer = 0; peer < peers; ++peer) {
    for (std::size_t c = 0; c < channels_.size(); ++c)
      by_peer.push_back(by_channel[c * peers + peer]);
    by_peer.push_back({.count = tells ? 1U : 0U});
  }
  const std::vector<UpdateHeader> heard = link_->all_to_all(by_peer);
  for (std::size_t i = 0; i < heard.size(); ++i) {
    const std::size_t c = i % (channels_.size() + 1);
    if (c == channels_.size()) continue;
    channels_[c].told.push_back(by_peer[i]);
    channels_[c].heard.push_back(heard[i]);
  }
  if (std::ranges::any_of(heard, &UpdateHeader::count)) return true;
  channels_.clear();
  return false;
}

MergeOutcome Exchange::merge_ghosts(const Handover& handover) {
  open_channels([](const SharedArray& array) { return array.merge != nullptr; });
  if (handover.accepted != nullptr) channels_.emplace_back();
  const HaloScan search{.frontier = handover.accepted,
                        .pending = pending_.data(),
                        .only_frontier = handover.only_accepted,
                        .thinning = 1};
  if (channels_.empty() || !find_and_announce(ghosts_, search)) return {};

  MergeOutcome outcome;
  std::size_t bytes = 0;
  for (UpdateChannel& channel : channels_) {
    channel.inbox = bytes;
    for (const UpdateHeader& updates : channel.heard) {
      bytes += updates.count * record_bytes(channel.width());
      outcome.arrivals += updates.count;
    }
  }
  make_room(device(), inbox_, bytes);
  std::vector<PeerMessage> outgoing;
  std::vector<PeerMessage> incoming;
  for (const UpdateChannel& channel : channels_) {
    const std::size_t each = record_bytes(channel.width());
    std::byte* next = inbox_.data() + channel.inbox;
    for (int peer = 0; peer < link_->size(); ++peer) {
      outgoing.push_back({peer, outbox_.data() + channel.outbox + ghosts_.runs[peer].begin * each,
                          channel.told[peer].count * each});
      incoming.push_back({peer, next, channel.heard[peer].count * each});
      next += incoming.back().bytes;
      outcome.told |= channel.told[peer].count > 0;
    }
  }
  link_->send_receive(device(), outgoing, incoming);

  outcome.is_listed = handover.most_listed > 0 && outcome.arrivals <= handover.most_listed;
  const bool touches = touched_.has_room_for(outcome.arrivals);
  Arrival* arrivals = nullptr;
  if (outcome.is_listed || touches) {
    make_room(device(), arrivals_, outcome.arrivals * sizeof(Arrival));
    outcome.list = arrivals = reinterpret_cast<Arrival*>(arrivals_.data());
  }
  for (const UpdateChannel& channel : channels_) {
    merge_channel(channel, outcome.is_listed ? nullptr : handover.frontier, arrivals);
    for (const UpdateHeader& updates : channel.heard)
      arrivals += arrivals != nullptr ? updates.count : 0;
  }
  channels_.clear();
  if (touches) touched_.add(outcome.list, outcome.arrivals);
  if (handover.accepted == nullptr || !outcome.told) return outcome;
  if (!outcome.is_listed || handover.accepted != handover.frontier) clear_ghosts(handover.accepted);
  if (std::exchange(pending_anywhere_, false)) pending_.fill(0);
  return outcome;
}

/// The CPU takes one part's offers after another's, so that its sums have the same bits each time.
void Exchange::merge_channel(const UpdateChannel& channel, Word* frontier, Arrival* arrivals) {
  const SharedArray* const array = channel.array.get();
  const bool all_at_once = array == nullptr || (array->can_race && device().is_cuda());
  GhostContributions contributions{.records = inbox_.data() + channel.inbox,
                                   .shared = part_->halo.shared.data(),
                                   .data = array != nullptr ? array->data : nullptr,
                                   .frontier = frontier,
                                   .arrivals = arrivals,
                                   .racing = all_at_once};
  for (const UpdateHeader& updates : channel.heard) {
    contributions.count += updates.count;
    if (contributions.count == 0 || (all_at_once && &updates != &channel.heard.back())) continue;
    if (array != nullptr) {
      array->merge(device(), contributions);
    } else {
      run_halo_kernel(device(), contributions.count, Activate{contributions});
    }
    if (arrivals != nullptr) contributions.arrivals += contributions.count;
    contributions.records += std::exchange(contributions.count, 0) * record_bytes(channel.width());
  }
}

void Exchange::prepare_refresh() {
  open_channels([](const SharedArray& array) { return array.mirrored; });
  if (!channels_.empty()) {
    find_and_announce(shared_, {.list = part_->halo.shared.data(), .thinning = refresh_thinning});
  }
  touched_.release(pending_.data());
  std::size_t bytes = 0;
  for (UpdateChannel& channel : channels_) {
    channel.inbox = bytes;
    for (int peer = 0; peer < link_->size(); ++peer) {
      if (goes_whole(channel.heard[peer], ghosts_.runs[peer], channel.width())) continue;
      bytes += channel.heard[peer].count * record_bytes(channel.width());
    }
  }
  make_room(device(), inbox_, bytes);
}

void Exchange::refresh() {
  if (channels_.empty()) return;
  std::vector<PeerMessage> outgoing;
  std::vector<PeerMessage> incoming;
  std::vector<Offset> records;
  for (const UpdateChannel& channel : channels_) {
    const std::size_t width = channel.width();
    const std::size_t each = record_bytes(width);
    const auto peer_message = [&](int peer, const UpdateHeader& updates, const PeerRun& run,
                                  std::byte* values, std::byte* first_record) -> PeerMessage {
      if (!goes_whole(updates, run, width)) return {peer, first_record, updates.count * each};
      return {peer, values + (run.begin + updates.first()) * width,
              (updates.last - updates.first()) * width};
    };
    Offset& count = records.emplace_back();
    for (int peer = 0; peer < link_->size(); ++peer) {
      const PeerRun& ours = shared_.runs[peer];
      const PeerRun& theirs = ghosts_.runs[peer];
      outgoing.push_back(
          peer_message(peer, channel.told[peer], ours, channel.array->sent.data(),
                       outbox_.data() + channel.outbox + ours.begin / refresh_thinning * each));
      incoming.push_back(peer_message(peer, channel.heard[peer], theirs,
                                      channel.array->data + first_ghost_ * width,
                                      inbox_.data() + channel.inbox + count * each));
      if (!goes_whole(channel.heard[peer], theirs, width)) count += channel.heard[peer].count;
    }
  }
  link_->send_receive(device(), outgoing, incoming);

  for (std::size_t c = 0; c < channels_.size(); ++c) {
    SharedArray& array = *channels_[c].array;
    std::byte* const ghosts = array.data + first_ghost_ * array.width;
    run_halo_kernel(
        device(), records[c],
        Refresh{inbox_.data() + channels_[c].inbox, ghosts, array.agreed.data(), array.width});
    const bool any_whole =
        std::ranges::any_of(channels_[c].heard, [&](const UpdateHeader& updates) {
          return goes_whole(updates, ghosts_.runs[&updates - channels_[c].heard.data()],
                            array.width);
        });
    if (any_whole) device().backend().copy(array.agreed.data(), ghosts, array.agreed.size());
  }
  channels_.clear();
}

void Exchange::mirror(Word* bits) {
  make_room(device(), outbox_, shared_.size() / word_bits * sizeof(Word));
  Word* const gathered = reinterpret_cast<Word*>(outbox_.data());
  gather_bits(device(), {bits, part_->halo.shared.data(), gathered, shared_.size() / word_bits});
  device().synchronize();

  const auto peer_message = [](int peer, Word* words, const PeerRun& run) -> PeerMessage {
    return {peer, words + run.begin / word_bits, (run.end - run.begin) / word_bits * sizeof(Word)};
  };
  std::vector<PeerMessage> outgoing;
  std::vector<PeerMessage> incoming;
  for (int peer = 0; peer < link_->size(); ++peer) {
    outgoing.push_back(peer_message(peer, gathered, shared_.runs[peer]));
    incoming.push_back(peer_message(peer, bits + first_ghost_ / word_bits, ghosts_.runs[peer]));
  }
  link_->send_receive(device(), outgoing, incoming);
}

void Exchange::clear_ghosts(Word* bits) const {
  zero(device(), bits + first_ghost_ / word_bits, ghosts_.size() / word_bits * sizeof(Word));
}

const std::vector<Members>& Exchange::slices(const Adjacency& lists, int count) {
  const auto found = std::ranges::find(slices_, lists.offsets, &Slices::offsets);
  if (found != slices_.end()) return found->members;

  const Offset owned = part_->owned;
  Slices& made =
      slices_.emplace_back(Slices{lists.offsets, {}, {device(), owned}, {device(), owned}});
  Offset before = 0;
  for (int i = 0; i < count; ++i) {
    const auto first = static_cast<Vertex>(owned * i / count);
    const Offset end = owned * (i + 1) / count;
    Offset after = 0;
    device().backend().copy(&after, lists.offsets + end, sizeof(after));
    run_halo_kernel(device(), end - first,
                    ListSlice{lists.offsets, first, made.list.data(), made.starts.data()});
    made.members.push_back({made.list.data() + first,
                            made.starts.data() + first,
                            {end - first, after - std::exchange(before, after)}});
  }
  return made.members;
}

}  // namespace yoke::graph::detail
