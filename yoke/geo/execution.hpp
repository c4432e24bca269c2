#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/core/progress.hpp>

namespace yoke::geo {

enum class Precision : std::uint8_t {
  full,  ///< Double throughout.
  /// Each tile of the factor has the least precision that keeps to `Execution::accuracy`. A
  /// factorisation that fails is tried again with more.
  mixed,
};

enum class GenerateOn : std::uint8_t { any, cpu };

/// How a call does its work. Its Device gives the CPU workers, as many as it has threads, and a GPU
/// if it is one. A matrix too large for the GPUs, or for their cap, spills to host memory.
struct Execution {
  Precision precision = Precision::full;
  /// The error in the log-likelihood that mixed precision aims to stay under.
  double accuracy = 0.1;
  /// The side of a tile; 0 chooses it from the size and the processors.
  std::size_t tile = 0;
  /// Waits for each phase to end before the next begins, which is slower.
  bool synchronous = false;
  GenerateOn generate_on = GenerateOn::any;
  /// GPUs that work beside the call's own.
  std::vector<Device> more_gpus;
  ProgressCallback progress;
};

/// What was done to get a result.
struct Effort {
  std::size_t tile = 0;
  std::uint64_t cpu_tasks = 0;
  std::uint64_t gpu_tasks = 0;
  /// The products of two whole tiles, and how many of them were in less than double.
  std::uint64_t products = 0;
  std::uint64_t reduced_products = 0;
  /// How often a factorisation failed in mixed precision, and was tried again with more.
  std::uint64_t precision_raised = 0;
  /// Whether the GPUs could not hold the matrix.
  bool spilled = false;

  /// Adds the counts, and takes the other's tile.
  Effort& operator+=(const Effort& other);
};

}  // namespace yoke::geo
