#pragma once

#include <yoke/core/csr.hpp>
#include <yoke/spgemm/markov/rows.hpp>

/// Numbering the vertices so that those of a likely cluster are adjacent. Neighbouring rows of the
/// product then read the same rows of the walk, from the cache, and add to adjacent columns.
namespace yoke::spgemm::detail::markov {

/// Gives a row the least label among its own and those of its steps of more than the mean chance.
struct LeastLabel {
  WalkRows walk;
  const Index* labels;
  Index* least;

  template <class Lanes>
  YOKE_FN void operator()(Index row, Lanes lanes) const {
    const Offset end = walk.offsets[row + 1];
    const float mean = 1 / static_cast<float>(end - walk.offsets[row]);
    Index label = labels[row];
    for (Offset e = walk.offsets[row] + lanes.rank(); e < end; e += Lanes::size) {
      if (walk.values[e] >= mean) label = std::min(label, labels[walk.columns[e]]);
    }
    label = ~lanes.max(~label);
    if (lanes.rank() == 0) least[row] = label;
  }
};

/// Writes a row with its new columns, each at the place that the number of smaller ones gives.
struct RenumberRow {
  WalkRows walk;
  const Index* numbers;
  Index* scratch;  ///< As long as the walk's columns.
  RowsOut<Chance> out;

  template <class Lanes>
  YOKE_FN void operator()(Index row, Lanes lanes) const {
    const Offset begin = walk.offsets[row];
    const auto size = static_cast<Index>(walk.offsets[row + 1] - begin);
    Index* const columns = scratch + begin;
    for (Index i = lanes.rank(); i < size; i += Lanes::size) {
      columns[i] = numbers[walk.columns[begin + i]];
    }
    lanes.synchronize();
    for (Index i = lanes.rank(); i < size; i += Lanes::size) {
      const Index column = columns[i];
      Index place = 0;
      for (Index j = 0; j < size; ++j) place += columns[j] < column ? 1 : 0;
      out.columns[out.offsets[numbers[row]] + place] = column;
      out.values[out.offsets[numbers[row]] + place] = walk.values[begin + i];
    }
  }
};

/// A new number for each vertex, on the host. Empty if the walk is too small or sparse to gain.
Buffer<Index> number_by_cluster(const Csr<Chance>& walk);

/// The same walk, on its device, with each vertex v called `numbers[v]`.
Csr<Chance> renumbered(const Csr<Chance>& walk, const Buffer<Index>& numbers);

/// The numbers that undo these.
Buffer<Index> inverse_of(const Buffer<Index>& numbers);

}  // namespace yoke::spgemm::detail::markov
