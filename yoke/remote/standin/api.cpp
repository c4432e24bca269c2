#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <new>
#include <set>
#include <string>
#include <utility>

#include <unistd.h>

#include <yoke/remote/standin/api.hpp>
#include <yoke/remote/standin/port.hpp>

namespace yoke::remote::detail {
namespace {

/// How often each device has been reset.
std::array<std::atomic<unsigned>, max_devices> resets;

class OwnStreams {
 public:
  OwnStreams() = default;
  OwnStreams(const OwnStreams&) = delete;
  OwnStreams& operator=(const OwnStreams&) = delete;

  ~OwnStreams() {
    for (Entry& entry : entries_) {
      if (!is_current(entry) || Job::is_exiting()) continue;
      answer([stream = entry.stream](Job& job) {
        job.backlog().submit({stream}, [=] {
          stream.device->use([&](Resident& resident) { resident.destroy_stream(stream.id); });
        });
      });
      entry = {};
    }
  }

  Stream on(Device& device) {
    Entry& entry = entries_[device.ordinal()];
    if (!is_current(entry)) {
      entry = {
          {{&device, device.use([](Resident& resident) { return resident.create_stream({}); })}},
          resets[device.ordinal()]};
    }
    return entry.stream;
  }

 private:
  struct Entry {
    Stream stream;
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
  ~ExitWatch() { Job::prepare_to_exit(); }
};

__attribute__((constructor)) void watch_for_exit() {
  if (gettid() == getpid()) {
    [[maybe_unused]] static thread_local const ExitWatch watch;
  }
  std::atexit(Job::prepare_to_exit);  // For a program that exits from another thread.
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

void refuse(const char* what) { throw CallError(yoke_name_unsupported(what)); }

Handle from_program(Job& job, Sort sort, const void* pointer) {
  const Address bits = address_of(pointer);
  const auto device = static_cast<int>(bits >> 32 & 0xff);
  require(bits >> 40 == static_cast<Address>(sort) && device < job.size(),
          cudaErrorInvalidResourceHandle);
  return {&job.device(device), static_cast<Id>(bits)};
}

Stream stream_of(Job& job, cudaStream_t stream, Device* device) {
  if (stream != nullptr && stream != cudaStreamLegacy && stream != cudaStreamPerThread) {
    return {from_program(job, Sort::stream, stream)};
  }
  if (device == nullptr) device = &current_device(job);
  const bool is_own =
      stream == nullptr ? this_thread().has_own_default : stream == cudaStreamPerThread;
  if (!is_own) return {{device, 0}};
  static thread_local OwnStreams own;
  return own.on(*device);
}

void forget_own_streams(const Device& device) { ++resets[device.ordinal()]; }

void* allocate(Device& device, std::size_t bytes, Id stream) {
  if (bytes == 0) return device.use([](Resident&) { return nullptr; });
  try {
    return pointer_to(device.allocate(bytes, stream));
  } catch (const CallError& error) {
    if (error.code() != cudaErrorMemoryAllocation) throw;
  }
  Job::get().backlog().wait_for({.device = &device});  // It may hold some frees.
  return pointer_to(device.allocate(bytes, stream));
}

Device& owner_of_allocation(Job& job, const void* pointer) {
  Device* const device = job.owner_of(address_of(pointer));
  require(device != nullptr);
  device->use([&](Resident& resident) { resident.require_allocation(address_of(pointer)); });
  return *device;
}

const Variable& variable_of(const void* symbol) {
  const Variable* const variable = Code::of_program().variable_at(symbol);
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

int yoke_refuse(const char* call) {
  this_thread().last_error = cudaErrorNotSupported;
  return yoke_name_unsupported(call);
}

cudaError_t cudaPeekAtLastError() { return this_thread().last_error; }
cudaError_t cudaGetLastError() { return std::exchange(this_thread().last_error, cudaSuccess); }

}  // extern "C"
}  // namespace yoke::remote::detail
