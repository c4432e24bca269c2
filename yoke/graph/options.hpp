#pragma once

#include <cstdint>

#include <yoke/core/progress.hpp>
#include <yoke/core/types.hpp>

namespace yoke::graph {

/// Which end of its edges an advance starts from. Only one with a `towards` test can pull.
enum class Direction : std::uint8_t { automatic, push, pull };

/// How a step's edges are shared among threads.
enum class Balance : std::uint8_t {
  automatic,
  vertices,  ///< Each vertex goes to a thread, a warp or a block, by its degree.
  edges,     ///< All get an equal share of the edges, which splits long lists.
};

enum class Choice : std::uint8_t { automatic, on, off };

/// Forces choices that the engine would otherwise make for each step. None changes an answer.
struct Tuning {
  Direction direction = Direction::automatic;
  Balance balance = Balance::automatic;
  /// Whether an advance notes its targets with plain stores that may repeat, not with atomics.
  Choice idempotence = Choice::automatic;
  /// The range of priorities in the near pile. 0 follows the graph and the work; infinity puts
  /// everything in one pile.
  double pile_width = 0;
  /// Whether frontiers start small and grow as needed. If not, they start at `frontier_size`.
  bool just_enough_memory = true;
  /// The most vertices that a frontier will hold, for a caller who knows; 0 means all of them.
  Offset frontier_size = 0;
  /// Whether a loop stays on the GPU. If not, the host launches each of its steps.
  bool device_loop = true;
  /// Whether, on a graph in parts, an exchange begins before its step has ended.
  Choice overlap = Choice::automatic;
  /// Whether parts list the vertices that a step touched, instead of searching their whole halo.
  Choice list_touched = Choice::automatic;
  /// Whether `replicated_edges` spreads the arcs of hubs over the parts.
  Choice replicate_hubs = Choice::automatic;
};

class PartResults;

/// What every algorithm takes.
struct RunOptions {
  Tuning tuning;
  ProgressCallback progress;
  /// If set, each part of a graph keeps the values of its own vertices, where the first would get
  /// them all. The call returns those of this process's first part, and leaves the others' here.
  /// See shares.hpp.
  PartResults* on_parts = nullptr;
};

}  // namespace yoke::graph
