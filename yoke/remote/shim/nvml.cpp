// The few queries of NVML that frameworks make, which its shim resolves as the driver's does. A
// job's GPUs are its places. As in NVML, CUDA_VISIBLE_DEVICES does not change their numbers. The
// toolkit need not have NVML's header, so its documented types are spelled out.

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>

#include <unistd.h>

#include <yoke/remote/jobs/environment.hpp>
#include <yoke/remote/shim/api.hpp>
#include <yoke/remote/shim/exports.hpp>

namespace yoke::remote::detail {
namespace {

constexpr int nvml_invalid_argument = 2;
constexpr int nvml_not_supported = 3;
constexpr int nvml_insufficient_size = 7;
constexpr int nvml_gpu_is_lost = 15;

struct NvmlMemory {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

/// nvidia-smi needs all of the real NVML, so it starts again without the shims, and shows the GPUs
/// of the machine that it runs on.
__attribute__((constructor)) void release_nvidia_smi(int /*count*/, char** arguments) {
  if (std::strcmp(program_invocation_short_name, "nvidia-smi") != 0) return;
  const std::string real = variable(driver_variable);
  if (variable("LD_PRELOAD") == real) return;
  setenv("LD_PRELOAD", real.c_str(), 1);
  execv("/proc/self/exe", arguments);
}

/// It does not start the job, so the process can still fork.
unsigned count_places() {
  try {
    return static_cast<unsigned>(options_of_this_job().places.size());
  } catch (const Error&) {
    return 0;
  }
}

/// Runs `ask(context)` on the device at a place, whose handle is its index plus 1.
template <class Ask>
int ask_gpu(const void* gpu, const void* result, Ask ask) noexcept {
  try {
    ClientJob& job = ClientJob::get();
    for (int ordinal = 0; ordinal < job.size() && result != nullptr; ++ordinal) {
      VirtualDevice& device = job.device(ordinal);
      if (device.place_index() + Address{1} != address_of(gpu)) continue;
      return device.use([&](DeviceContext& context) {
        context.set_aside_error();
        return ask(context);
      });
    }
    return nvml_invalid_argument;
  } catch (const std::exception&) {
    return nvml_gpu_is_lost;
  }
}

int give_gauge(const void* gpu, Gauge gauge, int which, unsigned* values) {
  return ask_gpu(gpu, values, [&](DeviceContext& context) {
    const GaugeReading reading = context.run(requests::ReadGauge{gauge, which});
    values[0] = reading.value;
    if (gauge == Gauge::utilization) values[1] = reading.memory_value;
    return reading.status;
  });
}

int give_text(const std::string& text, char* to, unsigned size) {
  if (text.size() >= size) return nvml_insufficient_size;
  std::memcpy(to, text.c_str(), text.size() + 1);
  return 0;
}

}  // namespace

extern "C" {

int yoke_refuse_nvml(const char* call, const void* /*caller*/) {
  yoke_name_unsupported(call);
  return nvml_not_supported;
}

int yoke_nvmlInitWithFlags(unsigned /*flags*/) { return 0; }
int yoke_nvmlInit_v2() { return 0; }
int yoke_nvmlInit() { return 0; }
int yoke_nvmlShutdown() { return 0; }

int yoke_nvmlDeviceGetCount_v2(unsigned* count) {
  if (count == nullptr) return nvml_invalid_argument;
  *count = count_places();
  return 0;
}

int yoke_nvmlDeviceGetHandleByIndex_v2(unsigned index, void** gpu) {
  if (gpu == nullptr || index >= count_places()) return nvml_invalid_argument;
  *gpu = pointer_to(index + Address{1});
  return 0;
}

int yoke_nvmlDeviceGetHandleByPciBusId_v2(const char* bus, void** gpu) {
  int ordinal = 0;
  const cudaError_t last = this_thread().last_error;
  const bool is_found = gpu != nullptr && cudaDeviceGetByPCIBusId(&ordinal, bus) == cudaSuccess;
  this_thread().last_error = last;
  if (!is_found) return nvml_invalid_argument;
  return yoke_nvmlDeviceGetHandleByIndex_v2(ClientJob::get().device(ordinal).place_index(), gpu);
}

int yoke_nvmlDeviceGetName(void* gpu, char* name, unsigned size) {
  return ask_gpu(gpu, name, [&](DeviceContext& context) {
    return give_text(context.executor().description().name.data(), name, size);
  });
}

int yoke_nvmlDeviceGetUUID(void* gpu, char* uuid, unsigned size) {
  return ask_gpu(gpu, uuid, [&](DeviceContext& context) {
    return give_text(uuid_text(context.executor().description().uuid), uuid, size);
  });
}

/// Within the server's limit for the job, as cudaMemGetInfo gives it.
int yoke_nvmlDeviceGetMemoryInfo(void* gpu, NvmlMemory* memory) {
  return ask_gpu(gpu, memory, [&](DeviceContext& context) {
    const MemoryInfo info = context.run(requests::GetMemoryInfo{});
    *memory = {info.total, info.free, info.total - info.free};
    return 0;
  });
}

/// The processes of another machine are not the job's to see, so the list is empty. PyTorch needs
/// an answer here before it can report that memory has run out.
int yoke_nvmlDeviceGetComputeRunningProcesses(void* gpu, unsigned* count, void* /*processes*/) {
  return ask_gpu(gpu, count, [&](DeviceContext&) { return static_cast<int>(*count = 0); });
}

int yoke_nvmlDeviceGetUtilizationRates(void* gpu, unsigned* rates) {
  return give_gauge(gpu, Gauge::utilization, 0, rates);
}

int yoke_nvmlDeviceGetTemperature(void* gpu, int sensor, unsigned* degrees) {
  return give_gauge(gpu, Gauge::temperature, sensor, degrees);
}

int yoke_nvmlDeviceGetPowerUsage(void* gpu, unsigned* milliwatts) {
  return give_gauge(gpu, Gauge::power, 0, milliwatts);
}

int yoke_nvmlDeviceGetClockInfo(void* gpu, int clock, unsigned* megahertz) {
  return give_gauge(gpu, Gauge::clock, clock, megahertz);
}

int yoke_nvmlDeviceGetMaxClockInfo(void* gpu, int clock, unsigned* megahertz) {
  return give_gauge(gpu, Gauge::max_clock, clock, megahertz);
}

}  // extern "C"
}  // namespace yoke::remote::detail
