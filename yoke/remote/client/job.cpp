#include <algorithm>
#include <sstream>
#include <string>
#include <utility>

#include <driver_types.h>
#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <yoke/remote/client/job.hpp>
#include <yoke/remote/client/library_versions.hpp>
#include <yoke/remote/jobs/environment.hpp>
#include <yoke/remote/wire/system.hpp>

namespace yoke::remote::detail {
namespace {

std::atomic<ClientJob*> started = nullptr;
std::atomic<bool> exiting = false;
/// A forked child has none of the job's threads, and must not use its connections.
bool is_forked = false;

int count_local_gpus() {
  try {
    return LocalGpu::count_gpus();
  } catch (const CallError& error) {
    static std::once_flag told;
    std::call_once(told, tell_user,
                   fmt::format("the job names no --server, and its own machine, {}, has no GPU: {}",
                               machine_name(), error.what()));
    throw;
  }
}

JobOptions checked_options() {
  try {
    return options_of_this_job();
  } catch (const InputError& error) {
    tell_user(error.what());
    throw CallError(cudaErrorInitializationError);
  }
}

/// The positions of the places that the program sees. As in CUDA, the list ends before its first
/// entry that names no device, and one that names a device twice shows none.
std::vector<int> visible_places(int count) {
  std::vector<int> visible;
  const std::optional<std::string> list = optional_variable(visible_devices_variable);
  // Without a shim for the driver, the machine's own value is left for the real one to read.
  if (!list || (!optional_variable(driver_variable) && list == variable(local_gpus_variable))) {
    for (int index = 0; index < count; ++index) visible.push_back(index);
    return visible;
  }
  std::istringstream entries(*list);
  for (int index = 0; entries >> index && index >= 0 && index < count;) {
    if (std::ranges::count(visible, index) > 0) {
      visible.clear();
      break;
    }
    visible.push_back(index);
    if (char comma = 0; !(entries >> comma) || comma != ',') break;
  }
  if (visible.empty() && !list->empty() && *list != "-1") {
    static std::once_flag told;
    std::call_once(told, tell_user,
                   fmt::format("CUDA_VISIBLE_DEVICES={} hides all of the job's devices, which are "
                               "numbered from 0 to {} in the order of their places",
                               *list, count - 1));
  }
  return visible;
}

}  // namespace

ClientJob& ClientJob::get() {
  if (is_forked) throw CallError(cudaErrorInitializationError);  // As in CUDA.
  static ClientJob& job = *(started = new ClientJob);
  return job;
}

ClientJob* ClientJob::running() { return is_forked ? nullptr : started.load(); }
bool ClientJob::is_exiting() { return exiting; }

void ClientJob::prepare_to_exit() {
  ClientJob* const job = running();
  if (exiting.exchange(true) || job == nullptr) return;
  job->control_.reset();
  const std::scoped_lock no_migration(job->migrating_);
  for (VirtualDevice& device : job->devices_) {
    try {
      device.pending_error().report();
    } catch (const CallError& error) {
      tell_user(fmt::format("the program ended before it saw error {} on device {}: {}",
                            error.code(), device.ordinal(), error.what()));
    }
  }
}

ClientJob::ClientJob() : options_(checked_options()) {
  const auto add_device = [this](int index, const Place& place) {
    devices_.emplace_back(
        size(), index, Placement{place, options_.token_file},
        [this](VirtualDevice& device, const Placement& at) { return open(device, at); });
  };
  if (const std::vector<Place>& places = options_.places; !places.empty()) {
    for (const int index : visible_places(static_cast<int>(places.size()))) {
      add_device(index, places[index]);
    }
  } else {  // The driver has applied CUDA_VISIBLE_DEVICES.
    const int count = std::min(count_local_gpus(), max_devices);
    for (int gpu = 0; gpu < count; ++gpu) add_device(gpu, {.gpu = gpu});
  }
  if (devices_.empty()) throw CallError(cudaErrorNoDevice);
  pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
  try {
    control_.emplace(options_.name, ControlSocket::Handlers{[this] { return status(); },
                                                            [this](const MigrateOptions& asked) {
                                                              return migrate(asked);
                                                            }});
  } catch (const Error& error) {
    tell_user(fmt::format("this job cannot be listed or told to migrate: {}", error.what()));
  }
}

std::shared_ptr<Executor> ClientJob::open(VirtualDevice& device, const Placement& placement) {
  const auto on_drain = [this, &device, from = placement.place](
                            const Place& to,
                            const std::function<void(const std::string&)>& refuse) {
    start_quiet_thread([=, this, &device] {
      try {
        {
          // The move that brought the device there may not have ended yet, or another may be taking
          // it away.
          const std::scoped_lock earlier_move(migrating_);
          if (device.placement().place != from) return;
        }
        migrate({.to = to, .device = device.ordinal()});
      } catch (const std::exception& error) {
        refuse(error.what());
      }
    }).detach();
  };
  auto executor = std::make_shared<Executor>(
      placement.place,
      LeaseRequest{options_.name, device.arena(), placement.token_file, device.traffic(), on_drain},
      pinned_);
  if (!placement.place.is_local()) compare_loaded_libraries(*executor);
  return executor;
}

VirtualDevice& ClientJob::device(int ordinal) {
  if (ordinal < 0 || ordinal >= size()) throw CallError(cudaErrorInvalidDevice);
  return devices_[ordinal];
}

VirtualDevice* ClientJob::owner_of(Address address) {
  const Address ordinal = (address - first_arena) / arena_bytes;
  return ordinal < devices_.size() ? &devices_[ordinal] : nullptr;
}

VirtualDevice* ClientJob::holder_of(Address address) {
  VirtualDevice* const owner = owner_of(address);
  for (VirtualDevice& device : devices_) {
    const bool is_likely = owner != nullptr ? owner == &device : has_exposed_.load();
    if (!is_likely || !device.is_in_use()) continue;
    if (device.use([&](DeviceContext& context) { return context.holds(address); })) return &device;
  }
  return nullptr;
}

Address ClientJob::expose(VirtualDevice& device, const RegisteredVariable& variable) {
  has_exposed_ = true;
  return device.use([&](DeviceContext& context) { return context.expose(variable).address; });
}

void ClientJob::synchronize(VirtualDevice& device) {
  host_queue_.wait_for({.device = &device});
  device.wait({Awaited::Kind::device});
}

void ClientJob::reset(VirtualDevice& device) {
  try {
    if (device.is_in_use()) synchronize(device);
  } catch (const CallError&) {  // NOLINT(bugprone-empty-catch): a reset is the way out of one.
  }
  const std::scoped_lock lock(migrating_);
  const bool was_local = device.is_in_use() && device.is_local();
  device.reset();
  const Place place = device.placement().place;
  const auto is_there = [&](const VirtualDevice& other) {
    return other.is_in_use() && other.placement().place == place;
  };
  if (was_local && std::ranges::none_of(devices_, is_there)) LocalGpu::reset(place.gpu);
}

void ClientJob::unload(const RegisteredModule& module) {
  for (VirtualDevice& device : devices_) {
    try {
      if (!device.is_in_use()) continue;
      synchronize(device);
      const std::scoped_lock lock(migrating_);
      device.use([&](DeviceContext& context) { context.unload(module); });
    } catch (const CallError& error) {
      device.pending_error().keep(error);
    }
  }
}

JobStatus ClientJob::status() const {
  JobStatus status{options_.name, getpid(), {}};
  for (const VirtualDevice& device : devices_) status.devices.push_back(device.status());
  return status;
}

std::vector<Move> ClientJob::migrate(const MigrateOptions& options) {
  if (options.device && (*options.device < 0 || *options.device >= size())) {
    throw InputError(fmt::format("job '{}' has no GPU {}; its GPUs are numbered from 0 to {}",
                                 options_.name, *options.device, size() - 1));
  }
  const Placement target{options.to,
                         options.token_file.empty() ? options_.token_file : options.token_file};
  const std::scoped_lock lock(migrating_);
  std::vector<Move> moves;
  for (VirtualDevice& device : devices_) {
    if (options.device.value_or(device.ordinal()) != device.ordinal()) continue;
    const Place from = device.placement().place;
    if (from == target.place) continue;
    try {
      moves.push_back(move_device(device, target, migration_guard_, exiting));
    } catch (const std::exception& error) {
      throw Error(fmt::format("GPU {} of job '{}' stays at {}, as it cannot move to {}: {}",
                              device.ordinal(), options_.name, to_string(from),
                              to_string(target.place), error.what()));
    }
  }
  return moves;
}

}  // namespace yoke::remote::detail
