#include <yoke/remote/standin/api.hpp>

// Code that is compiled with `--default-stream per-thread` calls these twins instead.

// NOLINTNEXTLINE(readability-redundant-declaration): unless kernels.cpp is compiled with this.
extern "C" cudaError_t __cudaLaunchKernel(cudaKernel_t, dim3, dim3, void**, size_t, cudaStream_t);

namespace {

template <auto call>
struct Twin;

template <class... Arguments, cudaError_t (*call)(Arguments...)>
struct Twin<call> {
  static cudaError_t run(Arguments... arguments) {
    bool& has_own_default = yoke::remote::detail::this_thread().has_own_default;
    has_own_default = true;
    const cudaError_t result = call(arguments...);
    has_own_default = false;
    return result;
  }
};

}  // namespace

// The dynamic linker asks `resolve` for the twin, which spares us writing out each one's
// parameters.
#define YOKE_TWIN(call, suffix)                                        \
  extern "C" {                                                         \
  static decltype(call)* resolve##call() { return Twin<call>::run; }   \
  decltype(call) call##suffix __attribute__((ifunc("resolve" #call))); \
  }

YOKE_TWIN(cudaMemcpy, _ptds)
YOKE_TWIN(cudaMemcpy2D, _ptds)
YOKE_TWIN(cudaMemcpy3D, _ptds)
YOKE_TWIN(cudaMemcpy3DPeer, _ptds)
YOKE_TWIN(cudaMemcpyFromSymbol, _ptds)
YOKE_TWIN(cudaMemcpyToSymbol, _ptds)
YOKE_TWIN(cudaMemset, _ptds)
YOKE_TWIN(cudaMemset2D, _ptds)
YOKE_TWIN(cudaMemset3D, _ptds)
YOKE_TWIN(__cudaLaunchKernel, _ptsz)
YOKE_TWIN(cudaEventRecord, _ptsz)
YOKE_TWIN(cudaEventRecordWithFlags, _ptsz)
YOKE_TWIN(cudaFreeAsync, _ptsz)
YOKE_TWIN(cudaLaunchCooperativeKernel, _ptsz)
YOKE_TWIN(cudaLaunchHostFunc, _ptsz)
YOKE_TWIN(cudaLaunchKernel, _ptsz)
YOKE_TWIN(cudaLaunchKernelExC, _ptsz)
YOKE_TWIN(cudaMallocAsync, _ptsz)
YOKE_TWIN(cudaMallocFromPoolAsync, _ptsz)
YOKE_TWIN(cudaMemcpy2DAsync, _ptsz)
YOKE_TWIN(cudaMemcpy3DAsync, _ptsz)
YOKE_TWIN(cudaMemcpy3DPeerAsync, _ptsz)
YOKE_TWIN(cudaMemcpyAsync, _ptsz)
YOKE_TWIN(cudaMemcpyFromSymbolAsync, _ptsz)
YOKE_TWIN(cudaMemcpyToSymbolAsync, _ptsz)
YOKE_TWIN(cudaMemset2DAsync, _ptsz)
YOKE_TWIN(cudaMemset3DAsync, _ptsz)
YOKE_TWIN(cudaMemsetAsync, _ptsz)
YOKE_TWIN(cudaStreamAddCallback, _ptsz)
YOKE_TWIN(cudaStreamGetDevice, _ptsz)
YOKE_TWIN(cudaStreamGetFlags, _ptsz)
YOKE_TWIN(cudaStreamGetId, _ptsz)
YOKE_TWIN(cudaStreamGetPriority, _ptsz)
YOKE_TWIN(cudaStreamIsCapturing, _ptsz)
YOKE_TWIN(cudaStreamQuery, _ptsz)
YOKE_TWIN(cudaStreamSynchronize, _ptsz)
YOKE_TWIN(cudaStreamWaitEvent, _ptsz)
