#include <algorithm>
#include <numeric>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/geo/runtime/layout.hpp>
#include <yoke/geo/vecchia/distributed_terms.hpp>

namespace yoke::geo::detail {
namespace {

/// The terms gain nothing from tensor cores, and a core's vectors suit them better than a warp
/// does.
double speed_of(const Device& device) {
  return device.is_cuda() ? facts_of(device).flops / 10 : device.threads() * cpu_core_flops();
}

}  // namespace

DistributedTerms::DistributedTerms(RankGroup& rank_group, std::vector<table::Site> sites,
                                   const Device& device, const std::vector<Device>& more_gpus)
    : rank_group_(rank_group),
      host_(device.host()),
      devices_(distinct_gpus(device, more_gpus)),
      sites_(std::move(sites)) {
  if (devices_.empty()) devices_.push_back(device);
  rank_group.broadcast(sites_);
  std::vector<double> own(devices_.size());
  std::ranges::transform(devices_, own.begin(), speed_of);
  std::vector<double> sums{0};
  std::vector<std::size_t> firsts;
  for (const auto& [speeds] : rank_group.gather(own)) {
    firsts.push_back(sums.size() - 1);
    for (const double speed : speeds) sums.push_back(sums.back() + speed);
  }
  rank_group.broadcast(sums, firsts);
  for (const double sum : std::span(sums).subspan(firsts[rank_group.rank()], own.size() + 1)) {
    bounds_.push_back(
        static_cast<std::uint32_t>(sum / sums.back() * static_cast<double>(sites_.size())));
  }
}

/// What fails to be made is not taken for made by the next pass.
void DistributedTerms::prepare(PassRequest& request) {
  if (!request.design.empty()) {
    design_ = std::move(request.design);
    ordered_design_.clear();
  }
  if (metric_ != request.metric) {
    metric_.reset();
    neighbors_.reset();
    ordered_design_.clear();
    terms_.clear();
    ordering_.reset();
    ordering_ = std::make_unique<Ordering>(sites_, request.metric, host_);
    for (const Device& device : devices_) terms_.emplace_back(device, *ordering_);
    metric_ = request.metric;
  }
  if (neighbors_ != request.neighbors) {
    neighbors_.reset();
    condition(request.neighbors, request.lists);
    neighbors_ = request.neighbors;
  }
  if (!ordered_design_.empty()) return;
  const std::size_t columns = design_.size() / sites_.size();
  std::vector<double> ordered(design_.size());
  yoke::detail::for_each_index(host_, sites_.size(), [&](std::size_t i) {
    std::copy_n(&design_[ordering_->tree.order()[i] * columns], columns, &ordered[i * columns]);
  });
  for (Terms& terms : terms_) terms.set_design(ordered);
  ordered_design_ = std::move(ordered);
}

void DistributedTerms::condition(int neighbors, std::span<const std::int32_t> lists_by_site) {
  std::vector<std::int32_t> lists(lists_by_site.size());
  if (!lists.empty()) {
    const std::vector<std::uint32_t>& order = ordering_->tree.order();
    std::vector<std::int32_t> positions(order.size());
    for (std::size_t i = 0; i < order.size(); ++i)
      positions[order[i]] = static_cast<std::int32_t>(i);
    for (std::size_t i = 0; i < lists.size(); ++i) {
      const std::int32_t site =
          lists_by_site[std::size_t{order[i / neighbors]} * neighbors + i % neighbors];
      lists[i] = site < 0 ? site : positions[site];
    }
  }
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    terms_[i].condition(bounds_[i], bounds_[i + 1], neighbors, lists);
  }
}

TermSums DistributedTerms::sum(PassRequest request, const ProgressCallback& progress) {
  TermModel& model = request.model;
  rank_group_.broadcast(model.lookup, model.coefficients, model.tangents, request.metric,
                        request.neighbors, request.lists, request.design);
  prepare(request);

  for (Terms& terms : terms_) terms.begin_pass(model);
  const std::uint64_t total = bounds_.back() - bounds_.front();
  for (std::uint64_t started = 0; started < total;) {
    for (const Terms& terms : terms_) terms.device().synchronize();
    yoke::detail::report(progress, {"terms", started, total});
    for (Terms& terms : terms_) started += terms.start_part();
  }
  TermSums own;
  for (const Terms& terms : terms_) own += terms.end_pass();
  if (own.singular != UINT32_MAX) own.singular = ordering_->tree.order()[own.singular];
  yoke::detail::report(progress, {"terms", total, total});

  TermSums all;
  for (const auto& [sums, singular] : rank_group_.gather(own.sums, own.singular)) {
    all += {sums, singular};
  }
  return all;
}

}  // namespace yoke::geo::detail
