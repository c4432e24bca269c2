#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <yoke/geo/covariance/parameter_layout.hpp>
#include <yoke/geo/data.hpp>
#include <yoke/geo/kriging/regression.hpp>
#include <yoke/geo/model.hpp>

namespace yoke::geo::detail::fitting {

/// A point of the search: the parameters, except for the common scale of the variance and the
/// nugget, which is profiled out.
struct Candidate {
  double range = 1;
  std::vector<double> shape;  ///< The values of the family's shape parameters.
  double ratio = 0;           ///< The nugget over the variance.
};

/// Which candidates a fit may try, and the scales of the data that say where to look first.
struct SearchSpace {
  ParameterLayout layout;
  SomeParameters fixed;
  std::vector<std::size_t> free_shape;  ///< The numbers of the shape parameters that are fitted.
  Bounds length;
  Bounds ratio;

  double spacing = 0;  ///< The typical distance between neighbours.
  double extent = 0;
  double spread = 0;  ///< The values' variance, to about 1%.
  double mean_square = 0;
  bool has_repeats = false;  ///< Whether any places coincide.
  /// A ratio that keeps the matrix well clear of singular, however smooth the field.
  double safe_ratio = 0;

  /// Whether the common factor is at its best for each candidate, or is set by a fixed parameter.
  [[nodiscard]] bool is_profiled() const { return !fixed.variance && !has_fixed_noise(); }
  [[nodiscard]] bool has_fixed_noise() const { return fixed.nugget.value_or(0) > 0; }
  [[nodiscard]] bool has_free_ratio() const {
    return !fixed.nugget || (!fixed.variance && has_fixed_noise());
  }
  [[nodiscard]] bool needs_search() const {
    return !fixed.range || !free_shape.empty() || has_free_ratio();
  }

  [[nodiscard]] const CovarianceFamily& family() const { return *layout.structures.front().family; }
  /// About the distance over which the field varies. Unlike the range, it means much the same
  /// whatever the shape parameters.
  [[nodiscard]] double length_of(const Candidate& candidate) const;
  /// Sets the range, for the candidate's shape parameters.
  void set_length(Candidate& candidate, double value) const;

  /// The family's rough (0) or smooth (1) starting values, with the fixed ones in their places.
  [[nodiscard]] std::vector<double> starting_shape(std::size_t start) const;
  /// For a guess at the variance, the range and the nugget, with a starting shape. The fixed
  /// parameters replace their guesses.
  [[nodiscard]] Candidate candidate_of(const Parameters& guess, std::size_t start = 0) const;
  /// With the fixed ones exactly as given. If profiled, the variance is `spread`.
  [[nodiscard]] Parameters parameters_of(const Candidate& candidate) const;
  /// The names of the fitted parameters that are at a bound.
  [[nodiscard]] std::vector<std::string> at_bound(const Candidate& candidate) const;
};

/// For an isotropic field. The regression has the transformed values.
SearchSpace search_space_of(const Regression& regression, const SomeParameters& fixed);

}  // namespace yoke::geo::detail::fitting
