#include <algorithm>
#include <bit>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <yoke/core/error.hpp>
#include <yoke/core/machine.hpp>
#include <yoke/geo/covariance/covariance_table.hpp>
#include <yoke/geo/planner/workload.hpp>
#include <yoke/geo/ranks/task_times.hpp>
#include <yoke/geo/ranks/timing.hpp>
#include <yoke/geo/runtime/bus_folder.hpp>
#include <yoke/geo/runtime/engine.hpp>

namespace yoke::geo::detail {
namespace {

constexpr std::size_t smallest_tile = 32;
// Speeds hardly change above these.
constexpr std::size_t largest_cpu_tile = 512;
constexpr std::size_t largest_tile = 2048;
/// In a real run, products follow each other without a pause and find nothing in the cache, which
/// makes them a good deal slower than one alone.
constexpr std::size_t products_per_lane = 24;
constexpr std::size_t sums_per_lane = 6;
constexpr int rounds = 3;  // The first also pays for starting up.

/// Times the kernels on one kind of worker, which has a lane of tiles for each task that it can run
/// at once.
class Stopwatch {
 public:
  Stopwatch(Engine& engine, WorkerKind worker_kind, std::size_t lanes, std::size_t tile)
      : engine_(engine), worker_kind_(worker_kind), points_(engine.make_points(tile)) {
    std::vector<table::Site> grid(tile);
    for (int i = 0; i < std::ssize(grid); ++i)
      grid[i] = {std::fmod(i, 32), std::floor(i / 32.0), 0};
    write_points(points_, grid, engine.lookup(), 0);
    while (lanes_.size() < lanes) {
      lanes_.push_back({engine.make_tile(tile, tile), engine.make_tile(tile, tile), {}});
      std::vector<Tile>& sums = lanes_.back().sums;
      while (sums.size() < sums_per_lane) sums.push_back(engine.make_tile(tile, tile));
    }
  }

  /// For so many processors, cores or GPUs, and tiles of the engine's size. It calls
  /// `before_each` ahead of each kernel of each round.
  Workers measure(std::size_t count, const std::function<void()>& before_each) {
    std::vector times(all_kernels.size(), TaskTimes(contention_of(count), count));
    for (int round = 0; round < rounds; ++round) {
      for (const Kernel kernel : all_kernels) {
        before_each();
        times[static_cast<std::size_t>(kernel)].add_round(trace_of(kernel));
      }
    }
    Workers workers{count};
    for (std::size_t i = 0; i < times.size(); ++i) workers.seconds[i] = times[i].seconds();
    rescale(workers, points_.rows(), engine_.layout().tile);
    return workers;
  }

 private:
  struct TimedTiles {
    Tile diagonal;
    Tile panel;
    std::vector<Tile> sums;
  };

  void generate(Tile& tile, SchedulingHints hints) {
    engine_.generate(tile, points_, points_, Format::doubles, hints);
  }

  void submit(Kernel kernel, std::size_t index) {
    TimedTiles& lane = lanes_[index];
    const SchedulingHints hints{
        .urgent = worker_kind_ == WorkerKind::gpu && kernel == Kernel::potrf,
        .worker_kind = worker_kind_};
    switch (kernel) {
      case Kernel::generate:
        generate(lane.diagonal, hints);
        generate(lane.panel, hints);
        for (Tile& sum : lane.sums) generate(sum, hints);
        return;
      case Kernel::potrf:
        return engine_.factorise(lane.diagonal, hints);
      case Kernel::trsm:
        return engine_.solve(lane.panel, lane.diagonal, hints);
      case Kernel::syrk:
        return engine_.update(lane.sums[0], lane.panel, lane.panel, Transpose::yes, hints);
      case Kernel::gemm:
        for (std::size_t i = 0; i < products_per_lane; ++i) {
          const TimedTiles& other = lanes_[(index + i) % lanes_.size()];
          engine_.update(lane.sums[i % sums_per_lane], other.panel, other.diagonal, Transpose::yes,
                         hints);
        }
    }
  }

  [[nodiscard]] Contention contention_of(std::size_t count) const {
    if (worker_kind_ == WorkerKind::gpu) return Contention::gpus;
    return count > allowed_cores().size() ? Contention::cores : Contention::none;
  }

  std::vector<Trace::Task> trace_of(Kernel kernel) {
    engine_.start_trace();
    engine_.run(lanes_.size(), [&] {
      for (std::size_t lane = 0; lane < lanes_.size(); ++lane) submit(kernel, lane);
    });
    return engine_.take_trace().node.tasks;
  }

  Engine& engine_;
  WorkerKind worker_kind_;
  Tile points_;
  std::vector<TimedTiles> lanes_;
};

std::size_t gpu_lanes(const WorkerSet& worker_set) {
  return worker_set.gpus.size() * (streams_per_gpu - 1);
}

std::size_t bytes_to_measure(std::size_t tile, const WorkerSet& worker_set) {
  const std::size_t on_cpu = std::min(tile, largest_cpu_tile);
  return (worker_set.cpu_workers * on_cpu * on_cpu + gpu_lanes(worker_set) * tile * tile) *
         (2 + sums_per_lane) * sizeof(double);
}

/// The CPU's workers come first, if there are any.
std::vector<Workers> measure(RankGroup& rank_group, std::size_t tile, const WorkerSet& worker_set,
                             const Execution& given, const Device& device) {
  const Execution execution{
      .tile = tile, .generate_on = given.generate_on, .more_gpus = given.more_gpus, .trace = true};
  Engine engine({.sites = tile, .share_bytes = bytes_to_measure(tile, worker_set)}, execution,
                device);
  // A smoothness with no closed form, and correlations that do not vanish within the tile.
  const CovarianceTable correlation({Form(), Domain()},
                                    {.variance = 1, .range = 8, .smoothness = 0.8, .nugget = 0.1});
  engine.use(correlation.lookup(), correlation.coefficients());
  std::vector<Workers> all;
  if (const std::size_t cores = engine.layout().worker_set.cpu_workers; cores > 0) {
    all.push_back(Stopwatch(engine, WorkerKind::cpu, cores, std::min(tile, largest_cpu_tile))
                      .measure(cores, [&] { rank_group.barrier(); }));
  } else {
    for (std::size_t i = 0; i < rounds * all_kernels.size(); ++i) rank_group.barrier();
  }
  if (!worker_set.gpus.empty()) {
    all.push_back(Stopwatch(engine, WorkerKind::gpu, gpu_lanes(worker_set), tile)
                      .measure(worker_set.gpus.size(), [] {}));
  }
  return all;
}

/// The threads of the other ranks on this rank's machine.
int threads_of_neighbours(RankGroup& rank_group, const Device& device) {
  const auto ranks = rank_group.gather(yoke::host_name(), device.threads());
  std::map<std::string, int> by_host;
  for (const auto& [host, threads] : ranks) by_host[host] += threads;
  std::vector<int> others;
  others.reserve(ranks.size());
  for (const auto& [host, threads] : ranks) others.push_back(by_host[host] - threads);
  rank_group.broadcast(others);
  return others[rank_group.rank()];
}

std::size_t hash_of_allowed_cores() {
  return std::hash<std::string>{}(fmt::format("{}", fmt::join(allowed_cores(), ",")));
}

/// Says all that the times depend on, but for the tile. On a shared machine, that includes how busy
/// the other ranks make it, and which of its cores this one has.
std::string name_of_workers(const WorkerSet& worker_set, int neighbours, const Execution& execution,
                            const Device& device) {
  std::string models = yoke::cpu_model() + device.model();
  for (const Device& gpu : execution.more_gpus) models += gpu.model();
  std::string name =
      fmt::format("times-of-{}-{}-cores-{}-gpus-{:x}", yoke::host_name(), worker_set.cpu_workers,
                  worker_set.gpus.size(), std::hash<std::string>{}(models));
  if (neighbours > 0)
    name += fmt::format("-on-{:x}-beside-{}", hash_of_allowed_cores(), neighbours);
  return name;
}

/// Nothing if the file is missing or damaged.
std::optional<std::vector<Workers>> read_times(const std::filesystem::path& file,
                                               const WorkerSet& worker_set) {
  const auto is_whole = [](const Workers& workers) {
    return std::ranges::all_of(workers.seconds, [](const auto& time) { return time.has_value(); });
  };
  const std::size_t kinds =
      (worker_set.cpu_workers > 0 ? 1 : 0) + (worker_set.gpus.empty() ? 0 : 1);
  try {
    std::vector<Workers> saved = read_cluster(file).nodes.front().workers;
    if (saved.size() == kinds && std::ranges::all_of(saved, is_whole)) return saved;
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
  }
  return std::nullopt;
}

/// A cache that cannot be read or written costs only the measuring.
std::vector<Workers> recall_or_measure(RankGroup& rank_group, std::size_t tile,
                                       const WorkerSet& worker_set, const Execution& execution,
                                       const Device& device, CachePolicy policy) {
  static std::mutex mutex;
  static std::map<std::string, std::vector<Workers>> known;
  const std::scoped_lock lock(mutex);
  const std::filesystem::path folder = cache_folder();
  const std::string stem =
      name_of_workers(worker_set, threads_of_neighbours(rank_group, device), execution, device);
  const auto name_for = [&stem](std::size_t side) {
    return fmt::format("{}-tile-{}.json", stem, side);
  };
  for (std::size_t side = smallest_tile; side <= largest_tile && policy == CachePolicy::refresh;
       side *= 2) {
    known.erase(name_for(side));
    std::error_code ignored;
    if (!folder.empty() && side != tile) std::filesystem::remove(folder / name_for(side), ignored);
  }
  const std::string name = name_for(tile);
  if (policy == CachePolicy::reuse && !known.contains(name) && !folder.empty()) {
    if (const auto saved = read_times(folder / name, worker_set)) known[name] = *saved;
  }
  // A rank that measured while the others waited would seem faster than it is.
  if (!rank_group.any(!known.contains(name))) return known[name];

  const std::vector<Workers>& measured = known[name] =
      measure(rank_group, tile, worker_set, execution, device);
  try {
    if (!folder.empty()) {
      io::OutputFile file(folder / name);
      write_cluster(file, {tile, 1, {{.name = "this machine", .workers = measured}}});
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
  return measured;
}

/// Beside GPUs, the CPU is not given every kernel.
void drop_unused(std::vector<Workers>& all, const WorkerSet& worker_set, GenerateOn generate_on) {
  if (worker_set.gpus.empty()) return;
  if (generate_on == GenerateOn::cpu) all.back()[Kernel::generate].reset();
  if (worker_set.cpu_workers == 0 || worker_set.cpu_matters) return;
  if (generate_on == GenerateOn::cpu) {
    all.front().seconds = {all.front()[Kernel::generate]};
  } else {
    all.erase(all.begin());
  }
}

}  // namespace

std::vector<Workers> time_workers(RankGroup& rank_group, const Execution& execution,
                                  const Device& device, CachePolicy policy) {
  const WorkerSet worker_set = worker_set_of(execution, device);
  const std::size_t largest = worker_set.gpus.empty() ? largest_cpu_tile : largest_tile;
  std::size_t tile = std::clamp(std::bit_floor(execution.tile), smallest_tile, largest);
  while (tile > smallest_tile &&
         2 * bytes_to_measure(tile, worker_set) > device.host().memory().available()) {
    tile /= 2;
  }
  std::vector<Workers> all =
      recall_or_measure(rank_group, tile, worker_set, execution, device, policy);
  drop_unused(all, worker_set, execution.generate_on);
  for (Workers& workers : all) rescale(workers, tile, execution.tile);
  return all;
}

}  // namespace yoke::geo::detail
