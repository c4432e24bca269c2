#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include <yoke/spgemm/backend/selector.hpp>
#include <yoke/spgemm/cpu/bitmap.hpp>
#include <yoke/spgemm/cpu/row_store.hpp>
#include <yoke/spgemm/cpu/short_rows.hpp>

namespace yoke::spgemm::detail {
namespace cpu {
namespace {

/// The cells are scanned in groups of this many.
constexpr std::size_t group_size = 32;

// Baseline x86-64 and Arm both have vectors of 16 bytes.
using Words [[gnu::vector_size(16)]] = std::uint64_t;
template <class Value>
using Pack [[gnu::vector_size(16)]] = Value;

/// The values strictly between two bounds, which are known not to stay.
template <class Value>
struct Hopeless {
  Value low;
  Value high;

  [[nodiscard]] bool has(Value value) const {
    return static_cast<bool>(static_cast<int>(low < value) & static_cast<int>(value < high));
  }

  [[nodiscard]] bool has_all(const Value* group) const {
    Words all = ~Words{};
    for (std::size_t i = 0; i < group_size; i += sizeof(Words) / sizeof(Value)) {
      Pack<Value> values;
      std::memcpy(&values, group + i, sizeof values);
      all &= reinterpret_cast<Words>(low < values) & reinterpret_cast<Words>(values < high);
    }
    return (all[0] & all[1]) == ~std::uint64_t{0};
  }
};

/// Computes pruned rows. Each thread has its own.
template <class Value>
class alignas(64) RowSelector {
 public:
  explicit RowSelector(const SelectionProblem<Value>& problem)
      : problem_(problem),
        rule_(problem.rule),
        empty_(problem.kernels.empty_cell),
        cells_(problem.device, (problem.operands.b.cols / group_size + 1) * group_size, empty_),
        touched_(problem.device, cells_.size()),
        candidates_(problem.device, 64),
        sorter_(problem.device, problem.operands.b.cols) {}

  void compute(Index row, typename RowStore<Value>::Writer& out, Index place) {
    row_ = row;
    count_ = 0;
    floor_ = Rank<Value>::lowest();
    const auto threshold = static_cast<Value>(rule_.drop_below);
    hopeless_ = {-threshold, threshold};
    // Listing the cells costs a little for each product, and scanning them less for each column.
    const bool scans = 2 * (problem_.work[row + 1] - problem_.work[row]) > cells_.size();
    const Index listed = problem_.kernels.accumulate(
        problem_.operands, problem_.values, row, cells_.data(), scans ? nullptr : touched_.data());
    if (scans && rule_.sufficient.mass == 0) {
      take_by_scanning();
    } else {
      take_listed({touched_.data(), scans ? list_filled() : listed});
    }
    if (count_ > rule_.keep_top) keep_best();
    write(out.room(static_cast<Index>(count_)));
    out.add(place, static_cast<Index>(count_));
  }

 private:
  struct Candidate {
    Rank<Value> rank;
    Value value;
  };

  [[nodiscard]] bool is_empty(Value cell) const { return bits_of(cell) == bits_of(empty_); }

  [[nodiscard]] bool are_empty(const Value* group) const {
    BitsOf<Value> differences = 0;
    for (std::size_t i = 0; i < group_size; ++i) differences |= bits_of(group[i]) ^ bits_of(empty_);
    return differences == 0;
  }

  void take_by_scanning() {
    for (std::size_t first = 0; first < cells_.size(); first += group_size) {
      Value* const group = cells_.data() + first;
      if (!hopeless_.has_all(group)) {
        if (are_empty(group)) continue;
        for (std::size_t i = 0; i < group_size; ++i) {
          if (!hopeless_.has(group[i])) offer(static_cast<Index>(first + i), group[i]);
        }
      }
      std::fill_n(group, group_size, empty_);
    }
  }

  std::size_t list_filled() {
    std::size_t count = 0;
    for (std::size_t first = 0; first < cells_.size(); first += group_size) {
      if (are_empty(cells_.data() + first)) continue;
      for (std::size_t i = first; i < first + group_size; ++i) {
        touched_.data()[count] = static_cast<Index>(i);
        count += static_cast<std::size_t>(!is_empty(cells_.data()[i]));
      }
    }
    return count;
  }

  void take_listed(std::span<const Index> columns) {
    Value* const cells = cells_.data();
    if (rule_.sufficient.mass > 0) {
      const auto cutoff = static_cast<Value>(rule_.sufficient.cutoff);
      double mass = 0;
      for (const Index column : columns) {
        const auto counts = static_cast<BitsOf<Value>>(cells[column] >= cutoff);
        mass += from_bits<Value>(bits_of(cells[column]) & -counts);
      }
      if (mass >= rule_.sufficient.mass) hopeless_ = {-cutoff, cutoff};
    }
    for (const Index column : columns) {
      const Value value = std::exchange(cells[column], empty_);
      if (!hopeless_.has(value)) offer(column, value);
    }
  }

  void offer(Index column, Value value) {
    const Rank<Value> rank = rule_.rank(row_, column, value);
    if (is_empty(value) || rank < floor_) return;
    if (problem_.operands.masking == Masking::complement &&
        std::ranges::binary_search(columns_of(problem_.operands.mask, row_), column)) {
      return;
    }
    if (count_ == candidates_.size()) candidates_.resize(2 * count_);
    candidates_.data()[count_++] = {rank, value};
    if (count_ >= std::size_t{2} * rule_.keep_top + 8) keep_best();
  }

  /// Leaves `keep_top` candidates, the worst of which any other must then beat.
  void keep_best() {
    Candidate* const all = candidates_.data();
    Candidate* const worst = all + rule_.keep_top - 1;
    std::nth_element(all, worst, all + count_,
                     [](const Candidate& x, const Candidate& y) { return y.rank < x.rank; });
    count_ = rule_.keep_top;
    floor_ = worst->rank;
    constexpr Value infinity = std::numeric_limits<Value>::infinity();
    if (rule_.order == Order::greatest) {
      hopeless_ = {-infinity, worst->value};
    } else if (rule_.order == Order::least) {
      hopeless_ = {worst->value, infinity};
    } else {
      hopeless_ = {-std::abs(worst->value), std::abs(worst->value)};
    }
  }

  /// The values wait in their cells while the columns are sorted.
  void write(RowView<Value> out) {
    for (Index i = 0; i < out.size; ++i) {
      const Candidate& kept = candidates_.data()[i];
      touched_.data()[i] = kept.rank.column();
      cells_.data()[kept.rank.column()] = kept.value;
    }
    if (out.size <= ShortSorter::most) {
      const std::uint8_t* const order = short_sorter_.order_of(touched_.data(), out.size);
      for (Index i = 0; i < out.size; ++i) out.columns[i] = touched_.data()[order[i]];
    } else {
      sorter_.sort({touched_.data(), out.size}, out.columns);
    }
    for (Index i = 0; i < out.size; ++i) {
      out.values[i] = std::exchange(cells_.data()[out.columns[i]], empty_);
    }
  }

  const SelectionProblem<Value>& problem_;
  Pruning<Value> rule_;
  Value empty_;
  Buffer<Value> cells_;  ///< All empty between rows.
  Buffer<Index> touched_;
  Buffer<Candidate> candidates_;
  Bitmap sorter_;
  ShortSorter short_sorter_;
  Index row_ = 0;
  std::size_t count_ = 0;
  Rank<Value> floor_{};
  Hopeless<Value> hopeless_{};
};

template <class Value>
class CpuSelector final : public Selector<Value> {
 public:
  explicit CpuSelector(const SelectionProblem<Value>& problem)
      : problem_(problem), selectors_(problem.device.threads()) {}

  /// Threads take runs of rows in order until the room is used, and finish all that they take.
  Csr<Value> rows_from(Index first, std::size_t room) override {
    const Device& host = problem_.device;
    const Offset most_entries = room / 2 / (sizeof(Index) + sizeof(Value));
    const Offset run_work = std::min<Offset>(1 << 17, most_entries / 4 / host.threads());
    // Batches of under a second let the caller report progress, and cancel.
    const Index last = std::min(end_of_run(first, (Offset{1} << 28) * host.threads()),
                                static_cast<Index>(std::min<Offset>(
                                    first + room / 4 / sizeof(RowView<Value>) + 1, rows())));
    RowStore<Value> store(host, last - first);
    std::atomic<Index> next = first;
    const auto take_runs = [&](std::size_t /*task*/) {
      std::optional<RowSelector<Value>>& own = selectors_[yoke::detail::worker()];
      for (Index row = next; row < last && (row == first || store.capacity() <= most_entries);) {
        const Index end = std::min(end_of_run(row, run_work), last);
        if (!next.compare_exchange_strong(row, end)) continue;
        if (!own) own.emplace(problem_);
        for (; row < end; ++row) own->compute(row, store.writer(), row - first);
      }
    };
    const Offset runs = (problem_.work[last] - problem_.work[first]) / (run_work + 1) + 1;
    yoke::detail::for_each_task(host, std::min<Offset>(runs, host.threads()), take_runs);
    return store.to_csr(next - first);
  }

 private:
  [[nodiscard]] Index rows() const { return problem_.operands.a.rows; }

  /// The end of the rows from `first` that have about this much work. There is at least one.
  [[nodiscard]] Index end_of_run(Index first, Offset work) const {
    const Offset* const all = problem_.work;
    return static_cast<Index>(std::upper_bound(all + first + 1, all + rows(), all[first] + work) -
                              all);
  }

  SelectionProblem<Value> problem_;
  std::vector<std::optional<RowSelector<Value>>> selectors_;
};

}  // namespace
}  // namespace cpu

template <class Value>
std::unique_ptr<Selector<Value>> selector_on_cpu(const SelectionProblem<Value>& problem) {
  if (!cpu::suits_cells(problem.device, problem.operands.b.cols, sizeof(Value), problem.products)) {
    return nullptr;
  }
  return std::make_unique<cpu::CpuSelector<Value>>(problem);
}

template std::unique_ptr<Selector<double>> selector_on_cpu(const SelectionProblem<double>&);
template std::unique_ptr<Selector<float>> selector_on_cpu(const SelectionProblem<float>&);

}  // namespace yoke::spgemm::detail
