#include <algorithm>
#include <limits>
#include <span>
#include <utility>

#include <yoke/graph/halo/kernels.hpp>
#include <yoke/graph/halo/touched.hpp>

namespace yoke::graph::detail {
namespace {

/// The members and arcs that can be listed in the time that a search of the whole halo takes.
Offset worth_listing(const Part& part, const Device& device, Choice listing) {
  if (listing == Choice::off) return 0;
  if (listing == Choice::on) return std::numeric_limits<Offset>::max();
  const Offset halo = part.with_ghosts() - part.owned;
  // A GPU searches a small halo in less time than it takes to start the kernels that list.
  if (device.is_cuda()) return halo > (1 << 20) ? halo / 512 : 0;
  return halo / 32 / device.threads();
}

}  // namespace

TouchedList::TouchedList(const Part& part, Device device, Choice listing)
    : part_(&part), device_(std::move(device)), most_work_(worth_listing(part, device_, listing)) {}

void TouchedList::confine(const StepReach& reach, bool with_owned) {
  const Members& members = reach.members;
  work_ = members.counts.vertices;
  if (reach.lists.offsets != nullptr) {
    work_ += members.starts != nullptr ? members.counts.edges : work_ * reach.lists.max_degree;
  }
  reach_ = reach;
  with_owned_ = with_owned;
  is_confined_ = work_ < most_work_;
}

bool TouchedList::has_room_for(Offset arrivals) {
  if (!is_confined_ || !with_owned_) return false;
  is_confined_ = work_ + arrivals < most_work_;
  return is_confined_;
}

TouchedVertices TouchedList::listed() {
  if (marks_.empty()) {
    marks_ = Buffer<Word>(device_, part_->with_ghosts() / word_bits + 1, 0);
    list_ = Buffer<Vertex>(device_, std::min<Offset>(most_work_, part_->with_ghosts()));
  }
  const TouchedVertices touched{list_.data(), marks_.data(), marks_.data() + 1,
                                with_owned_ ? 0 : part_->owned};
  if (std::exchange(is_listed_, true)) return touched;
  const Offset grain = device_.is_cuda() ? 1 : 16;
  run_halo_kernel(device_, (work_ + grain - 1) / grain,
                  TouchNeighbourhoods{touched, reach_.members, reach_.lists, grain});
  return touched;
}

void TouchedList::add(const Arrival* arrivals, Offset count) {
  run_halo_kernel(device_, count, TouchArrivals{listed(), arrivals});
  work_ += count;
}

void TouchedList::find_updates(const HaloScan& search) {
  if (work_ == 0) return;
  const TellListed tell{listed(), search};
  run_halo_kernel(device_, std::min(work_, list_.size()) * tell.calls_each(), tell);
}

void TouchedList::release() {
  is_confined_ = false;
  if (!is_listed_) return;
  run_halo_kernel(device_, std::min(work_, list_.size()), Untouch{listed()});
  const Word none = 0;
  device_.backend().fill(marks_.data(), 1, std::as_bytes(std::span(&none, 1)));
  is_listed_ = false;
}

}  // namespace yoke::graph::detail
