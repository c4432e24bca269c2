#include <algorithm>
#include <array>
#include <numeric>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/geo/algebra/triangular.hpp>
#include <yoke/geo/cholesky/precision_diagonal.hpp>
#include <yoke/geo/geometry/kd_tree.hpp>

namespace yoke::geo::detail {
namespace {

/// The sites along the curve that stand for a site's neighbours.
constexpr std::size_t run = 16;
constexpr double max_precision_diagonal = 1e16;

void invert_run(std::span<const table::Site> sites, const CovarianceTable& covariance,
                std::span<double> diagonal) {
  Triangular factor(sites.size());
  for (std::size_t i = 0; i < sites.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) factor(i, j) = covariance.between(sites[i], sites[j]);
    factor(i, i) = covariance.variance_of(sites[i]);
  }
  if (!factor.factorise()) {
    std::ranges::fill(diagonal, max_precision_diagonal);
    return;
  }
  for (std::size_t i = 0; i < sites.size(); ++i) {
    std::array<double, run> column{};
    column[i] = 1;
    factor.solve(column);
    diagonal[i] = std::clamp(dot(column, column) * covariance.variance_of(sites[i]), 1.0,
                             max_precision_diagonal);
  }
}

}  // namespace

std::vector<double> precision_diagonal_of(std::span<const table::Site> sites,
                                          const CovarianceTable& covariance, const Device& host) {
  // Under any other metric, a site's neighbours are not those along the curve.
  std::vector<std::uint32_t> order(sites.size());
  std::iota(order.begin(), order.end(), 0);
  if (!covariance.layout().is_isotropic_field()) {
    order = KdTree(sites, covariance.main_metric(), host).order();
  }
  std::vector<double> precision_diagonal(sites.size());
  const yoke::detail::Blocks runs{sites.size(), run};
  yoke::detail::for_each_task(host, runs.count(), [&](std::size_t i) {
    const std::span members(order.data() + runs.begin(i), order.data() + runs.end(i));
    std::array<table::Site, run> near;
    std::array<double, run> diagonal{};
    for (std::size_t j = 0; j < members.size(); ++j) near[j] = sites[members[j]];
    invert_run(std::span(near).first(members.size()), covariance, diagonal);
    for (std::size_t j = 0; j < members.size(); ++j) precision_diagonal[members[j]] = diagonal[j];
  });
  return precision_diagonal;
}

}  // namespace yoke::geo::detail
