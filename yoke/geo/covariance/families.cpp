#include <array>
#include <cmath>
#include <numeric>
#include <tuple>

#include <yoke/geo/covariance/family.hpp>
#include <yoke/geo/covariance/gaussian_mixture.hpp>
#include <yoke/geo/matern.hpp>

// To add a covariance family, write its class here and add it to the list at the end.
namespace yoke::geo::detail {
namespace {

ShapeParameter smoothness_parameter() {
  return {.info = {"smoothness", "Of a Matern field: 0.5 is the exponential, and more is smoother",
                   0.5, min_smoothness, max_smoothness},
          .fitted = {0.05, 50},
          .starts = {0.5, 3},
          .at_lower_bound = "the field can hardly be told from noise",
          .at_upper_bound = "the data do not tell the field from an infinitely smooth one"};
}

ShapeParameter power_parameter() {
  return {
      .info = {"power", "Of a powered-exponential or cauchy field: more is smoother", 1, 0.2, 2},
      .fitted = {0.2, 2},
      .starts = {1, 1.8},
      .at_lower_bound = "the field can hardly be told from noise",
      .at_upper_bound = "the field is as smooth as this family allows; try matern"};
}

class MaternFamily : public CovarianceFamily {
 public:
  using CovarianceFamily::CovarianceFamily;
  MaternFamily()
      : CovarianceFamily({.name = "matern",
                          .title = "Matérn",
                          .formula = "2^(1-S) / Gamma(S) * x^S * K_S(x), for the smoothness S",
                          .shape = {smoothness_parameter()}}) {}

  [[nodiscard]] double correlation(double x, ShapeValues shape) const override {
    if (x < 1e-150) return 1 - series_at_zero(shape).coefficient * std::pow(x, 2 * shape[0]);
    return GaussianMixture(shape[0], x * x)(x * x);
  }

  [[nodiscard]] SeriesAtZero series_at_zero(ShapeValues shape) const override {
    const double s = shape[0];
    if (s >= 0.9) return {0, s};  // The second term is below the rounding error.
    return {std::tgamma(1 - s) / std::tgamma(1 + s) / std::pow(4, s), s};
  }

  [[nodiscard]] Sampler sampler(ShapeValues shape, double least_square) const override {
    return [mixture = GaussianMixture(shape[0], least_square)](double square, std::size_t count) {
      return mixture.doublings(square, count);
    };
  }

  [[nodiscard]] double length_factor(ShapeValues shape) const override {
    return std::sqrt(2 * shape[0]);
  }
  [[nodiscard]] double to_coordinate(std::size_t /*parameter*/, double value) const override {
    return -std::log1p(knee / value);
  }
  [[nodiscard]] double from_coordinate(std::size_t /*parameter*/,
                                       double coordinate) const override {
    return knee / std::expm1(-coordinate);
  }

 private:
  /// The smoothness's coordinate is its logarithm well below this, and is linear in its inverse
  /// well above, where the correlation approaches its Gaussian limit.
  static constexpr double knee = 5;
};

class ExponentialFamily final : public CovarianceFamily {
 public:
  ExponentialFamily()
      : CovarianceFamily({.name = "exponential", .title = "exponential", .formula = "exp(-x)"}) {}

  [[nodiscard]] double correlation(double x, ShapeValues /*shape*/) const override {
    return std::exp(-x);
  }
  [[nodiscard]] SeriesAtZero series_at_zero(ShapeValues /*shape*/) const override {
    return {1, 0.5};
  }
};

/// The squared exponential, with the range of R's gstat and nlme.
class GaussianFamily final : public CovarianceFamily {
 public:
  GaussianFamily()
      : CovarianceFamily({.name = "gaussian", .title = "Gaussian", .formula = "exp(-x^2)"}) {}

  [[nodiscard]] double correlation(double x, ShapeValues /*shape*/) const override {
    return std::exp(-x * x);
  }
  [[nodiscard]] SeriesAtZero series_at_zero(ShapeValues /*shape*/) const override { return {1, 1}; }

  [[nodiscard]] double length_factor(ShapeValues /*shape*/) const override {
    return std::sqrt(0.5);
  }
  [[nodiscard]] double log_share_above(double frequency, ShapeValues /*shape*/) const override {
    return -frequency * frequency / 4;
  }
};

class SphericalFamily final : public CovarianceFamily {
 public:
  SphericalFamily()
      : CovarianceFamily({.name = "spherical",
                          .title = "spherical",
                          .formula = "1 - 1.5 x + 0.5 x^3, and 0 from x = 1",
                          .max_dimension = 3,
                          .is_multimodal = true}) {}

  [[nodiscard]] double correlation(double x, ShapeValues /*shape*/) const override {
    return x < 1 ? (1 - x) * (1 - x) * (1 + x / 2) : 0;
  }
  [[nodiscard]] SeriesAtZero series_at_zero(ShapeValues /*shape*/) const override {
    return {1.5, 0.5};
  }
  [[nodiscard]] double length_factor(ShapeValues /*shape*/) const override { return 0.5; }
};

/// The twice differentiable one of Wendland's functions.
class WendlandFamily final : public CovarianceFamily {
 public:
  WendlandFamily()
      : CovarianceFamily({.name = "wendland",
                          .title = "Wendland",
                          .formula = "(1 - x)^4 (1 + 4 x), and 0 from x = 1",
                          .max_dimension = 3}) {}

  [[nodiscard]] double correlation(double x, ShapeValues /*shape*/) const override {
    return x < 1 ? std::pow(1 - x, 4) * (1 + 4 * x) : 0;
  }
  [[nodiscard]] SeriesAtZero series_at_zero(ShapeValues /*shape*/) const override {
    return {10, 1};
  }
  [[nodiscard]] double length_factor(ShapeValues /*shape*/) const override { return 0.3; }
  [[nodiscard]] double log_share_above(double frequency, ShapeValues /*shape*/) const override {
    return -1.5 * std::log1p(frequency * frequency / 30);
  }
};

class PoweredExponentialFamily final : public CovarianceFamily {
 public:
  PoweredExponentialFamily()
      : CovarianceFamily({.name = "powered-exponential",
                          .title = "powered exponential",
                          .formula = "exp(-x^P), for the power P",
                          .shape = {power_parameter()}}) {}

  [[nodiscard]] double correlation(double x, ShapeValues shape) const override {
    return std::exp(-std::pow(x, shape[0]));
  }
  [[nodiscard]] SeriesAtZero series_at_zero(ShapeValues shape) const override {
    return {1, shape[0] / 2, 0.5};
  }
};

/// The generalised form of Gneiting and Schlather, "Stochastic models that separate fractal
/// dimension and the Hurst effect", SIAM Review 46, 2004.
class CauchyFamily final : public CovarianceFamily {
 public:
  CauchyFamily()
      : CovarianceFamily(
            {.name = "cauchy",
             .title = "Cauchy",
             .formula = "(1 + x^P)^(-D/P), for the power P and the decay D",
             .shape = {
                 power_parameter(),
                 {.info = {"decay", "Of a cauchy field: its correlation falls as x^-decay", 1, 0.01,
                           100},
                  .fitted = {0.05, 30},
                  .starts = {1, 4},
                  .at_lower_bound = "the values drift across the region, and may need a trend",
                  .at_upper_bound = "the data show no heavy tail; try powered-exponential",
                  .smooths = false}}}) {}

  [[nodiscard]] double correlation(double x, ShapeValues shape) const override {
    return std::exp(-shape[1] / shape[0] * std::log1p(std::pow(x, shape[0])));
  }
  [[nodiscard]] SeriesAtZero series_at_zero(ShapeValues shape) const override {
    const double exponent = shape[1] / shape[0];
    return {exponent, shape[0] / 2, exponent * (exponent + 1) / 2};
  }
  [[nodiscard]] double length_factor(ShapeValues shape) const override {
    return std::pow(1 + shape[1] / shape[0], -1 / shape[0]);
  }
};

/// Gneiting, "Nonseparable, stationary covariance functions for space-time data", JASA 97, 2002,
/// with a Matérn correlation in space.
class GneitingFamily final : public MaternFamily {
 public:
  GneitingFamily()
      : MaternFamily(
            {.name = "gneiting",
             .title = "Gneiting",
             .formula =
                 "matern(x / g^(I/2)) / g^(d/2), where g = 1 + (lag / time_range)^time_power",
             .shape = {smoothness_parameter(),
                       {.info = {"time_power", "Of a gneiting field: more is smoother in time", 1,
                                 0.2, 2},
                        .fitted = {0.2, 2},
                        .starts = {1, 1.8},
                        .at_lower_bound =
                            "the field changes from one time to the next as noise does",
                        .at_upper_bound = "the field is as smooth in time as this family allows"},
                       {.info = {"interaction", "Of a gneiting field: I, from 0 (separable) to 1",
                                 0.5, 0, 1},
                        .fitted = {0, 1},
                        .starts = {0.5, 0.5},
                        .at_lower_bound = "space and time are separable",
                        .at_upper_bound = "space and time interact as much as this family allows",
                        .smooths = false}},
             .kind = FamilyKind::gneiting}) {}

  [[nodiscard]] double to_coordinate(std::size_t parameter, double value) const override {
    return parameter == 0 ? MaternFamily::to_coordinate(0, value) : value;
  }
  [[nodiscard]] double from_coordinate(std::size_t parameter, double coordinate) const override {
    return parameter == 0 ? MaternFamily::from_coordinate(0, coordinate) : coordinate;
  }
};

class ParsimoniousMaternFamily final : public MaternFamily {
 public:
  ParsimoniousMaternFamily()
      : MaternFamily({.name = "parsimonious-matern",
                      .title = "parsimonious Matérn",
                      .formula = "matern, with a smoothness for each variable and one range",
                      .shape = {smoothness_parameter()},
                      .kind = FamilyKind::parsimonious}) {}

  [[nodiscard]] double length_factor(ShapeValues shape) const override {
    return std::sqrt(2 * std::reduce(shape.begin(), shape.end()) /
                     static_cast<double>(shape.size()));
  }
};

template <class... Family>
std::span<const CovarianceFamily* const> list_of() {
  static const std::tuple<Family...> families;
  static const std::array<const CovarianceFamily*, sizeof...(Family)> list{
      &std::get<Family>(families)...};
  return list;
}

}  // namespace

std::span<const CovarianceFamily* const> covariance_families() {
  return list_of<MaternFamily, ExponentialFamily, GaussianFamily, SphericalFamily,
                 PoweredExponentialFamily, CauchyFamily, WendlandFamily, GneitingFamily,
                 ParsimoniousMaternFamily>();
}

const CovarianceFamily& cauchy_family() {
  static const CauchyFamily family;
  return family;
}

}  // namespace yoke::geo::detail
