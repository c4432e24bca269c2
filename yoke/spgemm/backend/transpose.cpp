#include <algorithm>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/spgemm/backend/transpose.hpp>

namespace yoke::spgemm::detail {
namespace {

/// A counting sort. Each thread takes a range of the columns and finds its part of every row, so
/// that no memory is needed beyond the result.
Transposed transpose_on_cpu(const Device& host, CsrPattern matrix) {
  Transposed result{Buffer<Offset>(host, std::size_t{matrix.cols} + 1, 0),
                    Buffer<Index>(host, matrix.entries), Buffer<Offset>(host, matrix.entries)};
  const yoke::detail::Blocks ranges{matrix.cols, matrix.cols / host.threads() + std::size_t{1024}};
  const auto for_each_entry = [&](auto visit) {
    yoke::detail::for_each_task(host, ranges.count(), [&](std::size_t range) {
      for (Index row = 0; row < matrix.rows; ++row) {
        const Index* const end = matrix.columns + matrix.offsets[row + 1];
        const Index* column =
            std::lower_bound(matrix.columns + matrix.offsets[row], end, ranges.begin(range));
        for (; column != end && *column < ranges.end(range); ++column) visit(row, column);
      }
    });
  };
  // Each column's cursor starts where the column does and ends where the next one starts.
  Offset* const cursors = result.offsets.data() + 1;
  for_each_entry([&](Index, const Index* column) { ++cursors[*column]; });
  host.backend().exclusive_sum(cursors, matrix.cols);
  for_each_entry([&](Index row, const Index* column) {
    const Offset place = cursors[*column]++;
    result.columns.data()[place] = row;
    result.origins.data()[place] = column - matrix.columns;
  });
  return result;
}

}  // namespace

Transposed transpose_pattern(const Device& device, CsrPattern matrix) {
#if YOKE_HAS_CUDA
  if (device.is_cuda()) return transpose_on_cuda(device, matrix);
#endif
  return transpose_on_cpu(device, matrix);
}

template <class Value>
void gather(const Buffer<Offset>& origins, const Value* from, Value* to) {
#if YOKE_HAS_CUDA
  if (origins.device().is_cuda()) return gather_on_cuda(origins, from, to);
#endif
  yoke::detail::for_each_index(origins.device(), origins.size(),
                               [&](std::size_t i) { to[i] = from[origins.data()[i]]; });
}

template void gather(const Buffer<Offset>&, const double*, double*);
template void gather(const Buffer<Offset>&, const float*, float*);
template void gather(const Buffer<Offset>&, const Complex*, Complex*);
template void gather(const Buffer<Offset>&, const Index*, Index*);

}  // namespace yoke::spgemm::detail
