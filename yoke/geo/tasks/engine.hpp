#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <yoke/geo/correlation_table.hpp>
#include <yoke/geo/execution.hpp>
#include <yoke/geo/sites.hpp>
#include <yoke/geo/tasks/codelets.hpp>
#include <yoke/geo/tasks/layout.hpp>

namespace yoke::geo::detail {

/// Linear algebra on tiles, as tasks. A call only submits its task, so a plain loop over tiles
/// makes a graph. The engine must outlive the tiles.
class Engine {
 public:
  Engine(const Demand& demand, const Execution& execution, const Device& device);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Execution& execution() const { return execution_; }

  // For the tasks from now on; none may be under way.
  void use(const Correlation& correlation);
  void use(const Rounding& rounding) { ledger_.rounding = rounding; }

  /// The correlations between two sets of points, as `doubles` or `floats`.
  void generate(Tile& tile, const Tile& row_points, const Tile& column_points, Format format,
                Turn turn);
  void factorise(Tile& diagonal, Turn turn);
  /// b = b diagonal⁻ᵀ
  void solve(Tile& b, const Tile& diagonal, Turn turn);
  /// inverse = diagonal⁻ᵀ
  void invert(Tile& inverse, const Tile& diagonal, Turn turn);
  /// As `solve`, through the inverse, for packed tiles too; or back, b = b diagonal⁻¹.
  void multiply(Tile& b, const Tile& inverse, Way way, Turn turn);
  /// c -= a bᵀ; or back, for a few rows a and a packed b, c -= a b.
  void update(Tile& c, const Tile& a, const Tile& b, Way way, Turn turn);
  /// c -= a Hᵀ for a few rows a, where H + Hᵀ is the correlation matrix, and H is lower triangular.
  void regenerate(Tile& c, const Tile& a, const Tile& row_points, const Tile& column_points,
                  Turn turn);
  /// sums -= a bᵀ, and the last column of `sums` gains the squares of a's rows.
  void gather(Tile& sums, const Tile& a, const Tile& b, Turn turn);

  /// Starts the count of progress anew, towards about this many tasks.
  void expect(std::uint64_t tasks);
  /// Reports progress, and waits if submission is far ahead of the workers. Throws Cancelled.
  void keep_pace();
  /// Waits for all tasks, and throws what one of them threw, or Cancelled.
  void wait();
  /// Waits if the execution is synchronous.
  void end_phase();
  /// Whether there is no point in submitting more.
  [[nodiscard]] bool abandoned() const { return ledger_.abandoned; }
  /// Drops the tasks that have not begun, and waits for the rest.
  void abandon() noexcept;

  /// What was done since the last call.
  Effort take_effort();

 private:
  void submit(Order order);
  void wait_until_left(std::uint64_t tasks);

  Execution execution_;
  Layout layout_;
  std::shared_ptr<Runtime> runtime_;
  Ledger ledger_;
  Tile coefficients_;
  Tile scratch_;
  std::uint64_t expected_ = 0;
  std::uint64_t submitted_ = 0;
};

/// Gives a tile, which has a column for each axis, some points. Its other rows get points that are
/// infinitely far from all others, those of another `set` too, so their part of a correlation
/// matrix is the identity.
void write_points(Tile& tile, std::span<const Point> points, std::size_t set);

}  // namespace yoke::geo::detail
