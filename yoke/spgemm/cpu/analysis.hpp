#pragma once

#include <optional>
#include <vector>

#include <yoke/spgemm/cpu/column_finder.hpp>

namespace yoke::spgemm::detail::cpu {

/// All of a product on the CPU that does not depend on the semiring.
class HostAnalysis final : public Analysis {
 public:
  HostAnalysis(const Device& host, const Operands& operands);

  Counts count(RowRange rows) override;

  [[nodiscard]] const Device& host() const { return host_; }
  [[nodiscard]] const Operands& operands() const { return operands_; }
  /// The products before each of some counted rows, and after the last.
  [[nodiscard]] const Offset* work(RowRange rows) const {
    return work_.data() + (rows.begin - first_counted_);
  }
  /// The calling thread's own.
  [[nodiscard]] ColumnFinder& finder();

 private:
  void count_products(RowRange rows);

  Device host_;
  Operands operands_;
  bool with_bitmaps_;
  std::optional<Tiles> tiles_;
  std::vector<std::optional<ColumnFinder>> finders_;
  Buffer<Offset> work_;
  Index first_counted_ = 0;
};

}  // namespace yoke::spgemm::detail::cpu
