#include <algorithm>
#include <cmath>
#include <exception>
#include <utility>

#include <starpu_mpi.h>

#include <yoke/geo/runtime/channel.hpp>
#include <yoke/geo/runtime/engine.hpp>

namespace yoke::geo::detail {
namespace {

/// A task takes over a kilobyte until it is done, so submission stays only this far ahead.
constexpr std::uint64_t max_waiting = 100'000;

/// An entry of the correlation takes about as long as this many operations of a product.
constexpr double flops_per_entry = 200;
/// Products of packed tiles are mostly in low precision.
constexpr double packed_speedup = 4;

double entries(const Tile& tile) { return static_cast<double>(tile.rows() * tile.columns()); }

bool is_packed(const Tile& tile) { return tile.format != Format::doubles; }

/// A product with a few rows takes as long as reading the tile does.
double product_flops(const Tile& a, const Tile& b) {
  return (&a == &b ? 1 : 2) * entries(b) * std::max(static_cast<double>(a.rows()), 32.0);
}

std::uint64_t tasks_left() { return static_cast<std::uint64_t>(starpu_task_nsubmitted()); }

}  // namespace

Engine::Engine(const ProblemSize& problem, const Execution& execution, const Device& device,
               RankPosition position)
    : position_(position),
      execution_(execution),
      layout_(problem, execution, device),
      runtime_(Runtime::with(layout_.worker_set)),
      coefficients_(make_tile(table::terms, table::usual_pieces, Tile::everywhere)),
      scratch_(make_tile(layout_.largest_tile_size(), scratch_tiles, Tile::everywhere)) {
  if (has_ranks()) runtime_->join_ranks();
}

Tile Engine::make_tile(std::size_t rows, std::size_t columns, int owner) {
  const std::int64_t tag = (std::int64_t{position_.matrix} << 32) + 2 * tiles_made_++;
  return {rows, columns,
          TileOwnership{owner, owner == position_.rank || owner == Tile::everywhere,
                        has_ranks() ? tag : -1}};
}

void Engine::use(const table::Lookup& lookup, std::span<const double> coefficients) {
  graph_state_.lookup = lookup;
  if (const std::size_t pieces = coefficients.size() / table::terms;
      pieces > coefficients_.columns()) {
    coefficients_ = make_tile(table::terms, 2 * pieces, Tile::everywhere);
  }
  coefficients_.write([&](std::span<double> to) { std::ranges::copy(coefficients, to.begin()); });
}

void Engine::generate(Tile& tile, const Tile& row_points, const Tile& column_points, Format format,
                      SchedulingHints hints, std::optional<int> rank) {
  tile.format = format;
  submit({.kind = TaskKind::generate,
          .tiles = {&tile, &row_points, &column_points, &coefficients_},
          .flops = flops_per_entry * static_cast<double>(row_points.rows() * tile.columns()),
          .hints = hints},
         rank);
}

void Engine::factorise(Tile& diagonal, SchedulingHints hints) {
  submit({.kind = TaskKind::factorise,
          .tiles = {&diagonal},
          .stats_count = 1,
          .needs_scratch = is_packed(diagonal),
          .flops = product_flops(diagonal, diagonal),  // A third as many, at a third of the speed.
          .hints = hints});
  diagonal.format = Format::doubles;
}

void Engine::solve(Tile& b, const Tile& diagonal, SchedulingHints hints) {
  submit({.kind = TaskKind::solve,
          .tiles = {&b, &diagonal},
          .first_with_stats = 1,
          .stats_count = 1,
          .flops = product_flops(b, diagonal),  // Half as many, at half the speed.
          .hints = hints});
}

void Engine::invert(Tile& inverse, const Tile& diagonal, SchedulingHints hints) {
  submit({.kind = TaskKind::invert,
          .tiles = {&inverse, &diagonal},
          .first_with_stats = 1,
          .stats_count = 1,
          .flops = product_flops(inverse, diagonal),
          .hints = hints});
}

void Engine::multiply(Tile& b, const Tile& inverse, Transpose transpose, SchedulingHints hints) {
  submit({.kind = TaskKind::multiply,
          .tiles = {&b, &inverse},
          .stats_count = is_packed(b) ? 1 : 0,
          .transpose = transpose,
          .needs_scratch = true,
          .flops = product_flops(b, inverse) / 2,
          .hints = hints});
  if (is_packed(b)) b.format = Format::halves;
}

void Engine::update(Tile& c, const Tile& a, const Tile& b, Transpose transpose,
                    SchedulingHints hints) {
  submit({.kind = TaskKind::update,
          .tiles = {&c, &a, &b},
          .first_with_stats = 1,
          .stats_count = is_packed(a) ? 2 : 0,
          .transpose = transpose,
          .needs_scratch = is_packed(b),
          .flops = product_flops(a, b) / (is_packed(a) ? packed_speedup : 1),
          .hints = hints});
}

void Engine::regenerate(Tile& c, const Tile& a, const Tile& row_points, const Tile& column_points,
                        SchedulingHints hints) {
  submit({.kind = TaskKind::regenerate,
          .tiles = {&c, &row_points, &column_points, &coefficients_, &a},
          .needs_scratch = true,
          .flops = flops_per_entry * static_cast<double>(row_points.rows() * column_points.rows()),
          .hints = hints});
}

void Engine::gather(Tile& sums, const Tile& a, const Tile& b, SchedulingHints hints) {
  submit({.kind = TaskKind::gather,
          .tiles = {&sums, &a, &b},
          .needs_scratch = is_packed(a),
          .flops = product_flops(a, b) + flops_per_entry * entries(a),
          .hints = hints});
}

void Engine::clear(Tile& tile, Format format, SchedulingHints hints) {
  tile.format = format;
  submit({.kind = TaskKind::clear, .tiles = {&tile}, .flops = entries(tile), .hints = hints});
}

void Engine::add(Tile& sum, const Tile& part, SchedulingHints hints) {
  submit({.kind = TaskKind::add,
          .tiles = {&sum, &part},
          .needs_scratch = is_packed(sum),
          .flops = entries(sum),
          .hints = hints});
}

void Engine::submit(TaskSpec spec, std::optional<int> rank) {
  spec.generate_on = execution_.generate_on;
  spec.rank = rank.value_or(spec.tiles.front()->owner());
  detail::submit(spec, position_.rank, graph_state_, scratch_);
  if (++submitted_ % 1024 == 0) throttle();
}

void Engine::run(std::uint64_t tasks, const std::function<void()>& submit_graph) {
  expected_ = tasks;
  submitted_ = 0;
  try {
    submit_graph();
  } catch (...) {
    // The others would wait for ever for what was not submitted. The launcher now ends them too.
    if (has_ranks()) std::terminate();
    graph_state_.fail(std::current_exception());
  }
  drain();
  graph_state_.abandoned = false;
  if (graph_state_.failure) std::rethrow_exception(std::exchange(graph_state_.failure, nullptr));
}

void Engine::throttle() {
  wait_until_left(max_waiting);
  if (!may_stop()) return;
  const std::scoped_lock lock(graph_state_.mutex);
  if (graph_state_.failure) std::rethrow_exception(graph_state_.failure);
}

void Engine::wait_for_room_for_panel(std::size_t step) {
  if (has_ranks()) graph_state_.panels.wait_for_room(step);
}

void Engine::drain() {
  wait_until_left(0);
  if (has_ranks()) starpu_mpi_wait_for_all(task_channel());
}

void Engine::report_progress(std::uint64_t left) {
  if (graph_state_.abandoned) return;
  const std::uint64_t done = submitted_ - std::min(left, submitted_);
  try {
    yoke::detail::report(execution_.progress, {"tasks", done, std::max(expected_, submitted_)});
  } catch (...) {
    graph_state_.fail(std::current_exception());
  }
}

void Engine::wait_until_left(std::uint64_t tasks) {
  const std::uint64_t step = std::max<std::uint64_t>(expected_ / 200, 1);
  for (std::uint64_t left = tasks_left();; left = tasks_left()) {
    report_progress(left);
    if (left <= tasks) return;
    const std::uint64_t next = execution_.progress ? left - std::min(step, left - tasks) : tasks;
    if (next == 0) {
      starpu_task_wait_for_all();
    } else {
      starpu_task_wait_for_n_submitted(static_cast<unsigned>(next));
    }
  }
}

Engine::TaskCounts Engine::take_counts() {
  return {graph_state_.cpu_tasks.exchange(0), graph_state_.gpu_tasks.exchange(0),
          graph_state_.reduced_products.exchange(0)};
}

void Engine::start_trace() {
  if (execution_.trace) graph_state_.recorder.start();
}

void write_points(Tile& tile, std::span<const table::Site> sites, const table::Lookup& lookup,
                  std::size_t set, std::size_t support) {
  // The squares of its multiples overflow.
  constexpr double far = 1e200;
  const std::size_t rows = tile.rows() / support;
  tile.write([&](std::span<double> columns) {
    for (std::size_t i = 0; i < tile.rows(); ++i) {
      const table::Site nowhere{far * static_cast<double>(i + 1), far * static_cast<double>(set)};
      const std::size_t number = i % rows * support + i / rows;
      const table::Site& site = number < sites.size() ? sites[number] : nowhere;
      const std::array<double, point_column::count> members{
          site.x,
          site.y,
          site.z,
          site.t,
          static_cast<double>(site.variable),
          static_cast<double>(site.sample),
          1 / std::sqrt(table::variance_of(site, lookup))};
      for (std::size_t j = 0; j < members.size(); ++j) columns[j * tile.rows() + i] = members[j];
    }
  });
}

}  // namespace yoke::geo::detail
