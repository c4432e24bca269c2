#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/core/progress.hpp>
#include <yoke/geo/model.hpp>
#include <yoke/geo/plan.hpp>
#include <yoke/geo/ranks.hpp>
#include <yoke/geo/trace.hpp>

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

  /// Shares the work among these, by a plan that is made from their measured speeds.
  std::optional<Ranks> ranks;
  Distribution distribution = Distribution::planned;
  /// A plan to follow instead, with its tile. There must be a rank for each of its nodes, or for
  /// each that it uses.
  std::shared_ptr<const Plan> plan;
  /// Whether to record what the workers do, for `Effort::trace`.
  bool trace = false;

  Method method = Method::automatic;
  /// For Vecchia's approximation, up to `max_neighbors`. With 0, a likelihood takes 30, a fit
  /// raises that as far as it needs to, and a prediction or a draw takes 60. Any other number makes
  /// the automatic method Vecchia's.
  std::size_t neighbors = 0;
  /// Gets what the user should know before the work is done: that it will take long, say.
  std::function<void(const std::string&)> on_note;
};

inline constexpr std::size_t max_neighbors = 1000;

struct RankEffort {
  std::string device;
  std::uint64_t tasks = 0;
  std::size_t peak_bytes = 0;           ///< What it set aside for tiles.
  std::size_t peak_resident_bytes = 0;  ///< Of its whole process, by the system's count.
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

  std::vector<RankEffort> ranks;
  /// Of the last evaluation. Null if there was none: one process needs no plan.
  std::shared_ptr<const Plan> plan;
  std::shared_ptr<const Trace> trace;

  Method method = Method::exact;  ///< The one that was used.
  std::size_t neighbors = 0;

  /// Adds the counts, and takes the other's method, tile, plan and trace.
  Effort& operator+=(const Effort& other);
};

}  // namespace yoke::geo
