#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>

#include <yoke/core/error.hpp>
#include <yoke/geo/kriging/regression.hpp>

/// What the two searches have in common: the scales of the data, and the words for how they ended.
namespace yoke::geo::detail::fitting {

/// The trend leaves nothing of the values for a covariance to explain.
class NothingToFit : public InputError {
 public:
  explicit NothingToFit(const std::string& variable)
      : InputError("the trend gives " + variable +
                   " exactly, so there is no variation to fit; is it a copy of a coordinate or a "
                   "covariate?") {}
};

/// Throws InputError if the data cannot determine the parameters that are not fixed.
void require_enough(const Observations& data, const Regression& regression,
                    const SomeParameters& fixed);

/// Of the gaps that are not 0; both are 0 if there is none.
struct Spacing {
  double least = 0;
  double median = 0;
  bool has_repeats = false;
};

/// `gap(i)` is that between the points i - 1 and i.
Spacing spacing_of(std::size_t points, const std::function<double(std::size_t)>& gap);
/// Of neighbours along the curve.
Spacing spacing_of(const Sites& sites);

/// From no correlation between the closest points to next to no fall across them all.
inline Bounds length_bounds(const Spacing& spacing, double extent) {
  return {spacing.least / 50, 1000 * extent};
}

/// A nugget over a variance that keeps the matrix well clear of singular, however smooth the field.
inline double safe_ratio_for(std::size_t points) {
  return 1e-14 * std::max(1e4, static_cast<double>(points));
}

/// What it means that a range stopped at a bound.
inline constexpr const char* no_correlation = "the values show no spatial correlation";
inline constexpr const char* drifting =
    "the values drift across the whole region, and may need a trend";
/// The same for a nugget that is not 0.
inline constexpr const char* least_nugget =
    "with less, the matrix is singular, as the values are very smooth or some rows repeat others";

std::string bound_warning(const std::string& name, bool is_lower, double value,
                          std::string_view meaning);

enum class Convergence : std::uint8_t {
  converged,
  unfinished,  ///< The likelihood was still rising when the search had to stop.
  singular,    ///< It rises towards matrices that cannot be factorised.
};

/// Empty if the search converged.
std::vector<std::string> warnings_for(Convergence convergence, std::uint64_t evaluations,
                                      const CovarianceFamily& family);

/// Why there are no standard errors.
inline constexpr const char* not_at_maximum = "the fit is not at a maximum";
inline constexpr const char* undetermined =
    "the observed information is not positive definite: the data do not determine all the "
    "parameters, so fix one";
inline std::string no_errors_warning(const std::string& cause) {
  return "there are no standard errors, as " + cause;
}

inline constexpr double exact_tolerance = 2e-4;
/// How near to the maximum log-likelihood a search aims to stop.
double tolerance_of(const Execution& execution);

}  // namespace yoke::geo::detail::fitting
