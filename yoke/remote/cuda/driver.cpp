#include <atomic>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>

#include <driver_types.h>

#include <yoke/remote/cuda/driver.hpp>
#include <yoke/remote/jobs/environment.hpp>
#include <yoke/remote/wire/types.hpp>

namespace yoke::remote::detail {
namespace {

std::atomic<bool> was_ever_marked = false;
thread_local int real_library_depth = 0;

/// In a job, the plain name leads to the shim, and `yoke remote run` has found the real file.
void* open_behind_shim(const char* file_variable, const char* soname) {
  const std::string file = optional_variable(file_variable).value_or(soname);
  return file.empty() ? nullptr : dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
}

std::string driver_file() {
  if (real_driver() == nullptr)
    throw DeviceError("libcuda.so.1 was not found, or cannot be loaded");
  return optional_variable(driver_variable).value_or("libcuda.so.1");
}

const Driver& loaded_driver() {
  try {
    static const Driver loaded{{{driver_file()}, "it cannot be loaded"}};
    return loaded;
  } catch (const DeviceError& error) {
    throw CallError(cudaErrorInsufficientDriver,
                    std::string("it has no driver for CUDA 13 (") + error.what() + ")");
  }
}

void set_visible_devices(const std::optional<std::string>& value) {
  if (value == optional_variable(visible_devices_variable)) return;
  value ? setenv(visible_devices_variable, value->c_str(), 1) : unsetenv(visible_devices_variable);
}

/// In a job that has places, CUDA_VISIBLE_DEVICES counts those. The driver reads it as it starts,
/// and must then find the value that describes this machine.
CUresult start_driver(const Driver& cuda) {
  if (variable(places_variable).empty()) return cuda.init(0);
  const std::optional<std::string> of_job = optional_variable(visible_devices_variable);
  const std::string of_machine = optional_variable(local_gpus_variable).value_or(all_gpus);
  set_visible_devices(of_machine == all_gpus ? std::nullopt : std::optional(of_machine));
  const CUresult result = cuda.init(0);
  set_visible_devices(of_job);
  return result;
}

}  // namespace

InRealLibrary::InRealLibrary() {
  if (!was_ever_marked) was_ever_marked = true;
  ++real_library_depth;
}

InRealLibrary::~InRealLibrary() { --real_library_depth; }

bool InRealLibrary::is_marked() noexcept { return was_ever_marked && real_library_depth > 0; }

void* real_driver() {
  static void* const library = open_behind_shim(driver_variable, "libcuda.so.1");
  return library;
}

void* real_nvml() {
  // As it is loaded, its references to its own functions reach the shim, which asks here again.
  static thread_local bool is_loading = false;
  if (std::exchange(is_loading, true)) return nullptr;
  static void* const library = open_behind_shim(nvml_variable, "libnvidia-ml.so.1");
  is_loading = false;
  return library;
}

const Driver& driver() {
  static const Driver& started = []() -> const Driver& {
    const InRealLibrary marked;
    check(start_driver(loaded_driver()));
    return loaded_driver();
  }();
  return started;
}

void* find_in_driver(const char* name) {
  try {
    return driver().library.find<void>(name);
  } catch (const DeviceError& error) {
    throw CallError(cudaErrorCallRequiresNewerDriver, error.what());
  }
}

void throw_call_error(CUresult result) {
  const char* text = nullptr;
  loaded_driver().error_string(result, &text);
  throw CallError(result, text != nullptr ? text : "an unknown error of CUDA's");
}

}  // namespace yoke::remote::detail
