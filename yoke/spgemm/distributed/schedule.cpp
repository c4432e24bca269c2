#include <algorithm>
#include <numeric>
#include <utility>

#include <yoke/spgemm/distributed/row_measures.hpp>
#include <yoke/spgemm/distributed/schedule.hpp>

namespace yoke::spgemm::detail {
namespace {

/// Rows of A are not worth moving to spare a part this fraction of its work.
constexpr double tolerated_excess = 0.04;

/// `whole * share / shares`, which does not wrap.
Offset fraction(Offset whole, Offset share, Offset shares) {
  return whole / shares * share + whole % shares * share / shares;
}

/// The weight before each part's share, and after the last, given the weights that the parts hold.
std::vector<Offset> share_bounds(const std::vector<Offset>& held) {
  const std::size_t parts = held.size();
  std::vector<Offset> bounds(parts + 1);
  std::partial_sum(held.begin(), held.end(), bounds.begin() + 1);
  const Offset total = bounds.back();
  const double mean = static_cast<double>(total) / static_cast<double>(parts);
  if (static_cast<double>(std::ranges::max(held)) > (1 + tolerated_excess) * mean) {
    for (std::size_t part = 0; part < parts; ++part) bounds[part] = fraction(total, part, parts);
  }
  return bounds;
}

}  // namespace

RowSchedule::RowSchedule(const Buffer<Offset>& weights, Index first_row, Offset heaviest,
                         RowDistribution distribution, Communicator& link)
    : distribution_(distribution), parts_(link.size()) {
  const Offset own = weights.get(weights.size() - 1);
  const std::vector<Offset> held = link.all_gather(own);
  const Offset start = std::reduce(held.begin(), held.begin() + link.rank());
  const Index rows = link.all_gather(first_row + static_cast<Index>(weights.size() - 1)).back();
  const std::vector<Offset> bounds = share_bounds(held);
  rounds_ = std::min<Offset>(bounds.back() / parts_ / std::max<Offset>(heaviest, 1), rows) + 1;

  // Each part finds the cuts that fall among its rows.
  std::vector<Offset> own_cuts;
  for (std::size_t part = 0; part < parts_; ++part) {
    for (std::size_t round = 0; round < rounds_; ++round) {
      const Offset cut = bounds[part] + fraction(bounds[part + 1] - bounds[part], round, rounds_);
      if (cut >= start && cut < start + own) own_cuts.push_back(cut - start);
    }
  }
  std::vector<Index> found;
  for (const Offset row : lower_bounds(link.device(), weights, own_cuts)) {
    found.push_back(first_row + static_cast<Index>(row));
  }
  for (const std::vector<Index>& cuts : link.all_to_all_v(std::vector(parts_, found))) {
    cuts_.insert(cuts_.end(), cuts.begin(), cuts.end());
  }
  cuts_.resize(parts_ * rounds_ + 1, rows);
}

std::vector<RowRange> RowSchedule::batches_of(std::size_t round) const {
  std::vector<RowRange> batches(parts_);
  for (std::size_t part = 0; part < parts_; ++part) {
    const std::size_t batch =
        distribution_ == RowDistribution::block ? part * rounds_ + round : round * parts_ + part;
    batches[part] = {cuts_[batch], cuts_[batch + 1]};
  }
  return batches;
}

}  // namespace yoke::spgemm::detail
