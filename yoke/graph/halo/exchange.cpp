#include <algorithm>
#include <utility>

#include <yoke/graph/halo/exchange.hpp>
#include <yoke/graph/halo/kernels.hpp>

namespace yoke::graph::detail {
namespace {

bool merges(const SharedArray& array) { return array.merge != nullptr; }
bool is_mirrored(const SharedArray& array) { return array.mirrored; }

}  // namespace

Exchange::Exchange(const Part& part, yoke::detail::Communicator& link, Choice listing)
    : part_(&part),
      link_(&link),
      transfer_(part.halo, link),
      touched_(part, link.device(), listing) {}

void Exchange::share(const std::shared_ptr<SharedArray>& array,
                     std::span<const std::byte> initial) {
  const HaloMap& halo = part_->halo;
  if (array->merge != nullptr) {
    array->agreed = Buffer<std::byte>(device(), halo.ghost_side.size() * array->width);
    if (array->restarts) {
      device().backend().copy(array->agreed.data(),
                              array->data + halo.ghost_starts.front() * array->width,
                              array->agreed.size());
    } else {
      device().backend().fill(array->agreed.data(), halo.ghost_side.size(), initial);
    }
  }
  if (array->mirrored) {
    array->sent = Buffer<std::byte>(device(), halo.shared_side.size() * array->width);
    device().backend().fill(array->sent.data(), halo.shared_side.size(), initial);
  }
  std::erase_if(arrays_, [](const auto& weak) { return weak.expired(); });
  arrays_.push_back(array);
}

std::vector<std::shared_ptr<SharedArray>> Exchange::arrays_where(
    bool (*is_wanted)(const SharedArray&)) const {
  std::vector<std::shared_ptr<SharedArray>> found;
  for (const auto& weak : arrays_) {
    if (auto array = weak.lock(); array && is_wanted(*array)) found.push_back(std::move(array));
  }
  return found;
}

bool Exchange::has_mirrors() const { return !arrays_where(is_mirrored).empty(); }

std::vector<std::shared_ptr<SharedArray>> Exchange::extreme_arrays() const {
  return arrays_where([](const SharedArray& array) { return merges(array) && !array.restarts; });
}

void Exchange::note_writes_aside() const {
  for (const auto& weak : arrays_) {
    if (const auto array = weak.lock()) array->written_aside = true;
  }
}

void Exchange::search_channels(const AcceptedGhosts& accepted) {
  for (const UpdateChannel& channel : transfer_.channels()) {
    const SharedArray* const array = channel.array.get();
    const bool is_anywhere = array != nullptr && array->written_aside;
    HaloScan search = transfer_.scan_for(channel);
    search.accepted = accepted.bits;
    search.pending = pending_.data();
    search.only_accepted =
        array == nullptr || (accepted.are_all && !array->restarts && !is_anywhere);
    if (search.longest_run == 0) continue;
    if (touched_.is_confined() && !is_anywhere) {
      touched_.find_updates(search);
    } else {
      find_updates(device(), search);
    }
  }
}

void Exchange::search_ghosts(const AcceptedGhosts& accepted) {
  auto arrays = arrays_where(merges);
  if (accepted.bits != nullptr) {
    const Offset words = arrays.size() > 1 ? part_->halo.ghost_side.size() / word_bits : 0;
    if (pending_.size() < words) pending_ = Buffer<Word>(device(), words, 0);
    arrays.emplace_back();
  }
  transfer_.open(Flow::to_owners, std::move(arrays));
  search_channels(accepted);
  for (const UpdateChannel& channel : transfer_.channels()) {
    if (channel.array && !channel.array->mirrored) channel.array->written_aside = false;
  }
}

MergeOutcome Exchange::merge_found(const OwnersFrontier& frontier) {
  if (transfer_.channels().empty()) return {};
  MergeOutcome outcome{transfer_.announce(frontier.share, false)};
  if (outcome.all.updates == 0) return outcome;
  transfer_.deliver();
  for (const UpdateChannel& channel : transfer_.channels()) {
    outcome.arrivals += channel.records;
    outcome.told |= std::ranges::any_of(channel.told, &UpdateHeader::count);
  }

  outcome.is_listed = frontier.most_listed > 0 && outcome.arrivals <= frontier.most_listed;
  const bool touches = touched_.has_room_for(outcome.arrivals);
  Arrival* arrivals = nullptr;
  if (outcome.is_listed || touches) {
    make_room(device(), arrivals_, outcome.arrivals * sizeof(Arrival));
    outcome.list = arrivals = reinterpret_cast<Arrival*>(arrivals_.data());
  }
  for (const UpdateChannel& channel : transfer_.channels()) {
    merge_channel(channel, outcome.is_listed ? nullptr : frontier.bits, arrivals);
    if (arrivals != nullptr) arrivals += channel.records;
  }
  transfer_.close();
  if (touches) touched_.add(outcome.list, outcome.arrivals);
  return outcome;
}

/// The CPU takes one part's offers after another's, so that its sums have the same bits each time.
void Exchange::merge_channel(const UpdateChannel& channel, Word* frontier, Arrival* arrivals) {
  const SharedArray* const array = channel.array.get();
  const bool all_at_once = array == nullptr || (array->can_race && device().is_cuda());
  GhostContributions contributions{.records = channel.inbox,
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

void Exchange::prepare_refresh(bool holds_back) {
  transfer_.open(Flow::to_ghosts, arrays_where(is_mirrored));
  search_channels({});
  for (const UpdateChannel& channel : transfer_.channels()) channel.array->written_aside = false;
  touched_.release();
  if (!transfer_.channels().empty()) transfer_.announce({}, holds_back);
}

void Exchange::refresh() {
  transfer_.deliver();
  for (const UpdateChannel& channel : transfer_.channels()) {
    SharedArray& array = *channel.array;
    std::byte* const ghosts = array.data + part_->halo.ghost_starts.front() * array.width;
    run_halo_kernel(device(), channel.records,
                    Refresh{channel.inbox, ghosts, array.agreed.data(), array.width});
    if (!channel.has_segments) continue;
    device().backend().copy(array.agreed.data(), ghosts, array.agreed.size());
  }
  transfer_.close();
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
