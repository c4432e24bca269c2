#pragma once

#include <yoke/spgemm/backend.hpp>
#include <yoke/spgemm/cuda/fill.cuh>
#include <yoke/spgemm/cuda/replay.cuh>

namespace yoke::spgemm::detail {

template <class Semiring>
Kernels<typename Semiring::Value> cuda_kernels() {
  using Value = typename Semiring::Value;
  return {gpu::fill<Semiring, Value>, gpu::refill<Semiring, Value>};
}

}  // namespace yoke::spgemm::detail
