// Launches: good ones, bad ones, and what a reset or a fault leaves behind.

#include <vector>

#include <cooperative_groups.h>

#include "walk.hpp"

namespace programs {
namespace {

constexpr unsigned large_shared = 96 << 10;

struct Padded {
  char small;
  double wide;
  short last;
};

struct Page {
  unsigned words[1020];
};

__device__ int lives = 9;

__global__ void nothing() {}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void store(Word* out, Word value) { *out = value; }
__global__ void lose_life(Word* out) { *out = --lives; }
__global__ void count_threads(Word* out) { atomicAdd(out, 1); }
__global__ void greet(int number) { printf("device: %d %s %.2f\n", number, "words", number / 4.0); }

__global__ void add_up(char a, Padded b, short c, double2 d, Word* out) {
  *out = static_cast<Word>(a + b.small + b.wide + b.last + c + d.x + d.y);
}

__global__ void hash_page(Page page, Word* out) {
  Word hash = 0;
  for (const unsigned word : page.words) hash = mix(hash + word);
  *out = hash;
}

__global__ void use_shared(unsigned words, Word* out) {
  extern __shared__ unsigned shared[];
  for (unsigned i = threadIdx.x; i < words; i += blockDim.x) shared[i] = i;
  __syncthreads();
  if (threadIdx.x == 0) *out = shared[words - 1];
}

/// Every block must see every block's first addition.
__global__ void meet(Word* counts) {
  if (threadIdx.x == 0) atomicAdd(counts, 1);
  cooperative_groups::this_grid().sync();
  if (threadIdx.x == 0) atomicAdd(counts + 1, atomicAdd(counts, 0));
}

__global__ void measure_cluster([[maybe_unused]] Word* out) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  cooperative_groups::this_cluster().sync();
  if (threadIdx.x == 0) atomicAdd(out, cooperative_groups::this_cluster().num_blocks());
#endif
}

int attribute(cudaDeviceAttr which) {
  int value = 0;
  cudaDeviceGetAttribute(&value, which, 0);
  return value;
}

/// Checks what the last launch left in the first word, and clears that.
void expect_result(const std::string& label, Word* out, Word wanted) {
  see(label, cudaGetLastError());
  Word found = 0;
  cudaMemcpy(&found, out, sizeof(Word), cudaMemcpyDeviceToHost);
  cudaMemset(out, 0, sizeof(Word));
  expect(label, found == wanted);
}

void walk_parameters(Word* out) {
  count_threads<<<dim3(2, 3, 4), dim3(5, 6, 7)>>>(out);
  expect_result("three dimensions", out, 5040);
  add_up<<<1, 1>>>(1, {2, 4, 8}, 16, {32, 64}, out);
  expect_result("padded parameters", out, 127);

  Page page{};
  Word hash = 0;
  for (unsigned& word : page.words) {
    word = static_cast<unsigned>(hash);
    hash = mix(hash + word);
  }
  hash_page<<<1, 1>>>(page, out);
  expect_result("4 KB of parameters", out, hash);

  Word value = 77;
  void* arguments[] = {&out, &value};
  SEE(cudaLaunchKernel(store, 1, 1, arguments));
  value = 0;
  expect_result("parameters are read at the launch", out, 77);
}

template <class Kernel>
void see_attributes(const std::string& name, Kernel* kernel) {
  cudaFuncAttributes found{};
  see(name + "'s attributes", cudaFuncGetAttributes(&found, kernel));
  see("  bytes", found.sharedSizeBytes, found.constSizeBytes, found.localSizeBytes);
  see("  threads and registers", found.maxThreadsPerBlock, found.numRegs);
  see("  versions", found.ptxVersion, found.binaryVersion);
  see("  settings", found.maxDynamicSharedSizeBytes, found.preferredShmemCarveout,
      found.cacheModeCA);
  see("  clusters", found.clusterDimMustBeSet, found.requiredClusterWidth,
      found.clusterSchedulingPolicyPreference, found.nonPortableClusterSizeAllowed);
}

void walk_shared_memory(Word* out) {
  see_attributes("bounded", bounded);
  see_attributes("use_shared", use_shared);
  use_shared<<<1, 256, large_shared>>>(large_shared / 4, out);
  see("much shared memory, unasked", cudaGetLastError());
  SEE(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
  SEE(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, large_shared));
  SEE(cudaFuncSetAttribute(use_shared, cudaFuncAttributePreferredSharedMemoryCarveout, 100));
  SEE(cudaFuncSetCacheConfig(nothing, cudaFuncCachePreferL1));
  see_attributes("use_shared", use_shared);
  use_shared<<<1, 256, large_shared>>>(large_shared / 4, out);
  expect_result("much shared memory", out, large_shared / 4 - 1);

  int blocks = 0;
  int threads = 0;
  std::size_t spare = 0;
  SEE(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, use_shared, 128, 40 << 10));
  SEE(cudaOccupancyAvailableDynamicSMemPerBlock(&spare, use_shared, 4, 128));
  see("occupancy", blocks, spare);
  SEE(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, hash_page));
  see("the best shape", blocks, threads);
}

void walk_cooperation(Word* out) {
  const auto blocks = static_cast<unsigned>(attribute(cudaDevAttrMultiProcessorCount));
  void* arguments[] = {&out};
  SEE(cudaLaunchCooperativeKernel(meet, blocks, 64, arguments));
  expect_result("a cooperative launch", out + 1, Word{blocks} * blocks);
  SEE(cudaLaunchCooperativeKernel(meet, 1000 * blocks, 64, arguments));
  SEE(cudaMemset(out, 0, sizeof(Word)));

  cudaLaunchAttribute manner{};
  manner.id = cudaLaunchAttributeCooperative;
  manner.val.cooperative = 1;
  cudaLaunchConfig_t launch{dim3(8), dim3(64), 0, nullptr, &manner, 1};
  SEE(cudaLaunchKernelEx(&launch, meet, out));
  expect_result("cooperation as an attribute", out + 1, 64);
  SEE(cudaMemset(out, 0, sizeof(Word)));
  if (attribute(cudaDevAttrClusterLaunch) == 0) return;

  manner.id = cudaLaunchAttributeClusterDimension;
  manner.val.clusterDim = {4, 1, 1};
  SEE(cudaLaunchKernelEx(&launch, measure_cluster, out));
  expect_result("clusters of four", out, 32);
  int clusters = 0;
  int size = 0;
  SEE(cudaOccupancyMaxActiveClusters(&clusters, measure_cluster, &launch));
  SEE(cudaOccupancyMaxPotentialClusterSize(&size, measure_cluster, &launch));
  see("clusters", clusters, size);
  launch.gridDim = dim3(7);
  SEE(cudaLaunchKernelEx(&launch, measure_cluster, out));
}

void walk_bad_launches() {
  const auto attempt = [](const char* label, dim3 grid, dim3 block, std::size_t shared = 0) {
    nothing<<<grid, block, shared>>>();
    const cudaError_t status = cudaGetLastError();
    see(label, status, cudaDeviceSynchronize());
  };
  attempt("no blocks", 0, 1);
  attempt("no threads", 1, 0);
  attempt("too many threads", 1, 1025);
  attempt("too many threads in all", 1, dim3(32, 32, 2));
  attempt("too deep a block", 1, dim3(1, 1, 65));
  attempt("too tall a grid", dim3(1, 65536), 1);
  attempt("too much shared memory", 1, 1, 1 << 20);
  attempt("a good launch after those", 1, 1);
  bounded<<<1, 128>>>();
  see("more threads than the kernel's bound", cudaGetLastError());

  nothing<<<0, 1>>>();
  see("a peek", cudaPeekAtLastError());
  see("a good call", cudaDeviceSynchronize());
  see("a second peek", cudaPeekAtLastError());
  see("a second error", cudaSetDevice(-1));
  see("the last error", cudaGetLastError());
  see("and again", cudaGetLastError());
}

void walk_bad_memory() {
  constexpr std::size_t bytes = 4 << 20;
  std::vector<char> host(2 * bytes);
  char* memory = allocate<char>(bytes);
  void* more = nullptr;
  SEE(cudaMalloc(&more, std::size_t{1} << 39));
  SEE(cudaMalloc(&more, std::size_t{1} << 50));
  SEE(cudaMalloc(nullptr, 1));
  SEE(cudaMemcpy(nullptr, host.data(), 1, cudaMemcpyHostToDevice));
  SEE(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SEE(cudaMemcpy(memory, host.data(), 2 * bytes, cudaMemcpyHostToDevice));
  SEE(cudaMemcpy(host.data(), memory + bytes - 1, 2, cudaMemcpyDeviceToHost));
  SEE(cudaMemcpy2D(memory, 8, host.data(), 16, 16, 2, cudaMemcpyHostToDevice));
  SEE(cudaMemset(nullptr, 0, 1));
  SEE(cudaMemset(memory, 0, 2 * bytes));
  SEE(cudaFree(memory + 256));
  SEE(cudaFree(host.data()));
  SEE(cudaFreeHost(host.data()));
  SEE(cudaFree(memory));
  SEE(cudaFree(memory));
  SEE(cudaDeviceSynchronize());
}

void walk_bad_devices() {
  int value = 0;
  cudaDeviceProp device{};
  SEE(cudaSetDevice(99));
  SEE(cudaGetDeviceProperties(&device, 99));
  SEE(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 99));
  SEE(cudaDeviceCanAccessPeer(&value, 0, 99));
  SEE(cudaDeviceEnablePeerAccess(0, 0));
  SEE(cudaGetDeviceCount(nullptr));
  SEE(cudaGetDevice(&value));
  see("the current device", value);
  for (const cudaError_t error : {cudaSuccess, cudaErrorInvalidValue, cudaErrorMemoryAllocation,
                                  cudaErrorNotReady, cudaErrorIllegalAddress}) {
    see(text_of(error), cudaGetErrorString(error));
  }
}

}  // namespace

void walk_launches() {
  Word* out = upload(std::vector<Word>(2));
  walk_parameters(out);
  walk_shared_memory(out);
  walk_cooperation(out);
}

void walk_printf() {
  see("host", "before");
  greet<<<1, 1>>>(1);
  greet<<<1, 1>>>(2);
  SEE(cudaDeviceSynchronize());
  greet<<<1, 1>>>(3);
  SEE(cudaStreamSynchronize(nullptr));
  see("host", "after");
}

void walk_errors() {
  walk_bad_launches();
  walk_bad_memory();
  walk_bad_devices();
}

void walk_reset() {
  for (const char* when : {"a variable before a reset", "a variable after a reset"}) {
    Word* out = allocate<Word>(1);
    lose_life<<<1, 1>>>(out);
    expect_result(when, out, 8);
    SEE(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
    SEE(cudaDeviceReset());
    std::size_t stack = 0;
    SEE(cudaDeviceGetLimit(&stack, cudaLimitStackSize));
    see("the stack's size", stack);
  }
}

void walk_fault() {
  Word* out = allocate<Word>(1);
  Word value = 0;
  void* more = nullptr;
  cudaStream_t stream = nullptr;
  store<<<1, 1>>>(nullptr, 1);
  SEE(cudaDeviceSynchronize());
  see("the last error, once more", cudaGetLastError());
  SEE(cudaStreamSynchronize(nullptr));
  SEE(cudaMemcpy(&value, out, sizeof(Word), cudaMemcpyDeviceToHost));
  SEE(cudaMalloc(&more, 1));
  SEE(cudaStreamCreate(&stream));
  store<<<1, 1>>>(out, 1);
  see("a launch after a fault", cudaGetLastError());
  SEE(cudaFree(out));
}

}  // namespace programs
