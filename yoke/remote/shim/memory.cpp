#include <cstdlib>

#include <sys/mman.h>

#include <yoke/remote/shim/api.hpp>

namespace yoke::remote::detail {
namespace {

std::size_t times(std::size_t a, std::size_t b) {
  std::size_t product = 0;
  require(!__builtin_mul_overflow(a, b, &product), cudaErrorMemoryAllocation);
  return product;
}

std::size_t pitch_for(std::size_t width) {
  return times(width / Heap::alignment + (width % Heap::alignment != 0 ? 1 : 0), Heap::alignment);
}

void unpin(ClientJob& job, const PinnedMemory::PinnedBlock& block) {
  for (int ordinal = 0; ordinal < job.size(); ++ordinal) {
    if (job.device(ordinal).is_in_use()) job.synchronize(job.device(ordinal));
  }
  job.pinned().remove(block);
}

}  // namespace

extern "C" {

cudaError_t cudaMalloc(void** devPtr, size_t size) {
  return api_call([&](ClientJob& job) {
    out(devPtr) = nullptr;
    *devPtr = allocate(current_device(job), size, Heap::now);
  });
}

cudaError_t cudaMallocPitch(void** devPtr, size_t* pitch, size_t width, size_t height) {
  return api_call([&](ClientJob& job) {
    out(devPtr) = nullptr;
    out(pitch) = height > 0 ? pitch_for(width) : 0;
    *devPtr = allocate(current_device(job), times(*pitch, height), Heap::now);
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* pitchedDevPtr, cudaExtent extent) {
  return api_call([&](ClientJob& job) {
    const std::size_t pitch = pitch_for(extent.width);
    out(pitchedDevPtr) = {nullptr, pitch, extent.width, extent.height};
    pitchedDevPtr->ptr =
        allocate(current_device(job), times(pitch, times(extent.height, extent.depth)), Heap::now);
  });
}

cudaError_t cudaFree(void* devPtr) {
  return api_call([&](ClientJob& job) {
    if (devPtr == nullptr) return current_device(job).use([](DeviceContext&) {});
    VirtualDevice& device = owner_of_allocation(job, devPtr);
    // A copy on another device's stream may be using it too.
    for (int ordinal = 0; ordinal < job.size(); ++ordinal)
      job.host_queue().wait_for({.device = &job.device(ordinal)});
    job.synchronize(device);
    forget_pool_of(devPtr);
    device.use([&](DeviceContext& context) { context.free(address_of(devPtr), Heap::now); });
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return api_call([&](ClientJob& job) {
    const MemoryInfo info = current_device(job).use(
        [](DeviceContext& context) { return context.run(requests::GetMemoryInfo{}); });
    if (free != nullptr) *free = info.free;
    if (total != nullptr) *total = info.total;
  });
}

cudaError_t cudaHostAlloc(void** pHost, size_t size, unsigned flags) {
  return api_call([&](ClientJob& job) {
    out(pHost) = nullptr;
    require((flags & ~(cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined)) ==
            0);
    if (size == 0) return;
    void* const memory = job.pinned().map(size);
    require(memory != MAP_FAILED, cudaErrorMemoryAllocation);
    madvise(memory, size, MADV_HUGEPAGE);
    if (!job.pinned().add(
            {{static_cast<std::byte*>(memory), size}, flags, this_thread().device, true})) {
      munmap(memory, size);  // The program has freed memory that it left registered.
      throw CallError(cudaErrorHostMemoryAlreadyRegistered);
    }
    *pHost = memory;
  });
}

cudaError_t cudaMallocHost(void** ptr, size_t size) {
  return cudaHostAlloc(ptr, size, cudaHostAllocDefault);
}

cudaError_t cudaFreeHost(void* ptr) {
  return api_call([&](ClientJob& job) {
    if (ptr == nullptr) return;
    const std::optional<PinnedMemory::PinnedBlock> block = job.pinned().at(ptr);
    if (!block || !block->is_ours || block->bytes.data() != ptr)
      throw CallError(cudaErrorInvalidValue);
    unpin(job, *block);
    munmap(ptr, block->bytes.size());
  });
}

cudaError_t cudaHostRegister(void* ptr, size_t size, unsigned flags) {
  return api_call([&](ClientJob& job) {
    if ((flags & cudaHostRegisterIoMemory) != 0)
      refuse("cudaHostRegister of another device's memory");
    require(ptr != nullptr && size > 0 && flags < 2 * cudaHostRegisterReadOnly &&
            job.owner_of(address_of(ptr)) == nullptr);
    require(job.pinned().add({{static_cast<std::byte*>(ptr), size}, flags, this_thread().device}),
            cudaErrorHostMemoryAlreadyRegistered);
  });
}

cudaError_t cudaHostUnregister(void* ptr) {
  return api_call([&](ClientJob& job) {
    require(ptr != nullptr);
    const std::optional<PinnedMemory::PinnedBlock> block = job.pinned().at(ptr);
    if (!block) throw CallError(cudaErrorHostMemoryNotRegistered);
    require(!block->is_ours && block->bytes.data() == ptr);
    unpin(job, *block);
  });
}

cudaError_t cudaHostGetFlags(unsigned* pFlags, void* pHost) {
  return api_call([&](ClientJob& job) {
    const std::optional<PinnedMemory::PinnedBlock> block = job.pinned().at(pHost);
    if (!block) throw CallError(cudaErrorInvalidValue);
    out(pFlags) = block->flags | cudaHostAllocMapped;  // As CUDA says of all pinned memory.
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* ptr) {
  return api_call([&](ClientJob& job) {
    void* const same = const_cast<void*>(ptr);
    cudaPointerAttributes& found = out(attributes) = {
        .type = cudaMemoryTypeUnregistered, .device = cudaInvalidDeviceId, .hostPointer = same};
    if (const auto block = job.pinned().at(ptr)) {
      found = {.type = cudaMemoryTypeHost,
               .device = block->device,
               .devicePointer = same,
               .hostPointer = same};
    } else if (VirtualDevice* const device = job.holder_of(address_of(ptr))) {
      found = {.type = cudaMemoryTypeDevice, .device = device->ordinal(), .devicePointer = same};
    }
  });
}

/// Arrays are not supported, but this call has no way to fail, so the next one has to.
cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind f) {
  return {x, y, z, w, f};
}

cudaError_t cudaGetSymbolAddress(void** devPtr, const void* symbol) {
  return api_call([&](ClientJob& job) {
    out(devPtr) = pointer_to(job.expose(current_device(job), variable_of(symbol)));
  });
}

cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return api_call([&](ClientJob&) { out(size) = variable_of(symbol).bytes; });
}

}  // extern "C"
}  // namespace yoke::remote::detail
