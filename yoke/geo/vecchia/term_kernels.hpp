#pragma once

#include <cstddef>
#include <cstdint>

#include <yoke/core/buffer.hpp>
#include <yoke/geo/covariance/tangent.hpp>

/// The terms of Vecchia's approximation, each of which conditions one site on its neighbours.
///
/// A term factorises the covariances of the neighbours, with the site last, as L L'. The last row u
/// of L⁻¹ then whitens the site's row of the design. The derivatives follow Guinness, "Gaussian
/// process learning via Fisher scoring of Vecchia's approximation", Statistics and Computing 31,
/// 2021: for each tangent they need only a = L⁻¹ dΣ u, and its products with Z = L⁻¹ D.
namespace yoke::geo::detail {

/// Where each sum over the terms stands in a list of them.
struct SumLayout {
  int columns;
  int tangents;

  static constexpr int log_determinant = 0;
  [[nodiscard]] YOKE_FN int gram(int entry) const { return 1 + entry; }
  /// The derivative of the log-determinant.
  [[nodiscard]] YOKE_FN int trace(int tangent) const {
    return (1 + tangent) * gram(columns * columns);
  }
  /// The derivative of the Gram matrix is minus this matrix and its transpose.
  [[nodiscard]] YOKE_FN int cross(int tangent, int entry) const {
    return trace(tangent) + 1 + entry;
  }
  [[nodiscard]] YOKE_FN int information(int entry) const { return trace(tangents) + entry; }
  [[nodiscard]] YOKE_FN int size() const { return information(tangents * tangents); }
};

/// Some terms, in the memory of the device that works on them.
struct TermBatch {
  const table::Site* sites;
  /// For each term, `support` sites whose mean is conditioned on the neighbours.
  const table::Site* targets;
  int support = 1;
  std::uint32_t count;
  /// As NeighborSearch finds them.
  const std::int32_t* neighbor_lists;
  int neighbors;
  const double* coefficients;

  // For the sums of the likelihood.
  const double* design;
  const double* target_design;
  const table::Tangent* tangents;
  SumLayout layout;

  /// If not null, there are no sums. Each term gets here the kriging weights of its neighbours, and
  /// then the variance that they explain.
  double* weights;
  /// Is lowered to `first` plus the number of any term that is not positive definite.
  std::uint32_t* singular;
  std::uint32_t first;
};

/// A pivot's square that is less than this share of its site's variance is mostly rounding error.
inline constexpr double least_pivot_share = 1e-14;

/// A term's matrix has rows of the identity in front, which make its side a multiple of this.
inline constexpr int term_block = 4;
YOKE_FN inline int padded_side(int neighbors) {
  return (neighbors + term_block) / term_block * term_block;
}

// These add the terms to `partial_sums`, which they make if it is empty: lists of sums, whose total
// is the result. Each list gets the same terms in the same order in every run.

/// A vector's lane for each term.
void add_terms_on_cpu(const Device& host, const TermBatch& batch, const table::Lookup& lookup,
                      Buffer<double>& partial_sums);
/// A warp for each term. It is only queued.
void add_terms_on_gpu(const Device& gpu, const TermBatch& batch, const table::Lookup& lookup,
                      Buffer<double>& partial_sums);

}  // namespace yoke::geo::detail
