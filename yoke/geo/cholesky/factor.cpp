#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <yoke/geo/cholesky/factor.hpp>
#include <yoke/geo/cholesky/precision_diagonal.hpp>
#include <yoke/geo/ranks/probe.hpp>
#include <yoke/geo/solver/singular.hpp>

namespace yoke::geo::detail {
namespace {

double mean(std::span<const double> numbers) {
  return std::reduce(numbers.begin(), numbers.end()) / static_cast<double>(numbers.size());
}

/// Calls `read(place, weighted, squares)` for each row of each batch's sums.
template <class Read>
TiledCholesky::BatchReader by_row(Read read) {
  return [read](std::size_t first, std::size_t end, const TileView& sums) {
    std::vector<double> weighted(sums.columns - 1);
    for (std::size_t place = first; place < end; ++place) {
      const auto i = static_cast<int>(place - first);
      for (int j = 0; j < sums.columns - 1; ++j) weighted[j] = -*sums.at(i, j);
      read(place, weighted, *sums.at(i, sums.columns - 1));
    }
  };
}

}  // namespace

CholeskySolver::CholeskySolver(const std::function<std::vector<table::Site>()>& make_sites,
                               const ProblemSize& problem, const Execution& execution,
                               const Device& device)
    : host_(device.host()),
      precision_(execution.precision),
      accuracy_(execution.accuracy),
      rank_group_(rank_group_for(execution, device)),
      number_(rank_group_->number_matrix()) {
  run_on_all(CommandKind::open, [&] {
    cholesky_ = std::make_unique<TiledCholesky>(
        *rank_group_, number_, make_sites, assign_work(*rank_group_, problem, execution, device));
  });
}

CholeskySolver::~CholeskySolver() { rank_group_->close(number_); }

Solver::Factorisation CholeskySolver::factorise(const CovarianceTable& covariance) {
  const std::vector<table::Site>& sites = cholesky_->sites();
  if (const auto repeat = noiseless_repeat(sites, covariance)) return {.singular_at = repeat};

  TiledCholesky::FactorRequest request{covariance.lookup(),
                                       covariance.coefficients(),
                                       precision_diagonal_by_row(covariance),
                                       {design_.begin(), design_.end()}};
  const std::size_t columns = design_.size() / sites.size();
  double log_variances = 0;
  deviations_.resize(sites.size());
  for (std::size_t i = 0; i < sites.size(); ++i) {
    deviations_[i] = std::sqrt(covariance.variance_of(sites[i]));
    if (deviations_[i] == 1) continue;
    log_variances += 2 * std::log(deviations_[i]);
    for (std::size_t j = 0; j < columns; ++j) request.design[i * columns + j] /= deviations_[i];
  }
  Factorisation result = attempt(request);
  if (result.singular_at && !request.precision_diagonal.empty()) {
    ++precision_raised_;
    request.precision_diagonal.clear();
    result = attempt(request);
  }
  result.log_determinant += log_variances;
  return result;
}

/// Empty unless mixed precision is wanted, and can be had.
std::vector<double> CholeskySolver::precision_diagonal_by_row(const CovarianceTable& covariance) {
  const yoke::detail::Blocks& blocks = cholesky_->blocks();
  if (precision_ == Precision::full || blocks.count() == 1) return {};
  const std::vector<double> by_site = precision_diagonal_of(cholesky_->sites(), covariance, host_);
  if (!Rounding::can_pack(accuracy_, by_site.size(), mean(by_site))) {
    ++precision_raised_;
    return {};
  }
  std::vector<double> means(blocks.count());
  for (std::size_t i = 0; i < means.size(); ++i) {
    means[i] = mean({by_site.data() + blocks.begin(i), by_site.data() + blocks.end(i)});
  }
  return means;
}

Solver::Factorisation CholeskySolver::attempt(const TiledCholesky::FactorRequest& request) {
  Factorisation result;
  run_on_all(CommandKind::factorise, [&] { result = cholesky_->factorise(request); });
  return result;
}

std::vector<double> CholeskySolver::multiply(std::vector<double> numbers, std::size_t columns) {
  run_on_all(CommandKind::multiply,
             [&] { numbers = cholesky_->multiply(std::move(numbers), columns); });
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] *= deviations_[i / columns];
  return numbers;
}

void CholeskySolver::krige(const CovarianceTable& covariance, const Targets& targets,
                           const TargetReader& read) {
  const auto unscale = [&](std::size_t target, std::vector<double>& weighted, double explained) {
    const double variance = covariance.variance_of(targets.sites[target * targets.support]);
    for (double& entry : weighted) entry *= std::sqrt(variance);
    read(target, weighted, explained * variance);
  };
  run_on_all(CommandKind::krige,
             [&] { cholesky_->krige(targets.sites, targets.support, by_row(unscale)); });
}

/// Dubrule, "Cross validation of kriging in a unique neighborhood", Mathematical Geology 15, 1983.
void CholeskySolver::leave_one_out(const CovarianceTable& /*covariance*/,
                                   const InnovationReader& read) {
  const auto unscale = [&](std::size_t site, std::vector<double>& solved, double precision) {
    for (double& entry : solved) entry *= deviations_[site] / precision;
    read(site, solved, deviations_[site] * deviations_[site] / precision);
  };
  run_on_all(CommandKind::invert, [&] { cholesky_->invert(by_row(unscale)); });
}

Effort CholeskySolver::take_effort() {
  Effort effort;
  run_on_all(CommandKind::gather_effort, [&] { effort = cholesky_->take_effort(); });
  effort.precision_raised = std::exchange(precision_raised_, 0);
  return effort;
}

double CholeskySolver::expected_seconds() const {
  const Engine& engine = cholesky_->engine();
  if (const auto& plan = engine.execution().plan) return plan->predicted_seconds;
  const WorkerSet& workers = engine.layout().worker_set;
  double flops = workers.cpu_workers * cpu_core_flops();
  for (const WorkerSet::Gpu& gpu : workers.gpus) flops += gpu.flops;
  return std::pow(static_cast<double>(cholesky_->sites().size()), 3) / 3 / flops;
}

}  // namespace yoke::geo::detail
