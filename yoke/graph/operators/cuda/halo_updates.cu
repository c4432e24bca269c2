#include <cub/block/block_scan.cuh>

#include <yoke/graph/halo/kernels.hpp>
#include <yoke/graph/operators/cuda/loop.cuh>

namespace yoke::graph::detail::gpu {
namespace {

constexpr unsigned threads = 256;
constexpr unsigned entries_each = 8;
constexpr unsigned segment = threads * entries_each;

/// A block searches one segment of one run, and claims its records with one atomic addition.
template <class Kind>
__global__ void __launch_bounds__(threads) updates_kernel(HaloScan search, Kind values) {
  const int peer = static_cast<int>(blockIdx.y);
  const PeerRun run = search.runs[peer];
  const std::uint32_t first = blockIdx.x * segment;
  if (first >= run.end - run.begin) return;
  const auto entry = [&](unsigned k) { return run.begin + first + k * threads + threadIdx.x; };

  unsigned found = 0;
#pragma unroll
  for (unsigned k = 0; k < entries_each; ++k) {
    found |= unsigned{entry(k) < run.end && search.has_update(values, entry(k))} << k;
  }
  unsigned number = 0;
  unsigned count = 0;
  cub::BlockScan<unsigned, threads>().ExclusiveSum(__popc(found), number, count);
  if (count == 0) return;

  __shared__ std::uint32_t claimed;
  if (threadIdx.x == 0) {
    claimed = search.announce(peer, count, first, min(first + segment, run.end - run.begin));
  }
  __syncthreads();
  for (number += claimed; found != 0; found &= found - 1) {
    search.tell(values, run, entry(__ffs(static_cast<int>(found)) - 1), number++);
  }
}

/// A warp makes a word at a time, so that it reads the list in whole lines.
__global__ void __launch_bounds__(threads) gather_bits_kernel(BitGather gather) {
  const Offset first = Offset{blockIdx.x} * segment + threadIdx.x;
  const Offset size = gather.words * word_bits;
  bool bits[entries_each];
#pragma unroll
  for (unsigned k = 0; k < entries_each; ++k) {
    bits[k] = first + k * threads < size && gather.bit(first + k * threads);
  }
#pragma unroll
  for (unsigned k = 0; k < entries_each; ++k) {
    const Offset entry = first + k * threads;
    const Word word = __ballot_sync(~0U, bits[k]);
    if (entry < size && entry % word_bits == 0) gather.to[entry / word_bits] = word;
  }
}

}  // namespace

void gather_bits(const Device& device, const BitGather& gather) {
  if (gather.words == 0) return;
  const auto blocks = static_cast<unsigned>((gather.words * word_bits + segment - 1) / segment);
  gather_bits_kernel<<<blocks, threads, 0, yoke::detail::activate(device).stream>>>(gather);
  yoke::detail::check_cuda(cudaGetLastError(), "gathering a frontier's border");
}

void find_updates(const Device& device, const HaloScan& search) {
  if (search.longest_run == 0) return;
  const dim3 blocks((search.longest_run + segment - 1) / segment, search.peers);
  with_values(search.width, [&](auto values) {
    updates_kernel<<<blocks, threads, 0, yoke::detail::activate(device).stream>>>(search, values);
  });
  yoke::detail::check_cuda(cudaGetLastError(), "searching a border");
}

void run_halo_kernel(const Device& device, Offset count, const HaloKernel& kernel_body) {
  std::visit([&](const auto& body) { OnCuda::for_each(device, count, body); }, kernel_body);
}

void take_compiled(RunContext& session, Admit step, const RoundState& round_state) {
  Stepper(session, step).take(0, step, round_state);
}

void take_compiled(RunContext& session, CountAndCompact step, const RoundState& round_state) {
  Stepper(session, step).take(0, step, round_state);
}

}  // namespace yoke::graph::detail::gpu
