// One small program for each case of image_test.cpp, chosen by a macro.

#if defined(ORDINARY)

#include <cassert>
#include <cstdio>

__device__ bool flag;
__device__ int counter = 3;
__constant__ float weights[4] = {1, 2, 3, 4};

namespace cuda {
__device__ char letter;
}

// As the toolkit's headers define their tags.
namespace cuda::inline __4 {
__device__ const struct Tag {
} tag;
}  // namespace cuda::inline __4

namespace thrust {
struct Tag {};
__device__ const Tag tag;
__device__ int state;
}  // namespace thrust

__device__ __noinline__ int count_calls() {
  static int calls;
  return ++calls;
}

__global__ void work(float* x, int n, const void** address) {
  __shared__ int shared[32];
  shared[threadIdx.x] = n;
  __syncthreads();
  assert(n >= 0);
  const char* names[] = {"none", "one", "two", "three", "four"};
  printf("%s %s %d\n", __func__, names[n], count_calls());
  switch (shared[1]) {
    case 0:
      x[1] = sinf(x[0]);
      break;
    case 1:
      x[2] = x[9] / x[3];
      break;
    case 2:
      x[3] = weights[n];
      break;
    case 3:
      x[7] = cuda::letter++;
      break;
    case 4:
      flag = true;
      break;
    case 5:
      ++counter;
      break;
    case 6:
      ++thrust::state;
      break;
    case 7:
      address[0] = &thrust::tag;
      address[1] = &cuda::tag;
      break;
  }
}

#elif defined(VIRTUAL)

#include <new>

struct Shape {
  __device__ virtual int corners() { return 0; }
};

__global__ void make(void* place) { new (place) Shape; }

#elif defined(POINTER)

__device__ int next(int x) { return x + 1; }
__device__ int twice(int x) { return 2 * x; }
__global__ void choose(int (**step)(int), bool slow) { *step = slow ? next : twice; }
__global__ void apply(int (**step)(int), int* x) { *x = (*step)(*x); }

#elif defined(ADDRESS)

__device__ int cells[8];
__device__ int* cursor = cells;
__global__ void push(int x) { *cursor++ = x; }

#elif defined(HEAP)

__device__ __noinline__ int* new_int() { return new int; }
__global__ void make(int** place) { *place = new_int(); }

#elif defined(UNREACHED)

__device__ int* new_int() { return new int; }
__global__ void clear(int* x) { *x = 0; }

#elif defined(LAUNCH)

__global__ void child(int* x) { *x = 1; }
// clang-format off
__global__ void parent(int* x) { child<<<1, 1>>>(x); }
// clang-format on

#endif
