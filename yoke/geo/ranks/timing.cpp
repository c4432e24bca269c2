#include <algorithm>
#include <bit>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/core/machine.hpp>
#include <yoke/geo/ranks/timing.hpp>
#include <yoke/geo/tasks/bus_folder.hpp>
#include <yoke/geo/tasks/engine.hpp>

namespace yoke::geo::detail {
namespace {

constexpr std::size_t smallest_tile = 32;
constexpr std::size_t tiles_per_lane = 3;

/// Times the kernels on one kind of worker, which has a lane of tiles for each task that it can run
/// at once.
class Stopwatch {
 public:
  Stopwatch(Engine& engine, Side side, std::size_t lanes)
      : engine_(engine), side_(side), points_(engine.make_tile(engine.layout().tile, 3)) {
    const std::size_t tile = engine.layout().tile;
    std::vector<Point> grid(tile);
    for (int i = 0; i < std::ssize(grid); ++i)
      grid[i] = {std::fmod(i, 32), std::floor(i / 32.0), 0};
    write_points(points_, grid, 0);
    while (lanes_.size() < lanes) {
      lanes_.push_back({engine.make_tile(tile, tile), engine.make_tile(tile, tile),
                        engine.make_tile(tile, tile)});
    }
  }

  /// For so many processors: cores, or GPUs.
  Workers measure(std::size_t count) {
    constexpr int rounds = 3;  // The first also pays for starting up.
    std::array<std::array<double, rounds>, all_kernels.size()> seconds{};
    for (int round = 0; round < rounds; ++round) {
      for (const Kernel kernel : all_kernels) {
        seconds[static_cast<std::size_t>(kernel)][round] = time(kernel, count);
      }
    }
    Workers workers{count};
    for (std::size_t i = 0; i < seconds.size(); ++i) {
      std::ranges::sort(seconds[i]);
      workers.seconds[i] = seconds[i][rounds / 2];
    }
    return workers;
  }

 private:
  struct Lane {
    Tile diagonal;
    Tile panel;
    Tile sum;
  };

  void submit(Kernel kernel, Lane& lane) {
    const Turn turn{.urgent = side_ == Side::gpu && kernel == Kernel::potrf, .side = side_};
    switch (kernel) {
      case Kernel::generate:
        for (Tile* tile : {&lane.diagonal, &lane.panel, &lane.sum}) {
          engine_.generate(*tile, points_, points_, Format::doubles, turn);
        }
        return;
      case Kernel::potrf:
        return engine_.factorise(lane.diagonal, turn);
      case Kernel::trsm:
        return engine_.solve(lane.panel, lane.diagonal, turn);
      case Kernel::syrk:
        return engine_.update(lane.sum, lane.panel, lane.panel, Way::forward, turn);
      case Kernel::gemm:
        return engine_.update(lane.sum, lane.panel, lane.diagonal, Way::forward, turn);
    }
  }

  double time(Kernel kernel, std::size_t count) {
    engine_.start_trace();
    engine_.run(lanes_.size(), [&] {
      for (Lane& lane : lanes_) submit(kernel, lane);
    });
    const std::vector<Trace::Task> tasks = engine_.take_trace().node.tasks;
    double busy = 0;
    for (const Trace::Task& task : tasks) busy += task.end - task.begin;
    if (side_ == Side::gpu) {  // Its tasks share it.
      busy = static_cast<double>(count) * (std::ranges::max(tasks, {}, &Trace::Task::end).end -
                                           std::ranges::min(tasks, {}, &Trace::Task::begin).begin);
    }
    return busy / static_cast<double>(tasks.size());
  }

  Engine& engine_;
  Side side_;
  Tile points_;
  std::vector<Lane> lanes_;
};

std::size_t gpu_lanes(const Crew& crew) { return crew.gpus.size() * 2 * (streams_per_gpu - 1); }

std::size_t bytes_to_measure(std::size_t tile, const Crew& crew) {
  const std::size_t lanes = std::max<std::size_t>(crew.cpu_workers, gpu_lanes(crew));
  return lanes * tiles_per_lane * tile * tile * sizeof(double);
}

/// The CPU's workers come first, if there are any.
std::vector<Workers> measure(std::size_t tile, const Crew& crew, const Execution& given,
                             const Device& device) {
  const Execution execution{
      .tile = tile, .generate_on = given.generate_on, .more_gpus = given.more_gpus, .trace = true};
  Engine engine({.sites = tile, .share_bytes = bytes_to_measure(tile, crew)}, execution, device);
  // A smoothness with no closed form, and correlations that do not vanish within the tile.
  const Correlation correlation({.variance = 1, .range = 8, .smoothness = 0.8, .nugget = 0.1});
  engine.use(correlation.lookup(), correlation.coefficients());
  std::vector<Workers> all;
  if (const std::size_t cores = engine.layout().crew.cpu_workers; cores > 0) {
    all.push_back(Stopwatch(engine, Side::cpu, cores).measure(cores));
  }
  if (!crew.gpus.empty()) {
    all.push_back(Stopwatch(engine, Side::gpu, gpu_lanes(crew)).measure(crew.gpus.size()));
  }
  return all;
}

/// Says all that the times depend on.
std::string file_name(std::size_t tile, const Crew& crew, const Execution& execution,
                      const Device& device) {
  std::string models = yoke::detail::cpu_model() + device.model();
  for (const Device& gpu : execution.more_gpus) models += gpu.model();
  return fmt::format("times-{}-{}-cores-{}-gpus-tile-{}-{:x}.json", yoke::detail::host_name(),
                     crew.cpu_workers, crew.gpus.size(), tile, std::hash<std::string>{}(models));
}

/// A cache that cannot be read or written costs only the measuring.
std::vector<Workers> recall_or_measure(std::size_t tile, const Crew& crew,
                                       const Execution& execution, const Device& device,
                                       Cached cached) {
  static std::mutex mutex;
  static std::map<std::string, std::vector<Workers>> known;
  const std::scoped_lock lock(mutex);
  const std::string name = file_name(tile, crew, execution, device);
  if (cached == Cached::will_do && known.contains(name)) return known[name];

  const std::filesystem::path folder = cache_folder();
  const auto is_whole = [](const Workers& workers) {
    return std::ranges::all_of(workers.seconds, [](const auto& time) { return time.has_value(); });
  };
  try {
    if (cached == Cached::will_do && !folder.empty()) {
      const std::vector<Workers> saved = read_cluster(folder / name).nodes.front().workers;
      const std::size_t kinds = (crew.cpu_workers > 0 ? 1 : 0) + (crew.gpus.empty() ? 0 : 1);
      if (saved.size() == kinds && std::ranges::all_of(saved, is_whole)) return known[name] = saved;
    }
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
  }
  known[name] = measure(tile, crew, execution, device);
  try {
    if (!folder.empty()) {
      io::OutputFile file(folder / name);
      write_cluster(file, {tile, 1, {{.name = "this machine", .workers = known[name]}}});
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
  return known[name];
}

/// Beside GPUs, the CPU is not given every kernel.
void drop_unused(std::vector<Workers>& all, const Crew& crew, GenerateOn generate_on) {
  if (crew.gpus.empty()) return;
  if (generate_on == GenerateOn::cpu) all.back()[Kernel::generate].reset();
  if (crew.cpu_workers == 0 || crew.cpu_matters) return;
  if (generate_on == GenerateOn::cpu) {
    all.front().seconds = {all.front()[Kernel::generate]};
  } else {
    all.erase(all.begin());
  }
}

}  // namespace

std::vector<Workers> time_workers(const Execution& execution, const Device& device, Cached cached) {
  const Crew crew = crew_of(execution, device);
  // Speeds hardly change above these.
  const std::size_t largest = crew.gpus.empty() ? 512 : 2048;
  std::size_t tile = std::clamp(std::bit_floor(execution.tile), smallest_tile, largest);
  while (tile > smallest_tile &&
         2 * bytes_to_measure(tile, crew) > device.host().memory().available()) {
    tile /= 2;
  }
  std::vector<Workers> all = recall_or_measure(tile, crew, execution, device, cached);
  drop_unused(all, crew, execution.generate_on);
  const double scale = static_cast<double>(execution.tile) / static_cast<double>(tile);
  for (Workers& workers : all) {
    for (const Kernel kernel : all_kernels) {
      if (auto& seconds = workers[kernel]) {
        *seconds *= std::pow(scale, kernel == Kernel::generate ? 2 : 3);
      }
    }
  }
  return all;
}

}  // namespace yoke::geo::detail
