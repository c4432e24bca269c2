#include <algorithm>

#include <yoke/core/detail/atomic.hpp>
#include <yoke/core/detail/loops.hpp>
#include <yoke/spgemm/distributed/row_measures.hpp>

namespace yoke::spgemm::detail {
namespace row_measures {

using yoke::detail::Entries;
using yoke::detail::GpuLoops;
using yoke::detail::Indices;

YOKE_FN inline Offset sum_of_lengths(const Index* lengths, const Index* rows, Offset begin,
                                     Offset end) {
  Offset sum = 0;
  for (Offset i = begin; i < end; ++i) sum += lengths[rows[i]];
  return sum;
}

/// One long row would hold up a GPU's thread, so rows are cut at each multiple of `piece` among the
/// entries. A row's thread adds what comes before its first cut, and each cut's what follows it.
template <class Loops>
Buffer<Offset> weights_before(const Loops& loops, CsrPattern a, const Index* b_lengths,
                              const Index* mask_lengths) {
  const Offset piece = loops.device().is_cuda() ? 32 : 4096;
  Buffer<Offset> result(loops.device(), Offset{a.rows} + 1);
  Offset* const weights = result.data();
  loops.for_each(Indices{result.size()}, [=] YOKE_FN(Offset row) {
    weights[row] = 0;
    if (row == a.rows) return;
    const Offset begin = a.offsets[row];
    const Offset end = a.offsets[row + 1];
    const Offset cut = (begin + piece - 1) & ~(piece - 1);
    weights[row] = 1 + (end - begin) + (mask_lengths == nullptr ? 0 : mask_lengths[row]) +
                   sum_of_lengths(b_lengths, a.columns, begin, std::min(cut, end));
  });
  const Entries entries{a.offsets, a.rows, a.entries};
  loops.for_each(Indices{(a.entries + piece - 1) / piece}, [=] YOKE_FN(Offset i) {
    const Offset cut = i * piece;
    const Index row = entries.row_of(cut, 0, a.rows - 1);
    const Offset end = std::min(cut + piece, a.offsets[row + 1]);
    yoke::detail::atomic::add(weights + row, sum_of_lengths(b_lengths, a.columns, cut, end));
  });
  loops.device().backend().exclusive_sum(weights, result.size());
  return result;
}

template <class Loops>
std::vector<Offset> lower_bounds(const Loops& loops, const Offset* ascending, Offset size,
                                 const std::vector<Offset>& bounds) {
  Buffer<Offset> found(loops.device(), bounds);
  Offset* const items = found.data();
  loops.for_each(Indices{found.size()}, [=] YOKE_FN(Offset i) {
    items[i] = yoke::detail::first_at_least(ascending, 0, size, items[i]);
  });
  return found.to_vector();
}

/// For each block, its least column and the complement of its greatest, so that both are minima.
template <class Loops>
std::vector<Index> column_extremes(const Loops& loops, CsrPattern a, RowRange rows,
                                   Index block_length) {
  const Offset size = rows.size();
  const Offset step = rows_per_span_step;
  Buffer<Index> result(loops.device(), 2 * ((size + block_length - 1) / block_length), ~Index{0});
  Index* const extremes = result.data();
  const Offset* const starts = a.offsets + rows.begin;
  loops.for_each(Indices{(size + step - 1) / step}, [=] YOKE_FN(Offset i) {
    Index least = ~Index{0};
    Index inverted_greatest = ~Index{0};
    for (Offset row = i * step; row < i * step + step && row < size; ++row) {
      if (starts[row] == starts[row + 1]) continue;
      least = std::min(least, a.columns[starts[row]]);
      inverted_greatest = std::min(inverted_greatest, ~a.columns[starts[row + 1] - 1]);
    }
    const Index block = static_cast<Index>(i * step) / block_length;
    yoke::detail::atomic::lower(extremes + 2 * Offset{block}, least);
    yoke::detail::atomic::lower(extremes + 2 * Offset{block} + 1, inverted_greatest);
  });
  return result.to_vector();
}

YOKE_GPU_INSTANCE Buffer<Offset> weights_before(const GpuLoops&, CsrPattern, const Index*,
                                                const Index*);
YOKE_GPU_INSTANCE std::vector<Offset> lower_bounds(const GpuLoops&, const Offset*, Offset,
                                                   const std::vector<Offset>&);
YOKE_GPU_INSTANCE std::vector<Index> column_extremes(const GpuLoops&, CsrPattern, RowRange, Index);

}  // namespace row_measures

#ifndef __CUDACC__
using yoke::detail::with_loops;

Buffer<Offset> weights_before(const Device& device, CsrPattern a, const Index* b_lengths,
                              const Index* mask_lengths) {
  return with_loops(device, [&](const auto& loops) {
    return row_measures::weights_before(loops, a, b_lengths, mask_lengths);
  });
}

std::vector<Offset> lower_bounds(const Device& device, const Buffer<Offset>& ascending,
                                 const std::vector<Offset>& bounds) {
  return with_loops(device, [&](const auto& loops) {
    return row_measures::lower_bounds(loops, ascending.data(), ascending.size(), bounds);
  });
}

std::vector<RowRange> column_spans(const Device& device, CsrPattern a, RowRange rows,
                                   Index block_length) {
  const std::vector<Index> extremes = with_loops(device, [&](const auto& loops) {
    return row_measures::column_extremes(loops, a, rows, block_length);
  });
  std::vector<RowRange> spans(extremes.size() / 2, no_columns);
  for (std::size_t block = 0; block < spans.size(); ++block) {
    const Index least = extremes[2 * block];
    if (least != no_columns.begin) spans[block] = {least, ~extremes[2 * block + 1] + 1};
  }
  return spans;
}
#endif

}  // namespace yoke::spgemm::detail
