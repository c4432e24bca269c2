#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/geo/plan.hpp>
#include <yoke/geo/ranks/probe.hpp>
#include <yoke/geo/runtime/distributed_sum.hpp>
#include <yoke/geo/solver/solver.hpp>

namespace yoke::geo::detail {

/// The lower triangle's tiles of a correlation matrix R, which become those of its Cholesky factor
/// L, and the graphs of tasks over them.
///
/// All ranks of a group make the same calls, and each runs the tasks that write its tiles. The
/// first one's arguments count, and it alone gets results.
class TiledCholesky {
 public:
  /// It calls `make_sites` only once it has the memory for the tiles.
  TiledCholesky(RankGroup& rank_group, std::uint32_t number,
                const std::function<std::vector<table::Site>()>& make_sites,
                RankAssignment assignment);

  [[nodiscard]] const yoke::detail::Blocks& blocks() const { return blocks_; }
  [[nodiscard]] const std::vector<table::Site>& sites() const { return sites_; }
  [[nodiscard]] const Engine& engine() const { return engine_; }

  struct FactorRequest {
    table::Lookup lookup{};
    std::vector<double> coefficients;
    /// The mean of each row of tiles for mixed precision, and empty for double.
    std::vector<double> precision_diagonal;
    std::vector<double> design;  ///< D, with `thin_rows` numbers for each site in turn.
  };

  /// Generates R, factorises it and solves for D, as one graph.
  Solver::Factorisation factorise(FactorRequest request);

  // What follows needs a factor.

  /// L times a matrix that has `columns` numbers for each site in turn.
  std::vector<double> multiply(std::vector<double> numbers, std::size_t columns);

  /// For the correlations K of the places from `first` to `end` with the sites: -K R⁻¹ D, with the
  /// diagonal of K R⁻¹ K' as one more column.
  using BatchReader = std::function<void(std::size_t first, std::size_t end, const TileView& sums)>;
  void krige(std::vector<table::Site> places, std::size_t support, const BatchReader& read);
  /// The same with the identity as K, which gives the diagonal of R⁻¹. Half of that work is on
  /// zeros, and is left out. The factor must be in double precision, and is of no further use.
  void invert(const BatchReader& read);

  /// What was done since the last call.
  Effort take_effort();

 private:
  /// The tiles of one batch of places.
  struct BatchTiles {
    Tile points;
    TileRow work;
    DistributedSum sums;
  };

  Tile& tile(std::size_t row, std::size_t column) { return tiles_[row * (row + 1) / 2 + column]; }
  [[nodiscard]] bool is_mixed() const { return format_ != Format::doubles; }
  [[nodiscard]] bool refines() const { return is_mixed() && gram_ && !for_kriging_; }
  /// For the task that works on tile (i, j) in step k.
  [[nodiscard]] SchedulingHints hints_for(std::size_t i, std::size_t j, std::size_t k,
                                          Activity activity) const;

  TileRow make_tile_row(std::size_t rows, std::optional<int> owner = {});
  void write_thin(TileRow& tile_row, std::span<const double> by_site) const;
  void set_precision_diagonal(std::span<const double> by_row);
  void submit_evaluation();
  void submit_generation();
  void submit_panel(std::size_t k);
  void submit_diagonal_solve(Tile& b, std::size_t k, SchedulingHints hints);
  /// Step k of `tile_row` = `tile_row` L⁻ᵀ, with the priorities of the matrix's row `row`.
  void submit_solve(TileRow& tile_row, std::size_t k, std::size_t row, Activity activity);
  void submit_whitening(std::size_t k);
  void submit_refinement();
  void write_sites();
  void solve_batches(std::span<const table::Site> places, std::size_t support, bool is_identity,
                     const BatchReader& read);
  void submit_batch(BatchTiles& slot, std::size_t batch, std::size_t first_step);
  Solver::Factorisation collect();

  RankGroup& rank_group_;
  Engine engine_;
  yoke::detail::Blocks blocks_;
  std::size_t side_;  ///< In tiles.
  TileMap generators_;
  Format format_ = Format::doubles;  ///< In which tiles are generated.
  double mean_precision_diagonal_ = 1;
  bool for_kriging_;
  std::uint64_t products_ = 0;

  std::vector<table::Site> sites_;
  std::vector<Tile> points_;
  std::vector<Tile> tiles_;
  /// Of the diagonal tiles, in mixed precision. A product with one is five times as fast as a
  /// solve, and what it loses in accuracy is far below the rounding to halves.
  std::vector<Tile> inverses_;
  TileRow solved_;  ///< D' L⁻ᵀ, unless it is refined.
  TileRow residual_;
  std::optional<DistributedSum> gram_;
};

}  // namespace yoke::geo::detail
