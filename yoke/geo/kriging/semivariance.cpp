#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include <yoke/core/detail/hash.hpp>
#include <yoke/core/detail/tasks.hpp>
#include <yoke/geo/kriging/observed.hpp>
#include <yoke/geo/kriging/semivariance.hpp>
#include <yoke/geo/kriging/transform.hpp>
#include <yoke/geo/kriging/trend.hpp>

namespace yoke::geo::detail {
namespace {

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

struct PairSums {
  double pairs = 0;
  double distance = 0;
  double semivariance = 0;
  double expected = 0;

  void add(const PairSums& more, double weight) {
    pairs += weight * more.pairs;
    distance += weight * more.distance;
    semivariance += weight * more.semivariance;
    expected += weight * more.expected;
  }
};

/// Puts pairs into bins, which are numbered by time lag, then by direction, and then by distance.
/// The first of each run of distances is for the pairs at one place, if there is a time.
class PairClassifier {
 public:
  PairClassifier(const Sites& sites, std::span<const double> residuals, const Binning& binning)
      : sites_(sites),
        residuals_(residuals),
        binning_(binning),
        distances_(1 + static_cast<std::size_t>(
                           std::max(std::ceil(binning.cutoff / binning.width - 1e-9), 1.0))),
        directions_(std::max<std::size_t>(binning.azimuths.size(), 1)) {
    constexpr double degree = std::numbers::pi / 180;
    for (const double azimuth : binning.azimuths) {
      bearings_.push_back({std::sin(azimuth * degree), std::cos(azimuth * degree)});
    }
    // A pair at the edge of a sector, as on a grid's diagonal, is in it whatever the rounding.
    least_cosine_ =
        std::cos(binning.tolerance.value_or(90 / static_cast<double>(directions_)) * degree) -
        1e-12;
  }

  [[nodiscard]] std::size_t size() const {
    return (binning_.time_lags + 1) * directions_ * distances_;
  }

  void add(std::size_t i, std::size_t j, double weight, std::span<PairSums> bins) const {
    const double distance = std::sqrt(squared_distance(sites_.points[i], sites_.points[j]));
    if (!(distance <= binning_.cutoff)) return;
    const bool has_time = !sites_.times.empty();
    const double steps =
        has_time ? std::round(std::abs(sites_.times[i] - sites_.times[j]) / binning_.time_step) : 0;
    if (!(steps <= static_cast<double>(binning_.time_lags))) return;
    const std::size_t first =
        static_cast<std::size_t>(steps) * directions_ * distances_ +
        std::clamp<std::size_t>(static_cast<std::size_t>(std::ceil(distance / binning_.width)),
                                has_time ? 0 : 1, distances_ - 1);
    const double difference = residuals_[i] - residuals_[j];
    const PairSums pair{1, distance, difference * difference / 2,
                        binning_.model ? binning_.model(i, j) : 0};
    if (bearings_.empty()) return bins[first].add(pair, weight);

    const auto [east, north] = heading(sites_.points[i], sites_.points[j]);
    const double least = least_cosine_ * std::sqrt(east * east + north * north);
    for (std::size_t k = 0; k < bearings_.size(); ++k) {
      if (std::abs(east * bearings_[k][0] + north * bearings_[k][1]) < least) continue;
      bins[first + k * distances_].add(pair, weight);
    }
  }

  [[nodiscard]] Bin bin_of(std::size_t index, const PairSums& sum) const {
    Bin bin{{sum.distance / sum.pairs, sum.semivariance / sum.pairs, sum.pairs},
            sum.expected / sum.pairs};
    const std::size_t run = index / distances_;
    const std::size_t steps = run / directions_;
    if (!bearings_.empty()) bin.lag.azimuth = binning_.azimuths[run % directions_];
    if (!sites_.times.empty()) bin.lag.time_lag = static_cast<double>(steps) * binning_.time_step;
    return bin;
  }

 private:
  /// East and north, of any length. On the sphere they are those halfway between the two.
  [[nodiscard]] std::array<double, 2> heading(const Point& a, const Point& b) const {
    if (binning_.distance == Distance::euclidean) return {b[0] - a[0], b[1] - a[1]};
    const Point middle{a[0] + b[0], a[1] + b[1], a[2] + b[2]};
    return {middle[0] * (b[1] - a[1]) - middle[1] * (b[0] - a[0]),
            (b[2] - a[2]) * std::sqrt(squared_distance(middle, {}))};
  }

  const Sites& sites_;
  std::span<const double> residuals_;
  const Binning& binning_;
  std::size_t distances_;
  std::size_t directions_;
  std::vector<std::array<double, 2>> bearings_;
  double least_cosine_;
};

}  // namespace

Observations variable_alone(const Observations& data, std::size_t variable) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < data.size(); ++row) {
    if (!std::isnan(data.variable(variable).values[row])) rows.push_back(row);
  }
  Observations alone = rows_of(data, rows);
  std::swap(alone.value, alone.variable(variable));
  alone.secondary.clear();
  if (!alone.error_variances.empty()) alone.error_variances = {alone.error_variances[variable]};
  alone.is_screened = true;
  return alone;
}

std::vector<double> residuals_of(const Observations& data, const Sites& sites, const Form& form,
                                 double lambda) {
  TrendBasis basis(data, sites, form);
  if (form.transform != Transform::none) {
    std::vector<double> values = values_at(sites, data, form.transform);
    for (double& value : values) value = BoxCox{lambda}.forward(value);
    basis.set_values(values);
  }
  std::vector<double> residuals(sites.size());
  for (std::size_t site = 0; site < sites.size(); ++site)
    residuals[site] = basis.design_at(site).back();
  return residuals;
}

double usual_time_step(const Sites& sites) {
  std::vector<double> times = sites.times;
  std::ranges::sort(times);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  if (times.size() < 2) return 1;
  // Times that hardly repeat have gaps so short that few pairs would be within one.
  if (times.size() > sites.size() / 2) return (times.back() - times.front()) / 50;
  std::vector<double> gaps(times.size() - 1);
  for (std::size_t i = 0; i < gaps.size(); ++i) gaps[i] = times[i + 1] - times[i];
  const auto median = gaps.begin() + (std::ssize(gaps) - 1) / 2;
  std::ranges::nth_element(gaps, median);
  return *median;
}

std::vector<Bin> binned_semivariance(const Sites& sites, std::span<const double> residuals,
                                     const Binning& binning, const Device& host) {
  if (sites.size() < 2) return {};
  constexpr std::size_t budget = max_sites_unsampled * max_sites_unsampled / 2;
  const std::size_t quota = std::max<std::size_t>(std::bit_floor(budget / sites.size()), 16);
  // Of very many sites, only one in each run of this length looks for partners.
  const std::size_t stride = std::max<std::size_t>(sites.size() >> 18, 1);
  const PairClassifier classifier(sites, residuals, binning);

  const std::size_t runs = (sites.size() + stride - 1) / stride;
  const std::size_t tasks =
      std::clamp<std::size_t>((std::size_t{1} << 20) / classifier.size(), 1, 64);
  std::vector<std::vector<PairSums>> sums(tasks, std::vector<PairSums>(classifier.size()));
  yoke::detail::for_each_task(host, tasks, [&](std::size_t task) {
    for (std::size_t run = runs * task / tasks; run < runs * (task + 1) / tasks; ++run) {
      const std::size_t i = run * stride + yoke::detail::mix(run, 0) % stride;
      sample_partners(i, sites.size(), quota, [&](std::size_t j, double weight) {
        classifier.add(i, j, weight * static_cast<double>(stride), sums[task]);
      });
    }
  });

  std::vector<Bin> bins;
  for (std::size_t index = 0; index < classifier.size(); ++index) {
    PairSums sum;
    for (const std::vector<PairSums>& part : sums) sum.add(part[index], 1);
    if (sum.pairs > 0) bins.push_back(classifier.bin_of(index, sum));
  }
  return bins;
}

}  // namespace yoke::geo::detail
