#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <yoke/core/device.hpp>
#include <yoke/geo/execution.hpp>
#include <yoke/geo/runtime/runtime.hpp>

namespace yoke::geo::detail {

/// The tiles that a call needs.
struct ProblemSize {
  std::size_t sites = 0;      ///< The side of the matrix.
  std::size_t thin_rows = 0;  ///< Right-hand sides.
  std::size_t places = 0;     ///< To predict at, in batches.
  /// If this process does not hold the whole triangle: the most that it holds of it at once.
  std::optional<std::size_t> share_bytes;
  /// What all ranks have agreed on; 0 to choose as much as there is room for.
  std::size_t batch = 0;
  std::size_t batches = 0;
  /// The time to generate an entry, over that for one structure and one variable.
  double entry_cost = 1;
};

/// The tasks grow as the cube of the tiles on a side, so there is a limit to those.
inline std::size_t least_tile(std::size_t sites) {
  constexpr std::size_t max_a_side = 512;
  return (sites + max_a_side - 1) / max_a_side;
}

/// The GPUs among these devices, each once.
std::vector<Device> distinct_gpus(const Device& device, const std::vector<Device>& more);
/// The workers that a call has in this process.
WorkerSet worker_set_of(const Execution& execution, const Device& device);
/// As WorkerSet::cpu_matters.
bool cpu_matters(int cores, const std::vector<WorkerSet::Gpu>& gpus);
/// The side of a tile for workers that are spread over so many ranks.
std::size_t tile_for(std::size_t sites, const WorkerSet& worker_set, const Execution& execution,
                     int ranks);

/// The workers and the tile sizes for a call. It reserves their memory for as long as it lives.
class Layout {
 public:
  /// Throws InputError for settings out of their limits, and OutOfMemory with the size needed.
  Layout(const ProblemSize& problem, const Execution& execution, const Device& device);
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;
  ~Layout();

  /// The entries of the largest tile, of the factor or of a batch.
  [[nodiscard]] std::size_t largest_tile_size() const;

  /// The most that is held on any one device.
  [[nodiscard]] std::size_t max_bytes() const;

  WorkerSet worker_set;
  std::size_t tile = 0;
  std::size_t batch = 0;    ///< Places in a batch.
  std::size_t batches = 0;  ///< Those that are under way at once.
  bool spills = false;

 private:
  struct Reservation {
    Device device;
    std::size_t bytes;
  };

  [[nodiscard]] std::size_t shared_bytes() const;
  [[nodiscard]] std::size_t bytes_per_worker() const;
  void choose_batches(std::size_t room);
  [[nodiscard]] std::size_t all_bytes() const;
  void reserve_memory(const std::vector<Device>& gpus, const Device& host);

  ProblemSize problem_;
  bool mixed_;
  std::vector<Reservation> reservations_;
};

/// Whether a plan has as many tiles as so many sites need.
inline bool suits(const Plan& plan, std::size_t sites) {
  return plan.tile > 0 && plan.factorisation.side == (sites + plan.tile - 1) / plan.tile;
}

/// A side as it is stored.
inline std::size_t padded(std::size_t side) {
  return (side + side_multiple - 1) / side_multiple * side_multiple;
}

}  // namespace yoke::geo::detail
