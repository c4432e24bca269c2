#include <cstdint>
#include <vector>

#include "walk.hpp"

namespace programs {
namespace {

bool is_aligned(const void* pointer) {
  return pointer != nullptr && reinterpret_cast<std::uintptr_t>(pointer) % 256 == 0;
}

void see_pointer(const std::string& label, const void* pointer) {
  cudaPointerAttributes found{};
  const cudaError_t status = cudaPointerGetAttributes(&found, pointer);
  const void* own = found.type == cudaMemoryTypeDevice ? found.devicePointer : found.hostPointer;
  see("a pointer to " + label, status, found.type, found.device, own == pointer);
}

/// Sets memory in a stream's order, and reads back its last byte.
bool holds_bytes(char* memory, std::size_t bytes, cudaStream_t stream = nullptr) {
  char last = 0;
  cudaMemsetAsync(memory, 42, bytes, stream);
  cudaMemcpyAsync(&last, memory + bytes - 1, 1, cudaMemcpyDeviceToHost, stream);
  return cudaStreamSynchronize(stream) == cudaSuccess && last == 42;
}

void walk_plain() {
  char* memory = nullptr;
  SEE(cudaMalloc(&memory, 0));
  see("no bytes give null", memory == nullptr);
  SEE(cudaFree(nullptr));
  for (const std::size_t bytes :
       {1UL, 257UL, 2UL << 20, (2UL << 20) + 1, 100'000'000UL, 5UL << 30}) {
    SEE(cudaMalloc(&memory, bytes));
    expect(text_of(bytes) + " bytes", is_aligned(memory) && holds_bytes(memory, bytes));
    see_pointer("their last", memory + bytes - 1);
    SEE(cudaFree(memory));
  }
  see_pointer("freed memory", memory);
}

void walk_pitched() {
  for (const std::size_t width : {1, 512, 1000}) {
    char* memory = nullptr;
    std::size_t pitch = 0;
    SEE(cudaMallocPitch(&memory, &pitch, width, 7));
    see("the pitch for " + text_of(width), pitch, holds_bytes(memory, 7 * pitch));
    SEE(cudaFree(memory));
  }
  cudaPitchedPtr box{};
  SEE(cudaMalloc3D(&box, make_cudaExtent(600, 5, 3)));
  see("a box", box.pitch, box.xsize, box.ysize);
  SEE(cudaFree(box.ptr));
}

void walk_stream_ordered() {
  cudaStream_t stream = nullptr;
  char* memory = nullptr;
  SEE(cudaStreamCreate(&stream));
  SEE(cudaMallocAsync(&memory, 3 << 20, stream));
  expect("stream-ordered memory", is_aligned(memory) && holds_bytes(memory, 3 << 20, stream));
  see_pointer("it", memory);
  SEE(cudaFreeAsync(memory, stream));
  SEE(cudaFreeAsync(nullptr, stream));
  SEE(cudaMallocAsync(&memory, 100, stream));
  SEE(cudaStreamSynchronize(stream));
  SEE(cudaFree(memory));

  cudaMemPool_t pool = nullptr;
  std::uint64_t threshold = 64 << 20;
  std::uint64_t found = 0;
  SEE(cudaDeviceGetDefaultMemPool(&pool, 0));
  SEE(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  SEE(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &found));
  see("the pool's threshold", found);
  SEE(cudaMemPoolTrimTo(pool, 0));

  cudaMemPoolProps kind{};
  kind.allocType = cudaMemAllocationTypePinned;
  kind.location = {cudaMemLocationTypeDevice, 0};
  pool = nullptr;
  memory = nullptr;
  SEE(cudaMemPoolCreate(&pool, &kind));
  SEE(cudaMallocFromPoolAsync(&memory, 1 << 20, pool, stream));
  expect("memory from a new pool", holds_bytes(memory, 1 << 20, stream));
  SEE(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &found));
  see("in use", found);
  SEE(cudaFreeAsync(memory, stream));
  SEE(cudaStreamSynchronize(stream));
  SEE(cudaMemPoolDestroy(pool));
  SEE(cudaStreamDestroy(stream));
}

void walk_host() {
  char* pinned = nullptr;
  SEE(cudaMallocHost(&pinned, 5000));
  see_pointer("pinned memory", pinned + 100);
  SEE(cudaFreeHost(pinned));
  unsigned flags = 0;
  SEE(cudaHostAlloc(&pinned, 5000, cudaHostAllocPortable));
  SEE(cudaHostGetFlags(&flags, pinned));
  see("portable", flags & cudaHostAllocPortable);
  SEE(cudaFreeHost(pinned));
  SEE(cudaFreeHost(nullptr));

  std::vector<char> own(1 << 20);
  see_pointer("pageable memory", own.data());
  SEE(cudaHostRegister(own.data(), own.size(), cudaHostRegisterDefault));
  see_pointer("registered memory", own.data() + 100);
  SEE(cudaHostRegister(own.data(), own.size(), cudaHostRegisterDefault));
  SEE(cudaHostUnregister(own.data()));
  SEE(cudaHostUnregister(own.data()));
}

}  // namespace

void walk_memory() {
  walk_plain();
  walk_pitched();
  walk_stream_ordered();
  walk_host();
}

}  // namespace programs
