#include <algorithm>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/geo/vecchia/sequential.hpp>
#include <yoke/geo/vecchia/vecchia_solver.hpp>

namespace yoke::geo::detail {

void krige_in_sequence(std::span<const table::Site> sites, std::size_t given,
                       const CovarianceTable& covariance, std::size_t neighbors,
                       std::span<double> rows, const SequentialStep& step, const Device& device,
                       const ProgressCallback& progress) {
  const std::size_t columns = rows.size() / sites.size();
  const Ordering ordering(sites, covariance.main_metric(), device.host(), given);
  const std::vector<std::uint32_t>& order = ordering.tree.order();
  std::vector<std::uint32_t> by_rank(sites.size() - given);
  for (std::uint32_t i = 0; i < sites.size(); ++i) {
    if (order[i] >= given) by_rank[ordering.ranks[i] - given] = i;
  }

  const Terms terms(device, ordering);
  for (std::size_t begin = 0, end = 0; begin < by_rank.size(); begin = end) {
    yoke::detail::report(progress, {"places", begin, by_rank.size()});
    std::size_t wanted = most_neighbors(neighbors);
    for (end = 256; end <= begin; end *= 4) wanted = std::max(wanted / 2, neighbors);
    const auto count = static_cast<int>(std::min(wanted, sites.size() - 1));
    end = std::min({end, begin + terms.batch_size(count), by_rank.size()});
    // A batch is weighed in the order of the tree, which keeps neighbours in the caches.
    const std::span positions(by_rank.data() + begin, by_rank.data() + end);
    std::ranges::sort(positions);
    std::vector<table::Site> targets;
    std::vector<std::uint32_t> ranks;
    std::vector<std::uint32_t> turns(positions.size());
    for (const std::uint32_t position : positions) {
      turns[ordering.ranks[position] - given - begin] = static_cast<std::uint32_t>(ranks.size());
      targets.push_back(ordering.sites.data()[position]);
      ranks.push_back(ordering.ranks[position]);
    }
    KrigingWeights weights = terms.weigh(covariance, targets, 1, count, {.below_rank = ranks});
    if (weights.singular) throw SingularNeighbors(order[*weights.singular]);
    std::int32_t* const lists = weights.positions.data();
    yoke::detail::for_each_index(device.host(), weights.positions.size(), [&](std::size_t i) {
      if (lists[i] >= 0) lists[i] = static_cast<std::int32_t>(order[lists[i]]);
    });

    for (const std::uint32_t i : turns) {
      const std::size_t site = order[positions[i]];
      const std::span row = rows.subspan(site * columns, columns);
      std::ranges::fill(row, 0);
      const double explained = weights.for_each(i, [&](std::size_t other, double weight) {
        for (std::size_t j = 0; j < columns; ++j) row[j] += weight * rows[other * columns + j];
      });
      step(site, row, explained);
    }
  }
}

}  // namespace yoke::geo::detail
