#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

namespace yoke::graph::detail {

/// The symmetric matrix that the Lanczos method builds. Entry i of `beside` joins rows i and i + 1.
/// All of those are above 0, and so is the largest eigenvalue.
struct Tridiagonal {
  std::vector<double> diagonal;
  std::vector<double> beside;

  struct Eigenpair {
    double value;
    std::vector<double> vector;  ///< Positive, and of length 1.
  };

  /// The largest eigenvalue by bisection, and its vector by inverse iteration. The shift stays
  /// above the eigenvalue, so the systems are positive definite and need no pivoting.
  [[nodiscard]] Eigenpair largest() const {
    const std::size_t size = diagonal.size();
    std::vector<double> pivots(size);
    double low = std::ranges::max(diagonal);
    double high = 2 * (low + 2 * std::ranges::max(beside));
    for (int step = 0; step < 56; ++step) {
      const double middle = (low + high) / 2;
      (factorise(middle, pivots) ? high : low) = middle;
    }
    factorise(high, pivots);
    std::vector<double> x(size);
    x[0] = 1;
    for (int step = 0; step < 3; ++step) {
      for (std::size_t i = 1; i < size; ++i) x[i] += beside[i - 1] / pivots[i - 1] * x[i - 1];
      x[size - 1] /= pivots[size - 1];
      for (std::size_t i = size - 1; i-- > 0;) x[i] = (x[i] + beside[i] * x[i + 1]) / pivots[i];
      const double length = std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0));
      for (double& value : x) value /= length;
    }
    return {high, x};
  }

 private:
  /// The pivots of `shift` minus the matrix. False if that is not positive definite.
  bool factorise(double shift, std::vector<double>& pivots) const {
    for (std::size_t i = 0; i < diagonal.size(); ++i) {
      pivots[i] = shift - diagonal[i] - (i > 0 ? beside[i - 1] * beside[i - 1] / pivots[i - 1] : 0);
      if (!(pivots[i] > 0)) return false;
    }
    return true;
  }
};

}  // namespace yoke::graph::detail
