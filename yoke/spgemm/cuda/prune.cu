#include <yoke/core/cuda.cuh>
#include <yoke/spgemm/prune.hpp>

// A warp takes a row.
namespace yoke::spgemm::detail {
namespace {

constexpr unsigned lanes = 32;
constexpr unsigned rows_a_block = 8;
constexpr unsigned every_lane = ~0U;

__device__ Offset own_row() { return Offset{blockIdx.x} * rows_a_block + threadIdx.y; }

template <class Value>
__global__ void cut_kernel(RowsOut<Value> rows, Pruning<Value> rule, Cut<Value>* cuts,
                           Offset* lengths) {
  using Rank = typename Pruning<Value>::Rank;
  const Offset row = own_row();
  if (row >= rows.range.size()) return;
  const Offset begin = rows.offsets[row] - rows.offsets[0];
  const Offset end = rows.offsets[row + 1] - rows.offsets[0];
  const auto count_above = [&](Rank rank) {
    Index count = 0;
    for (Offset i = begin + threadIdx.x; i < end; i += lanes) {
      if (rule.rank(rows.values[i]) > rank) ++count;
    }
    return __reduce_add_sync(every_lane, count);
  };

  Cut<Value> cut{0, 0};
  Index length = count_above(0);
  if (length > rule.keep_top) {
    // Bit by bit, the highest rank that enough entries reach; `length` is how many do.
    for (Rank bit = Rank{1} << (8 * sizeof(Rank) - 1); bit != 0 && length > rule.keep_top;
         bit >>= 1) {
      const Index reaching = count_above((cut.rank | bit) - 1);
      if (reaching < rule.keep_top) continue;
      cut.rank |= bit;
      length = reaching;
    }
    length = rule.keep_top;
    cut.ties = length - count_above(cut.rank);
  }
  if (threadIdx.x != 0) return;
  cuts[row] = cut;
  lengths[row] = length;
}

template <class Value>
__global__ void keep_kernel(RowsOut<Value> rows, Pruning<Value> rule, const Cut<Value>* cuts,
                            RowsOut<Value> kept) {
  const Offset row = own_row();
  if (row >= rows.range.size()) return;
  const Offset end = rows.offsets[row + 1] - rows.offsets[0];
  const unsigned lower_lanes = (1U << threadIdx.x) - 1;
  const Cut<Value> cut = cuts[row];
  Offset ties_seen = 0;
  Offset next = kept.offsets[row];
  for (Offset first = rows.offsets[row] - rows.offsets[0]; first < end; first += lanes) {
    const Offset from = first + threadIdx.x;
    const auto rank = from < end ? rule.rank(rows.values[from]) : 0;
    const bool tied = rank != 0 && rank == cut.rank;
    const unsigned ties = __ballot_sync(every_lane, tied);
    const bool stays = tied ? ties_seen + __popc(ties & lower_lanes) < cut.ties : rank > cut.rank;
    const unsigned staying = __ballot_sync(every_lane, stays);
    if (stays) {
      const Offset to = next + __popc(staying & lower_lanes);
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
  kernel<<<rows.size() / rows_a_block + 1, dim3(lanes, rows_a_block), 0, stream>>>(arguments...);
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
