#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <yoke/geo/parameters.hpp>

namespace yoke::geo::detail {

struct Bounds {
  double least = 0;
  double most = 0;
};

/// A parameter that a family has beside the variance, the range and the nugget. Unless the family
/// has coordinates of its own for it, it is positive.
struct ShapeParameter {
  ParameterInfo info;
  Bounds fitted;  ///< Where a fit searches.
  /// A fit starts from a grid over the range and the nugget at each of these, the rougher first.
  std::array<double, 2> starts;
  // What it means if a fit stops at a bound, for the warning.
  std::string_view at_lower_bound;
  std::string_view at_upper_bound;
  /// Whether a lower value makes the matrix better conditioned, which messages then advise.
  bool smooths = true;
};

enum class FamilyKind : std::uint8_t {
  /// A function of one distance, which takes in any time lag. Several variables share it, as in the
  /// linear model of coregionalisation.
  metric,
  /// The shape parameters are the smoothness, the time's power and the interaction.
  gneiting,
  /// Each variable has a smoothness of its own.
  parsimonious,
};

struct FamilyInfo {
  std::string_view name;     ///< In files, flags and Python.
  std::string_view title;    ///< In a sentence.
  std::string_view formula;  ///< As Covariance::formula.
  std::vector<ShapeParameter> shape;
  /// In which it is positive definite.
  std::size_t max_dimension = std::numeric_limits<std::size_t>::max();
  FamilyKind kind = FamilyKind::metric;
  /// Whether the likelihood has many maxima in the range, as it does if the correlation has a kink.
  bool is_multimodal = false;
};

/// A value for each shape parameter, in the order of FamilyInfo::shape.
using ShapeValues = std::span<const double>;

/// For x below 1e-9, the correlation is 1 - `coefficient` * t + `second_coefficient` * t², where t
/// is (x²)^`exponent`.
struct SeriesAtZero {
  double coefficient;
  double exponent;
  double second_coefficient = 0;
};

/// An isotropic correlation function of x, the distance over the range. The optimiser, the files
/// and the front ends know a family only through this class, and the kernels read a table that is
/// made from it.
class CovarianceFamily {
 public:
  explicit CovarianceFamily(FamilyInfo info) : info_(std::move(info)) {}
  CovarianceFamily(const CovarianceFamily&) = delete;
  CovarianceFamily& operator=(const CovarianceFamily&) = delete;
  virtual ~CovarianceFamily() = default;

  /// For any x from 0 to infinity. It must fall from 1, and be smooth except at 0 and 1.
  [[nodiscard]] virtual double correlation(double x, ShapeValues shape) const = 0;
  [[nodiscard]] virtual SeriesAtZero series_at_zero(ShapeValues shape) const = 0;

  // The rest have defaults. Overriding them makes a table or a fit quicker.

  /// Gives the correlations at which x² is `square`, twice that, and so on.
  using Sampler = std::function<std::vector<double>(double square, std::size_t count)>;
  /// For squares from `least_square` up. The shape's values must outlive the result.
  [[nodiscard]] virtual Sampler sampler(ShapeValues shape, double least_square) const;

  /// The range times this is a correlation length that means about the same for every shape.
  [[nodiscard]] virtual double length_factor(ShapeValues /*shape*/) const { return 1; }
  /// The logarithm of the share of a plane field's variance that lies above a frequency, which is
  /// in radians for each range. The default is that of a Matérn field of the same roughness.
  [[nodiscard]] virtual double log_share_above(double frequency, ShapeValues shape) const {
    return -series_at_zero(shape).exponent * std::log1p(frequency * frequency);
  }
  /// The increasing function of a shape parameter along which a fit searches, and its inverse.
  [[nodiscard]] virtual double to_coordinate(std::size_t /*parameter*/, double value) const {
    return std::log(value);
  }
  [[nodiscard]] virtual double from_coordinate(std::size_t /*parameter*/, double coordinate) const {
    return std::exp(coordinate);
  }

  [[nodiscard]] const FamilyInfo& info() const { return info_; }
  [[nodiscard]] std::vector<double> shape_of(const Parameters& parameters) const;
  [[nodiscard]] Parameters with_shape(Parameters parameters, ShapeValues shape) const;
  /// For a message: the name of each shape parameter that smooths, after `prefix`, such as " or a
  /// lower ".
  [[nodiscard]] std::string each_shape_name(std::string_view prefix) const;

 private:
  FamilyInfo info_;
};

/// Every family, with the default first.
std::span<const CovarianceFamily* const> covariance_families();
/// Its shape parameters are the power and the decay.
const CovarianceFamily& cauchy_family();

}  // namespace yoke::geo::detail
