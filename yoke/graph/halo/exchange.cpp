#include <algorithm>
#include <array>
#include <utility>

#include <yoke/graph/halo/exchange.hpp>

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

Exchange::Exchange(const Part& part, yoke::detail::Communicator& link)
    : part_(&part), link_(&link), first_ghost_(part.halo.ghost_starts.front()) {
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
    device().backend().copy(array->agreed.data(), array->data + first_ghost_ * array->width,
                            array->agreed.size());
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

void Exchange::open_channels(bool (*is_wanted)(const SharedArray&)) {
  channels_.clear();
  for (const auto& weak : arrays_) {
    if (const auto array = weak.lock(); array && is_wanted(*array)) channels_.push_back({array});
  }
}

void Exchange::make_room(Buffer<std::byte>& box, std::size_t bytes) const {
  if (bytes <= box.size()) return;
  box = {};
  box = Buffer<std::byte>(device(), bytes + bytes / 4);
  device().synchronize();  // Messages do not wait for the stream in which it was allocated.
}

void Exchange::find_and_announce(const HaloSide& halo_side, const HaloScan& common) {
  const std::size_t peers = link_->size();
  std::size_t bytes = 0;
  for (UpdateChannel& channel : channels_) {
    channel.outbox = bytes;
    bytes += halo_side.size() / common.thinning * record_bytes(channel.width());
  }
  make_room(outbox_, bytes);
  std::vector<UpdateHeader> by_channel(channels_.size() * peers);
  make_room(headers_, by_channel.size() * sizeof(UpdateHeader));
  zero(device(), headers_.data(), by_channel.size() * sizeof(UpdateHeader));

  for (std::size_t c = 0; c < channels_.size(); ++c) {
    HaloScan search = common;
    search.runs = halo_side.on_device.data();
    search.peers = link_->size();
    search.longest_run = halo_side.longest_run;
    search.headers = reinterpret_cast<UpdateHeader*>(headers_.data()) + c * peers;
    search.records = outbox_.data() + channels_[c].outbox;
    if (SharedArray* const array = channels_[c].array.get()) {
      search.data = array->data;
      search.known = (common.list != nullptr ? array->sent : array->agreed).data();
      search.width = array->width;
      search.restarts = array->restarts;
    }
    find_updates(device(), search);
  }
  device().backend().copy(by_channel.data(), headers_.data(),
                          by_channel.size() * sizeof(UpdateHeader));

  std::vector<UpdateHeader> by_peer;
  for (std::size_t peer = 0; peer < peers; ++peer) {
    for (std::size_t c = 0; c < channels_.size(); ++c)
      by_peer.push_back(by_channel[c * peers + peer]);
  }
  const std::vector<UpdateHeader> heard = link_->all_to_all(by_peer);
  for (std::size_t i = 0; i < heard.size(); ++i) {
    channels_[i % channels_.size()].told.push_back(by_peer[i]);
    channels_[i % channels_.size()].heard.push_back(heard[i]);
  }
}

bool Exchange::merge_ghosts(Word* frontier) {
  open_channels([](const SharedArray& array) { return array.merge != nullptr; });
  if (frontier != nullptr) channels_.emplace_back();
  if (channels_.empty()) return false;
  find_and_announce(ghosts_, {.first_ghost = first_ghost_,
                              .frontier = frontier,
                              .pending = pending_.data(),
                              .thinning = 1});

  std::size_t bytes = 0;
  for (UpdateChannel& channel : channels_) {
    channel.inbox = bytes;
    for (const UpdateHeader& updates : channel.heard)
      bytes += updates.count * record_bytes(channel.width());
  }
  make_room(inbox_, bytes);
  std::vector<PeerMessage> outgoing;
  std::vector<PeerMessage> incoming;
  bool told_any = false;
  for (const UpdateChannel& channel : channels_) {
    const std::size_t each = record_bytes(channel.width());
    std::byte* next = inbox_.data() + channel.inbox;
    for (int peer = 0; peer < link_->size(); ++peer) {
      outgoing.push_back({peer, outbox_.data() + channel.outbox + ghosts_.runs[peer].begin * each,
                          channel.told[peer].count * each});
      incoming.push_back({peer, next, channel.heard[peer].count * each});
      next += incoming.back().bytes;
      told_any |= channel.told[peer].count > 0;
    }
  }
  link_->send_receive(device(), outgoing, incoming);

  for (const UpdateChannel& channel : channels_) merge_channel(channel, frontier);
  channels_.clear();
  if (frontier != nullptr && told_any) {
    clear_ghosts(frontier);
    pending_.fill(0);
  }
  return told_any || bytes > 0;
}

/// The CPU takes one part's offers after another's, so that its sums have the same bits each time.
void Exchange::merge_channel(const UpdateChannel& channel, Word* frontier) {
  const SharedArray* const array = channel.array.get();
  const bool all_at_once = array == nullptr || (array->can_race && device().is_cuda());
  GhostContributions contributions{inbox_.data() + channel.inbox,
                                   0,
                                   part_->halo.shared.data(),
                                   array != nullptr ? array->data : nullptr,
                                   frontier,
                                   all_at_once};
  for (const UpdateHeader& updates : channel.heard) {
    contributions.count += updates.count;
    if (contributions.count == 0 || (all_at_once && &updates != &channel.heard.back())) continue;
    if (array != nullptr) {
      array->merge(device(), contributions);
    } else {
      run_halo_kernel(device(), contributions.count, Activate{contributions});
    }
    contributions.records += std::exchange(contributions.count, 0) * record_bytes(channel.width());
  }
}

void Exchange::prepare_refresh() {
  open_channels([](const SharedArray& array) { return array.mirrored; });
  if (channels_.empty()) return;
  // A part with no halo side has no list, which would stand for its ghosts; but it has none of
  // those.
  find_and_announce(shared_, {.list = part_->halo.shared.data(), .thinning = refresh_thinning});
  std::size_t bytes = 0;
  for (UpdateChannel& channel : channels_) {
    channel.inbox = bytes;
    for (int peer = 0; peer < link_->size(); ++peer) {
      if (goes_whole(channel.heard[peer], ghosts_.runs[peer], channel.width())) continue;
      bytes += channel.heard[peer].count * record_bytes(channel.width());
    }
  }
  make_room(inbox_, bytes);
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
  make_room(outbox_, shared_.size() / word_bits * sizeof(Word));
  Word* const gathered = reinterpret_cast<Word*>(outbox_.data());
  run_halo_kernel(device(), shared_.size() / word_bits,
                  GatherBits{bits, part_->halo.shared.data(), gathered});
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
