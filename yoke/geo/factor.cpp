#include <algorithm>
#include <numeric>
#include <utility>

#include <yoke/geo/factor.hpp>
#include <yoke/geo/ranks/survey.hpp>
#include <yoke/geo/stiffness.hpp>

namespace yoke::geo::detail {
namespace {

double mean(std::span<const double> numbers) {
  return std::reduce(numbers.begin(), numbers.end()) / static_cast<double>(numbers.size());
}

}  // namespace

Factor::Factor(const Sites& sites, const Demand& demand, const Execution& execution,
               const Device& device)
    : sites_(sites),
      host_(device.host()),
      precision_(execution.precision),
      accuracy_(execution.accuracy),
      team_(execution.ranks ? execution.ranks->team()
                            : std::make_shared<Team>(device, execution.more_gpus)),
      number_(team_->number_matrix()) {
  lead(Verb::open, [&] {
    triangle_ = std::make_unique<Triangle>(*team_, number_, sites.points,
                                           arrange(*team_, demand, execution, device));
  });
}

Factor::~Factor() {
  try {
    lead(Verb::close, [] {});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the ranks are gone already.
  }
}

Factor::Result Factor::compute(const Parameters& parameters, std::span<const double> design) {
  if (correlation_) {
    correlation_->change(parameters);
  } else {
    correlation_.emplace(parameters);
  }
  // Rounding might let the factorisation get past a repeated place.
  if (correlation_->lookup().field_share == 1) {
    const auto repeat = std::ranges::adjacent_find(sites_.points);
    if (repeat != sites_.points.end()) return {.singular_at = repeat + 1 - sites_.points.begin()};
  }

  Triangle::Request request{correlation_->lookup(),
                            correlation_->coefficients(),
                            stiffness_by_row(),
                            {design.begin(), design.end()}};
  Result result = attempt(request);
  if (result.singular_at && !request.stiffness.empty()) {
    ++precision_raised_;
    request.stiffness.clear();
    result = attempt(request);
  }
  return result;
}

/// Empty unless mixed precision is wanted, and can be had.
std::vector<double> Factor::stiffness_by_row() {
  const yoke::detail::Blocks& blocks = triangle_->blocks();
  if (precision_ == Precision::full || blocks.count() == 1) return {};
  const std::vector<double> by_site = stiffness_of(sites_, *correlation_, host_);
  if (!Rounding::can_pack(accuracy_, sites_.size(), mean(by_site))) {
    ++precision_raised_;
    return {};
  }
  std::vector<double> by_row(blocks.count());
  for (std::size_t i = 0; i < by_row.size(); ++i) {
    by_row[i] = mean({by_site.data() + blocks.begin(i), by_site.data() + blocks.end(i)});
  }
  return by_row;
}

Factor::Result Factor::attempt(const Triangle::Request& request) {
  Result result;
  lead(Verb::factorise, [&] { result = triangle_->factorise(request); });
  return result;
}

std::vector<double> Factor::multiply(std::vector<double> numbers) {
  lead(Verb::multiply, [&] { numbers = triangle_->multiply(std::move(numbers)); });
  return numbers;
}

void Factor::krige(const Sites& places, const Triangle::BatchReader& read) {
  lead(Verb::krige, [&] { triangle_->krige(places.points, read); });
}

Effort Factor::take_effort() {
  Effort effort;
  lead(Verb::account, [&] { effort = triangle_->take_effort(); });
  effort.precision_raised = std::exchange(precision_raised_, 0);
  return effort;
}

}  // namespace yoke::geo::detail
