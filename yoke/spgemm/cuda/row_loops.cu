#include <algorithm>

#include <yoke/spgemm/backend/dense.hpp>
#include <yoke/spgemm/backend/selector.hpp>
#include <yoke/spgemm/backend/term_lists.hpp>
#include <yoke/spgemm/cuda/binning.cuh>
#include <yoke/spgemm/cuda/rows.cuh>
#include <yoke/spgemm/markov/reorder.hpp>

namespace yoke::spgemm::detail {
namespace gpu {
namespace {

constexpr unsigned rows_a_block = 4;

struct WarpLanes {
  static constexpr unsigned size = warp_size;

  __device__ static unsigned rank() { return lane(); }
  template <class T>
  __device__ static T sum(T value) {
    return group_reduce(value, [](T x, T y) { return x + y; });
  }
  template <class T>
  __device__ static T max(T value) {
    return group_reduce(value, [](T x, T y) { return x < y ? y : x; });
  }
  __device__ static void synchronize() { __syncwarp(); }
  __device__ static Votes vote(bool yes) {
    const unsigned voters = ballot(yes);
    return {rank_in(voters), static_cast<unsigned>(__popc(voters))};
  }
};

template <class Body>
__global__ void row_kernel(Index rows, const __grid_constant__ Body body) {
  const Offset row = Offset{blockIdx.x} * rows_a_block + warp_in_block();
  if (row < rows) body(static_cast<Index>(row), WarpLanes{});
}

}  // namespace
}  // namespace gpu

template <class Body>
void for_each_row_on_cuda(const Device& device, Index rows, const Body& body) {
  if (rows == 0) return;
  gpu::row_kernel<<<gpu::blocks_for(rows, gpu::rows_a_block), gpu::rows_a_block * gpu::warp_size, 0,
                    yoke::detail::activate(device).stream>>>(rows, body);
  gpu::check_cuda(cudaGetLastError(), "going through a matrix's rows");
}

template void for_each_row_on_cuda(const Device&, Index, const CountProducts&);
template void for_each_row_on_cuda(const Device&, Index, const KeepListed&);
template void for_each_row_on_cuda(const Device&, Index, const NarrowOffsets&);
template void for_each_row_on_cuda(const Device&, Index, const markov::StartRow&);
template void for_each_row_on_cuda(const Device&, Index, const markov::CutRow&);
template void for_each_row_on_cuda(const Device&, Index, const markov::InflateRow&);
template void for_each_row_on_cuda(const Device&, Index, const markov::LeastLabel&);
template void for_each_row_on_cuda(const Device&, Index, const markov::RenumberRow&);

}  // namespace yoke::spgemm::detail
