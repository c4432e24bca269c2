// Prints the runtime's words for some errors. With the argument `count`, it counts the GPUs
// instead, and succeeds with any answer. With another, it makes a call that has no shim.

#include <cstdio>
#include <cstring>

#include <cuda_runtime_api.h>

int main(int argc, char** argv) {
  if (int count = 0; argc > 1 && std::strcmp(argv[1], "count") == 0) {
    std::puts(cudaGetErrorName(cudaGetDeviceCount(&count)));
    return 0;
  }
  if (argc > 1) {
    std::puts(cudaGetErrorName(cudaGraphicsUnregisterResource(nullptr)));
    return 0;
  }
  for (int code = 0; code <= cudaErrorApiFailureBase + 1; ++code) {
    const auto error = static_cast<cudaError_t>(code);
    std::printf("%s: %s\n", cudaGetErrorName(error), cudaGetErrorString(error));
  }
}
