#include <algorithm>
#include <exception>
#include <utility>

#include <starpu_mpi.h>

#include <yoke/geo/tasks/channel.hpp>
#include <yoke/geo/tasks/engine.hpp>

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

Engine::Engine(const Demand& demand, const Execution& execution, const Device& device, Seat seat)
    : seat_(seat),
      execution_(execution),
      layout_(demand, execution, device),
      runtime_(Runtime::with(layout_.crew)),
      coefficients_(make_tile(table::terms, table::max_pieces, Tile::everywhere)),
      scratch_(make_tile(layout_.largest_tile_size(), scratch_tiles, Tile::everywhere)) {
  if (has_ranks()) runtime_->join_ranks();
}

Tile Engine::make_tile(std::size_t rows, std::size_t columns, int owner) {
  const std::int64_t tag = (std::int64_t{seat_.matrix} << 32) + 2 * tiles_made_++;
  return {rows, columns,
          Home{owner, owner == seat_.rank || owner == Tile::everywhere, has_ranks() ? tag : -1}};
}

void Engine::use(const table::Lookup& lookup, std::span<const double> coefficients) {
  ledger_.lookup = lookup;
  coefficients_.write([&](std::span<double> to) { std::ranges::copy(coefficients, to.begin()); });
}

void Engine::generate(Tile& tile, const Tile& row_points, const Tile& column_points, Format format,
                      Turn turn, std::optional<int> rank) {
  tile.format = format;
  submit({.kind = Kind::generate,
          .tiles = {&tile, &row_points, &column_points, &coefficients_},
          .flops = flops_per_entry * entries(tile),
          .turn = turn},
         rank);
}

void Engine::factorise(Tile& diagonal, Turn turn) {
  submit({.kind = Kind::factorise,
          .tiles = {&diagonal},
          .noted = 1,
          .needs_scratch = is_packed(diagonal),
          .flops = product_flops(diagonal, diagonal),  // A third as many, at a third of the speed.
          .turn = turn});
  diagonal.format = Format::doubles;
}

void Engine::solve(Tile& b, const Tile& diagonal, Turn turn) {
  submit({.kind = Kind::solve,
          .tiles = {&b, &diagonal},
          .first_noted = 1,
          .noted = 1,
          .flops = product_flops(b, diagonal),  // Half as many, at half the speed.
          .turn = turn});
}

void Engine::invert(Tile& inverse, const Tile& diagonal, Turn turn) {
  submit({.kind = Kind::invert,
          .tiles = {&inverse, &diagonal},
          .first_noted = 1,
          .noted = 1,
          .flops = product_flops(inverse, diagonal),
          .turn = turn});
}

void Engine::multiply(Tile& b, const Tile& inverse, Way way, Turn turn) {
  submit({.kind = Kind::multiply,
          .tiles = {&b, &inverse},
          .noted = is_packed(b) ? 1 : 0,
          .way = way,
          .needs_scratch = true,
          .flops = product_flops(b, inverse) / 2,
          .turn = turn});
  if (is_packed(b)) b.format = Format::halves;
}

void Engine::update(Tile& c, const Tile& a, const Tile& b, Way way, Turn turn) {
  submit({.kind = Kind::update,
          .tiles = {&c, &a, &b},
          .first_noted = 1,
          .noted = is_packed(a) ? 2 : 0,
          .way = way,
          .needs_scratch = is_packed(b),
          .flops = product_flops(a, b) / (is_packed(a) ? packed_speedup : 1),
          .turn = turn});
}

void Engine::regenerate(Tile& c, const Tile& a, const Tile& row_points, const Tile& column_points,
                        Turn turn) {
  submit({.kind = Kind::regenerate,
          .tiles = {&c, &row_points, &column_points, &coefficients_, &a},
          .needs_scratch = true,
          .flops = flops_per_entry * static_cast<double>(row_points.rows() * column_points.rows()),
          .turn = turn});
}

void Engine::gather(Tile& sums, const Tile& a, const Tile& b, Turn turn) {
  submit({.kind = Kind::gather,
          .tiles = {&sums, &a, &b},
          .needs_scratch = is_packed(a),
          .flops = product_flops(a, b) + flops_per_entry * entries(a),
          .turn = turn});
}

void Engine::clear(Tile& tile, Format format, Turn turn) {
  tile.format = format;
  submit({.kind = Kind::clear, .tiles = {&tile}, .flops = entries(tile), .turn = turn});
}

void Engine::add(Tile& sum, const Tile& part, Turn turn) {
  submit({.kind = Kind::add,
          .tiles = {&sum, &part},
          .needs_scratch = is_packed(sum),
          .flops = entries(sum),
          .turn = turn});
}

void Engine::submit(Order order, std::optional<int> rank) {
  order.generate_on = execution_.generate_on;
  order.rank = rank.value_or(order.tiles.front()->owner());
  detail::submit(order, seat_.rank, ledger_, scratch_);
  if (++submitted_ % 1024 == 0) keep_pace();
}

void Engine::run(std::uint64_t tasks, const std::function<void()>& submit_graph) {
  expected_ = tasks;
  submitted_ = 0;
  try {
    submit_graph();
  } catch (...) {
    // The others would wait for ever for what was not submitted. The launcher now ends them too.
    if (has_ranks()) std::terminate();
    ledger_.fail(std::current_exception());
  }
  drain();
  ledger_.abandoned = false;
  if (ledger_.failure) std::rethrow_exception(std::exchange(ledger_.failure, nullptr));
}

void Engine::keep_pace() {
  wait_until_left(max_waiting);
  if (!may_stop()) return;
  const std::scoped_lock lock(ledger_.mutex);
  if (ledger_.failure) std::rethrow_exception(ledger_.failure);
}

void Engine::make_way_for_panel(std::size_t step) {
  if (has_ranks()) ledger_.panels.make_way_for(step);
}

void Engine::drain() {
  wait_until_left(0);
  if (has_ranks()) starpu_mpi_wait_for_all(task_channel());
}

void Engine::report_progress(std::uint64_t left) {
  if (ledger_.abandoned) return;
  const std::uint64_t done = submitted_ - std::min(left, submitted_);
  try {
    yoke::detail::report(execution_.progress, {"tasks", done, std::max(expected_, submitted_)});
  } catch (...) {
    ledger_.fail(std::current_exception());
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

Engine::Counts Engine::take_counts() {
  return {ledger_.cpu_tasks.exchange(0), ledger_.gpu_tasks.exchange(0),
          ledger_.reduced_products.exchange(0)};
}

void Engine::start_trace() {
  if (execution_.trace) ledger_.recorder.start();
}

void write_points(Tile& tile, std::span<const Point> points, std::size_t set) {
  // The squares of its multiples overflow.
  constexpr double far = 1e200;
  tile.write([&](std::span<double> axes) {
    for (std::size_t i = 0; i < tile.rows(); ++i) {
      const Point nowhere{far * static_cast<double>(i + 1), far * static_cast<double>(set)};
      const Point& point = i < points.size() ? points[i] : nowhere;
      for (std::size_t axis = 0; axis < point.size(); ++axis) {
        axes[axis * tile.rows() + i] = point[axis];
      }
    }
  });
}

}  // namespace yoke::geo::detail
