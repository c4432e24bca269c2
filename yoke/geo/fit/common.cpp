#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <yoke/geo/fit/common.hpp>

namespace yoke::geo::detail::fitting {

void require_enough(const Observations& data, const Regression& regression,
                    const SomeParameters& fixed) {
  const auto refuse = [&](const std::string& cause) {
    throw data.file.empty() ? InputError(cause) : InputError(data.file, cause);
  };
  const ParameterLayout& layout = regression.layout();
  const std::size_t needed = layout.size() - fixed.named().size() + regression.basis().size() + 1;
  if (regression.size() < needed) {
    refuse(
        fmt::format("too few points: fitting this model takes at least {}, and the data "
                    "have {}; fix some parameters, or use a simpler trend",
                    needed, regression.size()));
  }
  for (std::size_t i = 0; i < data.variables(); ++i) {
    const Column& variable = data.variable(i);
    double least = INFINITY;
    double most = -INFINITY;
    for (const double value : variable.values) {
      least = std::fmin(least, value);
      most = std::fmax(most, value);
    }
    if (least == most) {
      refuse(fmt::format("every value of {} is {}, so there is no variation to fit", variable.name,
                         least));
    }
    if (!(most - least > 1e-124 && std::max(most, -least) < 1e125)) {
      refuse(fmt::format("the values of {} are too large or too small to square; rescale them",
                         variable.name));
    }
  }
  const Sites& sites = regression.sites();
  if (sites.points.front() == sites.points.back() && !(layout.domain.has_time && fixed.range)) {
    refuse(
        "all the points are at the same place, so they say nothing of how the covariance "
        "falls with distance; check the coordinates");
  }
  if (layout.domain.has_time && !fixed.find("time_range") &&
      std::ranges::min(sites.times) == std::ranges::max(sites.times)) {
    refuse(
        fmt::format("every row has the same '{}', so the data say nothing of how the covariance "
                    "falls with time; leave out --time",
                    data.places.time.name));
  }
}

Spacing spacing_of(std::size_t points, const std::function<double(std::size_t)>& gap) {
  std::vector<double> gaps;
  for (std::size_t i = 1; i < points; ++i) {
    if (const double length = gap(i); length > 0) gaps.push_back(length);
  }
  Spacing spacing{.has_repeats = gaps.size() + 1 < points};
  if (gaps.empty()) return spacing;
  const auto median = gaps.begin() + std::ssize(gaps) / 2;
  std::ranges::nth_element(gaps, median);
  spacing.median = *median;
  spacing.least = std::ranges::min(gaps);
  return spacing;
}

Spacing spacing_of(const Sites& sites) {
  return spacing_of(sites.size(), [&](std::size_t i) {
    return std::sqrt(squared_distance(sites.points[i - 1], sites.points[i]));
  });
}

std::string bound_warning(const std::string& name, bool is_lower, double value,
                          std::string_view meaning) {
  return fmt::format("the {} stopped at its {} bound, {:.3g}: {}", name,
                     is_lower ? "lower" : "upper", value, meaning);
}

std::vector<std::string> warnings_for(Convergence convergence, std::uint64_t evaluations,
                                      const CovarianceFamily& family) {
  if (convergence == Convergence::converged) return {};
  if (convergence == Convergence::unfinished) {
    return {fmt::format(
        "the fit did not converge by evaluation {}; the model is the best that it had found",
        evaluations)};
  }
  return {
      "the fit did not converge: the likelihood rises towards matrices that are singular in "
      "double precision; allow a larger nugget" +
      family.each_shape_name(", or fix a lower ")};
}

double tolerance_of(const Execution& execution) {
  if (execution.precision == Precision::full) return exact_tolerance;
  // The noise of mixed precision is about this, and finer steps would only chase it.
  return std::max(exact_tolerance, execution.accuracy / 4);
}

}  // namespace yoke::geo::detail::fitting
