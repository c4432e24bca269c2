#pragma once

#include <string>

#include <cuda_runtime.h>

#include <yoke/core/device.hpp>
#include <yoke/core/error.hpp>

namespace yoke::detail {

inline void check_cuda(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // The exception reports it; a later call must not find it again.
  throw DeviceError(std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(status));
}

/// What a launch needs to know of a GPU.
struct CudaContext {
  cudaStream_t stream;
  int multiprocessors;
};

/// Makes `device`, which must be a GPU, the calling thread's current one.
CudaContext activate(const Device& device);

}  // namespace yoke::detail
