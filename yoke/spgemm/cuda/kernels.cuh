#pragma once

#include <yoke/spgemm/backend/interface.hpp>
#include <yoke/spgemm/cuda/numeric.cuh>
#include <yoke/spgemm/cuda/scatter_map.cuh>
#include <yoke/spgemm/cuda/select.cuh>
#include <yoke/spgemm/cuda/sum_terms.cuh>

namespace yoke::spgemm::detail {

template <class Semiring>
SemiringKernels<typename Semiring::Value> cuda_kernels() {
  using Value = typename Semiring::Value;
  return {.numeric = gpu::numeric<Semiring, Value>,
          .numeric_reuse = gpu::numeric_reuse<Semiring, Value>,
          .sum_terms = gpu::sum_terms<Semiring, Value>,
          .select = gpu::select<Semiring, Value>};
}

}  // namespace yoke::spgemm::detail
