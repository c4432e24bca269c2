// A libcuda.so.1 whose GPUs are host memory and threads. It has the calls that Yoke makes, and
// refuses what the real one would. It shows that Yoke's own logic is right, and is no evidence
// about a real GPU.
//
//   FAKE_GPUS            how many there are (1)
//   FAKE_GPU_MIB         the memory of each, for each process (1024)
//   FAKE_GPU_FATAL_MIB   the process is killed when so much has been copied to its GPUs (never)
//   FAKE_BAD_GRID        a launch of so many blocks fails, which no client can foresee (none)
//   FAKE_MEETING         the folder in which the kernels named `meet` wait for each other
#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "context.hpp"

void fake::touch(const void* start, std::size_t bytes) {
  require(bytes == 0 || memory().is_usable(address_of(start), bytes) ||
              memory().is_pinned(start, bytes),
          CUDA_ERROR_ILLEGAL_ADDRESS);
}

namespace {

using namespace fake;  // NOLINT(google-build-using-namespace): the calls must be outside it.

constexpr int multiprocessors = 4;
constexpr int threads_per_multiprocessor = 2048;
constexpr int shared_bytes_per_multiprocessor = 164 << 10;
constexpr int max_shared_bytes = 163 << 10;
constexpr unsigned max_grid_rows = 65535;
constexpr unsigned max_block_depth = 64;

struct Primary {
  Context* context = nullptr;
  int holds = 0;
};

std::atomic<bool> started = false;
std::mutex primaries_mutex;
/// Never destroyed, as their threads outlive them.
auto& primaries = *new std::map<CUdevice, Primary>;
thread_local Context* current = nullptr;

/// Of CUDA_VISIBLE_DEVICES, it knows only that an empty list hides all GPUs.
int device_count() {
  static const bool are_hidden = [] {
    const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
    return visible != nullptr && *visible == '\0';
  }();
  return are_hidden ? 0 : static_cast<int>(setting("FAKE_GPUS", 1));
}

template <class Body>
CUresult call(Body body) noexcept {
  if (!started) return CUDA_ERROR_NOT_INITIALIZED;
  try {
    body();
    return CUDA_SUCCESS;
  } catch (const Failure& failure) {
    return failure.code;
  }
}

template <class Body>
CUresult on_device(CUdevice device, Body body) {
  return call([&] {
    require(device >= 0 && device < device_count(), CUDA_ERROR_INVALID_DEVICE);
    body();
  });
}

template <class Body>
CUresult in_context(Body body) {
  return call([&] {
    require(current != nullptr, CUDA_ERROR_INVALID_CONTEXT);
    require(!current->is_destroyed, CUDA_ERROR_CONTEXT_IS_DESTROYED);
    current->check_health();
    body(*current);
  });
}

int attribute(CUdevice_attribute which) {
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
      return Module::max_threads;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:
      return max_block_depth;
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
      return std::numeric_limits<int>::max();
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
      return max_grid_rows;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
      return Module::default_shared_bytes;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return max_shared_bytes;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
      return shared_bytes_per_multiprocessor;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
      return threads_per_multiprocessor;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return multiprocessors;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
      return 32;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT:
      return 512;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT:
      return 32;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return 8;
    case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
      return 1;
    default:
      require(which > 0 && which < CU_DEVICE_ATTRIBUTE_MAX);
      return 0;
  }
}

struct Shape {
  std::size_t width;
  std::size_t height = 1;
};

/// One end of a copy.
struct Side {
  std::byte* start;
  std::size_t pitch;
  bool is_host;

  [[nodiscard]] std::size_t bytes(Shape shape) const {
    return (shape.height - 1) * pitch + shape.width;
  }

  [[nodiscard]] bool is_pageable(Shape shape) const {
    return is_host && !memory().is_pinned(start, bytes(shape));
  }

  void validate(Shape shape) const {
    require(start != nullptr && pitch >= shape.width);
    require(is_host || memory().is_usable(address_of(start), bytes(shape)));
  }
};

Side on_host(const void* start, std::size_t pitch) {
  return {pointer(address_of(start)), pitch, true};
}
Side on_gpu(CUdeviceptr start, std::size_t pitch) { return {pointer(start), pitch, false}; }

void copy_rows(Side to, Side from, Shape shape) {
  for (std::size_t row = 0; row < shape.height; ++row) {
    std::memmove(to.start + row * to.pitch, from.start + row * from.pitch, shape.width);
  }
}

void die_if_asked(std::size_t more_bytes) {
  static const std::size_t fatal = setting("FAKE_GPU_FATAL_MIB", 0) << 20;
  static std::atomic<std::size_t> uploaded = 0;
  const std::size_t so_far = uploaded += more_bytes;
  if (fatal > 0 && so_far >= fatal) std::raise(SIGKILL);
}

/// Pageable memory is read before this returns, and waited for if it is written. Pinned memory is
/// used only when the stream gets there, and must still be pinned then.
void copy(Context& context, CUstream stream, Side to, Side from, Shape shape) {
  if (shape.width == 0 || shape.height == 0) return;
  to.validate(shape);
  from.validate(shape);
  if (from.is_host) die_if_asked(shape.width * shape.height);
  std::shared_ptr<std::byte[]> staged;
  if (from.is_pageable(shape)) {
    staged.reset(new std::byte[shape.width * shape.height]);
    copy_rows(on_host(staged.get(), shape.width), from, shape);
    from = on_host(staged.get(), shape.width);
  }
  const bool waits = to.is_pageable(shape);
  const auto work = [=] {
    if (!staged) touch(from.start, from.bytes(shape));
    if (!waits) touch(to.start, to.bytes(shape));
    copy_rows(to, from, shape);
  };
  if (!waits) return context.post(stream, work);
  context.streams.wait({context.streams.post(context.stream(stream), work)});
  context.check_health();
}

void fill(Context& context, CUstream stream, Side to, Shape shape, unsigned char value) {
  if (shape.width == 0 || shape.height == 0) return;
  to.validate(shape);
  context.post(stream, [=] {
    touch(to.start, to.bytes(shape));
    for (std::size_t row = 0; row < shape.height; ++row) {
      std::memset(to.start + row * to.pitch, value, shape.width);
    }
  });
}

Side side_of(CUmemorytype type, const void* host, CUdeviceptr device, std::size_t pitch) {
  require(type == CU_MEMORYTYPE_HOST || type == CU_MEMORYTYPE_DEVICE);
  return type == CU_MEMORYTYPE_HOST ? on_host(host, pitch) : on_gpu(device, pitch);
}

int active_blocks(int threads, std::size_t shared_bytes) {
  require(threads > 0);
  if (threads > Module::max_threads) return 0;
  const auto by_memory = shared_bytes_per_multiprocessor / std::max<std::size_t>(shared_bytes, 1);
  return std::min({32, threads_per_multiprocessor / threads, static_cast<int>(by_memory)});
}

void validate(const CUlaunchConfig& c, const Function& function) {
  const double blocks = 1.0 * c.gridDimX * c.gridDimY * c.gridDimZ;
  const double threads = 1.0 * c.blockDimX * c.blockDimY * c.blockDimZ;
  require(blocks > 0 && c.gridDimX < 1U << 31 && std::max(c.gridDimY, c.gridDimZ) <= max_grid_rows);
  require(threads > 0 && threads <= Module::max_threads && c.blockDimZ <= max_block_depth);
  const unsigned allowed = function.attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES];
  require(c.sharedMemBytes <= allowed);
  const int resident = multiprocessors * active_blocks(static_cast<int>(threads), c.sharedMemBytes);
  for (const CUlaunchAttribute& each : std::span(c.attrs, c.numAttrs)) {
    require(each.id != CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, CUDA_ERROR_INVALID_CLUSTER_SIZE);
    if (each.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && each.value.cooperative != 0) {
      require(blocks <= resident, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    }
  }
}

Function& function_of(Context& context, CUfunction handle) {
  Function& function = context.functions[handle];
  context.modules[function.module];  // It must still be loaded.
  return function;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

CUresult cuInit(unsigned flags) {
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  started = device_count() > 0;
  return started ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int* version) {
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  switch (error) {
    case CUDA_ERROR_INVALID_VALUE:
      *text = "invalid argument";
      break;
    case CUDA_ERROR_OUT_OF_MEMORY:
      *text = "out of memory";
      break;
    case CUDA_ERROR_NO_DEVICE:
      *text = "no CUDA-capable device is detected";
      break;
    case CUDA_ERROR_INVALID_DEVICE:
      *text = "invalid device ordinal";
      break;
    case CUDA_ERROR_ILLEGAL_ADDRESS:
      *text = "an illegal memory access was encountered";
      break;
    default:
      *text = "an error of the fake driver";
  }
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  return call([&] { *count = device_count(); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return on_device(ordinal, [&] { *device = ordinal; });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return on_device(device, [&] { std::snprintf(name, size, "Fake GPU"); });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return on_device(device, [&] { *uuid = {{'f', 'a', 'k', 'e', static_cast<char>(device)}}; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  return on_device(device, [&] { *value = attribute(which); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* handle, CUdevice device) {
  return on_device(device, [&] {
    const std::scoped_lock lock(primaries_mutex);
    auto& [context, holds] = primaries[device];
    if (context == nullptr || context->is_destroyed) context = new Context(device);
    ++holds;
    *handle = reinterpret_cast<CUcontext>(context);
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return on_device(device, [&] {
    const std::scoped_lock lock(primaries_mutex);
    auto& [context, holds] = primaries[device];
    require(holds > 0, CUDA_ERROR_INVALID_CONTEXT);
    if (--holds == 0) context->is_destroyed = true;
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return on_device(device, [&] {
    const std::scoped_lock lock(primaries_mutex);
    if (Context* context = primaries[device].context) context->is_destroyed = true;
  });
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  return call([&] { current = reinterpret_cast<Context*>(handle); });
}

CUresult cuCtxSynchronize() {
  return in_context([](Context& c) { c.synchronize(c.streams.all_ends()); });
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return in_context([&](Context&) {
    *least = 0;
    *greatest = -5;
  });
}

CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return in_context([&](Context& c) {
    require(c.limits.contains(limit), CUDA_ERROR_UNSUPPORTED_LIMIT);
    *value = c.limits[limit];
  });
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return in_context([&](Context& c) {
    require(c.limits.contains(limit), CUDA_ERROR_UNSUPPORTED_LIMIT);
    c.limits[limit] = value;
  });
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return in_context([&](Context& c) {
    *free = memory().free_on(c.device);
    *total = memory().capacity();
  });
}

CUresult cuMemAlloc(CUdeviceptr* start, size_t bytes) {
  return in_context(
      [&](Context& c) { *start = memory().allocate(Memory::Kind::allocated, c.device, bytes); });
}

CUresult cuMemFree(CUdeviceptr start) {
  return in_context([&](Context& c) {
    c.streams.wait(c.streams.all_ends());
    memory().free(Memory::Kind::allocated, start);
  });
}

CUresult cuMemAddressReserve(CUdeviceptr* start, size_t bytes, size_t /*alignment*/,
                             CUdeviceptr hint, unsigned long long /*flags*/) {
  return call([&] { *start = memory().reserve(hint, bytes); });
}

CUresult cuMemAddressFree(CUdeviceptr start, size_t bytes) {
  return call([&] { memory().unreserve(start, bytes); });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t bytes,
                     const CUmemAllocationProp* kind, unsigned long long flags) {
  return on_device(kind->location.id, [&] {
    require(kind->type == CU_MEM_ALLOCATION_TYPE_PINNED &&
            kind->location.type == CU_MEM_LOCATION_TYPE_DEVICE && flags == 0);
    *handle = memory().create(kind->location.id, bytes);
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return call([&] { memory().release(handle); });
}

CUresult cuMemMap(CUdeviceptr start, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
  return call([&] {
    require(offset == 0 && flags == 0);
    memory().map(start, bytes, handle);
  });
}

CUresult cuMemUnmap(CUdeviceptr start, size_t bytes) {
  return call([&] { memory().unmap(start, bytes); });
}

CUresult cuMemSetAccess(CUdeviceptr start, size_t bytes, const CUmemAccessDesc* access,
                        size_t count) {
  return call([&] {
    require(count == 1 && access->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    memory().grant_access(start, bytes);
  });
}

CUresult cuMemHostRegister(void* start, size_t bytes, unsigned /*flags*/) {
  return in_context([&](Context&) { memory().pin(start, bytes); });
}

CUresult cuMemHostUnregister(void* start) {
  return in_context([&](Context&) { memory().unpin(start); });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return in_context(
      [&](Context& c) { copy(c, stream, on_gpu(to, bytes), on_host(from, bytes), {bytes}); });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return in_context(
      [&](Context& c) { copy(c, stream, on_host(to, bytes), on_gpu(from, bytes), {bytes}); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return in_context(
      [&](Context& c) { copy(c, stream, on_gpu(to, bytes), on_gpu(from, bytes), {bytes}); });
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* rows, CUstream stream) {
  return in_context([&](Context& c) {
    Side to = side_of(rows->dstMemoryType, rows->dstHost, rows->dstDevice, rows->dstPitch);
    Side from = side_of(rows->srcMemoryType, rows->srcHost, rows->srcDevice, rows->srcPitch);
    to.start += rows->dstY * to.pitch + rows->dstXInBytes;
    from.start += rows->srcY * from.pitch + rows->srcXInBytes;
    copy(c, stream, to, from, {rows->WidthInBytes, rows->Height});
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  return in_context([&](Context& c) { fill(c, stream, on_gpu(to, bytes), {bytes}, value); });
}

CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width,
                           size_t height, CUstream stream) {
  return in_context(
      [&](Context& c) { fill(c, stream, on_gpu(to, pitch), {width, height}, value); });
}

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int /*priority*/) {
  return in_context([&](Context& c) {
    require(flags <= CU_STREAM_NON_BLOCKING);
    *stream = reinterpret_cast<CUstream>(c.streams.create(flags == CU_STREAM_DEFAULT));
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  return in_context([&](Context& c) { c.streams.destroy(c.stream(stream)); });
}

CUresult cuStreamQuery(CUstream stream) {
  return in_context([&](Context& c) { c.query(c.streams.ends_of(c.stream(stream))); });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return in_context([&](Context& c) { c.synchronize(c.streams.ends_of(c.stream(stream))); });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return in_context([&](Context& c) {
    require(flags == 0);
    if (const auto graph = c.events[event].captured) return c.join_capture(stream, graph);
    for (const Mark& mark : c.events[event].recorded) c.streams.post(c.stream(stream), {}, mark);
  });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return in_context([&](Context& c) {
    require(stream != nullptr, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    c.join_capture(stream, std::make_shared<Graph>());
  });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return in_context([&](Context& c) { *graph = c.graphs.add<CUgraph>(c.end_capture(stream)); });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return in_context([&](Context& c) { c.graphs.remove(graph); });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long /*flags*/) {
  return in_context([&](Context& c) {
    *executable = c.graphs.add<CUgraphExec>(std::make_shared<Graph>(c.graphs[graph]));
  });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return in_context([&](Context& c) {
    for (const auto& work : c.graphs[executable]) c.post(stream, work);
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return in_context([&](Context& c) { c.graphs.remove(executable); });
}

/// The map holds just the address, the last size and the swizzle.
CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType /*type*/, cuuint32_t rank,
                                void* address, const cuuint64_t* sizes,
                                const cuuint64_t* /*strides*/, const cuuint32_t* /*box*/,
                                const cuuint32_t* /*steps*/, CUtensorMapInterleave /*interleave*/,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion /*promotion*/,
                                CUtensorMapFloatOOBfill /*fill*/) {
  return in_context([&](Context&) { *map = {{address_of(address), sizes[rank - 1], swizzle}}; });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return in_context([&](Context& c) { c.post(stream, [=] { function(data); }); });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return in_context([&](Context& c) {
    require(flags <= (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING));
    *event = c.events.add<CUevent>(std::make_shared<Event>((flags & CU_EVENT_DISABLE_TIMING) == 0));
  });
}

CUresult cuEventDestroy(CUevent event) {
  return in_context([&](Context& c) { c.events.remove(event); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return in_context([&](Context& c) {
    Event& found = c.events[event];
    found.captured = c.capture_of(stream);
    if (found.captured) return;
    found.recorded = {c.streams.post(c.stream(stream), {})};
  });
}

CUresult cuEventQuery(CUevent event) {
  return in_context([&](Context& c) { c.query(c.events[event].recorded); });
}

CUresult cuEventSynchronize(CUevent event) {
  return in_context([&](Context& c) { c.synchronize(c.events[event].recorded); });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent first, CUevent second) {
  return in_context([&](Context& c) {
    const auto mark_of = [&](CUevent handle) {
      const Event& event = c.events[handle];
      require(event.is_timed && !event.recorded.empty(), CUDA_ERROR_INVALID_HANDLE);
      return event.recorded.front();
    };
    const std::vector marks{mark_of(first), mark_of(second)};
    c.query(marks);
    *milliseconds =
        std::chrono::duration<float, std::milli>(marks[1]->time - marks[0]->time).count();
  });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return in_context(
      [&](Context& c) { *module = c.modules.add<CUmodule>(std::make_shared<Module>(image)); });
}

CUresult cuModuleUnload(CUmodule module) {
  return in_context([&](Context& c) {
    c.streams.wait(c.streams.all_ends());
    c.modules[module].free_variables();
    c.modules.remove(module);
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr* start, size_t* bytes, CUmodule module, const char* name) {
  return in_context([&](Context& c) {
    const Variable variable = c.modules[module].variable(name);
    *start = variable.address;
    *bytes = variable.bytes;
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return in_context([&](Context& c) {
    *function = c.functions.add<CUfunction>(c.modules[module].function(name));
  });
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* bytes) {
  return in_context([&](Context& c) {
    const auto& parameters = function_of(c, function).kernel.parameters;
    require(index < parameters.size());
    *offset = parameters[index].offset;
    *bytes = parameters[index].bytes;
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction function) {
  return in_context([&](Context& c) {
    require(which < CU_FUNC_ATTRIBUTE_MAX);
    *value = function_of(c, function).attributes[which];
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
  return in_context([&](Context& c) {
    require(which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
                ? value >= 0 && value <= max_shared_bytes
                : which == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT && value >= -1 &&
                      value <= 100);
    function_of(c, function).attributes[which] = value;
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function,
                                                              int threads, size_t shared_bytes,
                                                              unsigned /*flags*/) {
  return in_context([&](Context& c) {
    function_of(c, function);
    *blocks = active_blocks(threads, shared_bytes);
  });
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, CUfunction function, int blocks,
                                                 int threads) {
  return in_context([&](Context& c) {
    require(blocks > 0 && blocks <= active_blocks(threads, 0));
    const auto& attributes = function_of(c, function).attributes;
    *bytes = std::min(shared_bytes_per_multiprocessor / blocks,
                      attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES]);
  });
}

// These GPUs are of compute capability 8.0, which has no clusters.
CUresult cuOccupancyMaxActiveClusters(int* /*count*/, CUfunction /*function*/,
                                      const CUlaunchConfig* /*config*/) {
  return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuOccupancyMaxPotentialClusterSize(int* /*size*/, CUfunction /*function*/,
                                            const CUlaunchConfig* /*config*/) {
  return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction handle, void** arguments,
                          void** extra) {
  return in_context([&](Context& c) {
    const Function& function = function_of(c, handle);
    require(arguments != nullptr && extra == nullptr);
    validate(*config, function);
    require(config->gridDimX != setting("FAKE_BAD_GRID", 0), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    const Launch launch{{{config->gridDimX, config->gridDimY, config->gridDimZ},
                         {config->blockDimX, config->blockDimY, config->blockDimZ},
                         config->sharedMemBytes},
                        function.module->variable("the_list"),
                        function.module->variable("the_salt"),
                        function.module->variable("$str"),
                        [&c](const std::string& text) { c.print(text); }};
    c.post(config->hStream, function.kernel.bind(launch, arguments));
  });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
