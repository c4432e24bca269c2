#pragma once

#include <vector>

namespace yoke::geo::detail {

/// The Matérn correlation of one smoothness S, as a mixture of Gaussians:
///
///     M(x) = ∫ t^(S-1) exp(-t) / Γ(S) * exp(-x² / 4t) dt
///
/// In log t, the trapezoid rule converges exponentially. All terms are positive and at most 1, so
/// where the Bessel function overflows (large S) or cancels (S near a whole number), this does not.
class GaussianMixture {
 public:
  /// For squares of x from `least_square` up.
  GaussianMixture(double smoothness, double least_square);

  /// M, given the square of x.
  [[nodiscard]] long double operator()(double square) const;

 private:
  struct Term {
    double weight;
    double rate;
  };
  std::vector<Term> terms_;  ///< By rising rate.
};

}  // namespace yoke::geo::detail
