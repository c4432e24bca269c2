#include <algorithm>
#include <cmath>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/geo/vecchia/terms.hpp>

namespace yoke::geo::detail {
namespace {

/// A copy on a GPU, and the values themselves on the host, which must then outlive it.
template <class T>
Buffer<T> readable_on(const Device& device, std::span<const T> values) {
  if (device.is_cuda()) return {device, values};
  return Buffer<T>::borrow(device, const_cast<T*>(values.data()), values.size());
}

/// The middle of a block.
table::Site mean_of(std::span<const table::Site> parts) {
  table::Site mean;
  for (const auto axis : {&table::Site::x, &table::Site::y, &table::Site::z, &table::Site::t}) {
    for (const table::Site& part : parts) mean.*axis += part.*axis;
    mean.*axis /= static_cast<double>(parts.size());
  }
  return mean;
}

}  // namespace

TermSums& TermSums::operator+=(const TermSums& other) {
  sums.resize(other.sums.size());
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += other.sums[i];
  singular = std::min(singular, other.singular);
  return *this;
}

Terms::Terms(const Device& device, const Ordering& ordering)
    : device_(device),
      ordering_(&ordering),
      sites_(readable_on(device, ordering.sites.span())),
      points_(readable_on(device, ordering.tree.points())),
      boxes_(readable_on(device, ordering.tree.boxes())),
      ranks_(readable_on(device, std::span(ordering.ranks))),
      least_ranks_(readable_on(device, std::span(ordering.least_ranks))) {}

TreeView Terms::tree() const {
  return {ordering_->tree.shape(), points_.data(), boxes_.data(), ranks_.data(),
          least_ranks_.data()};
}

void Terms::search(const NeighborSearch& job) const {
  if (job.count == 0 || job.neighbors == 0) return;
#if YOKE_HAS_CUDA
  if (device_.is_cuda()) return find_neighbors_on_gpu(device_, job);
#endif
  const yoke::detail::Blocks blocks{job.count, 256};
  yoke::detail::for_each_task(device_, blocks.count(), [&](std::size_t block) {
    std::vector<std::uint64_t> keys(job.neighbors);
    for (std::size_t i = blocks.begin(block); i < blocks.end(block); ++i) {
      find_neighbors(job, static_cast<std::uint32_t>(i), keys.data(), 1);
    }
  });
}

void Terms::run(const TermBatch& batch, const table::Lookup& lookup,
                Buffer<double>& partial_sums) const {
#if YOKE_HAS_CUDA
  if (device_.is_cuda()) return add_terms_on_gpu(device_, batch, lookup, partial_sums);
#endif
  add_terms_on_cpu(device_, batch, lookup, partial_sums);
}

void Terms::condition(std::uint32_t first, std::uint32_t end, int neighbors,
                      std::span<const std::int32_t> lists) {
  first_ = first;
  end_ = end;
  neighbors_ = neighbors;
  const std::size_t size = std::size_t{end - first} * neighbors;
  lists_ = {};
  if (!lists.empty()) {
    lists_ = Buffer<std::int32_t>(device_, lists.subspan(std::size_t{first} * neighbors, size));
    return;
  }
  lists_ = Buffer<std::int32_t>(device_, size);
  search({tree(), points_.data() + first, ranks_.data() + first, -1, end - first, neighbors,
          lists_.data()});
}

void Terms::set_design(std::span<const double> design) { design_ = readable_on(device_, design); }

void Terms::begin_pass(const TermModel& model) {
  next_ = first_;
  lookup_ = model.lookup;
  layout_ = {static_cast<int>(design_.size() / sites_.size()),
             static_cast<int>(model.tangents.size())};
  coefficients_ = Buffer<double>(device_, model.coefficients);
  tangents_ = Buffer<table::Tangent>(device_, model.tangents);
  partial_sums_ = {};
  singular_ = Buffer<std::uint32_t>(device_, 1, UINT32_MAX);
}

std::uint32_t Terms::start_part() {
  // About a tenth of a second's work, whatever the number of neighbours.
  const double entries = device_.is_cuda() ? 4e9 : 6e7;
  const double most = std::max(entries / std::pow(std::max(neighbors_, 30), 2), 256.0);
  const std::uint32_t count = std::min(end_ - next_, static_cast<std::uint32_t>(most));
  if (count == 0) return 0;
  run({.sites = sites_.data(),
       .targets = sites_.data() + next_,
       .count = count,
       .neighbor_lists = lists_.data() + std::size_t{next_ - first_} * neighbors_,
       .neighbors = neighbors_,
       .coefficients = coefficients_.data(),
       .design = design_.data(),
       .target_design = design_.data() + std::size_t{next_} * layout_.columns,
       .tangents = tangents_.data(),
       .layout = layout_,
       .singular = singular_.data(),
       .first = next_},
      lookup_, partial_sums_);
  next_ += count;
  return count;
}

TermSums Terms::end_pass() const {
  TermSums total{std::vector<double>(layout_.size()), singular_.get(0)};
  const std::vector<double> parts = partial_sums_.to_vector();
  for (std::size_t list = 0; list < parts.size(); list += total.sums.size()) {
    for (std::size_t i = 0; i < total.sums.size(); ++i) total.sums[i] += parts[list + i];
  }
  return total;
}

std::size_t Terms::batch_size(int neighbors) const {
  return (std::size_t{1} << (device_.is_cuda() ? 23 : 20)) / std::max(neighbors, 16);
}

Buffer<std::int32_t> Terms::find(std::span<const table::Site> targets, std::size_t support,
                                 int neighbors, const Candidates& candidates) const {
  const Device host = device_.host();
  const auto count = static_cast<std::uint32_t>(targets.size() / support);
  std::vector<GridPoint> centres(count);
  yoke::detail::for_each_index(host, count, [&](std::size_t i) {
    centres[i] = ordering_->tree.point_of(mean_of(targets.subspan(i * support, support)));
  });
  const Buffer queries = readable_on<GridPoint>(device_, centres);
  const Buffer limits = readable_on(device_, candidates.below_rank);
  Buffer<std::int32_t> lists(device_, std::size_t{count} * neighbors);
  search({tree(), queries.data(), limits.empty() ? nullptr : limits.data(),
          candidates.first_position, count, neighbors, lists.data()});
  return lists;
}

KrigingWeights Terms::weigh(const CovarianceTable& covariance, std::span<const table::Site> targets,
                            std::size_t support, int neighbors,
                            const Candidates& candidates) const {
  const Device host = device_.host();
  const auto count = static_cast<std::uint32_t>(targets.size() / support);
  Buffer<std::int32_t> lists = find(targets, support, neighbors, candidates);
  const Buffer sites = readable_on(device_, targets);
  const Buffer coefficients = readable_on<double>(device_, covariance.coefficients());
  Buffer<double> weights(device_, std::size_t{count} * (neighbors + 1));
  Buffer<std::uint32_t> singular(device_, 1, UINT32_MAX);
  Buffer<double> no_sums;
  run({.sites = sites_.data(),
       .targets = sites.data(),
       .support = static_cast<int>(support),
       .count = count,
       .neighbor_lists = lists.data(),
       .neighbors = neighbors,
       .coefficients = coefficients.data(),
       .weights = weights.data(),
       .singular = singular.data()},
      covariance.lookup(), no_sums);
  KrigingWeights result{neighbors, std::move(lists).move_to(host),
                        std::move(weights).move_to(host)};
  if (const std::size_t target = singular.get(0); target != UINT32_MAX) {
    result.singular = result.positions.get(target * neighbors);
  }
  return result;
}

}  // namespace yoke::geo::detail
