#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include <fmt/format.h>
#include <sys/resource.h>

#include <yoke/core/error.hpp>
#include <yoke/core/machine.hpp>
#include <yoke/geo/runtime/layout.hpp>
#include <yoke/geo/runtime/operations.hpp>

namespace yoke::geo::detail {
namespace {

constexpr std::size_t largest_tile = 16384;
/// So that sizes in bytes cannot wrap.
constexpr std::size_t max_sites = 1'000'000'000;

/// Its site, as it is sorted and as the kernels read it, and its three results.
constexpr std::size_t bytes_per_place = 7 * sizeof(double) + sizeof(table::Site);

std::size_t divide_up(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

std::size_t gpu_room(const WorkerSet& worker_set) {
  std::size_t room = 0;
  for (const WorkerSet::Gpu& gpu : worker_set.gpus) room += gpu.room;
  return room;
}

/// What tiles can take of a GPU that other programs may be using too.
std::size_t usable_bytes(const GpuFacts& gpu) {
  const std::size_t within_reach = gpu.free_bytes + Runtime::bytes_held_on(gpu.ordinal);
  // The rest is for the driver, and for cuBLAS and cuSOLVER.
  const std::size_t reserve = std::max<std::size_t>(within_reach / 25, 1 << 30);
  const std::size_t now = within_reach - std::min(within_reach, reserve);

  // Another figure would start StarPU again, so the last stands while the reserve covers the
  // change.
  static std::mutex mutex;
  static std::map<int, std::size_t> figures;
  const std::scoped_lock lock(mutex);
  std::size_t& last = figures[gpu.ordinal];
  if (last > within_reach || now > last + std::min(reserve, last)) last = now;
  return last;
}

/// OpenBLAS maps a large buffer for each worker, and tries for ever if it cannot.
int workers_within_address_limit(int workers, std::size_t tile_bytes) {
  constexpr std::size_t program_bytes = std::size_t{256} << 20;
  constexpr std::size_t worker_bytes = std::size_t{288} << 20;
  const std::size_t least = tile_bytes + program_bytes + worker_bytes;
  for (const auto& [resource, name] : {std::pair(RLIMIT_AS, "the address space (ulimit -v)"),
                                       std::pair(RLIMIT_DATA, "the data segment (ulimit -d)")}) {
    rlimit limit{};
    if (workers == 0 || getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
      continue;
    if (limit.rlim_cur < least) throw OutOfMemory(name, least, limit.rlim_cur);
    workers = static_cast<int>(
        std::min<std::size_t>(workers, 1 + (limit.rlim_cur - least) / worker_bytes));
  }
  return workers;
}

void check(const ProblemSize& problem, const Execution& execution) {
  if (!(execution.accuracy > 0)) throw InputError("the accuracy must be more than 0");
  if (problem.sites > max_sites) {
    throw InputError(fmt::format("{} points are more than any memory can take", problem.sites));
  }
  const std::size_t least = least_tile(problem.sites);
  if (execution.tile != 0 && (execution.tile < least || execution.tile > largest_tile)) {
    throw InputError(fmt::format("a tile of {} will not do for {} points; give {} to {}",
                                 execution.tile, problem.sites, least, largest_tile));
  }
}

}  // namespace

std::vector<Device> distinct_gpus(const Device& device, const std::vector<Device>& more) {
  std::vector<Device> gpus;
  const auto add = [&gpus](const Device& gpu) {
    if (gpu.is_cuda() && std::ranges::count(gpus, gpu.name(), &Device::name) == 0) {
      gpus.push_back(gpu);
    }
  };
  add(device);
  std::ranges::for_each(more, add);
  return gpus;
}

bool cpu_matters(int cores, const std::vector<WorkerSet::Gpu>& gpus) {
  double gpu_flops = 0;
  for (const WorkerSet::Gpu& gpu : gpus) gpu_flops += gpu.flops;
  return cores * cpu_core_flops() >= gpu_flops / 10;
}

WorkerSet worker_set_of(const Execution& execution, const Device& device) {
  WorkerSet worker_set;
  for (const Device& gpu : distinct_gpus(device, execution.more_gpus)) {
    const GpuFacts facts = facts_of(gpu);
    const std::size_t room = std::min(usable_bytes(facts), gpu.memory().left_under_cap());
    worker_set.gpus.push_back({facts.ordinal, room, facts.flops});
  }
  const int gpus = static_cast<int>(worker_set.gpus.size());
  worker_set.cpu_matters = cpu_matters(device.threads(), worker_set.gpus);
  const int gpu_workers = gpus * streams_per_gpu;
  worker_set.gpu_workers_sleep = worker_set.cpu_matters || gpu_workers > yoke::usable_cores();
  const int gpu_cores = worker_set.gpu_workers_sleep ? gpus : gpu_workers;
  const int least = gpus == 0 || execution.generate_on == GenerateOn::cpu ? 1 : 0;
  worker_set.cpu_workers =
      workers_within_address_limit(std::max(device.threads() - gpu_cores, least), 0);
  return worker_set;
}

/// Large tiles run nearer to a processor's peak, and many keep its workers busy.
std::size_t tile_for(std::size_t sites, const WorkerSet& worker_set, const Execution& execution,
                     int ranks) {
  const auto n = static_cast<double>(sites);
  const bool mixed = execution.precision == Precision::mixed;
  double side = std::clamp(n / (4 + 2.5 * std::sqrt(worker_set.cpu_workers)), 128.0, 768.0);
  std::size_t multiple = side_multiple;
  if (!worker_set.gpus.empty()) {
    side = std::clamp(n / 8, 512.0, worker_set.cpu_matters ? 1024.0 : 2048.0);
    // A product must take longer than fetching a tile from the host.
    if (4 * n * n > static_cast<double>(gpu_room(worker_set))) side = std::min(n / 8, 4096.0);
    // Half of the smallest GPU is enough for the tiles of all its running tasks.
    const std::size_t room = std::ranges::min(worker_set.gpus, {}, &WorkerSet::Gpu::room).room;
    const double running = streams_per_gpu * (mixed ? 6.0 : 3.0) * sizeof(double);
    side = std::min(side, std::sqrt(static_cast<double>(room) / 2 / running));
    if (side >= 512) multiple = 128;
  }
  if (ranks > 1) {
    // The ranks' shares can be only as even as their tiles are many. But a few CPU workers gain
    // more from larger tiles, with which they wait for fewer messages.
    const double most = 20 * std::sqrt(ranks);
    const double for_cpus = std::clamp(5 * std::sqrt(worker_set.cpu_workers), 0.7 * most, most);
    side = std::min(side, std::max(n / (worker_set.gpus.empty() ? for_cpus : most), 256.0));
  }
  const auto a_side = static_cast<std::size_t>(std::ceil(n / std::max(side, 16.0)));
  const std::size_t tile =
      std::max(divide_up(sites, std::max<std::size_t>(a_side, 1)), least_tile(sites));
  return std::min(divide_up(tile, multiple) * multiple, sites);
}

Layout::Layout(const ProblemSize& problem, const Execution& execution, const Device& device)
    : tile(std::min(execution.tile, problem.sites)),
      batch(problem.batch),
      batches(problem.batches),
      problem_(problem),
      mixed_(execution.precision == Precision::mixed) {
  check(problem, execution);
  const std::vector<Device> gpus = distinct_gpus(device, execution.more_gpus);
  worker_set = worker_set_of(execution, device);
  if (tile == 0) tile = tile_for(problem.sites, worker_set, execution, 1);

  if (problem.places > 0 && batch == 0) {
    const bool on_host = gpus.empty() || problem.share_bytes || all_bytes() > gpu_room(worker_set);
    const std::size_t host_room = device.host().memory().available();
    choose_batches(on_host ? host_room - std::min(host_room, problem.places * bytes_per_place)
                           : gpu_room(worker_set));
  }
  spills = !gpus.empty() && all_bytes() > gpu_room(worker_set);
  worker_set.cpu_workers = workers_within_address_limit(worker_set.cpu_workers, all_bytes());
  reserve_memory(gpus, device.host());
}

Layout::~Layout() {
  for (const Reservation& held : reservations_) held.device.memory().give_back(held.bytes);
}

std::size_t Layout::max_bytes() const {
  return std::ranges::max(reservations_, {}, &Reservation::bytes).bytes;
}

/// The lower triangle, the strips, its diagonal tiles' inverses, the points and the correlation's
/// table.
std::size_t Layout::shared_bytes() const {
  const std::size_t whole = problem_.sites / tile;
  const std::size_t last = padded(problem_.sites % tile);
  const std::size_t side = whole * padded(tile) + last;
  const std::size_t triangle =
      (side * side + whole * padded(tile) * padded(tile) + last * last) / 2;
  // A rank with tiles also has its parts of the strips' sums, and copies of others' parts.
  const std::size_t times = !problem_.share_bytes ? 1 : *problem_.share_bytes > 0 ? 3 : 0;
  const std::size_t rows = (2 * problem_.thin_rows + batches * batch) * times;
  const std::size_t strips = side * (rows + point_column::count + (mixed_ ? padded(tile) : 0));
  return problem_.share_bytes.value_or(triangle * sizeof(double)) +
         (strips + table::usual_pieces * table::terms) * sizeof(double);
}

std::size_t Layout::largest_tile_size() const {
  return std::max({padded(tile), batch, problem_.thin_rows}) * padded(tile);
}

std::size_t Layout::bytes_per_worker() const {
  return mixed_ ? scratch_tiles * largest_tile_size() * sizeof(double) : 0;
}

std::size_t Layout::all_bytes() const {
  const std::size_t workers =
      worker_set.gpus.empty() ? worker_set.cpu_workers : worker_set.gpus.size() * streams_per_gpu;
  return shared_bytes() + workers * bytes_per_worker();
}

void Layout::choose_batches(std::size_t room) {
  // However few the sites, a batch should be worth a task.
  const std::size_t count = divide_up(problem_.places, std::max<std::size_t>(tile, 256));
  batch = padded(divide_up(problem_.places, count));
  // Each is a chain of steps, and several at once keep the workers busy between them.
  const std::size_t steps = divide_up(problem_.sites, tile);
  batches = std::min(count, 3 + 2 * static_cast<std::size_t>(worker_set.cpu_workers) / steps);
  while (all_bytes() > room && batches > 1) --batches;
  while (all_bytes() > room && batch > side_multiple) batch = padded(batch / 2);
}

void Layout::reserve_memory(const std::vector<Device>& gpus, const Device& host) {
  std::vector<Reservation> wanted;
  // A tile that has spilled, or was sent to another rank, keeps its place on the host.
  const bool also_on_host = spills || problem_.share_bytes;
  const std::size_t tiles_on_host = gpus.empty() ? all_bytes() : also_on_host ? shared_bytes() : 0;
  wanted.push_back({host, tiles_on_host + problem_.places * bytes_per_place});
  const std::size_t scratch = streams_per_gpu * bytes_per_worker();
  const std::size_t running = (streams_per_gpu + 1) * 3 * largest_tile_size() * sizeof(double);
  const std::size_t least = std::min(running, shared_bytes()) + scratch + (2 << 20);
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    const std::size_t room = worker_set.gpus[i].room;
    if (room < least) throw OutOfMemory(gpus[i].name(), least, room);
    wanted.push_back({gpus[i], std::min(room, shared_bytes() + scratch)});
  }
  // A GPU's share is within its room, which unlike its free memory counts what StarPU can reuse.
  host.memory().require(wanted.front().bytes);
  for (const Reservation& reserve_memory : wanted) {
    reserve_memory.device.memory().take(reserve_memory.bytes);
    reservations_.push_back(reserve_memory);
  }
}

}  // namespace yoke::geo::detail
