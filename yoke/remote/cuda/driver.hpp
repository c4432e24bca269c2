#pragma once

#include <cuda.h>

#include <yoke/core/detail/shared_library.hpp>

namespace yoke::remote::detail {

/// The functions of CUDA's driver without which no job can run. The driver is loaded on demand,
/// since a machine that only borrows need not have one. Requests reach others with YOKE_DRIVER.
struct Driver {
  yoke::detail::SharedLibrary library;
  YOKE_IMPORT(init, cuInit);
  YOKE_IMPORT(version, cuDriverGetVersion);
  YOKE_IMPORT(error_string, cuGetErrorString);

  YOKE_IMPORT(device_count, cuDeviceGetCount);
  YOKE_IMPORT(device, cuDeviceGet);
  YOKE_IMPORT(device_name, cuDeviceGetName);
  YOKE_IMPORT(device_uuid, cuDeviceGetUuid);
  YOKE_IMPORT(device_attribute, cuDeviceGetAttribute);

  YOKE_IMPORT(retain_context, cuDevicePrimaryCtxRetain);
  YOKE_IMPORT(release_context, cuDevicePrimaryCtxRelease);
  YOKE_IMPORT(reset_context, cuDevicePrimaryCtxReset);
  YOKE_IMPORT(set_context, cuCtxSetCurrent);
  YOKE_IMPORT(synchronize_context, cuCtxSynchronize);
  YOKE_IMPORT(priorities, cuCtxGetStreamPriorityRange);

  YOKE_IMPORT(memory_info, cuMemGetInfo);
  YOKE_IMPORT(allocate, cuMemAlloc);
  YOKE_IMPORT(free, cuMemFree);
  YOKE_IMPORT(reserve_addresses, cuMemAddressReserve);
  YOKE_IMPORT(free_addresses, cuMemAddressFree);
  YOKE_IMPORT(create_memory, cuMemCreate);
  YOKE_IMPORT(release_memory, cuMemRelease);
  YOKE_IMPORT(map, cuMemMap);
  YOKE_IMPORT(unmap, cuMemUnmap);
  YOKE_IMPORT(set_access, cuMemSetAccess);
  YOKE_IMPORT(pin, cuMemHostRegister);
  YOKE_IMPORT(unpin, cuMemHostUnregister);

  YOKE_IMPORT(copy_in, cuMemcpyHtoDAsync);
  YOKE_IMPORT(copy_out, cuMemcpyDtoHAsync);
  YOKE_IMPORT(copy_rows, cuMemcpy2DAsync);
  YOKE_IMPORT(fill, cuMemsetD8Async);

  YOKE_IMPORT(create_stream, cuStreamCreateWithPriority);
  YOKE_IMPORT(destroy_stream, cuStreamDestroy);
  YOKE_IMPORT(query_stream, cuStreamQuery);
  YOKE_IMPORT(synchronize_stream, cuStreamSynchronize);
  YOKE_IMPORT(begin_capture, cuStreamBeginCapture);
  YOKE_IMPORT(end_capture, cuStreamEndCapture);
  YOKE_IMPORT(destroy_graph, cuGraphDestroy);
  YOKE_IMPORT(instantiate, cuGraphInstantiateWithFlags);
  YOKE_IMPORT(launch_graph, cuGraphLaunch);
  YOKE_IMPORT(destroy_executable, cuGraphExecDestroy);
  YOKE_IMPORT(destroy_event, cuEventDestroy);
  YOKE_IMPORT(query_event, cuEventQuery);
  YOKE_IMPORT(synchronize_event, cuEventSynchronize);
  YOKE_IMPORT(elapsed_time, cuEventElapsedTime);

  YOKE_IMPORT(load_module, cuModuleLoadData);
  YOKE_IMPORT(unload_module, cuModuleUnload);
  YOKE_IMPORT(find_variable, cuModuleGetGlobal);
  YOKE_IMPORT(find_function, cuModuleGetFunction);
  YOKE_IMPORT(parameter, cuFuncGetParamInfo);
  YOKE_IMPORT(function_attribute, cuFuncGetAttribute);
  YOKE_IMPORT(set_function_attribute, cuFuncSetAttribute);
  YOKE_IMPORT(active_blocks, cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags);
  YOKE_IMPORT(free_shared_bytes, cuOccupancyAvailableDynamicSMemPerBlock);
  YOKE_IMPORT(active_clusters, cuOccupancyMaxActiveClusters);
  YOKE_IMPORT(cluster_size, cuOccupancyMaxPotentialClusterSize);
  YOKE_IMPORT(launch, cuLaunchKernelEx);
};

/// Loads and starts it at the first call. Throws CallError.
const Driver& driver();

/// Marks the calling thread, while this lives, as being inside NVIDIA's libraries on Yoke's behalf.
/// In a job, the names of NVIDIA's functions lead to shims, which give such a thread the real ones.
class InRealLibrary {
 public:
  InRealLibrary();
  InRealLibrary(const InRealLibrary&) = delete;
  InRealLibrary& operator=(const InRealLibrary&) = delete;
  ~InRealLibrary();

  /// Whether the calling thread is marked. The dynamic linker may ask before any constructor has
  /// run.
  static bool is_marked() noexcept;
};

/// The real driver and the real NVML, as dlopen gives them. Null if the machine has none.
void* real_driver();
void* real_nvml();

[[noreturn]] void throw_call_error(CUresult result);

inline void check(CUresult result) {
  if (result != CUDA_SUCCESS) throw_call_error(result);
}

/// Throws CallError if the driver has no function of that name.
void* find_in_driver(const char* name);

}  // namespace yoke::remote::detail

/// A pointer to any function of the driver, which is looked up once, when it is first used.
#define YOKE_DRIVER(function)                                            \
  ([] {                                                                  \
    static auto* const found = reinterpret_cast<decltype(function)*>(    \
        ::yoke::remote::detail::find_in_driver(YOKE_NAME_OF(function))); \
    return found;                                                        \
  }())
