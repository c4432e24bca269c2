#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include <yoke/core/hash.hpp>
#include <yoke/core/tasks.hpp>
#include <yoke/geo/report/variogram.hpp>

namespace yoke::geo::detail::report {
namespace {

using Vector = std::vector<double>;

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Divides by the largest magnitude, so that squares stay in range, and returns it.
double scale_down(Vector& vector) {
  double largest = 0;
  for (const double entry : vector) largest = std::max(largest, std::abs(entry));
  if (largest == 0) return 0;
  for (double& entry : vector) entry /= largest;
  return largest;
}

/// Gram-Schmidt, twice: coordinates far from their origin are nearly parallel to the constant.
void remove_parts_along(const std::vector<Vector>& basis, Vector& vector) {
  for (int pass = 0; pass < 2; ++pass) {
    for (const Vector& direction : basis) {
      const double part = dot(direction, vector) / dot(direction, direction);
      for (std::size_t i = 0; i < vector.size(); ++i) vector[i] -= part * direction[i];
    }
  }
}

Vector at_sites(const Column& column, const Sites& sites) {
  Vector values;
  for (const std::size_t row : sites.rows) values.push_back(column.values[row]);
  return values;
}

std::vector<Vector> terms_of(const Places& places, const Sites& sites, Trend trend) {
  std::vector<Vector> terms;
  if (trend != Trend::none) terms.emplace_back(sites.size(), 1.0);
  for (std::size_t axis = 0; trend == Trend::linear && axis < 3; ++axis) {
    Vector& term = terms.emplace_back();
    for (const Point& point : sites.points) term.push_back(point[axis]);
  }
  for (const Column& covariate : places.covariates) terms.push_back(at_sites(covariate, sites));
  return terms;
}

/// Calls `visit(other, weight)` for a sample of the sites after `site` on the curve.
///
/// A uniform sample would hold hardly any close pairs. So each doubling of the distance along the
/// curve gives `quota` sites, evenly spaced from a random start, and each is weighted by that
/// spacing. Sums over the sample are then unbiased, and near neighbours are all in it.
template <class Visit>
void sample_partners(std::size_t site, std::size_t sites, std::size_t quota, Visit visit) {
  for (std::size_t octave = 1; site + octave < sites; octave *= 2) {
    const std::size_t spacing = std::max<std::size_t>(octave / quota, 1);
    const std::size_t start = site + octave + yoke::detail::mix(site, octave) % spacing;
    const std::size_t end = std::min(site + 2 * octave, sites);
    for (std::size_t other = start; other < end; other += spacing) {
      visit(other, static_cast<double>(spacing));
    }
  }
}

void add(Lag& sum, const Lag& lag, double weight) {
  sum.distance += weight * lag.distance;
  sum.semivariance += weight * lag.semivariance;
  sum.pairs += weight * lag.pairs;
}

}  // namespace

std::vector<double> residuals_of(const Observations& data, const Sites& sites, Trend trend) {
  std::vector<Vector> basis;
  for (Vector& term : terms_of(data.places, sites, trend)) {
    scale_down(term);
    const double whole = dot(term, term);
    remove_parts_along(basis, term);
    if (dot(term, term) > 1e-26 * whole) basis.push_back(std::move(term));  // Else it adds nothing.
  }
  Vector residuals = at_sites(data.value, sites);
  const double scale = scale_down(residuals);
  remove_parts_along(basis, residuals);
  for (double& residual : residuals) residual *= scale;
  return residuals;
}

std::vector<Lag> empirical_variogram(const Sites& sites, std::span<const double> residuals,
                                     double reach, std::size_t classes, const Device& host) {
  if (sites.size() < 2) return {};
  constexpr std::size_t budget = most_sites_unsampled * most_sites_unsampled / 2;
  const std::size_t quota = std::max<std::size_t>(std::bit_floor(budget / sites.size()), 16);
  const double classes_per_unit = static_cast<double>(classes) / reach;

  const yoke::detail::Blocks blocks{sites.size(), 512};
  std::vector<std::vector<Lag>> sums(blocks.count(), std::vector<Lag>(classes));
  yoke::detail::for_each_task(host, blocks.count(), [&](std::size_t block) {
    for (std::size_t i = blocks.begin(block); i < blocks.end(block); ++i) {
      sample_partners(i, sites.size(), quota, [&](std::size_t j, double weight) {
        const double distance = std::sqrt(squared_distance(sites.points[i], sites.points[j]));
        const double position = distance * classes_per_unit;
        if (!(position < static_cast<double>(classes))) return;
        const double difference = residuals[i] - residuals[j];
        add(sums[block][static_cast<std::size_t>(position)],
            {distance, difference * difference / 2, 1}, weight);
      });
    }
  });

  std::vector<Lag> lags;
  for (std::size_t index = 0; index < classes; ++index) {
    Lag sum;
    for (const std::vector<Lag>& block : sums) add(sum, block[index], 1);
    if (sum.pairs == 0) continue;
    lags.push_back({sum.distance / sum.pairs, sum.semivariance / sum.pairs, sum.pairs});
  }
  return lags;
}

}  // namespace yoke::geo::detail::report
