#pragma once

#include <cstdint>
#include <vector>

#include <yoke/core/buffer.hpp>
#include <yoke/core/detail/cuda.cuh>
#include <yoke/spgemm/cuda/bins.hpp>

namespace yoke::spgemm::detail::gpu {

using yoke::detail::check_cuda;

/// One bin's rows, as its kernel sees them.
struct BinnedRows {
  RowBin bin;
  const Index* order;  ///< Null if the bin has every row.
  Index size;

  /// The number of a row among those that were binned.
  __device__ Index operator[](Index i) const { return order != nullptr ? order[i] : i; }
};

/// Rows sorted into the bins of one phase. Neighbours stay together, as they read the same rows
/// of B.
class Binning {
 public:
  /// `ids` has a bin's id for each row. Rows of no bin in `bins` are left out.
  Binning(const Device& device, const RowBins& bins, const std::uint8_t* ids, Index rows);

  [[nodiscard]] bool empty() const { return members_.empty(); }
  /// Whether any row has this id, which may be of another phase.
  [[nodiscard]] bool has(std::uint8_t id) const { return (ids_in_use_ >> id & 1) != 0; }

  /// Calls `launch(rows, stream)` for each bin that has rows, on a stream of its own. Those with
  /// the longest rows start first.
  template <class Launch>
  void run(Launch launch) const {
    yoke::detail::side_by_side(device_, members_.size(), [&](std::size_t i, cudaStream_t stream) {
      launch(members_[i], stream);
    });
  }

 private:
  Device device_;
  Buffer<Index> order_;
  std::vector<BinnedRows> members_;
  std::uint32_t ids_in_use_ = 0;
};

inline unsigned blocks_for(Offset items, unsigned each) {
  return static_cast<unsigned>((items + each - 1) / each);
}

/// Launches `kernel(rows, arguments…)` with the threads and shared memory that the bin asks for.
template <class... Parameters, class... Arguments>
void launch_bin(void (*kernel)(BinnedRows, Parameters...), const BinnedRows& rows,
                cudaStream_t stream, const Arguments&... arguments) {
  constexpr unsigned without_asking = 40 << 10;
  const RowBin& bin = rows.bin;
  const unsigned bytes = bin.row_bytes * bin.rows_per_block();
  if (bytes > without_asking) {
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(bin.room)),
               "asking for shared memory");
  }
  const Index runs =
      bin.run == 1 ? rows.size : blocks_for(rows.size, bin.run * run_stride) * run_stride;
  const unsigned blocks = blocks_for(runs, bin.rows_per_block()) * bin.slices;
  kernel<<<blocks, bin.threads, bytes, stream>>>(rows, arguments...);
  check_cuda(cudaGetLastError(), "starting a group of rows");
}

}  // namespace yoke::spgemm::detail::gpu
