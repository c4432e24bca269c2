#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include <yoke/geo/algebra/triangular.hpp>

/// Vectors in the few dimensions of the search.
namespace yoke::geo::detail::fitting {

using Vector = std::vector<double>;
using Matrix = std::vector<Vector>;

/// a + factor * b
inline Vector moved(Vector a, double factor, const Vector& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] += factor * b[i];
  return a;
}

inline Vector times(const Matrix& matrix, const Vector& vector) {
  Vector product;
  for (const Vector& row : matrix) product.push_back(dot(row, vector));
  return product;
}

/// The information in the coordinates of some steps from a maximum. `bend(step)` is twice the
/// maximum, less the values a step ahead and a step behind.
template <class Bend>
Matrix information_from_bends(const Matrix& steps, Bend bend) {
  Matrix information(steps.size(), Vector(steps.size()));
  for (std::size_t i = 0; i < steps.size(); ++i) {
    information[i][i] = bend(steps[i]);
    for (std::size_t j = 0; j < i; ++j) {
      const double both = bend(moved(steps[i], 1, steps[j]));
      information[i][j] = information[j][i] = (both - information[i][i] - information[j][j]) / 2;
    }
  }
  return information;
}

inline Vector along(std::size_t coordinate, double length, std::size_t size) {
  Vector vector(size);
  vector[coordinate] = length;
  return vector;
}

/// Axes in which a symmetric matrix is the identity; none unless it is positive
/// definite. Axis i leaves the coordinates before i alone. For an information matrix, each axis is
/// one standard error long, and the errors along them are independent.
inline std::optional<Matrix> unit_axes(const Matrix& matrix) {
  const std::size_t size = matrix.size();
  // They are the columns of L⁻ᵀ, for the Cholesky factor L with the coordinates in reverse order.
  Triangular factor(size);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j <= i; ++j) factor(i, j) = matrix[size - 1 - i][size - 1 - j];
  }
  if (!factor.factorise()) return std::nullopt;
  Matrix axes;
  for (std::size_t i = size; i-- > 0;) {
    Vector& axis = axes.emplace_back(along(i, 1, size));
    factor.solve_transposed(axis);
    std::ranges::reverse(axis);
  }
  return axes;
}

}  // namespace yoke::geo::detail::fitting
