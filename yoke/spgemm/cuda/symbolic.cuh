#pragma once

#include <cstdint>

#include <yoke/spgemm/backend/interface.hpp>
#include <yoke/spgemm/cuda/binning.cuh>
#include <yoke/spgemm/cuda/tiles.cuh>

namespace yoke::spgemm::detail::gpu {

/// The symbolic phase on a GPU. It leaves each row with the id of its bin for the numeric phase.
class CudaSymbolicPhase final : public SymbolicPhase {
 public:
  CudaSymbolicPhase(const Device& device, const OperandPatterns& operands);

  RowCounts count(RowRange rows) override;

  [[nodiscard]] const TiledProblem& problem() const { return problem_; }
  /// Bins some of the rows that were last counted, numbered from the first of them, for the numeric
  /// phase.
  [[nodiscard]] Binning bin(RowRange rows) const;

 private:
  Device device_;
  PackedTiles tiles_;
  Buffer<std::uint8_t> shifted_;
  TiledProblem problem_;
  RowBins symbolic_bins_;
  RowBins numeric_bins_;
  RowRange counted_{};
  Buffer<std::uint8_t> ids_;
};

}  // namespace yoke::spgemm::detail::gpu
