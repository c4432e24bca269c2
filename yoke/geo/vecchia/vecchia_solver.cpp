#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/geo/solver/singular.hpp>
#include <yoke/geo/vecchia/sequential.hpp>
#include <yoke/geo/vecchia/vecchia_solver.hpp>

namespace yoke::geo::detail {
namespace {

/// Whether the nearest neighbour is over a third as far as the furthest. Among 60 that are
/// scattered evenly around a target in the plane, it is about an eighth.
bool lies_in_gap(const table::Site& site, const KrigingWeights& weights, std::size_t target,
                 const KdTree& tree) {
  const GridPoint point = tree.point_of(site);
  std::int64_t nearest = INT64_MAX;
  std::int64_t furthest = 0;
  weights.for_each(target, [&](std::size_t position, double /*weight*/) {
    const std::int64_t square = squared_distance(point, tree.points()[position]);
    nearest = std::min(nearest, square);
    furthest = std::max(furthest, square);
  });
  return nearest > furthest / 9 &&
         static_cast<std::size_t>(weights.neighbors) < tree.points().size();
}

}  // namespace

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
                                  bool are_sites, const LocalReader& read) {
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
        const bool is_in_gap = !are_sites && lies_in_gap(targets[(first + i) * support], weights, i,
                                                         terms_->ordering().tree);
        read(first + i, weighted, explained, is_in_gap);
      }
    });
  }
}

std::vector<std::size_t> VecchiaSolver::sites_around(const Targets& targets) const {
  const Terms& terms = terms_->first_terms();
  std::vector<bool> is_near(terms_->sites().size());
  const auto mark = [&](std::span<const table::Site> some, std::size_t support, int neighbors) {
    const Buffer<std::int32_t> found = terms.nearest(some, support, neighbors);
    for (const std::int32_t position : found.span()) {
      if (position >= 0) is_near[position] = true;
    }
  };
  const int neighbors = neighbors_to_predict();
  const yoke::detail::Blocks batches{targets.sites.size(),
                                     terms.batch_size(neighbors) * targets.support};
  for (std::size_t i = 0; i < batches.count(); ++i) {
    mark({targets.sites.data() + batches.begin(i), targets.sites.data() + batches.end(i)},
         targets.support, neighbors);
  }
  // Only the first in the sequence have more neighbours, and they are spread as evenly as these.
  std::vector<table::Site> sample;
  for (std::size_t i = 0; i < targets.sites.size(); i += targets.sites.size() / 1024 + 1)
    sample.push_back(targets.sites[i]);
  mark(sample, 1, static_cast<int>(most_neighbors(neighbors)));
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < is_near.size(); ++i) {
    if (is_near[i]) positions.push_back(i);
  }
  return positions;
}

std::vector<double> VecchiaSolver::krige_gaps(const CovarianceTable& covariance,
                                              const Targets& targets) const {
  const std::span design = terms_->design_by_position();
  const std::size_t columns = design.size() / terms_->sites().size();
  std::vector<table::Site> sites;
  std::vector<double> rows;
  for (const std::size_t position : sites_around(targets)) {
    sites.push_back(terms_->ordering().sites.data()[position]);
    std::ranges::copy(design.subspan(position * columns, columns), std::back_inserter(rows));
  }
  const std::size_t given = sites.size();
  for (const table::Site& target : targets.sites) {
    // A target stands for the field, with just enough noise to keep close ones apart.
    sites.emplace_back(target).error_variance =
        covariance.unit() * (1e-8 * covariance.field_variance_of(target.variable) -
                             covariance.nugget_of(target.variable));
  }
  rows.resize(sites.size() * columns);
  krige_in_sequence(
      sites, given, covariance, neighbors_to_predict(), rows, [](auto&&...) {},
      terms_->first_terms().device(), progress_);
  std::vector<double> weighted(targets.size() * columns);
  for (std::size_t i = 0; i < targets.sites.size() * columns; ++i) {
    weighted[i / columns / targets.support * columns + i % columns] +=
        rows[given * columns + i] / static_cast<double>(targets.support);
  }
  return weighted;
}

void VecchiaSolver::krige(const CovarianceTable& covariance, const Targets& targets,
                          const TargetReader& read) {
  const std::size_t support = targets.support;
  std::vector<double> explained_in_gap(targets.size(), NAN);
  krige_locally(
      covariance, targets.sites, support, false,
      [&](std::size_t target, std::span<const double> weighted, double explained, bool is_in_gap) {
        read(target, weighted, explained);
        if (is_in_gap) explained_in_gap[target] = explained;
      });
  Targets in_gaps{.support = support};
  std::vector<std::size_t> numbers;
  for (std::size_t target = 0; target < targets.size(); ++target) {
    if (std::isnan(explained_in_gap[target])) continue;
    numbers.push_back(target);
    std::ranges::copy(std::span(targets.sites).subspan(target * support, support),
                      std::back_inserter(in_gaps.sites));
  }
  if (numbers.empty()) return;
  try {
    const std::vector<double> weighted = krige_gaps(covariance, in_gaps);
    const std::size_t columns = weighted.size() / numbers.size();
    yoke::detail::for_each_index(host_, numbers.size(), [&](std::size_t i) {
      read(numbers[i], std::span(weighted).subspan(i * columns, columns),
           explained_in_gap[numbers[i]]);
    });
  } catch (const SingularNeighbors&) {
    // So many neighbours of a smooth field with no nugget say no more than the nearest did.
    return;
  }
}

void VecchiaSolver::leave_one_out(const CovarianceTable& covariance, const InnovationReader& read) {
  const Ordering& ordering = terms_->ordering();
  const std::span sites = ordering.sites.span();
  const auto subtract = [&](std::size_t position, std::span<const double> weighted,
                            double explained, bool /*is_in_gap*/) {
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
