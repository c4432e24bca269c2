#include <array>
#include <atomic>

#include <yoke/remote/shim/api.hpp>

namespace yoke::remote::detail {
namespace {

/// These are hints, on how a thread should wait and on sharing the cache. They are kept to be read
/// back.
struct Preferences {
  std::atomic<unsigned> flags = 0;
  std::atomic<cudaFuncCache> cache = cudaFuncCachePreferNone;
};

Preferences& preferences_of(const VirtualDevice& device) {
  static std::array<Preferences, max_devices> all;
  return all[device.ordinal()];
}

void set_flags(const VirtualDevice& device, unsigned flags) {
  const unsigned schedule = flags & cudaDeviceScheduleMask;
  require((flags & ~cudaDeviceMask) == 0 && (schedule & (schedule - 1)) == 0);
  preferences_of(device).flags = flags;
}

void start(VirtualDevice& device) {
  if (!device.is_in_use()) device.use([](DeviceContext&) {});
}

}  // namespace

unsigned flags_of(const VirtualDevice& device) { return preferences_of(device).flags; }

extern "C" {

cudaError_t cudaRuntimeGetVersion(int* runtimeVersion) {
  if (runtimeVersion == nullptr) return this_thread().last_error = cudaErrorInvalidValue;
  *runtimeVersion = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  return api_call([&](ClientJob& job) { out(count) = job.size(); });
}

cudaError_t cudaGetDevice(int* device) {
  return api_call([&](ClientJob&) { out(device) = this_thread().device; });
}

cudaError_t cudaSetDevice(int device) {
  return api_call([&](ClientJob& job) {
    start(job.device(device));
    this_thread().device = device;
  });
}

cudaError_t cudaInitDevice(int device, unsigned deviceFlags, unsigned flags) {
  return api_call([&](ClientJob& job) {
    if ((flags & cudaInitDeviceFlagsAreValid) != 0) set_flags(job.device(device), deviceFlags);
    start(job.device(device));
  });
}

cudaError_t cudaDeviceSynchronize() {
  return api_call([](ClientJob& job) { job.synchronize(current_device(job)); });
}

cudaError_t cudaDeviceReset() {
  return api_call([](ClientJob& job) {
    VirtualDevice& device = current_device(job);
    job.reset(device);
    forget_per_thread_streams(device);
    preferences_of(device).flags = 0;
    preferences_of(device).cache = cudaFuncCachePreferNone;
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return api_call([&](ClientJob& job) { set_flags(current_device(job), flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return api_call([&](ClientJob& job) {
    out(flags) = preferences_of(current_device(job)).flags | cudaDeviceMapHost;
  });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache cacheConfig) {
  return api_call([&](ClientJob& job) {
    require(static_cast<unsigned>(cacheConfig) <= cudaFuncCachePreferEqual);
    preferences_of(current_device(job)).cache = cacheConfig;
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* pCacheConfig) {
  return api_call(
      [&](ClientJob& job) { out(pCacheConfig) = preferences_of(current_device(job)).cache; });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return api_call([&](ClientJob& job) {
    current_device(job).use([&](DeviceContext& context) { context.set_limit(limit, value); });
  });
}

cudaError_t cudaDeviceGetLimit(size_t* pValue, cudaLimit limit) {
  return api_call([&](ClientJob& job) {
    out(pValue) = current_device(job).use(
        [&](DeviceContext& context) { return context.run(requests::GetLimit{limit}); });
  });
}

// Two devices may be on two machines at any time, so a kernel can never reach another's memory.

cudaError_t cudaDeviceCanAccessPeer(int* canAccessPeer, int device, int peerDevice) {
  return api_call([&](ClientJob& job) {
    job.device(device);
    job.device(peerDevice);
    out(canAccessPeer) = 0;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peerDevice, unsigned /*flags*/) {
  return api_call([&](ClientJob& job) {
    job.device(peerDevice);
    throw CallError(cudaErrorPeerAccessUnsupported);
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peerDevice) {
  return api_call([&](ClientJob& job) {
    job.device(peerDevice);
    throw CallError(cudaErrorPeerAccessNotEnabled);
  });
}

}  // extern "C"
}  // namespace yoke::remote::detail
