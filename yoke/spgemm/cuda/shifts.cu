#include <yoke/spgemm/cuda/binning.cuh>
#include <yoke/spgemm/cuda/shifts.cuh>

namespace yoke::spgemm::detail::gpu {
namespace {

constexpr unsigned threads = 256;

__global__ void mark_shifted_kernel(CsrPattern pattern, std::uint8_t* shifted) {
  const Offset row = Offset{blockIdx.x} * threads + threadIdx.x;
  const bool exists = row < pattern.rows;
  const bool yes =
      is_shifted(pattern, exists ? static_cast<Index>(row) : 0, [](Index) { return true; });
  if (exists) shifted[row] = yes ? 1 : 0;
}

}  // namespace

Buffer<std::uint8_t> shifted_rows(const Device& device, const OperandPatterns& operands) {
  // A smaller product is counted in about the time that the extra kernels take to start.
  constexpr Offset least_entries = 1 << 20;
  const auto& [a, b, mask, masking, is_complex] = operands;
  if (masking != Masking::none || a.entries < least_entries || b.entries > 4 * a.entries ||
      b.rows == 0 || b.rows > device.memory().available() / 16) {
    return {};
  }
  Buffer<std::uint8_t> shifted(device, b.rows);
  cudaStream_t stream = yoke::detail::activate(device).stream;
  mark_shifted_kernel<<<blocks_for(b.rows, threads), threads, 0, stream>>>(b, shifted.data());
  check_cuda(cudaGetLastError(), "comparing rows");
  return shifted;
}

}  // namespace yoke::spgemm::detail::gpu
