#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>

#include <yoke/spgemm/driver/batches.hpp>

namespace yoke::spgemm::detail {
namespace {

// Large enough to keep the processor busy; more would only hold memory and delay the first rows.
constexpr std::size_t largest_batch_on_cpu = std::size_t{64} << 20;
constexpr std::size_t largest_batch_on_gpu = std::size_t{512} << 20;
/// A batch's offsets and, while it is pruned, its cuts.
constexpr std::size_t batch_bytes_per_row = 24;

constexpr Index all_rows = std::numeric_limits<Index>::max();

template <class Value>
std::optional<Pruning<Value>> pruning_of(const Options<Value>& options, Index first_row) {
  if (!options.prunes()) return std::nullopt;
  const Order by_default = options.semiring.prefers_small() ? Order::least : Order::magnitude;
  return Pruning<Value>{options.drop_zeros,
                        options.semiring.zero(),
                        options.drop_below,
                        options.keep_top == 0 ? all_rows : options.keep_top,
                        options.rank_by == RankBy::value ? Order::greatest : by_default,
                        options.drop_diagonal,
                        first_row,
                        options.sufficient};
}

/// Gives `attempt` ever fewer rows until it does not run out of memory, or fails on a single one.
template <class Attempt>
auto with_halving(RowRange rows, Attempt attempt) {
  while (rows.size() > 1) {
    try {
      return attempt(rows);
    } catch (const OutOfMemory&) {
      rows.end = rows.begin + rows.size() / 2;
    }
  }
  return attempt(rows);
}

/// The CPU runs a long numeric phase in slices of under a second, so that it can report progress
/// and be cancelled.
Offset slices_for(const Device& device, Offset products) {
  constexpr Offset per_thread = Offset{1} << 28;
  return device.is_cuda() ? 1 : products / (per_thread * device.threads()) + 1;
}

}  // namespace

template <class Value>
BatchedProduct<Value>::BatchedProduct(const ProductProblem<Value>& problem,
                                      const Options<Value>& options)
    : problem_(&problem),
      pruning_(pruning_of(options, problem.first_row())),
      progress_(options.progress) {
  yoke::detail::report(progress_, {"rows", 0, problem.rows()});
  if (problem.rows() == 0) return;
  // A plain mask bounds the work by itself, and the other rules drop too little to pay.
  if ((options.keep_top > 0 || options.drop_below > 0) &&
      problem.operands().masking != Masking::plain) {
    choose_selector();
  }
  if (!selector_) symbolic_ = problem.symbolic_phase();
}

template <class Value>
void BatchedProduct<Value>::choose_selector() {
  if constexpr (is_real<Value>) {
    const Device& device = problem_->device();
    const OperandPatterns operands = problem_->operands();
    if (operands.a.rows * sizeof(Offset) + SymbolicPhase::fixed_bytes >
        device.memory().available() / 4) {
      return;
    }
    Buffer<Offset> work = products_before(device, operands.a, operands.b);
    auto* make = &selector_on_cpu<Value>;
#if YOKE_HAS_CUDA
    if (device.is_cuda()) make = &selector_on_cuda<Value>;
#endif
    selector_ = make({device, operands, problem_->operand_values(), problem_->kernels(), *pruning_,
                      work.data(), work.get(operands.a.rows)});
    if (selector_) work_ = std::move(work);
  }
}

/// Nothing if the selector has run out of memory. The two phases, which can do with less, then make
/// the remaining rows.
template <class Value>
std::optional<Csr<Value>> BatchedProduct<Value>::select(Index first_row) try {
  Csr<Value> batch = selector_->rows_from(first_row, room());
  batch.offsets = std::move(batch.offsets).move_to(problem_->device().host());
  batch.cols = problem_->cols();
  batch.integers = problem_->makes_integers();
  products_ = work_.get(first_row + batch.rows);
  return batch;
} catch (const OutOfMemory&) {
  selector_ = nullptr;
  work_ = {};
  symbolic_ = problem_->symbolic_phase();
  strip_ = {first_row, first_row};
  return std::nullopt;
}

template <class Value>
Product<Value> BatchedProduct<Value>::all_at_once() {
  const Device& device = problem_->device();
  const RowRange rows{0, problem_->rows()};
  RowCounts counts = symbolic_ ? symbolic_->count(rows) : RowCounts{Buffer<Offset>(device, 1, 0)};
  device.memory().require(counts.entries * entry_bytes<Value>);
  Csr<Value> c{rows.end,
               problem_->cols(),
               std::move(counts.offsets),
               Buffer<Index>(device, counts.entries),
               Buffer<Value>(device, counts.entries),
               problem_->makes_integers()};
  const Offset slices = progress_ ? slices_for(device, counts.products) : 1;
  for (Index row = 0; counts.entries > 0 && row < rows.end;) {
    if (row > 0) yoke::detail::report(progress_, {"rows", row, rows.end});
    const auto end = static_cast<Index>(std::min<Offset>(row + rows.end / slices + 1, rows.end));
    const Offset start = row == 0 ? 0 : c.offsets.get(row);
    const RowsOut<Value> out{
        {row, end}, c.offsets.data() + row, c.columns.data() + start, c.values.data() + start};
    problem_->numeric(*symbolic_, out);
    row = end;
  }
  yoke::detail::report(progress_, {"rows", rows.end, rows.end});
  return {std::move(c), counts.products, 1};
}

template <class Value>
void BatchedProduct<Value>::count_strip(Index first_row, Index max_rows) {
  const Device& device = problem_->device();
  counts_ = {};
  offsets_on_host_ = {};
  const std::size_t affordable = device.memory().available() / 4 / SymbolicPhase::bytes_per_row + 1;
  const auto size = static_cast<Index>(
      std::min<std::size_t>({affordable, max_rows, problem_->rows() - first_row}));
  with_halving({first_row, first_row + size}, [&](RowRange rows) {
    counts_ = symbolic_->count(rows);
    strip_ = rows;
  });
}

template <class Value>
Offset BatchedProduct<Value>::count_entries() {
  Offset entries = 0;
  for (Index row = 0; row < problem_->rows(); row = strip_.end) {
    count_strip(row, all_rows);
    entries += counts_.entries;
  }
  counts_ = {};
  strip_ = {};
  return entries;
}

template <class Value>
Offset BatchedProduct<Value>::start_of(Index row) const {
  return (offsets_on_host_.empty() ? counts_.offsets : offsets_on_host_).data()[row - strip_.begin];
}

/// Half of the memory is left to the kernels, and to whoever takes the batch.
template <class Value>
std::size_t BatchedProduct<Value>::room() const {
  const Device& device = problem_->device();
  return std::min(device.memory().available() / 2,
                  device.is_cuda() ? largest_batch_on_gpu : largest_batch_on_cpu);
}

template <class Value>
RowRange BatchedProduct<Value>::plan_batch(Index first_row) const {
  const std::size_t bytes = room();
  const std::size_t per_entry = entry_bytes<Value> * (pruning_ ? 2 : 1);
  const auto lasts = std::views::iota(first_row + 1, strip_.end);
  const auto too_many = std::ranges::partition_point(lasts, [&](Index last) {
    const Offset entries = start_of(last + 1) - start_of(first_row);
    return entries * per_entry + (last - first_row) * batch_bytes_per_row <= bytes;
  });
  return {first_row, first_row + 1 + static_cast<Index>(too_many - lasts.begin())};
}

template <class Value>
Csr<Value> BatchedProduct<Value>::numeric(RowRange rows) {
  const Device& device = problem_->device();
  const Offset first = start_of(rows.begin);
  const Offset entries = start_of(rows.end) - first;
  device.memory().require(entries * entry_bytes<Value>);
  Csr<Value> batch{.rows = rows.size(),
                   .columns = Buffer<Index>(device, entries),
                   .values = Buffer<Value>(device, entries)};
  const RowsOut<Value> out{rows, counts_.offsets.data() + (rows.begin - strip_.begin),
                           batch.columns.data(), batch.values.data()};
  if (entries > 0) problem_->numeric(*symbolic_, out);
  if (pruning_) {
    if constexpr (is_real<Value>) batch = prune(device, out, *pruning_);
    batch.offsets = std::move(batch.offsets).move_to(device.host());
  } else {
    batch.offsets = Buffer<Offset>(device.host(), std::size_t{batch.rows} + 1);
    Offset* offset = batch.offsets.data();
    for (Index row = rows.begin; row <= rows.end; ++row) *offset++ = start_of(row) - first;
  }
  batch.cols = problem_->cols();
  batch.integers = problem_->makes_integers();
  return batch;
}

template <class Value>
Csr<Value> BatchedProduct<Value>::next_batch(Index first_row) {
  const Device& device = problem_->device();
  if (selector_) {
    if (std::optional<Csr<Value>> batch = select(first_row)) return std::move(*batch);
  }
  const auto start_strip = [&](Index max_rows) {
    count_strip(first_row, max_rows);
    if (device.is_cuda()) offsets_on_host_ = counts_.offsets.copy_to(device.host());
  };
  if (first_row == strip_.end) start_strip(all_rows);
  try {
    return with_halving(plan_batch(first_row), [&](RowRange rows) { return numeric(rows); });
  } catch (const OutOfMemory&) {
    if (strip_.size() == 1) throw;
  }
  // The row may yet fit in the memory that its neighbours' counts take. Cutting the strip short
  // means counting the products of its finished rows apart.
  for (Index row = strip_.begin; row < first_row; row = strip_.end) {
    count_strip(row, first_row - row);
    products_ += counts_.products;
  }
  start_strip(1);
  return numeric(strip_);
}

template <class Value>
Totals BatchedProduct<Value>::for_each(const std::function<void(Index, Csr<Value>)>& take) {
  Totals totals{problem_->rows(), problem_->cols()};
  if (totals.rows == 0) {
    take(0, {0,
             totals.cols,
             Buffer<Offset>(problem_->device().host(), 1, 0),
             {},
             {},
             problem_->makes_integers()});
    totals.batches = 1;
  }
  for (Index row = 0; row < totals.rows; ++totals.batches) {
    Csr<Value> batch = next_batch(row);
    const Index first_row = std::exchange(row, row + batch.rows);
    totals.entries += batch.entries();
    if (row == strip_.end) products_ += counts_.products;
    take(first_row, std::move(batch));
    yoke::detail::report(progress_, {"rows", row, totals.rows});
  }
  totals.products = products_;
  return totals;
}

template <class Value>
void BatchedProduct<Value>::recompute(Csr<Value>& product) {
  Offset start = 0;
  for (Index row = 0; start < product.entries(); row = strip_.end) {
    count_strip(row, all_rows);
    if (counts_.entries == 0) continue;
    problem_->numeric(*symbolic_, {strip_, counts_.offsets.data(), product.columns.data() + start,
                                   product.values.data() + start});
    start += counts_.entries;
  }
}

template class BatchedProduct<double>;
template class BatchedProduct<float>;
template class BatchedProduct<Complex>;

}  // namespace yoke::spgemm::detail
