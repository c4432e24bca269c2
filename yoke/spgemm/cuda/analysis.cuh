#pragma once

#include <cstdint>

#include <yoke/spgemm/backend.hpp>
#include <yoke/spgemm/cuda/grouping.cuh>
#include <yoke/spgemm/cuda/tiles.cuh>

namespace yoke::spgemm::detail::gpu {

/// The counting phase. It leaves each row with the id of the group that is to fill it.
class CudaAnalysis final : public Analysis {
 public:
  CudaAnalysis(const Device& device, const Operands& operands);

  Counts count(RowRange rows) override;

  [[nodiscard]] const Problem& problem() const { return problem_; }
  /// Groups some of the rows that were last counted, numbered from the first of them, for filling.
  [[nodiscard]] Grouping group(RowRange rows) const;

 private:
  Device device_;
  Tiles tiles_;
  Problem problem_;
  Groups counting_;
  Groups filling_;
  RowRange counted_{};
  Buffer<std::uint8_t> ids_;
};

}  // namespace yoke::spgemm::detail::gpu
