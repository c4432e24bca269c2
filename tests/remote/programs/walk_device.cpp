#include "walk.hpp"

namespace programs {
namespace {

#define PROPERTY(field) see("property " #field, device.field)
/// A runtime that lacks the calls for one of these may say 0.
#define FEATURE(field) see("feature " #field, device.field)

void see_properties(const cudaDeviceProp& device) {
  PROPERTY(name);
  PROPERTY(uuid.bytes);
  PROPERTY(totalGlobalMem);
  PROPERTY(sharedMemPerBlock);
  PROPERTY(regsPerBlock);
  PROPERTY(warpSize);
  PROPERTY(memPitch);
  PROPERTY(maxThreadsPerBlock);
  PROPERTY(maxThreadsDim);
  PROPERTY(maxGridSize);
  PROPERTY(totalConstMem);
  PROPERTY(major);
  PROPERTY(minor);
  PROPERTY(multiProcessorCount);
  PROPERTY(integrated);
  PROPERTY(concurrentKernels);
  PROPERTY(ECCEnabled);
  PROPERTY(pciBusID);
  PROPERTY(pciDeviceID);
  PROPERTY(pciDomainID);
  PROPERTY(tccDriver);
  PROPERTY(asyncEngineCount);
  PROPERTY(unifiedAddressing);
  PROPERTY(memoryBusWidth);
  PROPERTY(l2CacheSize);
  PROPERTY(persistingL2CacheMaxSize);
  PROPERTY(maxThreadsPerMultiProcessor);
  PROPERTY(streamPrioritiesSupported);
  PROPERTY(globalL1CacheSupported);
  PROPERTY(localL1CacheSupported);
  PROPERTY(sharedMemPerMultiprocessor);
  PROPERTY(regsPerMultiprocessor);
  PROPERTY(isMultiGpuBoard);
  PROPERTY(multiGpuBoardGroupID);
  PROPERTY(computePreemptionSupported);
  PROPERTY(cooperativeLaunch);
  PROPERTY(sharedMemPerBlockOptin);
  PROPERTY(maxBlocksPerMultiProcessor);
  PROPERTY(accessPolicyMaxWindowSize);
  PROPERTY(reservedSharedMemPerBlock);
  PROPERTY(hostRegisterSupported);
  PROPERTY(memoryPoolsSupported);
  PROPERTY(clusterLaunch);
  PROPERTY(deviceNumaConfig);
  PROPERTY(deviceNumaId);
  PROPERTY(mpsEnabled);
  PROPERTY(hostNumaId);
  PROPERTY(gpuPciDeviceID);
  PROPERTY(gpuPciSubsystemID);
}

void see_texture_limits(const cudaDeviceProp& device) {
  PROPERTY(textureAlignment);
  PROPERTY(texturePitchAlignment);
  PROPERTY(maxTexture1D);
  PROPERTY(maxTexture1DMipmap);
  PROPERTY(maxTexture2D);
  PROPERTY(maxTexture2DMipmap);
  PROPERTY(maxTexture2DLinear);
  PROPERTY(maxTexture2DGather);
  PROPERTY(maxTexture3D);
  PROPERTY(maxTexture3DAlt);
  PROPERTY(maxTextureCubemap);
  PROPERTY(maxTexture1DLayered);
  PROPERTY(maxTexture2DLayered);
  PROPERTY(maxTextureCubemapLayered);
  PROPERTY(maxSurface1D);
  PROPERTY(maxSurface2D);
  PROPERTY(maxSurface3D);
  PROPERTY(maxSurface1DLayered);
  PROPERTY(maxSurface2DLayered);
  PROPERTY(maxSurfaceCubemap);
  PROPERTY(maxSurfaceCubemapLayered);
  PROPERTY(surfaceAlignment);
}

void see_features(const cudaDeviceProp& device) {
  FEATURE(canMapHostMemory);
  FEATURE(managedMemory);
  FEATURE(hostNativeAtomicSupported);
  FEATURE(pageableMemoryAccess);
  FEATURE(concurrentManagedAccess);
  FEATURE(canUseHostPointerForRegisteredMem);
  FEATURE(pageableMemoryAccessUsesHostPageTables);
  FEATURE(directManagedMemAccessFromHost);
  FEATURE(sparseCudaArraySupported);
  FEATURE(hostRegisterReadOnlySupported);
  FEATURE(timelineSemaphoreInteropSupported);
  FEATURE(gpuDirectRDMASupported);
  FEATURE(gpuDirectRDMAFlushWritesOptions);
  FEATURE(gpuDirectRDMAWritesOrdering);
  FEATURE(memoryPoolSupportedHandleTypes);
  FEATURE(deferredMappingCudaArraySupported);
  FEATURE(ipcEventSupported);
  FEATURE(unifiedFunctionPointers);
  FEATURE(hostNumaMultinodeIpcSupported);
}

void see_attributes() {
  for (const cudaDeviceAttr attribute :
       {cudaDevAttrMaxThreadsPerBlock, cudaDevAttrMaxGridDimY, cudaDevAttrWarpSize,
        cudaDevAttrClockRate, cudaDevAttrMemoryClockRate, cudaDevAttrMultiProcessorCount,
        cudaDevAttrComputeMode, cudaDevAttrL2CacheSize, cudaDevAttrComputeCapabilityMajor,
        cudaDevAttrMaxSharedMemoryPerBlockOptin, cudaDevAttrCooperativeLaunch,
        cudaDevAttrMemoryPoolsSupported, cudaDevAttrClusterLaunch}) {
    int value = -1;
    const cudaError_t status = cudaDeviceGetAttribute(&value, attribute, 0);
    see("attribute " + text_of(attribute), status, value);
  }
}

void see_limits() {
  for (const cudaLimit limit :
       {cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize}) {
    std::size_t value = 0;
    const cudaError_t status = cudaDeviceGetLimit(&value, limit);
    see("limit " + text_of(limit), status, value);
  }
  std::size_t stack = 0;
  SEE(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
  SEE(cudaDeviceGetLimit(&stack, cudaLimitStackSize));
  see("the new stack size", stack);
}

void see_settings() {
  unsigned flags = 0;
  SEE(cudaSetDeviceFlags(cudaDeviceScheduleYield));
  SEE(cudaGetDeviceFlags(&flags));
  see("the way to wait", flags & cudaDeviceScheduleMask);
  SEE(cudaSetDeviceFlags(cudaDeviceScheduleAuto));

  cudaFuncCache cache{};
  SEE(cudaDeviceSetCacheConfig(cudaFuncCachePreferShared));
  SEE(cudaDeviceGetCacheConfig(&cache));
  see("the cache's split", cache);
  SEE(cudaDeviceSetCacheConfig(cudaFuncCachePreferNone));
}

}  // namespace

void walk_device() {
  int count = 0;
  int current = -1;
  int runtime = 0;
  int driver = 0;
  SEE(cudaGetDeviceCount(&count));
  SEE(cudaGetDevice(&current));
  SEE(cudaRuntimeGetVersion(&runtime));
  SEE(cudaDriverGetVersion(&driver));
  SEE(cudaSetDevice(0));
  expect("there is a device, and the first is current", count > 0 && current == 0);
  see("versions", runtime, driver);

  cudaDeviceProp device{};
  SEE(cudaGetDeviceProperties(&device, 0));
  see_properties(device);
  see_texture_limits(device);
  see_features(device);
  see_attributes();
  see_limits();
  see_settings();

  char bus[32] = "";
  int peer = -1;
  SEE(cudaDeviceGetPCIBusId(bus, sizeof(bus), 0));
  SEE(cudaDeviceGetByPCIBusId(&current, bus));
  SEE(cudaDeviceCanAccessPeer(&peer, 0, 0));
  see("the bus", bus, current);
  see("a peer of itself", peer);

  std::size_t free = 0;
  std::size_t total = 0;
  SEE(cudaMemGetInfo(&free, &total));
  see("memory", total, free > 0 && free <= total);
}

}  // namespace programs
