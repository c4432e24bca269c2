#include <yoke/spgemm/arithmetic.hpp>
#include <yoke/spgemm/cuda/kernels.cuh>

// The GPU code of the built-in semirings. Their CPU code is left to the host compiler.
namespace yoke::spgemm::detail {

template Kernels<double> cuda_kernels<PlusTimes<double>>();
template Kernels<double> cuda_kernels<MinPlus<double>>();
template Kernels<double> cuda_kernels<MaxTimes<double>>();
template Kernels<double> cuda_kernels<OrAnd<double>>();
template Kernels<float> cuda_kernels<PlusTimes<float>>();
template Kernels<float> cuda_kernels<MinPlus<float>>();
template Kernels<float> cuda_kernels<MaxTimes<float>>();
template Kernels<float> cuda_kernels<OrAnd<float>>();

}  // namespace yoke::spgemm::detail
