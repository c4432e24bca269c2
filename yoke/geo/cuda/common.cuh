#pragma once

#include <yoke/core/detail/cuda.cuh>
#include <yoke/geo/runtime/processor.hpp>

namespace yoke::geo::detail::kernels {

inline unsigned blocks_for(std::size_t items, std::size_t each) {
  return static_cast<unsigned>((items + each - 1) / each);
}

inline void check_launch() { yoke::detail::check_cuda(cudaGetLastError(), "starting a kernel"); }

/// A CorrelationBlock's entries. Neighbours along the curve mostly need the same piece of the
/// table, so a warp's loads of it are broadcasts.
struct Correlations {
  explicit Correlations(const CorrelationBlock& source)
      : row_points(source.row_points.doubles()),
        column_points(source.column_points.doubles()),
        coefficients(source.coefficients),
        lookup(source.lookup),
        rows(source.row_points.rows),
        columns(source.column_points.rows),
        on_diagonal(source.on_diagonal()) {}

  struct ScaledSite {
    table::Site site;
    double scale;
  };

  static __device__ ScaledSite point(const double* tile, int count, int i) {
    const auto at = [=](int column) { return __ldg(tile + column * count + i); };
    namespace column = point_column;
    return {{at(column::x), at(column::y), at(column::z), at(column::t), 0,
             static_cast<int>(at(column::variable)), static_cast<int>(at(column::sample))},
            at(column::scale)};
  }

  /// The entries of one row, as a function of the column.
  template <bool plain = false>
  [[nodiscard]] __device__ auto row(int i) const {
    return [this, i, own = point(row_points, rows, i)](int j) {
      if (on_diagonal && i == j) return 1.0;
      const ScaledSite other = point(column_points, columns, j);
      return own.scale * other.scale *
             table::covariance<plain>(table::gap_between(own.site, other.site), coefficients,
                                      lookup);
    };
  }

  const double* row_points;
  const double* column_points;
  const double* coefficients;
  table::Lookup lookup;
  int rows;
  int columns;
  bool on_diagonal;
};

}  // namespace yoke::geo::detail::kernels
