// The driver's public functions that a job can call, most of them by way of the runtime's. The
// driver's shim resolves NAME to yoke_NAME. A device has one context, its primary one, and the two
// interfaces share their streams, events and error codes.

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iterator>
#include <string>
#include <utility>

#include <cuda.h>
#include <dlfcn.h>

#include <yoke/remote/image/extent.hpp>
#include <yoke/remote/shim/api.hpp>

/// Begins the definition of a function, whose name may be a macro, with its prototype checked.
#define YOKE_DRIVER_CALL(name) YOKE_DRIVER_CALL_OF(name)
#define YOKE_DRIVER_CALL_OF(name) \
  decltype(name) yoke_##name;     \
  CUresult yoke_##name

namespace yoke::remote::detail {
namespace {

/// The driver has no last error, so the runtime's is kept as it was.
template <class Call>
CUresult by_runtime(Call call) {
  const cudaError_t last = this_thread().last_error;
  const cudaError_t result = call();
  this_thread().last_error = last;
  return static_cast<CUresult>(result);
}

template <class Body>
CUresult driver_call(Body body) {
  return by_runtime([&] { return api_call(body); });
}

CUcontext context_of(VirtualDevice& device) {
  return to_program<CUcontext>(HandleKind::context, {&device, 0});
}

RegisteredModule& loaded_module(CUmodule handle) {
  RegisteredModule* const module = ModuleRegistry::of_program().module_at(handle);
  require(module != nullptr, cudaErrorInvalidResourceHandle);
  return *module;
}

CUmodule load_module(ClientJob& job, const void* image, std::size_t limit) {
  require(image != nullptr);
  const auto* const start = static_cast<const std::byte*>(image);
  RegisteredModule& module =
      ModuleRegistry::of_program().add_copy_of({start, size_of_image(start, limit)});
  current_device(job).use([&](DeviceContext& context) { context.load(module); });
  return reinterpret_cast<CUmodule>(&module);
}

cudaLaunchConfig_t runtime_config(const CUlaunchConfig& config) {
  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  return {{config.gridDimX, config.gridDimY, config.gridDimZ},
          {config.blockDimX, config.blockDimY, config.blockDimZ},
          config.sharedMemBytes,
          config.hStream,
          reinterpret_cast<cudaLaunchAttribute*>(config.attrs),
          config.numAttrs};
}

/// Returns false, and gives the default value, for memory that CUDA does not know.
bool get_pointer_attribute(ClientJob& job, void* value, CUpointer_attribute which,
                           Address address) {
  const auto pinned = job.pinned().at(pointer_to(address));
  VirtualDevice* const device = pinned ? &job.device(pinned->device) : job.holder_of(address);
  const auto give = [&]<class T>(T known) { out(static_cast<T*>(value)) = device ? known : T(); };
  switch (which) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      give(device != nullptr ? context_of(*device) : nullptr);
      break;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      give(unsigned{pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE});
      break;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      give(address);
      break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      give(false);
      break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      out(static_cast<int*>(value)) = device != nullptr ? device->ordinal() : CU_DEVICE_INVALID;
      break;
    default:
      refuse("this attribute of cuPointerGetAttribute");
  }
  return device != nullptr;
}

/// Where a function has several versions, this is the one in CUDA 13's header.
void* entry_point(const std::string& symbol, bool is_per_thread) {
  static void* const shim = [] {
    Dl_info own{};
    dladdr(reinterpret_cast<void*>(&entry_point), &own);
    const auto file = std::filesystem::path(own.dli_fname).replace_filename("driver/libcuda.so.1");
    return dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  }();
  // The forms that have a default stream for each thread are all refusals.
  for (const char* form : {"_ptsz", "_ptds", "_v2_ptsz", "_v2_ptds"}) {
    if (!is_per_thread || shim == nullptr) break;
    if (void* const refusal = dlsym(shim, (symbol + form).c_str())) return refusal;
  }
  for (const std::string& name : {symbol + "_v2", symbol}) {
    if (void* const ours = dlsym(RTLD_DEFAULT, ("yoke_" + name).c_str())) return ours;
  }
  // Libraries look up many functions that they never call.
  return shim != nullptr ? dlsym(shim, symbol.c_str()) : nullptr;
}

}  // namespace

extern "C" {

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** funcPtr,
                                             unsigned /*cudaVersion*/, unsigned long long flags,
                                             cudaDriverEntryPointQueryResult* driverStatus) {
  return api_call([&](ClientJob&) {
    require(symbol != nullptr && std::strncmp(symbol, "cu", 2) == 0);
    const bool is_per_thread = flags == cudaEnablePerThreadDefaultStream ||
                               (flags == cudaEnableDefault && this_thread().has_per_thread_default);
    out(funcPtr) = entry_point(symbol, is_per_thread);
    if (driverStatus == nullptr) return;
    *driverStatus =
        *funcPtr != nullptr ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
  });
}

/// NVIDIA's Python bindings find all their functions this way. So does a static runtime, which then
/// asks for the driver's private tables, and that ends the job.
YOKE_DRIVER_CALL(cuGetProcAddress)(const char* symbol, void** function, int /*version*/,
                                   cuuint64_t flags, CUdriverProcAddressQueryResult* status) {
  if (symbol == nullptr || function == nullptr || std::strncmp(symbol, "cu", 2) != 0) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  *function = entry_point(symbol, flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  if (status != nullptr) {
    *status =
        *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  }
  return CUDA_SUCCESS;
}

YOKE_DRIVER_CALL(cuInit)(unsigned flags) {
  return driver_call([&](ClientJob&) { require(flags == 0); });
}

YOKE_DRIVER_CALL(cuGetErrorName)(CUresult error, const char** text) {
  if (text == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *text = cudaGetErrorName(static_cast<cudaError_t>(error));
  return CUDA_SUCCESS;
}

YOKE_DRIVER_CALL(cuGetErrorString)(CUresult error, const char** text) {
  if (text == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *text = cudaGetErrorString(static_cast<cudaError_t>(error));
  return CUDA_SUCCESS;
}

YOKE_DRIVER_CALL(cuDeviceGet)(CUdevice* device, int ordinal) {
  return driver_call([&](ClientJob& job) { out(device) = job.device(ordinal).ordinal(); });
}

YOKE_DRIVER_CALL(cuDevicePrimaryCtxRetain)(CUcontext* context, CUdevice device) {
  return driver_call([&](ClientJob& job) {
    job.device(device).use([](DeviceContext&) {});
    out(context) = context_of(job.device(device));
  });
}

/// The runtime holds the context too, so it stays.
YOKE_DRIVER_CALL(cuDevicePrimaryCtxRelease)(CUdevice device) {
  return driver_call([&](ClientJob& job) { job.device(device); });
}

YOKE_DRIVER_CALL(cuDevicePrimaryCtxGetState)(CUdevice device, unsigned* flags, int* active) {
  return driver_call([&](ClientJob& job) {
    out(active) = job.device(device).is_in_use() ? 1 : 0;
    out(flags) = flags_of(job.device(device));
  });
}

YOKE_DRIVER_CALL(cuCtxGetCurrent)(CUcontext* context) {
  return driver_call([&](ClientJob& job) {
    out(context) = current_device(job).is_in_use() ? context_of(current_device(job)) : nullptr;
  });
}

YOKE_DRIVER_CALL(cuCtxSetCurrent)(CUcontext context) {
  return driver_call([&](ClientJob& job) {
    this_thread().device =
        context == nullptr ? 0 : from_program(job, HandleKind::context, context).device->ordinal();
  });
}

YOKE_DRIVER_CALL(cuModuleLoadData)(CUmodule* module, const void* image) {
  return driver_call(
      [&](ClientJob& job) { out(module) = load_module(job, image, largest_message / 2); });
}

YOKE_DRIVER_CALL(cuModuleLoad)(CUmodule* module, const char* path) {
  return driver_call([&](ClientJob& job) {
    std::ifstream file(&out(path), std::ios::binary);
    require(file.is_open(), cudaErrorFileNotFound);
    const std::string image(std::istreambuf_iterator<char>(file), {});
    out(module) = load_module(job, image.c_str(),
                              std::min<std::size_t>(image.size() + 1, largest_message / 2));
  });
}

YOKE_DRIVER_CALL(cuModuleUnload)(CUmodule module) {
  return driver_call([&](ClientJob& job) {
    if (ClientJob::is_exiting()) return;
    job.unload(loaded_module(module));
    ModuleRegistry::of_program().forget(loaded_module(module));
  });
}

YOKE_DRIVER_CALL(cuModuleGetFunction)(CUfunction* function, CUmodule module, const char* name) {
  return driver_call([&](ClientJob& job) {
    RegisteredKernel& kernel =
        ModuleRegistry::of_program().add_kernel(loaded_module(module), nullptr, &out(name));
    current_device(job).use([&](DeviceContext& context) { context.load(kernel); });
    out(function) = reinterpret_cast<CUfunction>(&kernel);
  });
}

YOKE_DRIVER_CALL(cuFuncGetAttribute)(int* value, CUfunction_attribute which, CUfunction function) {
  return driver_call([&](ClientJob& job) {
    require(static_cast<std::size_t>(which) < KernelAttributes().size());
    out(value) = current_device(job).use(
        [&](DeviceContext& context) { return context.attributes_of(kernel_of(function))[which]; });
  });
}

YOKE_DRIVER_CALL(cuLaunchKernelEx)(const CUlaunchConfig* config, CUfunction function,
                                   void** arguments, void** extra) {
  if (extra != nullptr || config == nullptr) {
    return driver_call([&](ClientJob&) {
      require(config != nullptr);
      refuse("a launch whose arguments are in `extra`");
    });
  }
  const cudaLaunchConfig_t same = runtime_config(*config);
  return by_runtime([&] { return cudaLaunchKernelExC(&same, function, arguments); });
}

YOKE_DRIVER_CALL(cuLaunchKernel)(CUfunction function, unsigned gx, unsigned gy, unsigned gz,
                                 unsigned bx, unsigned by, unsigned bz, unsigned shared_bytes,
                                 CUstream stream, void** arguments, void** extra) {
  const CUlaunchConfig config{gx, gy, gz, bx, by, bz, shared_bytes, stream};
  return yoke_cuLaunchKernelEx(&config, function, arguments, extra);
}

YOKE_DRIVER_CALL(cuOccupancyMaxActiveClusters)(int* count, CUfunction function,
                                               const CUlaunchConfig* config) {
  if (config == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const cudaLaunchConfig_t same = runtime_config(*config);
  return by_runtime([&] { return cudaOccupancyMaxActiveClusters(count, function, &same); });
}

YOKE_DRIVER_CALL(cuPointerGetAttribute)(void* value, CUpointer_attribute which,
                                        CUdeviceptr pointer) {
  return driver_call(
      [&](ClientJob& job) { require(get_pointer_attribute(job, value, which, pointer)); });
}

// NOLINTNEXTLINE(readability-non-const-parameter)
YOKE_DRIVER_CALL(cuPointerGetAttributes)(unsigned count, CUpointer_attribute* which, void** values,
                                         CUdeviceptr pointer) {
  return driver_call([&](ClientJob& job) {
    require(which != nullptr && values != nullptr);
    for (unsigned i = 0; i < count; ++i) get_pointer_attribute(job, values[i], which[i], pointer);
  });
}

YOKE_DRIVER_CALL(cuTensorMapEncodeTiled)(CUtensorMap* map, CUtensorMapDataType type,
                                         cuuint32_t rank, void* address, const cuuint64_t* sizes,
                                         const cuuint64_t* strides, const cuuint32_t* box,
                                         const cuuint32_t* steps, CUtensorMapInterleave interleave,
                                         CUtensorMapSwizzle swizzle,
                                         CUtensorMapL2promotion promotion,
                                         CUtensorMapFloatOOBfill fill) {
  return driver_call([&](ClientJob& job) {
    require(rank >= 1 && rank <= requests::EncodeTensorMap::max_rank);
    requests::EncodeTensorMap request{.address = address_of(address),
                                      .rank = rank,
                                      .modes = {type, interleave, swizzle, promotion, fill}};
    std::copy_n(&out(sizes), rank, request.sizes.begin());
    if (rank > 1) std::copy_n(&out(strides), rank - 1, request.strides.begin());
    std::copy_n(&out(box), rank, request.box.begin());
    std::copy_n(&out(steps), rank, request.steps.begin());
    current_device(job).use([&](DeviceContext& context) {
      const Bytes& bytes = context.remember(yoke::detail::serialize(request.number, request),
                                            [&] { return context.run(request); });
      require(bytes.size() == sizeof *map, cudaErrorUnknown);
      std::memcpy(&out(map), bytes.data(), bytes.size());
    });
  });
}

/// Defines a function of the driver as a call of the runtime.
// NOLINTBEGIN(bugprone-macro-parentheses): these are parts of a declaration.
#define YOKE_AS_RUNTIME(name, parameters, call) \
  YOKE_DRIVER_CALL(name) parameters {           \
    return by_runtime([&] { return call; });    \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
YOKE_AS_RUNTIME(cuDeviceGetCount, (int* count), cudaGetDeviceCount(count))
YOKE_AS_RUNTIME(cuDeviceGetAttribute, (int* value, CUdevice_attribute which, CUdevice device),
                cudaDeviceGetAttribute(value, static_cast<cudaDeviceAttr>(which), device))
YOKE_AS_RUNTIME(cuCtxGetDevice, (CUdevice* device), cudaGetDevice(device))
YOKE_AS_RUNTIME(cuCtxSynchronize, (), cudaDeviceSynchronize())
YOKE_AS_RUNTIME(cuCtxGetLimit, (size_t* value, CUlimit limit),
                cudaDeviceGetLimit(value, static_cast<cudaLimit>(limit)))
YOKE_AS_RUNTIME(cuCtxSetLimit, (CUlimit limit, size_t value),
                cudaDeviceSetLimit(static_cast<cudaLimit>(limit), value))
YOKE_AS_RUNTIME(cuFuncSetAttribute, (CUfunction function, CUfunction_attribute which, int value),
                cudaFuncSetAttribute(function, static_cast<cudaFuncAttribute>(which), value))
YOKE_AS_RUNTIME(cuFuncSetCacheConfig, (CUfunction function, CUfunc_cache config),
                cudaFuncSetCacheConfig(function, static_cast<cudaFuncCache>(config)))
YOKE_AS_RUNTIME(cuOccupancyMaxActiveBlocksPerMultiprocessor,
                (int* blocks, CUfunction function, int threads, size_t shared_bytes),
                cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes))
YOKE_AS_RUNTIME(cuLaunchCooperativeKernel,
                (CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                 unsigned bz, unsigned shared_bytes, CUstream stream, void** arguments),
                cudaLaunchCooperativeKernel(function, {gx, gy, gz}, {bx, by, bz}, arguments,
                                            shared_bytes, stream))
YOKE_AS_RUNTIME(cuMemGetInfo, (size_t* free, size_t* total), cudaMemGetInfo(free, total))
YOKE_AS_RUNTIME(cuMemAlloc, (CUdeviceptr* pointer, size_t bytes),
                cudaMalloc(reinterpret_cast<void**>(pointer), bytes))
YOKE_AS_RUNTIME(cuMemFree, (CUdeviceptr pointer), cudaFree(pointer_to(pointer)))
YOKE_AS_RUNTIME(cuMemcpyHtoD, (CUdeviceptr to, const void* from, size_t bytes),
                cudaMemcpy(pointer_to(to), from, bytes, cudaMemcpyHostToDevice))
YOKE_AS_RUNTIME(cuMemcpyDtoH, (void* to, CUdeviceptr from, size_t bytes),
                cudaMemcpy(to, pointer_to(from), bytes, cudaMemcpyDeviceToHost))
YOKE_AS_RUNTIME(cuStreamCreate, (CUstream* stream, unsigned flags),
                cudaStreamCreateWithFlags(stream, flags))
YOKE_AS_RUNTIME(cuStreamDestroy, (CUstream stream), cudaStreamDestroy(stream))
YOKE_AS_RUNTIME(cuStreamSynchronize, (CUstream stream), cudaStreamSynchronize(stream))
// clang-format on

}  // extern "C"
}  // namespace yoke::remote::detail
