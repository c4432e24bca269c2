#include <algorithm>
#include <bit>

#include <yoke/spgemm/backend/selector.hpp>
#include <yoke/spgemm/cuda/select.cuh>

namespace yoke::spgemm::detail {
namespace gpu {
namespace {

/// Moves the entries of the first `rows` to their places in the result.
template <class Value>
__global__ void place_kernel(KeptEntries<Value> kept, Offset count, RowsOut<Value> out) {
  const Offset i = Offset{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= count || kept.rows[i] >= out.range.size()) return;
  const Offset to = out.offsets[kept.rows[i]] + kept.places[i];
  out.columns[to] = kept.columns[i];
  out.values[to] = kept.values[i];
}

template <class Value>
constexpr std::size_t candidate_bytes = sizeof(Index) + sizeof(Value) + sizeof(std::uint64_t);

/// The launch and the lists that suit a problem. There are no blocks if there is no memory.
template <class Value>
SelectionArguments<Value> shape_for(const SelectionProblem<Value>& problem) {
  constexpr unsigned static_bytes = 7 << 10;
  constexpr Offset long_rows = 4096;
  const auto context = yoke::detail::activate(problem.device);
  const OperandPatterns& operands = problem.operands;
  SelectionArguments<Value> args{operands, problem.values, problem.rule, problem.work};
  // A step adds one row of B, so short ones are better served by more and smaller blocks.
  args.threads = problem.products >= long_rows * operands.a.entries ? most_selecting_threads
                                                                    : selection_sources;
  const unsigned resident = 2 * most_selecting_threads / args.threads;
  args.table_bytes =
      static_cast<unsigned>(context.shared_bytes / resident - static_bytes) / 16 * 16;

  const Index wanted = problem.rule.keep_top;
  args.trigger = wanted < operands.b.cols ? std::max<Index>(2 * wanted, 512) : unlimited;
  args.list_size =
      std::bit_ceil(args.trigger == unlimited ? static_cast<Index>(args.table_bytes / sizeof(Value))
                                              : args.trigger + cells_at_once * args.threads);
  const std::size_t affordable =
      problem.device.memory().available() / 4 / (args.list_size * candidate_bytes<Value>);
  args.blocks = static_cast<unsigned>(
      std::min<std::size_t>({resident * context.multiprocessors, operands.a.rows, affordable}));
  return args;
}

template <class Value>
class CudaSelector final : public Selector<Value> {
 public:
  CudaSelector(const SelectionProblem<Value>& problem, const SelectionArguments<Value>& shape)
      : problem_(problem),
        args_(shape),
        list_columns_(problem.device, std::size_t{shape.blocks} * shape.list_size),
        list_values_(problem.device, list_columns_.size()),
        list_keys_(problem.device, list_columns_.size()) {
    args_.list_columns = list_columns_.data();
    args_.list_values = list_values_.data();
    args_.list_keys = list_keys_.data();
  }

  Csr<Value> rows_from(Index first, std::size_t room) override {
    const Device& device = problem_.device;
    const auto rows = static_cast<Index>(
        std::min<Offset>(args_.operands.a.rows - first, room / 8 / sizeof(Offset) + 1));
    const Offset longest = std::min(args_.rule.keep_top, args_.operands.b.cols);
    const Offset capacity = std::min(
        {room / (4 * sizeof(Index) + 2 * sizeof(Value)), rows * longest, problem_.products});
    Buffer<Index> indices(device, 3 * capacity);
    Buffer<Value> values(device, capacity);
    Csr<Value> batch{.offsets = Buffer<Offset>(device, std::size_t{rows} + 1, 0)};
    Buffer<SelectionCounters> counters(device, 1, {0, 0, rows});
    args_.rows = {first, first + rows};
    args_.kept = {capacity, indices.data(), indices.data() + capacity,
                  indices.data() + 2 * capacity, values.data()};
    args_.lengths = batch.offsets.data();
    args_.counters = counters.data();
    problem_.kernels.select(device, args_);

    const SelectionCounters counted = counters.get(0);
    batch.rows = static_cast<Index>(std::min<Offset>(counted.first_unfinished, counted.rows));
    if (batch.rows == 0) throw OutOfMemory(device.name(), room + 1, room);
    batch.offsets.resize(std::size_t{batch.rows} + 1);
    device.backend().exclusive_sum(batch.offsets.data(), batch.offsets.size());
    batch.columns = Buffer<Index>(device, batch.offsets.get(batch.rows));
    batch.values = Buffer<Value>(device, batch.entries());
    if (batch.entries() > 0) place(std::min<Offset>(counted.entries, capacity), batch);
    return batch;
  }

 private:
  void place(Offset count, Csr<Value>& batch) const {
    constexpr unsigned threads = 256;
    const RowsOut<Value> out{
        {0, batch.rows}, batch.offsets.data(), batch.columns.data(), batch.values.data()};
    const auto stream = yoke::detail::activate(problem_.device).stream;
    place_kernel<<<blocks_for(count, threads), threads, 0, stream>>>(args_.kept, count, out);
    check_cuda(cudaGetLastError(), "computing a pruned product");
  }

  SelectionProblem<Value> problem_;
  SelectionArguments<Value> args_;
  Buffer<Index> list_columns_;
  Buffer<Value> list_values_;
  Buffer<std::uint64_t> list_keys_;
};

}  // namespace
}  // namespace gpu

template <class Value>
std::unique_ptr<Selector<Value>> selector_on_cuda(const SelectionProblem<Value>& problem) {
  // A block would be mostly idle on a shorter row of the product, or with shorter rows of B.
  constexpr Offset least_products_a_row = 1024;
  constexpr Offset least_row_of_b = 16;
  constexpr Index most_ranked = 8192;
  const CsrPattern& a = problem.operands.a;
  const Index wanted = problem.rule.keep_top;
  if (problem.products < least_products_a_row * a.rows ||
      problem.products < least_row_of_b * a.entries ||
      (wanted > most_ranked && wanted < problem.operands.b.cols)) {
    return nullptr;
  }
  const gpu::SelectionArguments<Value> shape = gpu::shape_for(problem);
  if (shape.blocks == 0) return nullptr;
  return std::make_unique<gpu::CudaSelector<Value>>(problem, shape);
}

template std::unique_ptr<Selector<double>> selector_on_cuda(const SelectionProblem<double>&);
template std::unique_ptr<Selector<float>> selector_on_cuda(const SelectionProblem<float>&);

}  // namespace yoke::spgemm::detail
