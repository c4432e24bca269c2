#pragma once

#include <array>
#include <cstdint>

#include <yoke/geo/execution.hpp>
#include <yoke/geo/tasks/operations.hpp>
#include <yoke/geo/tasks/tile.hpp>

namespace yoke::geo::detail {

enum class Kind : std::uint8_t {
  generate,
  factorise,
  solve,
  invert,
  multiply,
  update,
  regenerate,
  gather,
  clear,
  add
};

enum class Side : std::uint8_t { either, cpu, gpu };

/// When and where a task should run, and what the trace calls it.
struct Turn {
  int priority = 0;
  bool urgent = false;  ///< On the critical path.
  Side side = Side::either;
  Activity activity{};
  std::uint32_t step = 0;
};

/// One task, as it is asked for.
struct Order {
  Kind kind{};
  /// As its operation takes them, in the formats that they have before it; then null.
  std::array<const Tile*, max_operands> tiles{};
  /// How many of the tiles come with their notes, counted from `first_noted`.
  int first_noted = 0;
  int noted = 0;
  Way way = Way::forward;
  bool needs_scratch = false;
  double flops = 0;
  Turn turn;
  GenerateOn generate_on = GenerateOn::any;
  /// The rank that runs it. If that does not own the first tile, it sends it and keeps no copy.
  int rank = 0;
};

/// Hands a task to StarPU, which finds what it must wait for from the order of submission, and
/// which tiles this rank must send or receive for it. All ranks submit all tasks.
void submit(const Order& order, int own_rank, Ledger& ledger, const Tile& scratch);

}  // namespace yoke::geo::detail
