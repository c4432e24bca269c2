#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include <yoke/geo/likelihood.hpp>
#include <yoke/geo/solver/singular.hpp>

namespace yoke::geo::detail {
namespace {

/// In the scaled distance, and of the same variable if there is a tie.
std::size_t nearest_to(const Sites& sites, std::size_t site, const table::Metric& metric) {
  std::size_t nearest = site;
  std::pair least(std::numeric_limits<double>::infinity(), true);
  for (std::size_t other = 0; other < sites.size(); ++other) {
    const auto [x, y, z, t] = table::scaled(table::gap_between(sites[site], sites[other]), metric);
    const std::pair key(x * x + y * y + z * z + t * t,
                        sites.variable_of(site) != sites.variable_of(other));
    if (sites.rows[other] == sites.rows[site] || key >= least) continue;
    least = key;
    nearest = other;
  }
  return nearest;
}

}  // namespace

std::optional<std::size_t> noiseless_repeat(std::span<const table::Site> sites,
                                            const CovarianceTable& covariance) {
  const table::Lookup& lookup = covariance.lookup();
  const auto has_no_noise = [&](const table::Site& site) {
    const double own = table::variance_of(site, lookup);
    return own - covariance.nugget_of(site.variable) - site.error_variance * lookup.inverse_unit ==
           own;
  };
  if (lookup.variables == 1 && !has_no_noise({})) return std::nullopt;
  const auto repeat = std::ranges::adjacent_find(sites, [&](const auto& a, const auto& b) {
    return a.x == b.x && a.y == b.y && a.z == b.z && a.t == b.t && a.variable == b.variable &&
           has_no_noise(a) && has_no_noise(b);
  });
  if (repeat == sites.end()) return std::nullopt;
  return repeat + 1 - sites.begin();
}

void throw_singular(const Sites& sites, std::size_t site, const CovarianceTable& covariance,
                    const RowNames& names) {
  const ParameterLayout& layout = covariance.layout();
  const std::vector<double>& values = covariance.values();
  const StructureLayout& structure = layout.structures.front();
  const std::size_t nearest = nearest_to(sites, site, covariance.main_metric());
  const bool is_repeat = sites.coincide(site, nearest);
  const auto [first, second] = std::minmax(sites.rows[site], sites.rows[nearest]);
  const std::string pair = names.alone(first) + " and " + names.alone(second);
  std::string cause = pair + " are at the same place" + (sites.times.empty() ? "" : " and time");
  if (!is_repeat) {
    cause = fmt::format("{} are {:.3g} apart, too close to tell apart at range {:.6g}", pair,
                        std::sqrt(squared_distance(sites.points[site], sites.points[nearest])),
                        values[structure.ranges.front()]);
    for (const std::size_t i : structure.shape) {
      cause += fmt::format(" and {} {:.6g}", layout.infos()[i].name, values[i]);
    }
  }
  const std::size_t variable = sites.variable_of(site);
  const double nugget = covariance.nugget_of(variable) * covariance.unit();
  std::string advice = fmt::format(
      "use a {}nugget, such as {:.1g}, or {}", nugget > 0 ? "larger " : "",
      std::max(1e-6 * covariance.field_variance_of(variable) * covariance.unit(), 100 * nugget),
      is_repeat ? "merge the rows" : "a lower range" + structure.family->each_shape_name(" or "));
  if (layout.domain.variables > 1) advice += "; or else the variables are too closely correlated";
  throw NotPositiveDefinite(fmt::format("{}{}{}, so the covariance is not positive definite; {}",
                                        names.file, names.file.empty() ? "" : ": ", cause, advice));
}

}  // namespace yoke::geo::detail
