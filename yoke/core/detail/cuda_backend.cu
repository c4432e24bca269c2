#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cuda.h>

#include <yoke/core/current_gpu.hpp>
#include <yoke/core/detail/backend.hpp>
#include <yoke/core/detail/cuda.cuh>
#include <yoke/core/detail/downloads.hpp>
#include <yoke/core/detail/peers.hpp>
#include <yoke/core/detail/pinned_staging.cuh>

namespace yoke::detail {
namespace {

constexpr int oldest_architecture = 8;

template <class Unit>
struct FillPattern {
  Unit units[Backend::largest_fill_pattern / sizeof(Unit)];
  unsigned size;
};

/// The grid's size is a multiple of the pattern's, so each thread always writes the same unit.
template <class Unit>
__global__ void fill_kernel(Unit* to, std::size_t units, FillPattern<Unit> pattern) {
  const std::size_t first = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const Unit unit = pattern.units[static_cast<unsigned>(first) % pattern.size];
  for (std::size_t i = first; i < units; i += std::size_t{gridDim.x} * blockDim.x) to[i] = unit;
}

/// The memory pools of this process's Devices, and so the GPUs that Yoke has opened.
class OpenPools {
 public:
  /// Never destroyed, as a static Device may outlive it.
  static OpenPools& all() {
    static OpenPools& pools = *new OpenPools;
    return pools;
  }

  void add(cudaMemPool_t pool, int ordinal) {
    const std::scoped_lock lock(mutex_);
    ordinals_[pool] = ordinal;
  }

  void remove(cudaMemPool_t pool) {
    const std::scoped_lock lock(mutex_);
    ordinals_.erase(pool);
  }

  [[nodiscard]] bool has(int ordinal) {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(ordinals_, [&](const auto& open) { return open.second == ordinal; });
  }

  /// What the pools on one GPU keep for reuse. The driver does not count it as free, but hands it
  /// to any allocation of this process that needs it.
  [[nodiscard]] std::size_t cached_bytes(int ordinal) {
    const std::scoped_lock lock(mutex_);
    std::size_t cached = 0;
    for (const auto& [pool, its_ordinal] : ordinals_) {
      if (its_ordinal != ordinal) continue;
      const std::uint64_t used = attribute(pool, cudaMemPoolAttrUsedMemCurrent);
      cached += std::max(attribute(pool, cudaMemPoolAttrReservedMemCurrent), used) - used;
    }
    return cached;
  }

 private:
  static std::uint64_t attribute(cudaMemPool_t pool, cudaMemPoolAttr which) {
    std::uint64_t value = 0;
    check_cuda(cudaMemPoolGetAttribute(pool, which, &value), "asking about a memory pool");
    return value;
  }

  std::mutex mutex_;
  std::map<cudaMemPool_t, int> ordinals_;
};

/// A call of the driver's as CUDA 12.0 has it, or null under `yoke remote`, which has no driver.
template <class Function>
Function* driver_call(const char* name) {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, nullptr);
#else
  cudaGetDriverEntryPoint(name, &function, cudaEnableDefault, nullptr);
#endif
  if (function == nullptr) cudaGetLastError();
  return reinterpret_cast<Function*>(function);
}

/// If the process has no context on this GPU, leaves the thread with none, and returns true. There
/// cudaSetDevice would make one, which takes hundreds of megabytes of the GPU's memory.
bool unbind_if_unopened(int ordinal) {
  if (OpenPools::all().has(ordinal)) return false;
  static auto* const get_device = driver_call<decltype(cuDeviceGet)>("cuDeviceGet");
  if (get_device == nullptr) return false;
  static auto* const get_state =
      driver_call<decltype(cuDevicePrimaryCtxGetState)>("cuDevicePrimaryCtxGetState");
  static auto* const set_current = driver_call<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
  CUdevice device = 0;
  unsigned flags = 0;
  int active = 1;
  if (get_device(&device, ordinal) == CUDA_SUCCESS) get_state(device, &flags, &active);
  return active == 0 && set_current(nullptr) == CUDA_SUCCESS;
}

/// Each call first makes its GPU the current one, as the runtime opens whichever GPU is current.
class CudaBackend final : public Backend {
 public:
  CudaBackend(int ordinal, const cudaDeviceProp& properties, int threads)
      : Backend("cuda:" + std::to_string(ordinal), properties.totalGlobalMem),
        ordinal_(ordinal),
        multiprocessors_(properties.multiProcessorCount),
        shared_bytes_(properties.sharedMemPerBlockOptin),
        model_(properties.name),
        staging_(ordinal, threads) {
    activate();
    check_cuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
    check_cuda(cudaStreamCreateWithFlags(&download_stream_, cudaStreamNonBlocking),
               "creating a stream");
    check_cuda(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "creating an event");
    cudaMemPoolProps pool{};
    pool.allocType = cudaMemAllocationTypePinned;
    pool.location.type = cudaMemLocationTypeDevice;
    pool.location.id = ordinal;
    check_cuda(cudaMemPoolCreate(&pool_, &pool), "creating a memory pool");
    // Asking the driver for memory takes longer than a whole search: keep what is freed.
    std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
    check_cuda(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep),
               "creating a memory pool");
    OpenPools::all().add(pool_, ordinal);
    budget().watch([this] { return unused_bytes(); });
  }

  CudaBackend(const CudaBackend&) = delete;
  CudaBackend& operator=(const CudaBackend&) = delete;

  ~CudaBackend() override {
    const KeepCurrentGpu keep;
    cudaSetDevice(ordinal_);
    OpenPools::all().remove(pool_);
    cudaStreamSynchronize(stream_);
    staging_.close();
    for (cudaStream_t side : side_streams_) cudaStreamDestroy(side);
    cudaEventDestroy(event_);
    cudaStreamDestroy(download_stream_);
    cudaStreamDestroy(stream_);
    cudaMemPoolDestroy(pool_);
  }

  CudaContext activate() const {
    check_cuda(cudaSetDevice(ordinal_), "choosing the GPU");
    return {stream_, multiprocessors_, shared_bytes_};
  }

  void side_by_side(std::size_t count,
                    const std::function<void(std::size_t, cudaStream_t)>& launch) {
    activate();
    if (count == 1) return launch(0, stream_);
    const std::scoped_lock lock(forking_);
    while (side_streams_.size() < count) {
      cudaStream_t side = nullptr;
      check_cuda(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking), "creating a stream");
      side_streams_.push_back(side);
    }
    // A wait is for the event as it was last recorded, so one event serves them all.
    check_cuda(cudaEventRecord(event_, stream_), "forking streams");
    for (std::size_t i = 0; i < count; ++i) {
      check_cuda(cudaStreamWaitEvent(side_streams_[i], event_), "forking streams");
      launch(i, side_streams_[i]);
    }
    for (std::size_t i = 0; i < count; ++i) {
      check_cuda(cudaEventRecord(event_, side_streams_[i]), "joining streams");
      check_cuda(cudaStreamWaitEvent(stream_, event_), "joining streams");
    }
  }

  [[nodiscard]] int ordinal() const { return ordinal_; }

  void open_to(const CudaBackend& peer) const {
    if (peer.ordinal_ == ordinal_) return;
    int linked = 0;
    check_cuda(cudaDeviceCanAccessPeer(&linked, peer.ordinal_, ordinal_), "asking about peers");
    if (linked == 0) return;
    peer.activate();
    // It may be refused, as when it is done already or a GPU has too many peers. Copies work all
    // the same, at worst through the host.
    cudaDeviceEnablePeerAccess(ordinal_, 0);
    cudaGetLastError();
  }

  [[nodiscard]] std::string model() const override { return model_; }

  [[nodiscard]] int cuda_ordinal() const override { return ordinal_; }
  [[nodiscard]] cudaStream_t cuda_stream() const override { return stream_; }

  void synchronize() override {
    activate();
    check_cuda(cudaStreamSynchronize(stream_), "running a kernel");
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes == 0) return;
    activate();
    const cudaPointerAttributes target = attributes_of(to);
    const bool to_gpu = target.type == cudaMemoryTypeDevice;
    const cudaPointerAttributes source = to_gpu ? attributes_of(from) : cudaPointerAttributes{};
    if (staging_.suits(bytes)) {
      if (to_gpu && source.type == cudaMemoryTypeUnregistered) {
        return staging_.upload(to, from, bytes, stream_);
      }
      if (target.type == cudaMemoryTypeUnregistered &&
          attributes_of(from).type == cudaMemoryTypeDevice) {
        return staging_.download(std::array{Transfer{to, from, bytes}}, stream_);
      }
    }
    // Only the peer call reaches another GPU's pool without access to it.
    check_cuda(source.type == cudaMemoryTypeDevice && source.device != target.device
                   ? cudaMemcpyPeerAsync(to, target.device, from, source.device, bytes, stream_)
                   : cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_),
               "copying");
    // A copy from pageable memory has been staged by now, and one within the GPU can stay queued.
    if (!to_gpu || source.type == cudaMemoryTypeHost) synchronize();
  }

  void download_aside(std::span<const Transfer> transfers) {
    activate();
    std::size_t total = 0;
    for (const Transfer& each : transfers) total += each.bytes;
    if (staging_.suits(total)) return staging_.download(transfers, download_stream_);
    for (const auto& [to, from, bytes] : transfers)
      check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, download_stream_), "copying");
    check_cuda(cudaStreamSynchronize(download_stream_), "copying");
  }

  void download_together(std::span<const Transfer> transfers) {
    activate();
    staging_.download_small(transfers, stream_);
  }

  void fill(void* to, std::size_t count, std::span<const std::byte> pattern) override {
    if (count == 0) return;
    activate();
    const std::size_t bytes = count * pattern.size();
    if (std::ranges::count(pattern, pattern[0]) == std::ssize(pattern)) {
      check_cuda(cudaMemsetAsync(to, static_cast<int>(pattern[0]), bytes, stream_), "filling");
    } else if ((pattern.size() | reinterpret_cast<std::uintptr_t>(to)) % 4 == 0) {
      fill_with<std::uint32_t>(to, bytes, pattern);
    } else {
      fill_with<std::uint8_t>(to, bytes, pattern);
    }
  }

  void exclusive_sum(Offset* values, std::size_t count) override {
    with_scratch([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceScan::ExclusiveSum(scratch, bytes, values, count, stream_);
    });
  }

  void copy_flagged(Index* to, const Index* from, const std::uint8_t* flags,
                    std::size_t count) override {
    const DeviceScratch copied(*this, sizeof(Offset));
    with_scratch([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceSelect::Flagged(scratch, bytes, from, flags, to,
                                        static_cast<Offset*>(copied.memory),
                                        static_cast<std::int64_t>(count), stream_);
    });
  }

 private:
  struct DeviceScratch {
    DeviceScratch(Backend& backend, std::size_t size)
        : owner(backend), bytes(size), memory(backend.allocate(size, 1)) {}
    DeviceScratch(const DeviceScratch&) = delete;
    DeviceScratch& operator=(const DeviceScratch&) = delete;
    ~DeviceScratch() { owner.release(memory, bytes); }

    Backend& owner;
    std::size_t bytes;
    void* memory;
  };

  void* obtain(std::size_t bytes) override {
    void* memory = nullptr;
    if (cudaSetDevice(ordinal_) == cudaSuccess &&
        cudaMallocFromPoolAsync(&memory, bytes, pool_, stream_) == cudaSuccess) {
      return memory;
    }
    cudaGetLastError();
    return nullptr;
  }

  /// A destructor calls this, at any point of the program.
  void discard(void* memory) noexcept override {
    const KeepCurrentGpu keep;
    cudaSetDevice(ordinal_);
    cudaFreeAsync(memory, stream_);
  }

  [[nodiscard]] std::size_t unused_bytes() const {
    const KeepCurrentGpu keep;
    activate();
    std::size_t free = 0;
    std::size_t total = 0;
    check_cuda(cudaMemGetInfo(&free, &total), "asking for the free memory");
    return free + OpenPools::all().cached_bytes(ordinal_);
  }

  static cudaPointerAttributes attributes_of(const void* memory) {
    cudaPointerAttributes attributes{};
    check_cuda(cudaPointerGetAttributes(&attributes, memory), "copying");
    return attributes;
  }

  template <class Unit>
  void fill_with(void* to, std::size_t bytes, std::span<const std::byte> bytes_of_value) {
    FillPattern<Unit> pattern{{}, static_cast<unsigned>(bytes_of_value.size() / sizeof(Unit))};
    std::memcpy(pattern.units, bytes_of_value.data(), bytes_of_value.size());
    const std::size_t units = bytes / sizeof(Unit);
    constexpr unsigned threads = 512;
    const auto groups = std::min<std::size_t>(units / threads + 1, 4UL * multiprocessors_);
    const auto blocks = static_cast<unsigned>(groups) * pattern.size;
    fill_kernel<<<blocks, threads, 0, stream_>>>(static_cast<Unit*>(to), units, pattern);
    check_cuda(cudaGetLastError(), "filling");
  }

  /// CUB is called twice: to ask how much scratch memory it wants, and to do the work.
  template <class Call>
  void with_scratch(Call call) {
    activate();
    std::size_t bytes = 0;
    check_cuda(call(nullptr, bytes), "sizing a scan");
    const DeviceScratch scratch(*this, std::max<std::size_t>(bytes, 1));
    check_cuda(call(scratch.memory, bytes), "scanning");
  }

  int ordinal_;
  int multiprocessors_;
  std::size_t shared_bytes_;
  std::string model_;
  PinnedStaging staging_;
  cudaStream_t stream_ = nullptr;
  cudaStream_t download_stream_ = nullptr;
  cudaMemPool_t pool_ = nullptr;
  std::mutex forking_;
  std::vector<cudaStream_t> side_streams_;
  cudaEvent_t event_ = nullptr;
};

CudaBackend& backend_of(const Device& gpu) { return dynamic_cast<CudaBackend&>(gpu.backend()); }

}  // namespace

int count_cuda_devices() {
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess) return count;
  cudaGetLastError();
  return 0;
}

std::shared_ptr<Backend> make_cuda_backend(int ordinal, int threads) {
  const int count = count_cuda_devices();
  if (count == 0) throw DeviceError("no GPU was found, or no NVIDIA driver that is new enough");
  const std::string name = "cuda:" + std::to_string(ordinal);
  if (ordinal < 0 || ordinal >= count) {
    throw DeviceError("there is no " + name +
                      "; the last GPU is cuda:" + std::to_string(count - 1));
  }
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, ordinal), "asking about the GPU");
  if (properties.major < oldest_architecture) {
    throw DeviceError(name + " (" + properties.name + ") is too old: Yoke needs sm_80 or later");
  }
  return std::make_shared<CudaBackend>(ordinal, properties, threads);
}

void side_by_side(const Device& device, std::size_t count,
                  const std::function<void(std::size_t, cudaStream_t)>& launch) {
  backend_of(device).side_by_side(count, launch);
}

void download_aside(const Device& gpu, std::span<const Transfer> transfers) {
  backend_of(gpu).download_aside(transfers);
}

void download_together(const Device& gpu, std::span<const Transfer> transfers) {
  backend_of(gpu).download_together(transfers);
}

CudaContext activate(const Device& device) { return backend_of(device).activate(); }

int ordinal_of(const Device& gpu) { return backend_of(gpu).ordinal(); }

void open_to_peer(const Device& gpu, const Device& peer) {
  backend_of(gpu).open_to(backend_of(peer));
}

}  // namespace yoke::detail

namespace yoke {

KeepCurrentGpu::KeepCurrentGpu(bool uses_gpu) {
  if (uses_gpu && cudaGetDevice(&ordinal_) != cudaSuccess) cudaGetLastError();
}

KeepCurrentGpu::~KeepCurrentGpu() {
  int now = 0;
  if (ordinal_ < 0 || cudaGetDevice(&now) != cudaSuccess || now == ordinal_) return;
  if (!detail::unbind_if_unopened(ordinal_)) cudaSetDevice(ordinal_);
}

}  // namespace yoke
