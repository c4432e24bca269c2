#include <cub/block/block_scan.cuh>

#include <yoke/graph/halo/kernels.hpp>
#include <yoke/graph/operators/cuda/loop.cuh>

namespace yoke::graph::detail::gpu {
namespace {

constexpr unsigned threads = 256;

/// A thread's entries are a block's width apart, so that a warp reads whole lines.
struct EveryEntry {
  static constexpr unsigned each = 8;

  __device__ static std::uint32_t entry(std::uint32_t first, unsigned k) {
    return first + k * threads + threadIdx.x;
  }
  template <class Kind>
  __device__ static Word find(const HaloScan& search, Kind values, std::uint32_t first,
                              std::uint32_t end) {
    Word found = 0;
#pragma unroll
    for (unsigned k = 0; k < each; ++k) {
      found |= Word{entry(first, k) < end && search.has_changed(values, entry(first, k))} << k;
    }
    return found;
  }
};

/// The block lists a segment's accepted ghosts, and deals them out. If each thread kept those of
/// its own word, a warp would wait for memory as often as its fullest word has bits.
struct AcceptedEntries {
  static constexpr unsigned each = word_bits;

  /// Counted from the segment's first.
  __device__ static std::uint16_t* list() {
    __shared__ std::uint16_t places[threads * each];
    return places;
  }
  __device__ static std::uint32_t entry(std::uint32_t first, unsigned k) {
    return first + list()[k * threads + threadIdx.x];
  }
  template <class Kind>
  __device__ static Word find(const HaloScan& search, Kind values, std::uint32_t first,
                              std::uint32_t end) {
    const std::uint32_t word = first / word_bits + threadIdx.x;
    const Word accepted = word < end / word_bits ? search.take_accepted(word) : 0;
    if (__syncthreads_or(accepted != 0) == 0) return 0;
    unsigned place = 0;
    unsigned count = 0;
    cub::BlockScan<unsigned, threads>().ExclusiveSum(__popc(accepted), place, count);
    for_each_bit(threadIdx.x, accepted,
                 [&](Vertex i) { list()[place++] = static_cast<std::uint16_t>(i); });
    __syncthreads();

    Word found = 0;
    for (unsigned k = 0; k * threads + threadIdx.x < count; ++k) {
      found |= Word{values.width() == 0 || search.has_changed(values, entry(first, k))} << k;
    }
    return found;
  }
};

/// A block searches one segment of one run, and claims its records with one atomic addition.
template <class Entries, class Kind>
__global__ void __launch_bounds__(threads) updates_kernel(HaloScan search, Kind values) {
  constexpr unsigned segment = threads * Entries::each;
  const int peer = static_cast<int>(blockIdx.y);
  const PeerRun run = search.runs[peer];
  const std::uint32_t first = blockIdx.x * segment;
  if (first >= run.size()) return;

  Word found = Entries::find(search, values, run.begin + first, run.end);
  if (__syncthreads_or(found != 0) == 0) return;
  unsigned number = 0;
  unsigned count = 0;
  cub::BlockScan<unsigned, threads>().ExclusiveSum(__popc(found), number, count);

  __shared__ std::uint32_t claimed;
  if (threadIdx.x == 0) {
    claimed = search.announce(peer, count, first, min(first + segment, run.size()));
  }
  __syncthreads();
  for (number += claimed; found != 0; found &= found - 1) {
    const unsigned k = __ffs(static_cast<int>(found)) - 1;
    search.tell(values, run, Entries::entry(run.begin + first, k), number++);
  }
}

template <class Entries>
void launch_search(const Device& device, const HaloScan& search) {
  constexpr unsigned segment = threads * Entries::each;
  const dim3 blocks((search.longest_run + segment - 1) / segment, search.peers);
  cudaStream_t stream = yoke::detail::activate(device).stream;
  with_values(search.width, [&](auto values) {
    updates_kernel<Entries><<<blocks, threads, 0, stream>>>(search, values);
  });
  yoke::detail::check_cuda(cudaGetLastError(), "searching a border");
}

}  // namespace

void find_updates(const Device& device, const HaloScan& search) {
  if (search.longest_run == 0) return;
  if (search.only_accepted) return launch_search<AcceptedEntries>(device, search);
  launch_search<EveryEntry>(device, search);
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
