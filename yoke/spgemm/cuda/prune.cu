#include <algorithm>

#include <yoke/core/detail/cuda.cuh>
#include <yoke/core/detail/warp.cuh>
#include <yoke/spgemm/backend/prune.hpp>
#include <yoke/spgemm/cuda/digits.cuh>

// A warp takes a row.
namespace yoke::spgemm::detail {
namespace {

using namespace yoke::detail::warp;  // NOLINT(google-build-using-namespace)
using gpu::digits;
using gpu::pick_digit;

constexpr unsigned rows_a_block = 8;

__device__ Offset own_row() { return Offset{blockIdx.x} * rows_a_block + threadIdx.y; }

/// Radix selection of the cut that leaves `wanted` of a row's entries, of which more than that have
/// a priority. It is found a byte at a time from the top, by counting the entries that agree with
/// it so far.
template <class Value, class ForEachPriority>
__device__ Cut<Value> select(Index wanted, ForEachPriority for_each_priority) {
  using EntryPriority = typename Pruning<Value>::EntryPriority;
  __shared__ Index histograms[rows_a_block][digits];
  Index* const counts = histograms[threadIdx.y];

  EntryPriority prefix = 0;
  for (unsigned shift = 8 * (sizeof(EntryPriority) - 1);; shift -= 8) {
    for (unsigned i = lane(); i < digits; i += warp_size) counts[i] = 0;
    __syncwarp();
    for_each_priority([&](EntryPriority priority) {
      if (priority >> shift >> 8 == prefix) atomicAdd(counts + (priority >> shift) % digits, 1);
    });
    __syncwarp();
    const unsigned digit = pick_digit(counts, wanted);
    prefix = prefix << 8 | digit;
    if (shift == 0 || counts[digit] == wanted) return {prefix << shift, wanted};
    __syncwarp();
  }
}

template <class Value>
__global__ void cut_kernel(RowsOut<Value> rows, Pruning<Value> rule, Cut<Value>* cuts,
                           Offset* lengths) {
  const Offset row = own_row();
  if (row >= rows.range.size()) return;
  const Offset begin = rows.offsets[row] - rows.offsets[0];
  const Offset end = rows.offsets[row + 1] - rows.offsets[0];
  const auto for_each_priority = [&](auto use) {
#pragma unroll 4
    for (Offset i = begin + lane(); i < end; i += warp_size) {
      if (const auto priority = rule.priority(rows, row, i); priority != 0) use(priority);
    }
  };
  Index ranked = 0;
  for_each_priority([&](auto) { ++ranked; });
  ranked = __reduce_add_sync(all_lanes, ranked);
  const Cut<Value> cut =
      ranked > rule.keep_top ? select<Value>(rule.keep_top, for_each_priority) : Cut<Value>{0, 0};
  if (lane() != 0) return;
  cuts[row] = cut;
  lengths[row] = std::min(ranked, rule.keep_top);
}

template <class Value>
__global__ void keep_kernel(RowsOut<Value> rows, Pruning<Value> rule, const Cut<Value>* cuts,
                            RowsOut<Value> kept) {
  const Offset row = own_row();
  if (row >= rows.range.size()) return;
  const Offset end = rows.offsets[row + 1] - rows.offsets[0];
  const Cut<Value> cut = cuts[row];
  Offset ties_seen = 0;
  Offset next = kept.offsets[row];
  for (Offset first = rows.offsets[row] - rows.offsets[0]; first < end; first += warp_size) {
    const Offset from = first + lane();
    const auto priority = from < end ? rule.priority(rows, row, from) : 0;
    const bool tied = priority != 0 && priority == cut.priority;
    const unsigned ties = ballot(tied);
    const bool stays = tied ? ties_seen + rank_in(ties) < cut.ties : priority > cut.priority;
    const unsigned staying = ballot(stays);
    if (stays) {
      const Offset to = next + rank_in(staying);
      kept.columns[to] = rows.columns[from];
      kept.values[to] = rows.values[from];
    }
    ties_seen += __popc(ties);
    next += __popc(staying);
  }
}

template <class... Parameters, class... Arguments>
void launch_by_rows(const Device& device, RowRange rows, void (*kernel)(Parameters...),
                    Arguments... arguments) {
  const auto stream = yoke::detail::activate(device).stream;
  kernel<<<rows.size() / rows_a_block + 1, dim3(warp_size, rows_a_block), 0, stream>>>(
      arguments...);
  yoke::detail::check_cuda(cudaGetLastError(), "pruning");
}

}  // namespace

template <class Value>
void cut_on_cuda(const Device& device, RowsOut<Value> rows, Pruning<Value> rule, Cut<Value>* cuts,
                 Offset* lengths) {
  launch_by_rows(device, rows.range, cut_kernel<Value>, rows, rule, cuts, lengths);
}

template <class Value>
void keep_on_cuda(const Device& device, RowsOut<Value> rows, Pruning<Value> rule,
                  const Cut<Value>* cuts, Csr<Value>& kept) {
  const RowsOut<Value> out{rows.range, kept.offsets.data(), kept.columns.data(),
                           kept.values.data()};
  launch_by_rows(device, rows.range, keep_kernel<Value>, rows, rule, cuts, out);
}

template void cut_on_cuda(const Device&, RowsOut<double>, Pruning<double>, Cut<double>*, Offset*);
template void cut_on_cuda(const Device&, RowsOut<float>, Pruning<float>, Cut<float>*, Offset*);
template void keep_on_cuda(const Device&, RowsOut<double>, Pruning<double>, const Cut<double>*,
                           Csr<double>&);
template void keep_on_cuda(const Device&, RowsOut<float>, Pruning<float>, const Cut<float>*,
                           Csr<float>&);

}  // namespace yoke::spgemm::detail
