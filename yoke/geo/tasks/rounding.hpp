#pragma once

#include <cmath>
#include <cstddef>

namespace yoke::geo::detail {

/// Chooses the precision of each tile of the factor, and of each product of two, so that their
/// rounding errors move the log-likelihood by less than a given accuracy.
///
/// To first order, a change δΣ moves it by α'δΣα / 2, where α = Σ⁻¹z has entries of about the root
/// of the stiffness. So a tile's weight is its Frobenius norm times that root for its rows, and:
///
/// - rounding a tile L by a relative u costs about u * weight. There is no second root, as its
///   columns meet L'α, whose entries are of size 1;
/// - rounding the sums of a product by u costs about u * weight * weight.
///
/// The errors are independent and add in squares. Each kind gets half of the accuracy, in equal
/// shares. Most tiles use far less than theirs, which is the margin.
class Rounding {
 public:
  Rounding() = default;
  Rounding(double accuracy, std::size_t tiles_a_side) {
    const auto side = static_cast<double>(tiles_a_side);
    tile_share_ = accuracy / 2 / std::sqrt(side * side / 2);
    product_share_ = accuracy / 2 / std::sqrt(side * side * side / 6);
  }

  static double weight(double squared_norm, double stiffness) {
    return std::sqrt(squared_norm * stiffness);
  }

  /// How many of its halves stand for a tile.
  [[nodiscard]] int halves(double weight) const { return one_half * weight <= tile_share_ ? 1 : 2; }

  /// Whether a product can do without double precision.
  [[nodiscard]] bool can_reduce(double a, double b) const {
    return two_halves * (a + b) <= tile_share_ && float_sums * a * b <= product_share_;
  }

  /// Whether a matrix is mild enough to be kept as `floats`, which have 48 bits.
  static bool can_pack(double accuracy, std::size_t size, double stiffness) {
    return 0x1p-48 * static_cast<double>(size) * stiffness <= accuracy / 10;
  }

 private:
  // Root mean squares of relative errors.
  static constexpr double one_half = 2e-4;
  static constexpr double two_halves = 6e-8;
  static constexpr double float_sums = 4e-7;  ///< Over a tile's side, truncated at each step.

  double tile_share_ = 0;
  double product_share_ = 0;
};

}  // namespace yoke::geo::detail
