#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <yoke/geo/covariance/lookup.hpp>
#include <yoke/geo/execution.hpp>
#include <yoke/geo/runtime/codelets.hpp>
#include <yoke/geo/runtime/layout.hpp>

namespace yoke::geo::detail {

/// Which rank an engine runs on, and which of the ranks' matrices it works for.
struct RankPosition {
  int rank = 0;
  int ranks = 1;
  std::uint32_t matrix = 0;  ///< Unique among the matrices that the ranks have open.
};

/// Linear algebra on tiles, as tasks. A call only submits its task, so a plain loop over tiles
/// makes a graph. All ranks make the same calls, and a task runs on the owner of the tile that it
/// writes. The engine must outlive the tiles.
class Engine {
 public:
  Engine(const ProblemSize& problem, const Execution& execution, const Device& device,
         RankPosition position = {});

  Tile make_tile(std::size_t rows, std::size_t columns, int owner = 0);
  Tile make_points(std::size_t rows) {
    return make_tile(rows, point_column::count, Tile::everywhere);
  }

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Execution& execution() const { return execution_; }

  // For the tasks from now on; none may be under way.
  void use(const table::Lookup& lookup, std::span<const double> coefficients);
  [[nodiscard]] const table::Lookup& lookup() const { return graph_state_.lookup; }
  void use(const Rounding& rounding) { graph_state_.rounding = rounding; }

  /// The correlations between two sets of points, as `doubles` or `floats`. Any rank can do it.
  void generate(Tile& tile, const Tile& row_points, const Tile& column_points, Format format,
                SchedulingHints hints, std::optional<int> rank = {});
  void factorise(Tile& diagonal, SchedulingHints hints);
  /// b = b diagonal⁻ᵀ
  void solve(Tile& b, const Tile& diagonal, SchedulingHints hints);
  /// inverse = diagonal⁻ᵀ
  void invert(Tile& inverse, const Tile& diagonal, SchedulingHints hints);
  /// As `solve`, through the inverse, for packed tiles too; or if not transposed, b = b diagonal⁻¹.
  void multiply(Tile& b, const Tile& inverse, Transpose transpose, SchedulingHints hints);
  /// c -= a bᵀ; or if not transposed, for a few rows a and a packed b, c -= a b.
  void update(Tile& c, const Tile& a, const Tile& b, Transpose transpose, SchedulingHints hints);
  /// c -= a Hᵀ for a few rows a, where H + Hᵀ is the correlation matrix, and H is lower triangular.
  void regenerate(Tile& c, const Tile& a, const Tile& row_points, const Tile& column_points,
                  SchedulingHints hints);
  /// sums -= a bᵀ, and the last column of `sums` gains the squares of a's rows.
  void gather(Tile& sums, const Tile& a, const Tile& b, SchedulingHints hints);
  void clear(Tile& tile, Format format, SchedulingHints hints);
  void add(Tile& sum, const Tile& part, SchedulingHints hints);

  /// Calls `submit_graph`, which makes about so many tasks, and waits for them. Throws what one of
  /// them threw, or Cancelled. As other ranks wait for this one's tiles, it goes through the whole
  /// graph even so, with tasks that do nothing.
  void run(std::uint64_t tasks, const std::function<void()>& submit_graph);

  // Within a graph.

  /// Reports progress, and waits if submission is far ahead of the workers.
  void throttle();
  /// StarPU finds room for a copy as soon as its task is submitted. So this waits until the copies
  /// of an earlier panel are gone.
  void wait_for_room_for_panel(std::size_t step);
  /// Waits for all tasks so far.
  void drain();
  /// Whether there is no point in submitting more, and no other rank depends on it.
  [[nodiscard]] bool may_stop() const { return !has_ranks() && graph_state_.abandoned; }

  struct TaskCounts {
    std::uint64_t cpu_tasks = 0;
    std::uint64_t gpu_tasks = 0;
    std::uint64_t reduced_products = 0;
  };
  /// Since the last call.
  TaskCounts take_counts();
  /// Does nothing unless the execution asks for a trace.
  void start_trace();
  Recording take_trace() { return graph_state_.recorder.finish(); }

 private:
  [[nodiscard]] bool has_ranks() const { return position_.ranks > 1; }
  void submit(TaskSpec spec, std::optional<int> rank = {});
  void report_progress(std::uint64_t left);
  void wait_until_left(std::uint64_t tasks);

  RankPosition position_;
  std::int64_t tiles_made_ = 0;
  Execution execution_;
  Layout layout_;
  std::shared_ptr<Runtime> runtime_;
  GraphState graph_state_;
  Tile coefficients_;
  Tile scratch_;
  std::uint64_t expected_ = 0;
  std::uint64_t submitted_ = 0;
};

/// Gives a tile of points some sites. Its other rows get points that are infinitely far from all
/// others, those of another `set` too, so their part of a correlation matrix is the identity. With
/// a `support` above 1, each run of so many sites is one block, and the tile has as many parts.
void write_points(Tile& tile, std::span<const table::Site> sites, const table::Lookup& lookup,
                  std::size_t set, std::size_t support = 1);

}  // namespace yoke::geo::detail
