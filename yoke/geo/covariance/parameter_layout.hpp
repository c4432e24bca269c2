#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <yoke/geo/covariance/family.hpp>
#include <yoke/geo/parameterisation.hpp>

namespace yoke::geo::detail {

using Positions = std::vector<std::size_t>;

inline std::vector<double> values_at(const Positions& positions, std::span<const double> values) {
  std::vector<double> some;
  some.reserve(positions.size());
  for (const std::size_t position : positions) some.push_back(values[position]);
  return some;
}

/// The positions of the parameters of one covariance matrix between the variables.
struct CoregionalisationLayout {
  Positions variances;
  Positions correlations;  ///< That of variables i > j is at i (i - 1) / 2 + j.

  [[nodiscard]] double at(std::span<const double> values, std::size_t i, std::size_t j) const;
  /// Whether the correlations are positive semi-definite.
  [[nodiscard]] bool is_valid(std::span<const double> values) const;
};

struct StructureLayout {
  const CovarianceFamily* family;
  CoregionalisationLayout sills;
  Positions ranges;  ///< One, or one for each axis.
  std::optional<std::size_t> time_range;
  Positions shape;  ///< The family's, or the smoothness of each variable if it is parsimonious.
};

/// Which parameters a model has, and where each stands in a vector of their values.
class ParameterLayout {
 public:
  /// Throws InputError if the form makes no valid model on this domain.
  ParameterLayout(const Form& form, const Domain& on);

  static std::vector<ParameterInfo> all_kinds();

  [[nodiscard]] const std::vector<ParameterInfo>& infos() const { return infos_; }
  [[nodiscard]] std::size_t size() const { return infos_.size(); }
  /// One variable, with one structure that is isotropic and does not change in time.
  [[nodiscard]] bool is_isotropic_field() const;

  /// A parameter that is not there has its default.
  [[nodiscard]] std::vector<double> values_of(const Parameters& parameters) const;
  [[nodiscard]] Parameters parameters_of(std::span<const double> values) const;

  // As Parameterisation has them.
  [[nodiscard]] NamedValues named(const Parameters& parameters) const;
  [[nodiscard]] Parameters complete(const SomeParameters& given) const;
  void check(const Parameters& parameters) const;
  /// Checks only the parameters that are given, and each by itself.
  void check(const SomeParameters& given) const;
  /// Whether every matrix of correlations between the variables is positive semi-definite.
  [[nodiscard]] bool has_valid_correlations(std::span<const double> values) const;

  Domain domain;
  std::size_t space_dimension;  ///< 3 on the sphere, where distances are chords.
  std::vector<StructureLayout> structures;
  std::optional<std::size_t> azimuth;
  std::optional<std::size_t> ratio;
  std::optional<std::size_t> vertical_ratio;
  CoregionalisationLayout nuggets;
  Positions lambdas;

 private:
  Positions add(const ParameterInfo& kind, std::size_t count = 1);
  void add_structure(const CovarianceFamily& family, Anisotropy anisotropy);
  void name_variables();
  void require_parameter(std::string_view name) const;

  std::string covariance_name_;
  std::vector<ParameterInfo> infos_;
  std::map<std::string, std::size_t> counts_;
};

}  // namespace yoke::geo::detail
