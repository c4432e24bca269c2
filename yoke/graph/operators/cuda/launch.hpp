#pragma once

#include <cstddef>
#include <cstdint>

#include <yoke/graph/operators/executor.hpp>
#include <yoke/graph/operators/policy.hpp>

/// What the host and a loop's kernel share.
namespace yoke::graph::detail::gpu {

/// One block fills a multiprocessor, which makes a barrier among all of them as cheap as it can be.
/// It leaves each thread 64 registers.
inline constexpr unsigned max_block_threads = 1024;
inline constexpr unsigned max_block_warps = max_block_threads / 32;
inline constexpr unsigned max_blocks = 256;

/// No step adds more than this to a launch's workload, so that a few large steps do not hide many
/// small ones.
inline constexpr Offset counted_workload = 1 << 20;

/// Room for any value that is gathered or reduced.
struct alignas(16) Slot {
  std::byte bytes[32];
};

/// Where a loop stands. Every block keeps a copy, and all change theirs in the same way.
struct alignas(16) LoopState {
  std::uint32_t step;        ///< Which of the loop's steps comes next.
  std::uint32_t round;       ///< Step::index.
  std::uint32_t allowance;   ///< How many more steps may run before the host has a turn.
  std::uint32_t counter;     ///< Which counter is in turn.
  std::uint32_t reductions;  ///< How many rows of partial results have been used.
  StepOutcome outcome;       ///< Of the last step.
  Offset workload;           ///< The sum over this launch's steps, each capped.
  /// The state of each set that the loop names.
  alignas(8) std::byte sets[992];
};

struct alignas(16) Counter {
  Offset value;
  Offset overflows;
};

/// Global memory through which blocks talk. Counters and rows take turns, so that a fast block can
/// start on the next while a slow one still reads the last.
struct LaunchScratch {
  /// Once they have been cleared, the one in turn is always zero.
  Counter counters[3];
  LoopState state;        ///< From the first block to the others, after its time alone.
  LoopState final_state;  ///< From the kernel to the host.
  Slot partials[2][max_blocks];
  /// For each warp, its share of a list that an earlier warp began.
  Slot carries[max_blocks * max_block_warps];
};

struct LoopLaunch {
  StepContext context;
  LaunchScratch* scratch;
  /// One block does a step no larger than this by itself, and saves the barriers between blocks.
  Offset solo_workload;
  /// Only steps that name a set use the counters, and the first such launch clears them.
  bool clears_counters;
  LoopState state;
};

}  // namespace yoke::graph::detail::gpu
