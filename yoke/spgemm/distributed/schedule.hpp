#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <yoke/spgemm/distributed/part.hpp>

namespace yoke::spgemm::detail {

enum class RowDistribution : std::uint8_t {
  /// Each part's rows are consecutive. The fewest rows travel this way.
  block,
  /// Each round's rows are consecutive, so they can be passed on in order when it ends.
  cyclic,
};

/// Which rows of a product each part makes in each round. It is the same in all parts.
class RowSchedule {
 public:
  /// Cuts the rows into batches of about equal weight, and of about `heaviest` at most, unless a
  /// row is more. `weights`, on the part's device, has the weight of its rows before each, and
  /// after the last; no row weighs nothing. All parts call this together.
  RowSchedule(const Buffer<Offset>& weights, Index first_row, Offset heaviest,
              RowDistribution distribution, Communicator& link);

  [[nodiscard]] std::size_t rounds() const { return rounds_; }
  /// The rows of each part.
  [[nodiscard]] std::vector<RowRange> batches_of(std::size_t round) const;

 private:
  RowDistribution distribution_;
  std::size_t parts_;
  std::size_t rounds_ = 1;
  std::vector<Index> cuts_;
};

}  // namespace yoke::spgemm::detail
