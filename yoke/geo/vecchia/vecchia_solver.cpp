#include <algorithm>

#include <fmt/format.h>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/geo/solver/singular.hpp>
#include <yoke/geo/vecchia/vecchia_solver.hpp>

namespace yoke::geo::detail {

void check_vecchia_size(std::size_t sites, std::size_t columns, std::size_t neighbors,
                        const Device& device) {
  if (neighbors > max_neighbors) {
    throw InputError(
        fmt::format("there can be at most {} neighbours, not {}", max_neighbors, neighbors));
  }
  constexpr std::size_t max_sites = 1'000'000'000;
  if (sites > max_sites) {
    throw InputError(
        fmt::format("Vecchia's approximation takes at most {} points, not {}", max_sites, sites));
  }
  // Each site with its place in the tree and its row of the design. The host has them twice.
  const std::size_t ordered = sites * (sizeof(table::Site) + 32 + columns * sizeof(double));
  const std::size_t lists = sites * std::min(neighbors, sites) * sizeof(std::int32_t);
  device.host().memory().require(2 * ordered + (device.is_cuda() ? 0 : lists));
  if (device.is_cuda()) device.memory().require(ordered);
}

VecchiaSolver::VecchiaSolver(std::vector<table::Site> sites, const Execution& execution,
                             const Device& device)
    : host_(device.host()),
      progress_(execution.progress),
      given_neighbors_(execution.neighbors),
      neighbors_(execution.neighbors > 0 ? execution.neighbors : likelihood_neighbors),
      rank_group_(rank_group_for(execution, device)),
      number_(rank_group_->number_matrix()) {
  rank_group_->run_on_all({CommandKind::open_terms, number_}, [&] {
    terms_ = std::make_unique<DistributedTerms>(*rank_group_, std::move(sites), device,
                                                execution.more_gpus);
  });
}

VecchiaSolver::~VecchiaSolver() { rank_group_->close(number_); }

void VecchiaSolver::set_conditioning_sets(const std::vector<std::vector<std::size_t>>& sets) {
  neighbors_ = 0;
  for (const std::vector<std::size_t>& set : sets) neighbors_ = std::max(neighbors_, set.size());
  lists_.assign(sets.size() * neighbors_, -1);
  for (std::size_t site = 0; site < sets.size(); ++site) {
    std::ranges::transform(sets[site], lists_.data() + site * neighbors_,
                           [](std::size_t other) { return static_cast<std::int32_t>(other); });
  }
}

void VecchiaSolver::set_design(std::span<const double> by_site) {
  design_ = by_site;
  has_sent_design_ = false;
}

Solver::Factorisation VecchiaSolver::factorise(const CovarianceTable& covariance) {
  return differentiate(covariance, {}).at;
}

VecchiaSolver::Derivatives VecchiaSolver::differentiate(
    const CovarianceTable& covariance, std::span<const CovarianceTable::Direction> directions) {
  const std::vector<table::Site>& sites = terms_->sites();
  if (const auto repeat = noiseless_repeat(sites, covariance)) return {{.singular_at = repeat}};
  if (!metric_) set_metric(covariance.main_metric());
  last_neighbors_ = std::min(neighbors_, sites.size() - 1);
  auto [tangents, coefficients] = covariance.along(directions);
  DistributedTerms::PassRequest request{
      {covariance.lookup(), std::move(coefficients), std::move(tangents)},
      *metric_,
      static_cast<int>(last_neighbors_),
      lists_};
  if (!has_sent_design_) request.design.assign(design_.begin(), design_.end());
  TermSums total;
  rank_group_->run_on_all({CommandKind::sum_terms, number_},
                          [&] { total = terms_->sum(std::move(request), progress_); });
  has_sent_design_ = true;
  if (total.singular != UINT32_MAX) return {{.singular_at = total.singular}};

  const SumLayout layout{static_cast<int>(design_.size() / sites.size()),
                         static_cast<int>(directions.size())};
  const double* const sums = total.sums.data();
  Derivatives result{{.log_determinant = sums[SumLayout::log_determinant],
                      .gram = {sums + layout.gram(0), sums + layout.trace(0)}}};
  for (int p = 0; p < layout.tangents; ++p) {
    result.log_determinant.push_back(sums[layout.trace(p)]);
    std::vector<double>& gram = result.gram.emplace_back();
    for (int i = 0; i < layout.columns; ++i) {
      for (int j = 0; j < layout.columns; ++j) {
        gram.push_back(-sums[layout.cross(p, i * layout.columns + j)] -
                       sums[layout.cross(p, j * layout.columns + i)]);
      }
    }
    std::vector<double>& row = result.information.emplace_back();
    for (int q = 0; q < layout.tangents; ++q) {
      row.push_back(sums[layout.information(std::max(p, q) * layout.tangents + std::min(p, q))]);
    }
  }
  return result;
}

int VecchiaSolver::neighbors_to_predict() const {
  const std::size_t wanted =
      given_neighbors_ > 0 ? given_neighbors_ : std::max(neighbors_, prediction_neighbors);
  return static_cast<int>(std::min(wanted, terms_->sites().size()));
}

void VecchiaSolver::krige_locally(const CovarianceTable& covariance,
                                  std::span<const table::Site> targets, std::size_t support,
                                  bool are_sites, const TargetReader& read) {
  const Terms& terms = terms_->first_terms();
  const std::span design = terms_->design_by_position();
  const std::size_t columns = design.size() / terms_->sites().size();
  const int neighbors = neighbors_to_predict();
  last_neighbors_ = neighbors;
  const yoke::detail::Blocks batches{targets.size() / support, terms.batch_size(neighbors)};
  for (std::size_t batch = 0; batch < batches.count(); ++batch) {
    const std::size_t first = batches.begin(batch);
    const yoke::detail::Blocks blocks{batches.end(batch) - first, 256};
    yoke::detail::report(progress_, {"places", first, batches.size});
    const KrigingWeights weights = terms.weigh(
        covariance, targets.subspan(first * support, blocks.size * support), support, neighbors,
        {.first_position = are_sites ? static_cast<std::int64_t>(first) : -1});
    if (weights.singular)
      throw SingularNeighbors(terms_->ordering().tree.order()[*weights.singular]);
    yoke::detail::for_each_task(host_, blocks.count(), [&](std::size_t block) {
      std::vector<double> weighted(columns);
      for (std::size_t i = blocks.begin(block); i < blocks.end(block); ++i) {
        std::ranges::fill(weighted, 0);
        const double explained = weights.for_each(i, [&](std::size_t position, double weight) {
          for (std::size_t j = 0; j < columns; ++j)
            weighted[j] += weight * design[position * columns + j];
        });
        read(first + i, weighted, explained);
      }
    });
  }
}

void VecchiaSolver::krige(const CovarianceTable& covariance, const Targets& targets,
                          const TargetReader& read) {
  krige_locally(covariance, targets.sites, targets.support, false, read);
}

void VecchiaSolver::leave_one_out(const CovarianceTable& covariance, const InnovationReader& read) {
  const Ordering& ordering = terms_->ordering();
  const std::span sites = ordering.sites.span();
  const auto subtract = [&](std::size_t position, std::span<const double> weighted,
                            double explained) {
    const std::size_t site = ordering.tree.order()[position];
    std::vector<double> innovation(weighted.size());
    for (std::size_t j = 0; j < weighted.size(); ++j) {
      innovation[j] = design_[site * weighted.size() + j] - weighted[j];
    }
    read(site, innovation, covariance.variance_of(sites[position]) - explained);
  };
  krige_locally(covariance, sites, 1, true, subtract);
}

Effort VecchiaSolver::take_effort() {
  return {.method = Method::vecchia, .neighbors = last_neighbors_};
}

}  // namespace yoke::geo::detail
