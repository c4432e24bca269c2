#include <atomic>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/current_gpu.hpp>
#include <yoke/core/detail/backend.hpp>
#include <yoke/core/device.hpp>
#include <yoke/core/error.hpp>
#include <yoke/core/gpu_start.hpp>
#include <yoke/core/machine.hpp>

namespace yoke {
namespace {

std::atomic<bool> has_opened_gpu = false;

}  // namespace

namespace detail {

void* Backend::allocate(std::size_t count, std::size_t size) {
  if (count == 0) return nullptr;
  constexpr std::size_t most = std::numeric_limits<std::size_t>::max();
  const std::size_t bytes = count > most / size ? most : count * size;
  budget_.take(bytes);
  if (void* memory = obtain(bytes)) return memory;
  budget_.give_back(bytes);
  budget_.require(bytes);  // If other programs hold the memory, this says how much they leave.
  throw OutOfMemory(name_, budget_.held() + bytes, budget_.held());
}

void Backend::release(void* memory, std::size_t bytes) noexcept {
  if (memory == nullptr) return;
  discard(memory);
  budget_.give_back(bytes);
}

#if !YOKE_HAS_CUDA
int count_cuda_devices() { return 0; }

std::shared_ptr<Backend> make_cuda_backend(int /*ordinal*/, int /*threads*/) {
  throw DeviceError("this build of Yoke has no GPU code; install the CUDA toolkit and rebuild");
}
#endif

}  // namespace detail

Device::Device(std::shared_ptr<detail::Backend> backend, std::shared_ptr<detail::Backend> host,
               int threads)
    : backend_(std::move(backend)), host_(std::move(host)), threads_(threads) {}

Device Device::cpu(int threads) {
  constexpr int max_threads = 4096;
  if (threads < 0 || threads > max_threads) {
    throw InputError(fmt::format("{} threads were asked for; give 1 to {}", threads, max_threads));
  }
  if (threads == 0) threads = yoke::usable_cores();
  const auto backend = detail::make_cpu_backend(threads);
  return {backend, backend, threads};
}

Device Device::cuda(int ordinal, int threads) {
  const Device host = cpu(threads);
  Device gpu(detail::make_cuda_backend(ordinal, host.threads_), host.backend_, host.threads_);
  has_opened_gpu = true;
  return gpu;
}

double seconds_to_start_gpu() { return has_opened_gpu ? 0 : 0.25; }

Device Device::best(int threads) {
  try {
    return cuda(0, threads);
  } catch (const DeviceError&) {
    return cpu(threads);
  }
}

int Device::cuda_count() { return detail::count_cuda_devices(); }

bool Device::is_cuda() const { return backend_ != host_; }
std::string Device::name() const { return backend_->name(); }
std::string Device::model() const { return backend_->model(); }
int Device::threads() const { return threads_; }
Device Device::host() const { return {host_, host_, threads_}; }
MemoryBudget& Device::memory() const { return backend_->budget(); }
int Device::cuda_ordinal() const { return backend_->cuda_ordinal(); }
CUstream_st* Device::cuda_stream() const { return backend_->cuda_stream(); }
void Device::synchronize() const { backend_->synchronize(); }

}  // namespace yoke

#if !YOKE_HAS_CUDA
namespace yoke {

KeepCurrentGpu::KeepCurrentGpu(bool /*uses_gpu*/) {}
KeepCurrentGpu::~KeepCurrentGpu() = default;

}  // namespace yoke
#endif
