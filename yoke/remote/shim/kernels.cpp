#include <cstring>
#include <span>
#include <vector>

#include <cuda.h>

#include <yoke/remote/shim/api.hpp>

namespace yoke::remote::detail {
namespace {

/// Those of the `<<<>>>` whose arguments are being evaluated. It has no destructor, as static
/// destructors may launch kernels.
struct Configurations {
  std::array<cudaLaunchConfig_t, 32> stack;
  std::size_t depth = 0;
};

thread_local Configurations configurations;

std::uint32_t narrowed(std::size_t bytes) {
  return static_cast<std::uint32_t>(std::min<std::size_t>(bytes, ~std::uint32_t{0}));
}

KernelLaunch launch_of(const RegisteredKernel& kernel, const cudaLaunchConfig_t& config) {
  KernelLaunch launch{.kernel = kernel.id,
                      .grid = {config.gridDim.x, config.gridDim.y, config.gridDim.z},
                      .block = {config.blockDim.x, config.blockDim.y, config.blockDim.z},
                      .shared_bytes = narrowed(config.dynamicSmemBytes)};
  require(config.numAttrs == 0 || config.attrs != nullptr);
  for (const cudaLaunchAttribute& given : std::span(config.attrs, config.numAttrs)) {
    if (given.id == cudaLaunchAttributeIgnore) continue;
    LaunchAttribute attribute{static_cast<std::uint32_t>(given.id)};
    if (!attribute.is_supported() || launch.attribute_count == KernelLaunch::max_attributes) {
      refuse("a launch attribute with an event or an address, or a fifth one,");
    }
    const bool has_three = given.id == cudaLaunchAttributeClusterDimension ||
                           given.id == cudaLaunchAttributePreferredClusterDimension;
    std::memcpy(attribute.value.data(), &given.val, (has_three ? 3 : 1) * sizeof(std::uint32_t));
    launch.attributes[launch.attribute_count++] = attribute;
  }
  return launch;
}

/// Packs the arguments into the context's spare bytes.
///
/// A local GPU could follow a pointer to pinned memory, but the job may move at any time. Large
/// structs are mostly arrays that are left unfilled, where an old pointer from the stack is
/// harmless. So such a struct goes ahead if following its pointer on a server is sure to fault, and
/// is then blamed.
const Bytes& pack(ClientJob& job, DeviceContext& context, RegisteredKernel& kernel,
                  void** arguments) {
  constexpr std::size_t largest_refused = 128;
  const std::vector<Parameter>& parameters = context.load(kernel);
  require(arguments != nullptr || parameters.empty());
  Bytes& packed = context.spare_bytes();
  packed.assign(bytes_of(parameters), {});
  for (const Parameter& parameter : parameters) {
    const ByteView argument(static_cast<const std::byte*>(*arguments++), parameter.bytes);
    std::memcpy(&packed.at(parameter.offset), argument.data(), argument.size());
    const PinnedMemory::Pointers pointers = job.pinned().pointers_in(argument);
    if (pointers == PinnedMemory::Pointers::none) continue;
    if (argument.size() <= largest_refused || pointers == PinnedMemory::Pointers::stray) {
      refuse("a kernel's access to host memory");
    }
    context.host_user() = kernel.name;
  }
  return packed;
}

cudaError_t launch(const cudaLaunchConfig_t* config, const void* function, void** arguments) {
  return api_call([&](ClientJob& job) {
    RegisteredKernel& kernel = kernel_of(function);
    KernelLaunch launch = launch_of(kernel, out(config));
    const StreamHandle stream = stream_of(job, config->stream);
    require(stream.device == &current_device(job), cudaErrorInvalidResourceHandle);
    launch.stream = stream.id;
    const bool must_queue = job.host_queue().holds({stream});
    stream.device->use([&](DeviceContext& context) {
      const Bytes& packed = pack(job, context, kernel, arguments);
      if (!must_queue) return context.launch(kernel, launch, packed);
      context.check_launch(kernel, launch, packed);
      job.host_queue().defer({stream}, [stream, &kernel, launch, packed] {
        stream.device->use([&](DeviceContext& later) { later.launch(kernel, launch, packed); });
      });
    });
  });
}

/// Calls `ask(context, kernel)` under the current device's lock, with the kernel loaded.
template <class Ask>
cudaError_t about(const void* function, Ask ask) {
  return api_call([&](ClientJob& job) {
    RegisteredKernel& kernel = kernel_of(function);
    current_device(job).use([&](DeviceContext& context) {
      context.load(kernel);
      ask(context, kernel);
    });
  });
}

template <class Result>
cudaError_t occupancy(Result* result, Occupancy question, const void* function,
                      const cudaLaunchConfig_t* config, unsigned number = 0) {
  return about(function, [&](DeviceContext& context, const RegisteredKernel& kernel) {
    out(result) =
        static_cast<Result>(context.occupancy(question, launch_of(kernel, out(config)), number));
  });
}

}  // namespace

extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
  if (configurations.depth == configurations.stack.size())
    return this_thread().last_error = cudaErrorInvalidConfiguration;
  configurations.stack[configurations.depth++] = {grid, block, shared_bytes, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                       void* stream) {
  if (configurations.depth == 0) return this_thread().last_error = cudaErrorMissingConfiguration;
  const cudaLaunchConfig_t& config = configurations.stack[--configurations.depth];
  *grid = config.gridDim;
  *block = config.blockDim;
  *shared_bytes = config.dynamicSmemBytes;
  *static_cast<cudaStream_t*>(stream) = config.stream;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* func, void** args) {
  return launch(config, func, args);
}

cudaError_t cudaLaunchKernel(const void* func, dim3 gridDim, dim3 blockDim, void** args,
                             size_t sharedMem, cudaStream_t stream) {
  const cudaLaunchConfig_t config{gridDim, blockDim, sharedMem, stream};
  return launch(&config, func, args);
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void* func, dim3 gridDim, dim3 blockDim, void** args,
                                        size_t sharedMem, cudaStream_t stream) {
  cudaLaunchAttribute cooperative{.id = cudaLaunchAttributeCooperative};
  cooperative.val.cooperative = 1;
  const cudaLaunchConfig_t config{gridDim, blockDim, sharedMem, stream, &cooperative, 1};
  return launch(&config, func, args);
}

cudaError_t cudaGetKernel(cudaKernel_t* kernelPtr, const void* entryFuncAddr) {
  return api_call([&](ClientJob&) {
    out(kernelPtr) = reinterpret_cast<cudaKernel_t>(&kernel_of(entryFuncAddr));
  });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* functionPtr, const void* symbolPtr) {
  return api_call([&](ClientJob&) {
    out(functionPtr) = reinterpret_cast<cudaFunction_t>(&kernel_of(symbolPtr));
  });
}

cudaError_t cudaFuncGetName(const char** name, const void* func) {
  return api_call([&](ClientJob&) { out(name) = kernel_of(func).name.c_str(); });
}

cudaError_t cudaFuncGetParamInfo(const void* func, size_t paramIndex, size_t* paramOffset,
                                 size_t* paramSize) {
  return about(func, [&](DeviceContext&, const RegisteredKernel& kernel) {
    require(paramIndex < kernel.parameters.size());
    out(paramOffset) = kernel.parameters[paramIndex].offset;
    if (paramSize != nullptr) *paramSize = kernel.parameters[paramIndex].bytes;
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attr, const void* func) {
  return about(func, [&](DeviceContext& context, RegisteredKernel& kernel) {
    const KernelAttributes& all = context.attributes_of(kernel);
    out(attr) = {
        .sharedSizeBytes = static_cast<size_t>(all[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES]),
        .constSizeBytes = static_cast<size_t>(all[CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES]),
        .localSizeBytes = static_cast<size_t>(all[CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES]),
        .maxThreadsPerBlock = all[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK],
        .numRegs = all[CU_FUNC_ATTRIBUTE_NUM_REGS],
        .ptxVersion = all[CU_FUNC_ATTRIBUTE_PTX_VERSION],
        .binaryVersion = all[CU_FUNC_ATTRIBUTE_BINARY_VERSION],
        .cacheModeCA = all[CU_FUNC_ATTRIBUTE_CACHE_MODE_CA],
        .maxDynamicSharedSizeBytes = all[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES],
        .preferredShmemCarveout = all[CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT],
        .clusterDimMustBeSet = all[CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET],
        .requiredClusterWidth = all[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH],
        .requiredClusterHeight = all[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT],
        .requiredClusterDepth = all[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH],
        .clusterSchedulingPolicyPreference =
            all[CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE],
        .nonPortableClusterSizeAllowed = all[CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED]};
  });
}

cudaError_t cudaFuncSetAttribute(const void* func, cudaFuncAttribute attr, int value) {
  return about(func, [&](DeviceContext& context, RegisteredKernel& kernel) {
    context.set_attribute(kernel, attr, value);
  });
}

/// The carve-out is the newer name for the same hint.
cudaError_t cudaFuncSetCacheConfig(const void* func, cudaFuncCache cacheConfig) {
  constexpr std::array<int, 4> percent_shared{cudaSharedmemCarveoutDefault, 100, 0, 50};
  return about(func, [&](DeviceContext& context, RegisteredKernel& kernel) {
    require(static_cast<unsigned>(cacheConfig) < percent_shared.size());
    context.set_attribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout,
                          percent_shared[cacheConfig]);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* numBlocks, const void* func,
                                                                   int blockSize,
                                                                   size_t dynamicSMemSize,
                                                                   unsigned flags) {
  const cudaLaunchConfig_t config{1, static_cast<unsigned>(blockSize), dynamicSMemSize};
  return occupancy(numBlocks, Occupancy::active_blocks, func, &config, flags);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* numBlocks, const void* func,
                                                          int blockSize, size_t dynamicSMemSize) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
      numBlocks, func, blockSize, dynamicSMemSize, cudaOccupancyDefault);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* dynamicSmemSize, const void* func,
                                                      int numBlocks, int blockSize) {
  const cudaLaunchConfig_t config{1, static_cast<unsigned>(blockSize)};
  return occupancy(dynamicSmemSize, Occupancy::free_shared_bytes, func, &config, numBlocks);
}

cudaError_t cudaOccupancyMaxActiveClusters(int* numClusters, const void* func,
                                           const cudaLaunchConfig_t* launchConfig) {
  return occupancy(numClusters, Occupancy::active_clusters, func, launchConfig);
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* clusterSize, const void* func,
                                                 const cudaLaunchConfig_t* launchConfig) {
  return occupancy(clusterSize, Occupancy::cluster_size, func, launchConfig);
}

}  // extern "C"

YOKE_PER_THREAD_VARIANT(__cudaLaunchKernel, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaLaunchCooperativeKernel, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaLaunchKernel, _ptsz)
YOKE_PER_THREAD_VARIANT(cudaLaunchKernelExC, _ptsz)

}  // namespace yoke::remote::detail
