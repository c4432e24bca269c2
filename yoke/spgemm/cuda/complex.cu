#include <yoke/spgemm/arithmetic.hpp>
#include <yoke/spgemm/cuda/numeric.cuh>

namespace yoke::spgemm::detail {

template <>
SemiringKernels<Complex> built_in_cuda_kernels<Complex>(std::size_t /*position*/) {
  return {gpu::numeric<PlusTimes<Complex>, Complex>};
}

}  // namespace yoke::spgemm::detail
