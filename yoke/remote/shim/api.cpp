#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <new>
#include <set>
#include <string>
#include <utility>

#include <unistd.h>

#include <yoke/remote/shim/api.hpp>
#include <yoke/remote/shim/exports.hpp>

namespace yoke::remote::detail {
namespace {

/// How often each device has been reset.
std::array<std::atomic<unsigned>, max_devices> resets;

class PerThreadStreams {
 public:
  PerThreadStreams() = default;
  PerThreadStreams(const PerThreadStreams&) = delete;
  PerThreadStreams& operator=(const PerThreadStreams&) = delete;

  ~PerThreadStreams() {
    for (Entry& entry : entries_) {
      if (!is_current(entry) || ClientJob::is_exiting()) continue;
      api_call([stream = entry.stream](ClientJob& job) {
        job.host_queue().submit({stream}, [=] {
          stream.device->use([&](DeviceContext& context) { context.destroy_stream(stream.id); });
        });
      });
      entry = {};
    }
  }

  StreamHandle on(VirtualDevice& device) {
    Entry& entry = entries_[device.ordinal()];
    if (!is_current(entry)) {
      entry = {
          {{&device, device.use([](DeviceContext& context) { return context.create_stream({}); })}},
          resets[device.ordinal()]};
    }
    return entry.stream;
  }

 private:
  struct Entry {
    StreamHandle stream;
    unsigned resets = 0;
  };

  static bool is_current(const Entry& entry) {
    return entry.stream.device != nullptr && entry.resets == resets[entry.stream.device->ordinal()];
  }

  std::array<Entry, max_devices> entries_;
};

/// The main thread's objects are destroyed before anything that `exit` calls, such as the driver's
/// own end. No other hook is sure to come first.
struct ExitWatch {
  ~ExitWatch() { ClientJob::prepare_to_exit(); }
};

__attribute__((constructor)) void watch_for_exit() {
  if (gettid() == getpid()) {
    [[maybe_unused]] static thread_local const ExitWatch watch;
  }
  std::atexit(ClientJob::prepare_to_exit);  // For a program that exits from another thread.
}

}  // namespace

ThreadState& this_thread() {
  static thread_local ThreadState state;
  return state;
}

int code_of_failure() noexcept {
  try {
    throw;
  } catch (const CallError& error) {
    return error.code();
  } catch (const std::bad_alloc&) {
    return cudaErrorMemoryAllocation;
  } catch (const std::exception& error) {
    tell_user(error.what());
    return cudaErrorUnknown;
  }
}

cudaError_t runtime_error_of_failure() noexcept {
  const int code = code_of_failure();
  if (code < blas_errors) return static_cast<cudaError_t>(code);
  tell_user("an earlier call of a library failed with the status " +
            std::to_string(code % blas_errors));
  return cudaErrorUnknown;
}

void refuse(const char* what) { throw CallError(yoke_name_unsupported(what)); }

void refuse_in_capture(StreamHandle stream, const char* what) {
  if (!stream.device->is_capturing(stream.id)) return;
  yoke_name_unsupported((std::string(what) + " in a stream capture").c_str());
  stream.device->use([&](DeviceContext& context) { context.captures().forbid(stream.id); });
}

Handle from_program(ClientJob& job, HandleKind kind, const void* pointer) {
  const Address bits = address_of(pointer);
  const auto device = static_cast<int>(bits >> 32 & 0xff);
  require(bits >> 40 == static_cast<Address>(kind) && device < job.size(),
          cudaErrorInvalidResourceHandle);
  return {&job.device(device), static_cast<Id>(bits)};
}

StreamHandle stream_of(ClientJob& job, cudaStream_t stream, VirtualDevice* device) {
  if (stream != nullptr && stream != cudaStreamLegacy && stream != cudaStreamPerThread) {
    return {from_program(job, HandleKind::stream, stream)};
  }
  if (device == nullptr) device = &current_device(job);
  const bool is_own =
      stream == nullptr ? this_thread().has_per_thread_default : stream == cudaStreamPerThread;
  if (!is_own) return {{device, 0}};
  static thread_local PerThreadStreams own;
  return own.on(*device);
}

void forget_per_thread_streams(const VirtualDevice& device) { ++resets[device.ordinal()]; }

void* allocate(VirtualDevice& device, std::size_t bytes, Id stream) {
  if (bytes == 0) return device.use([](DeviceContext&) { return nullptr; });
  try {
    return pointer_to(device.allocate(bytes, stream));
  } catch (const CallError& error) {
    if (error.code() != cudaErrorMemoryAllocation) throw;
  }
  ClientJob::get().host_queue().wait_for({.device = &device});  // It may hold some frees.
  return pointer_to(device.allocate(bytes, stream));
}

VirtualDevice& owner_of_allocation(ClientJob& job, const void* pointer) {
  VirtualDevice* const device = job.owner_of(address_of(pointer));
  require(device != nullptr);
  device->use([&](DeviceContext& context) { context.require_allocation(address_of(pointer)); });
  return *device;
}

RegisteredKernel& kernel_of(const void* function) {
  RegisteredKernel* const kernel = ModuleRegistry::of_program().kernel_at(function);
  require(kernel != nullptr, cudaErrorInvalidDeviceFunction);
  if (kernel->module->has_managed_variables) refuse("a __managed__ variable");
  return *kernel;
}

const RegisteredVariable& variable_of(const void* symbol) {
  const RegisteredVariable* const variable = ModuleRegistry::of_program().variable_at(symbol);
  require(variable != nullptr, cudaErrorInvalidSymbol);
  return *variable;
}

extern "C" {

int yoke_name_unsupported(const char* call) {
  static std::mutex mutex;
  static auto& named = *new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  if (named.emplace(call).second)
    tell_user(std::string(call) + " is not supported under `yoke remote run`");
  return cudaErrorNotSupported;
}

std::uint64_t yoke_round_trips() {
  ClientJob* const job = ClientJob::running();
  std::uint64_t count = 0;
  for (int ordinal = 0; job != nullptr && ordinal < job->size(); ++ordinal) {
    count += job->device(ordinal).traffic()->round_trips;
  }
  return count;
}

int yoke_refuse(const char* call) {
  this_thread().last_error = cudaErrorNotSupported;
  return yoke_name_unsupported(call);
}

cudaError_t cudaPeekAtLastError() {
  if (this_thread().last_error == cudaSuccess && ClientJob::running() != nullptr &&
      !HostQueue::is_own_thread()) {
    api_call([](ClientJob& job) { current_device(job).pending_error().report(); });
  }
  return this_thread().last_error;
}

cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  this_thread().last_error = cudaSuccess;
  return error;
}

}  // extern "C"
}  // namespace yoke::remote::detail
