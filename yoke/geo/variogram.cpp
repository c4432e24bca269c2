#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/kriging/observed.hpp>
#include <yoke/geo/kriging/semivariance.hpp>
#include <yoke/geo/variogram.hpp>

namespace yoke::geo {
namespace {

constexpr std::size_t max_bins = 1000;

void require_positive(std::string_view name, std::optional<double> value) {
  if (!value || (*value > 0 && std::isfinite(*value))) return;
  throw InputError(fmt::format("the {} is {}, but must be finite and more than 0", name, *value));
}

void check_variogram(const VariogramOptions& options, const Observations& data) {
  constexpr std::size_t max_directions = 36;
  constexpr std::size_t max_time_lags = 100;
  if (options.bins < 1 || options.bins > max_bins) {
    throw InputError(fmt::format("a variogram has 1 to {} bins, not {}", max_bins, options.bins));
  }
  require_positive("cutoff", options.cutoff);
  require_positive("width", options.width);
  require_positive("time step", options.time_step);
  if (options.azimuths.size() > max_directions ||
      !std::ranges::all_of(options.azimuths, [](double angle) { return std::abs(angle) <= 360; })) {
    throw InputError(
        fmt::format("give up to {} directions, in degrees from -360 to 360", max_directions));
  }
  if (!options.azimuths.empty() && data.places.coordinates.size() < 2) {
    throw InputError("directions take two or three coordinates");
  }
  if (options.tolerance &&
      (options.azimuths.empty() || !(*options.tolerance > 0 && *options.tolerance <= 90))) {
    throw InputError("a tolerance takes directions, and is above 0 and up to 90 degrees");
  }
  if (options.time_step && !data.places.has_time()) {
    throw InputError("a time step takes a time; name its column with --time");
  }
  if (options.time_lags > max_time_lags) {
    throw InputError(fmt::format("a variogram has up to {} time lags, not {}", max_time_lags,
                                 options.time_lags));
  }
  if (options.variable >= data.variables()) {
    throw InputError(fmt::format("there is no variable {}, as the data have {}, counted from 0",
                                 options.variable, data.variables()));
  }
  const std::optional<double> power = options.box_cox_lambda;
  if (power.has_value() != (options.form.transform == Transform::box_cox) ||
      (power && !(*power >= 0 && *power <= 2))) {
    throw InputError(
        "a variogram fits no power, so give --transform box-cox together with a "
        "--box-cox-lambda from 0 to 2");
  }
}

}  // namespace

std::vector<Lag> empirical_variogram(const Observations& data, const Device& host,
                                     const VariogramOptions& options) {
  check_variogram(options, data);
  std::optional<Observations> alone;
  if (data.variables() > 1) {
    detail::checked_sites(data, {data.file, data.lines}, options.form.distance, host.host());
    alone = detail::variable_alone(data, options.variable);
  }
  const Observations& one = alone ? *alone : data;
  const detail::Sites sites =
      detail::checked_sites(one, {one.file, one.lines}, options.form.distance, host.host());

  detail::Binning binning{.cutoff = options.cutoff.value_or(detail::extent_of(sites) / 2),
                          .azimuths = options.azimuths,
                          .tolerance = options.tolerance,
                          .distance = options.form.distance};
  if (binning.cutoff == 0)
    throw InputError("all the points are at the same place; check the coordinates");
  binning.width = options.width.value_or(binning.cutoff / static_cast<double>(options.bins));
  if (binning.cutoff / binning.width > max_bins + 0.5) {
    throw InputError(
        fmt::format("a variogram has up to {} bins, so with a cutoff of {:.6g} their width "
                    "must be {:.6g} or more",
                    max_bins, binning.cutoff, binning.cutoff / max_bins));
  }
  if (data.places.has_time()) {
    binning.time_step = options.time_step ? *options.time_step : detail::usual_time_step(sites);
    binning.time_lags = options.time_lags;
  }
  const std::vector<double> residuals =
      detail::residuals_of(one, sites, options.form, options.box_cox_lambda.value_or(0));
  std::vector<Lag> lags;
  for (const detail::Bin& bin :
       detail::binned_semivariance(sites, residuals, binning, host.host())) {
    lags.push_back(bin.lag);
  }
  if (lags.empty()) throw InputError("no pair of points falls in any bin; raise the cutoff");
  return lags;
}

std::vector<Column> columns_of_variogram(const std::vector<Lag>& lags) {
  std::vector<Column> columns{{"time_lag"}, {"azimuth"}, {"pairs"}, {"distance"}, {"semivariance"}};
  for (const Lag& lag : lags) {
    if (lag.time_lag) columns[0].values.push_back(*lag.time_lag);
    if (lag.azimuth) columns[1].values.push_back(*lag.azimuth);
    columns[2].values.push_back(lag.pairs);
    columns[3].values.push_back(lag.distance);
    columns[4].values.push_back(lag.semivariance);
  }
  std::erase_if(columns, [&](const Column& column) { return column.values.size() != lags.size(); });
  return columns;
}

}  // namespace yoke::geo
