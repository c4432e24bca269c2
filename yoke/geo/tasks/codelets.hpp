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
  gather
};

/// When a task should run.
struct Turn {
  int priority = 0;
  bool urgent = false;  ///< On the critical path.
};

/// One task, as it is asked for.
struct Order {
  Kind kind{};
  /// As its operation takes them, in the formats that they have before it; then null.
  std::array<const Tile*, most_operands> tiles{};
  /// How many of the tiles come with their notes, counted from `first_noted`.
  int first_noted = 0;
  int noted = 0;
  Way way = Way::forward;
  bool needs_scratch = false;
  double flops = 0;
  Turn turn;
  GenerateOn generate_on = GenerateOn::any;
};

/// Hands a task to StarPU, which finds what it must wait for from the order of submission. All
/// that a task reads comes in handles, so it can run on whichever rank holds its first tile.
void submit(const Order& order, Ledger& ledger, const Tile& scratch);

}  // namespace yoke::geo::detail
