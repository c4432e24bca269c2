#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include <yoke/core/tasks.hpp>
#include <yoke/geo/tasks/engine.hpp>

namespace yoke::geo::detail {

/// Some rows that are as long as the matrix, in a tile for each of its tile columns.
using Strip = std::vector<Tile>;

/// The Cholesky factor L of the correlation matrix R of some sites: the lower triangle's tiles, and
/// the graphs of tasks over them.
class Factor {
 public:
  /// The sites must outlive it.
  Factor(const Sites& sites, const Demand& demand, const Execution& execution,
         const Device& device);

  struct Result {
    /// If R is not positive definite: the first site that the ones before it leave no freedom.
    std::optional<std::size_t> singular_at;
    double log_determinant = 0;
    std::vector<double> gram;  ///< D' R⁻¹ D
  };

  /// Generates R, factorises it and solves for D, as one graph. `design` has `thin_rows` numbers
  /// for each site in turn.
  Result compute(const Parameters& parameters, std::span<const double> design);

  // What follows needs a factor that has been computed.

  /// L times a number for each site.
  std::vector<double> multiply(std::span<const double> numbers);

  [[nodiscard]] Strip make_strip(std::size_t rows) const;
  /// For the correlations K of some places with the sites, submits `sums` -= K R⁻¹ D, with the
  /// diagonal of K R⁻¹ K' added to one more column. Earlier batches go first.
  void submit_batch(const Tile& places, Strip& work, Tile& sums, std::size_t batch);
  [[nodiscard]] std::size_t tasks_per_batch() const { return side_ * (side_ + 5) / 2; }

  [[nodiscard]] Engine& engine() { return engine_; }
  /// What was done since the last call.
  Effort take_effort();

 private:
  Tile& tile(std::size_t row, std::size_t column) { return tiles_[row * (row + 1) / 2 + column]; }
  [[nodiscard]] bool is_mixed() const { return format_ != Format::doubles; }
  [[nodiscard]] bool refines() const { return is_mixed() && gram_ && !for_kriging_; }
  [[nodiscard]] Format choose_format();
  Result attempt(std::span<const double> design);
  void write_thin(Strip& strip, std::span<const double> by_site) const;
  void submit_generation();
  void submit_panel(std::size_t k);
  void submit_diagonal_solve(Tile& b, std::size_t k, Turn turn);
  /// Step k of strip = strip L⁻ᵀ, whose priorities are those of a tile row at `row`.
  void submit_solve(Strip& strip, std::size_t k, std::size_t row);
  void submit_whitening(std::size_t k);
  void submit_refinement();
  Result collect();

  const Sites& sites_;
  Device host_;
  Engine engine_;
  yoke::detail::Blocks blocks_;
  std::size_t side_;  ///< In tiles.
  std::optional<Correlation> correlation_;
  Format format_ = Format::doubles;  ///< In which tiles are generated.
  double mean_stiffness_ = 1;
  bool for_kriging_;
  std::uint64_t products_ = 0;
  std::uint64_t precision_raised_ = 0;

  std::vector<Tile> points_;
  std::vector<Tile> tiles_;
  /// Of the diagonal tiles, in mixed precision. A product with one is five times as fast as a
  /// solve, and what it loses in accuracy is far below the rounding to halves.
  std::vector<Tile> inverses_;
  Strip solved_;  ///< D' L⁻ᵀ, unless it is refined.
  Strip residual_;
  std::optional<Tile> gram_;
};

}  // namespace yoke::geo::detail
