#include <cmath>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/geo/kriging/observed.hpp>
#include <yoke/geo/kriging/semivariance.hpp>
#include <yoke/geo/variogram.hpp>

namespace yoke::geo {

std::vector<Lag> empirical_variogram(const Observations& data, const Device& host,
                                     const VariogramOptions& options) {
  constexpr std::size_t max_bins = 1000;
  if (options.bins < 1 || options.bins > max_bins) {
    throw InputError(fmt::format("a variogram has 1 to {} bins, not {}", max_bins, options.bins));
  }
  if (options.cutoff && !(*options.cutoff > 0 && std::isfinite(*options.cutoff))) {
    throw InputError(
        fmt::format("the cutoff is {}, but must be finite and more than 0", *options.cutoff));
  }
  const detail::Sites sites =
      detail::checked_sites(data, {data.file, data.lines}, options.form.distance, host.host());
  const double cutoff = options.cutoff.value_or(detail::extent_of(sites) / 2);
  if (cutoff == 0) throw InputError("all the points are at the same place; check the coordinates");
  return detail::binned_semivariance(sites, detail::residuals_of(data, sites, options.form), cutoff,
                                     options.bins, host.host());
}

}  // namespace yoke::geo
