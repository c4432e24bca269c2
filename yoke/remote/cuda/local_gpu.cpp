#include <algorithm>
#include <atomic>
#include <chrono>

#include <fmt/format.h>

#include <yoke/remote/cuda/local_gpu.hpp>
#include <yoke/remote/wire/system.hpp>

namespace yoke::remote::detail {
namespace {

using Clock = std::chrono::steady_clock;

/// Whether a query says that the work is done.
bool is_done(CUresult result) {
  if (result != CUDA_ERROR_NOT_READY) check(result);
  return result == CUDA_SUCCESS;
}

}  // namespace

CUDA_MEMCPY2D rows_copy(Extent extent, Rows to, Rows from) {
  return {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
          .srcDevice = from.address,
          .srcPitch = from.pitch,
          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
          .dstDevice = to.address,
          .dstPitch = to.pitch,
          .WidthInBytes = extent.width,
          .Height = extent.height};
}

LocalGpu::LocalGpu(int gpu, Address arena, std::uint64_t memory_limit)
    : cuda_(gpu),
      address_watch_(cuda_),
      arena_(cuda_, address_watch_, arena, memory_limit),
      kernels_(cuda_),
      staging_(this) {}

std::unique_ptr<LocalGpu> LocalGpu::open(std::string_view role, int gpu, Address arena,
                                         std::uint64_t memory_limit) {
  try {
    return std::make_unique<LocalGpu>(gpu, arena, memory_limit);
  } catch (const CallError& error) {
    throw CallError(error.code(), fmt::format("{}, {}, cannot open its GPU {}: {}", role,
                                              machine_name(), gpu, error.what()));
  }
}

// The context may live on, for another device of the job.
LocalGpu::~LocalGpu() {
  const InRealLibrary marked;
  cuda_->synchronize_context();
  tables_.clear();
  for (const auto& [id, stream] : streams_) cuda_->destroy_stream(stream.handle);
  for (const auto& [id, event] : events_) cuda_->destroy_event(event);
}

std::size_t LocalGpu::new_table_index() {
  static std::atomic<std::size_t> next = 0;
  return next++;
}

bool LocalGpu::wait(Awaited awaited, std::uint32_t microseconds) {
  const auto end = Clock::now() + std::chrono::microseconds(microseconds);
  while (!has_ended(awaited)) {
    if (Clock::now() >= end) return false;
  }
  // This is when the driver prints what kernels have.
  check(awaited.kind == Awaited::Kind::stream  ? cuda_->synchronize_stream(stream(awaited.id))
        : awaited.kind == Awaited::Kind::event ? cuda_->synchronize_event(find(events_, awaited.id))
                                               : cuda_->synchronize_context());
  return true;
}

bool LocalGpu::has_ended(Awaited awaited) {
  using Kind = Awaited::Kind;
  if (awaited.kind == Kind::event) return is_done(cuda_->query_event(find(events_, awaited.id)));
  if (awaited.kind == Kind::stream && awaited.id != 0) {
    return is_done(cuda_->query_stream(find(streams_, awaited.id).handle));
  }
  const auto is_awaited_and_busy = [&](const auto& entry) {
    return (entry.second.blocks || awaited.kind != Kind::stream) &&
           !is_done(cuda_->query_stream(entry.second.handle));
  };
  return is_done(cuda_->query_stream(nullptr)) &&
         std::ranges::none_of(streams_, is_awaited_and_busy);
}

void LocalGpu::copy_in(Id on, Rows to, HostRows from, Extent extent) {
  if (extent.height == 1) {
    return check(cuda_->copy_in(to.address, from.bytes, extent.width, stream(on)));
  }
  CUDA_MEMCPY2D rows = rows_copy(extent, to, {0, from.pitch});
  rows.srcMemoryType = CU_MEMORYTYPE_HOST;
  rows.srcHost = from.bytes;
  check(cuda_->copy_rows(&rows, stream(on)));
}

void LocalGpu::copy_out(Id on, HostRows to, Rows from, Extent extent) {
  start_copy_out(on, to, from, extent);
  address_watch_.note_copy({from.address, (extent.height - 1) * from.pitch + extent.width},
                           stream(on));
}

Bytes LocalGpu::read(Id on, Rows from, Extent extent) {
  const std::span bytes = staging_.first(extent.width * extent.height);
  start_copy_out(on, {bytes.data(), extent.width}, from, extent);
  check(cuda_->synchronize_stream(stream(on)));
  address_watch_.note_copy(bytes);
  return {bytes.begin(), bytes.end()};
}

void LocalGpu::start_copy_out(Id on, HostRows to, Rows from, Extent extent) {
  if (extent.height == 1) {
    return check(cuda_->copy_out(to.bytes, from.address, extent.width, stream(on)));
  }
  CUDA_MEMCPY2D rows = rows_copy(extent, {0, to.pitch}, from);
  rows.dstMemoryType = CU_MEMORYTYPE_HOST;
  rows.dstHost = to.bytes;
  check(cuda_->copy_rows(&rows, stream(on)));
}

void LocalGpu::pin(std::span<std::byte> memory) {
  cuda_->pin(memory.data(), memory.size(), CU_MEMHOSTREGISTER_PORTABLE);
}

void LocalGpu::unpin(std::byte* memory) { cuda_->unpin(memory); }

int LocalGpu::count_gpus() {
  int count = 0;
  check(driver().device_count(&count));
  return count;
}

void LocalGpu::reset(int gpu) {
  CUdevice device = 0;
  check(driver().device(&device, gpu));
  check(driver().reset_context(device));
}

// It is left unfilled, so only the pages that get used cost anything.
Staging::Staging(LocalGpu* gpu) : gpu_(gpu), pages_(std::make_unique_for_overwrite<Pages>()) {
  if (gpu_ != nullptr) gpu_->pin(pages_->bytes);
}

Staging::~Staging() {
  if (gpu_ != nullptr) gpu_->unpin(pages_->bytes.data());
}

}  // namespace yoke::remote::detail
