#pragma once

#include <optional>
#include <vector>

#include <yoke/spgemm/cpu/column_finder.hpp>

namespace yoke::spgemm::detail::cpu {

/// The symbolic phase on the CPU. It does not depend on the semiring.
class CpuSymbolicPhase final : public SymbolicPhase {
 public:
  CpuSymbolicPhase(const Device& host, const OperandPatterns& operands);

  RowCounts count(RowRange rows) override;

  [[nodiscard]] const Device& host() const { return host_; }
  [[nodiscard]] const OperandPatterns& operands() const { return operands_; }
  /// The prefix sum of the numbers of scalar products in some counted rows.
  [[nodiscard]] const Offset* work(RowRange rows) const {
    return work_.data() + (rows.begin - first_counted_);
  }
  /// The calling thread's own column finder.
  [[nodiscard]] ColumnFinder& finder();

 private:
  void count_products(RowRange rows);

  Device host_;
  OperandPatterns operands_;
  bool with_bitmaps_;
  std::optional<BitmapTiles> tiles_;
  bool with_slots_;
  std::vector<std::optional<ColumnFinder>> finders_;
  Buffer<Offset> work_;
  Index first_counted_ = 0;
};

}  // namespace yoke::spgemm::detail::cpu
