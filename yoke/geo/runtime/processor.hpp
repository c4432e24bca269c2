#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <yoke/core/device.hpp>
#include <yoke/geo/covariance/lookup.hpp>
#include <yoke/geo/planner/tiling.hpp>
#include <yoke/geo/platform/cpu.hpp>

namespace yoke::geo::detail {

/// How a tile spends its 8 bytes an entry. Each is a few whole arrays, one after another, so that a
/// product in low precision can be given the one that it needs, with no conversion.
enum class Format : std::uint8_t {
  doubles,
  /// Two floats, whose sum is the entry. Products in low precision are added to the second.
  floats,
  /// Two halves and a float, each holding what those before it could not. Their sum is the entry
  /// times `halves_scale`. The finished factor is kept this way.
  halves,
};

/// The factor's entries are at most 1, and this takes them to the top of a half's range.
inline constexpr float halves_scale = 32768;

/// A tile in the memory of the worker at hand, one column after another.
struct TileView {
  void* bytes = nullptr;
  int rows = 0;
  int columns = 0;
  Format format = Format::doubles;

  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(rows) * columns; }
  [[nodiscard]] double* doubles() const { return static_cast<double*>(bytes); }
  [[nodiscard]] double* at(int row, int column) const {
    return doubles() + static_cast<std::size_t>(column) * rows + row;
  }
};

/// A tile of `halves`, of which a product reads one or both.
struct LeadingHalves {
  TileView matrix;
  int halves;
};

/// The norms and pivots of a finished tile. They are in host memory, whichever worker ran it.
struct TileStats {
  double squared_norm;     ///< Of a tile of `halves`.
  double pivoted_norm;     ///< The same, with each column times its pivot.
  double log_determinant;  ///< Of a diagonal tile, before it was factorised.
  int failed_pivot;        ///< From 1; 0 if all were sound.
};

/// A pivot's square that is smaller than this is mostly rounding error.
inline constexpr double least_squared_pivot = 1e-14;

/// The columns of a tile of points: a site's members, and one over its standard deviation.
namespace point_column {
enum : std::uint8_t { x, y, z, t, variable, sample, scale, count };
}

/// A part of the correlation matrix, as it is generated. If both sets of points are the same, it
/// is on the diagonal, which is 1.
struct CorrelationBlock {
  /// If it has several times the rows of the tile that is generated, each entry is their mean.
  TileView row_points;
  TileView column_points;
  const double* coefficients;
  const table::Lookup& lookup;  ///< In host memory.

  [[nodiscard]] bool on_diagonal() const { return row_points.bytes == column_points.bytes; }
};

/// Whether a tile of the factor L is transposed when it is applied to rows: `yes` is the forward
/// solve, which makes rows L⁻ᵀ, and `no` is the backward solve, which makes rows L⁻¹.
enum class Transpose : std::uint8_t { yes, no };

/// The kernels of one worker. Matrices are of `doubles` unless noted, and `scratch` has room for a
/// tile. A GPU only queues the work.
class Processor {
 public:
  Processor() = default;
  Processor(const Processor&) = delete;
  Processor& operator=(const Processor&) = delete;
  virtual ~Processor() = default;

  /// Called after a task's last kernel.
  virtual void end_task() {}

  /// `to` may be of `floats`.
  virtual void generate(const CorrelationBlock& source, TileView to) = 0;
  /// Replaces a by its Cholesky factor, with zeros above the diagonal.
  virtual void factorise(TileView a, TileStats& stats) = 0;
  /// b = b lower⁻ᵀ
  virtual void solve(TileView lower, TileView b) = 0;
  /// c -= a bᵀ; if a and b are the same, perhaps in the lower half alone.
  virtual void subtract_product(TileView a, TileView b, TileView c) = 0;
  /// Adds to each of `sums` the squares of one row.
  virtual void add_row_squares(TileView a, double* sums) = 0;
  /// In any format.
  virtual void clear(TileView a) = 0;
  virtual void add(TileView part, TileView sum) = 0;

  // The rest are for mixed precision.

  /// c -= a bᵀ in single precision, for a c of `floats`.
  virtual void subtract_reduced_product(LeadingHalves a, LeadingHalves b, TileView c,
                                        double* scratch) = 0;
  /// c -= a bᵀ, or if not transposed, c -= a b, for a few rows a and a b of `halves`.
  virtual void subtract_thin_product(TileView a, TileView b, Transpose transpose, TileView c,
                                     double* scratch) = 0;
  /// c -= a Hᵀ for a few rows a, where H is lower triangular and H + Hᵀ is the correlation matrix.
  virtual void subtract_correlations(TileView a, const CorrelationBlock& h, TileView c,
                                     double* scratch) = 0;
  /// to = a upper, or if not transposed, a upperᵀ.
  virtual void multiply(TileView a, TileView upper, Transpose transpose, double* to) = 0;

  virtual void fill_identity(TileView a) = 0;
  virtual void copy(TileView from, double* to) = 0;
  /// From `floats` or `halves`.
  virtual void unpack(TileView from, double* to) = 0;
  virtual void pack_floats(const double* from, TileView to) = 0;
  /// `inverse` is that of the diagonal tile above it.
  virtual void pack_halves(const double* from, TileView inverse, TileView to, TileStats& stats) = 0;
};

/// For the calling thread.
std::unique_ptr<Processor> make_cpu_processor();

struct GpuFacts {
  int ordinal;
  std::size_t free_bytes;
  double flops;
};

GpuFacts facts_of(const Device& gpu);
/// For the calling StarPU worker. It waits for each task by sleeping, or else by spinning.
/// Throws DeviceError if cuBLAS or cuSOLVER cannot be loaded.
std::unique_ptr<Processor> make_cuda_processor(bool sleeps);

}  // namespace yoke::geo::detail
