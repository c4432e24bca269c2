#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include <yoke/geo/predict.hpp>

namespace yoke::geo::detail {

inline constexpr double normal_quantile_975 = 1.959963984540054;

/// The Box–Cox transform, which is the logarithm if its power is 0.
struct BoxCox {
  double lambda = 0;

  /// NaN unless the value is above 0.
  [[nodiscard]] double forward(double value) const;
  /// What lies below the transform's range comes back as 0.
  [[nodiscard]] double back(double transformed) const;
};

/// A normal variable that is transformed back, as a series of Hermite polynomials in its standard
/// score. That gives its moments, and its covariance with any other such.
class BackTransformed {
 public:
  BackTransformed(BoxCox transform, double mean, double variance);

  [[nodiscard]] double mean() const { return terms_[0]; }
  /// `covariance` is that of the two before they were transformed back.
  [[nodiscard]] double covariance_with(const BackTransformed& other, double covariance) const;

 private:
  bool is_log_;
  double deviation_;
  std::array<double, 16> terms_{};  ///< Of the orthonormal polynomials.
};

/// Takes a prediction of transformed values to the scale of the data, and adds its intervals.
void transform_back(Prediction& prediction, BoxCox transform, const Device& host);

}  // namespace yoke::geo::detail
