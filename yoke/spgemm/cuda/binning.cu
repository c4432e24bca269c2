#include <algorithm>
#include <utility>

#include <yoke/core/detail/warp.cuh>
#include <yoke/spgemm/cuda/binning.cuh>

namespace yoke::spgemm::detail::gpu {
namespace {

namespace warp = yoke::detail::warp;

constexpr unsigned id_count = no_bin + 1;
constexpr unsigned threads = 1024;
/// With fewer, the GPU would be half idle for too much of the time, as the last ones end.
constexpr Index fewest_runs = 32768;

/// Adds each row to its id's counter, if that is one of the `wanted` ids from `first_id`. With
/// `order`, the counters are cursors, and each row is written where its own pointed.
__global__ void __launch_bounds__(threads)
    sort_kernel(const std::uint8_t* ids, Index rows, unsigned first_id, unsigned wanted,
                Index* counters, Index* order) {
  __shared__ Index in_warp[threads / warp::warp_size][id_count + 1];
  const Offset row = Offset{blockIdx.x} * threads + threadIdx.x;
  const unsigned id = row < rows ? ids[row] : no_bin;
  const unsigned alike = __match_any_sync(warp::all_lanes, id);
  in_warp[warp::warp_in_block()][warp::lane()] = 0;
  __syncwarp();
  if (warp::rank_in(alike) == 0) in_warp[warp::warp_in_block()][id] = __popc(alike);
  __syncthreads();

  // Each warp turns one id's counts into places.
  const unsigned my_id = warp::warp_in_block();
  const Index count = in_warp[warp::lane()][my_id];
  const Index through = warp::inclusive_sum(count);
  Index first = unlimited;
  if (warp::lane() == warp::warp_size - 1 && through > 0 && my_id - first_id < wanted) {
    first = atomicAdd(counters + my_id, through);
  }
  if (order == nullptr) return;
  first = warp::shuffle(first, warp::warp_size - 1);
  in_warp[warp::lane()][my_id] = first == unlimited ? unlimited : first + through - count;
  __syncthreads();
  const Index place = in_warp[warp::warp_in_block()][id];
  if (place != unlimited) order[place + warp::rank_in(alike)] = static_cast<Index>(row);
}

}  // namespace

Binning::Binning(const Device& device, const RowBins& bins, const std::uint8_t* ids, Index rows)
    : device_(device) {
  if (rows == 0) return;
  cudaStream_t stream = yoke::detail::activate(device).stream;
  const auto sort = [&](unsigned first_id, unsigned wanted, Buffer<Index>& counters, Index* order) {
    sort_kernel<<<blocks_for(rows, threads), threads, 0, stream>>>(ids, rows, first_id, wanted,
                                                                   counters.data(), order);
    check_cuda(cudaGetLastError(), "grouping rows");
  };
  Buffer<Index> counters(device, id_count, 0);
  sort(0, no_bin, counters, nullptr);
  const std::vector<Index> sizes = counters.to_vector();
  for (unsigned id = 0; id < no_bin; ++id) ids_in_use_ |= (sizes[id] > 0 ? 1U : 0U) << id;

  std::vector<Index> cursors(id_count);
  Index total = 0;
  for (unsigned i = bins.count; i-- > 0;) {
    const unsigned id = bins.first_id + i;
    if (sizes[id] == 0) continue;
    RowBin bin = bins.bins[i];
    bin.run = std::clamp(sizes[id] / fewest_runs, 1U, bin.run);
    members_.push_back({bin, nullptr, sizes[id]});
    cursors[id] = total;
    total += sizes[id];
  }
  if (total == 0 || members_[0].size == rows) return;

  order_ = Buffer<Index>(device, total);
  counters = Buffer<Index>(device, cursors);
  sort(bins.first_id, bins.count, counters, order_.data());
  const Index* next = order_.data();
  for (BinnedRows& member : members_) member.order = std::exchange(next, next + member.size);
}

}  // namespace yoke::spgemm::detail::gpu
