#include <algorithm>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <yoke/spgemm/backend/short_rows.hpp>
#include <yoke/spgemm/block_galerkin.hpp>
#include <yoke/spgemm/cpu/one_pass.hpp>

namespace yoke::spgemm::detail {
namespace cpu {
namespace {

/// The modes of a coarse node are 3 or 6 adjacent columns in elasticity.
constexpr Index run_length = 3;

/// Whether a matrix's entries all come in whole runs, each from a multiple of their length.
template <class Value>
bool comes_in_runs(const Csr<Value>& matrix) {
  const Index* const columns = matrix.columns.data();
  if (!std::ranges::all_of(matrix.offsets.span(), [](Offset e) { return e % run_length == 0; })) {
    return false;
  }
  for (Offset e = 0; e < matrix.entries(); e += run_length) {
    if (columns[e] % run_length != 0 ||
        columns[e + run_length - 1] != columns[e] + run_length - 1) {
      return false;
    }
  }
  return true;
}

template <class Value>
struct ConstRow {
  const Index* columns;
  const Value* values;
  std::size_t size;
};

/// Some rows of R, and the rows of A P that must be held while they are multiplied.
struct Round {
  RowRange coarse;
  RowRange fine;  ///< Neither of its ends is before that of an earlier round.
};

/// A round is small enough for its rows of A P to stay in the cache. Several threads get more each,
/// as they wait for each other at its end.
std::vector<Round> plan_rounds(const Device& host, const CsrPattern& r, Offset entries_a_thread) {
  const Offset entries_a_round =
      entries_a_thread * host.threads() * std::min(host.threads() * host.threads(), 16);
  const yoke::detail::Blocks blocks{r.rows, entries_a_round * r.rows / r.entries + 6};
  const Offset* const starts = r.offsets;
  std::vector<Round> rounds(blocks.count());
  yoke::detail::for_each_task(host, rounds.size(), [&](std::size_t i) {
    const RowRange coarse{static_cast<Index>(blocks.begin(i)), static_cast<Index>(blocks.end(i))};
    RowRange fine{r.cols, 0};
    for (Index row = coarse.begin; row < coarse.end; ++row) {
      if (starts[row] == starts[row + 1]) continue;
      fine.begin = std::min(fine.begin, r.columns[starts[row]]);
      fine.end = std::max(fine.end, r.columns[starts[row + 1] - 1] + 1);
    }
    rounds[i] = {coarse, fine};
  });
  Index first = r.cols;
  for (std::size_t i = rounds.size(); i-- > 0;) {
    rounds[i].fine.begin = first = std::min(first, rounds[i].fine.begin);
  }
  Index end = 0;
  for (Round& round : rounds) {
    round.fine.end = end = std::max({end, round.fine.begin, round.fine.end});
  }
  return rounds;
}

/// One of the two products, which is made some rows at a time on all threads.
template <class Sum, Index Width, bool Sorts>
class Stage {
 public:
  /// At most `window` adjacent rows are needed at a time.
  Stage(const Device& host, Index rows, Index cols, Index window)
      : host_(host), cols_(cols), store_(host, rows, window), accumulators_(host.threads()) {}

  /// An entry of the left operand stands for several products, so a task has few of them.
  static constexpr Offset entries_a_task = std::is_arithmetic_v<Sum> ? 1 << 12 : 1 << 9;

  template <class Left, class RowOf>
  void compute(const Operand<Left>& left, RowRange rows, RowOf row_of, Offset longest) {
    const yoke::detail::Blocks blocks{
        rows.size(), entries_a_task * left.pattern.rows / left.pattern.entries + 6};
    yoke::detail::for_each_task(host_, blocks.count(), [&](std::size_t block) {
      auto& own = accumulators_[yoke::detail::worker()];
      if (!own) own.emplace(host_, cols_);
      const RowRange some{rows.begin + static_cast<Index>(blocks.begin(block)),
                          rows.begin + static_cast<Index>(blocks.end(block))};
      own->template compute<Sorts>(left, row_of, longest, some, store_.writer());
    });
  }

  RowStore<Sum>& store() { return store_; }

 private:
  Device host_;
  Index cols_;
  RowStore<Sum> store_;
  std::vector<std::optional<OnePassAccumulator<Sum, Width>>> accumulators_;
};

/// Appends rows to a matrix, whose values hold each Sum as its numbers. Until the last row, the
/// arrays have room for the remaining rows too, which are taken to be like the earlier ones.
template <class Sum, class Value>
void append(const RowStore<Sum>& store, RowRange rows, Offset most_guessed, Csr<Value>& matrix) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a sum is one value, or a block of them.
  constexpr Offset numbers = sizeof(Sum) / sizeof(Value);
  const Device& host = matrix.offsets.device();
  Offset* const starts = matrix.offsets.data();
  store.place(rows, starts);
  const Offset needed = starts[rows.end];
  const auto move_to_room_for = [&](Offset entries) {
    const auto move = [&]<class T>(Buffer<T>& array, Offset each) {
      Buffer<T> moved(host, entries * each);
      host.backend().copy(moved.data(), array.data(), starts[rows.begin] * each * sizeof(T));
      array = std::move(moved);
    };
    move(matrix.columns, 1);
    move(matrix.values, numbers);
  };
  const Offset room = matrix.columns.size();
  if (rows.end == matrix.rows) {
    if (needed > room || needed < room / 4 * 3) move_to_room_for(needed);
    matrix.columns.resize(needed);
    matrix.values.resize(needed * numbers);
  } else {
    const Offset affordable = host.memory().available() / 2 / (sizeof(Index) + sizeof(Sum));
    const auto guess = static_cast<Offset>(static_cast<double>(needed) * matrix.rows / rows.end);
    const Offset expected = std::min({guess, std::max(most_guessed, 2 * needed), affordable});
    // Moving early costs the least, and growing by a quarter or more keeps the moves few.
    if (needed > room || (expected > room && expected == guess)) {
      move_to_room_for(std::max(needed, expected) / 4 * 5 + 4);
    }
  }
  store.copy(rows, starts, matrix.columns.data(), reinterpret_cast<Sum*>(matrix.values.data()));
}

Offset longest_row(const Device& host, std::span<const Offset> starts) {
  const yoke::detail::Blocks blocks{starts.size() - 1};
  std::vector<Offset> by_block(blocks.count());
  yoke::detail::for_each_task(host, blocks.count(), [&](std::size_t block) {
    Offset longest = 0;
    for (std::size_t row = blocks.begin(block), end = blocks.end(block); row < end; ++row) {
      longest = std::max(longest, starts[row + 1] - starts[row]);
    }
    by_block[block] = longest;
  });
  return std::ranges::max(by_block);
}

template <class Entry, class Value>
Operand<Entry> operand_of(const Csr<Value>& matrix) {
  return {
      {matrix.offsets.data(), matrix.columns.data(), matrix.rows, matrix.cols, matrix.entries()},
      reinterpret_cast<const Entry*>(matrix.values.data())};
}

/// The entries of R, A, P and the result are of the types that are named after them.
template <Index Width, class OfR, class OfA, class OfP, class OfCoarse, class Value>
std::optional<Csr<Value>> galerkin(const Csr<Value>& r, const Csr<Value>& a, const Csr<Value>& p) {
  const Device& host = a.offsets.device();
  constexpr std::size_t cell_bytes = OnePassAccumulator<OfP, Width>::most_alike * sizeof(OfCoarse);
  if (p.cols > ColumnSlots::longest_row ||
      !suits_cells(host, p.cols, 2 * (cell_bytes + sizeof(Index)), a.entries() + p.entries())) {
    return std::nullopt;
  }
  using Coarse = Stage<OfCoarse, Width, true>;
  const Operand<OfR> restriction = operand_of<OfR>(r);
  const std::vector<Round> rounds = plan_rounds(host, restriction.pattern, Coarse::entries_a_task);
  Index window = 0;
  for (const Round& round : rounds) window = std::max(window, round.fine.size());
  Stage<OfP, Width, false> ap(host, a.rows, p.cols, window);
  Coarse coarse(host, r.rows, p.cols, rounds.front().coarse.size());

  const auto row_of_p = [up = operand_of<OfP>(p)](Index k) {
    const Offset start = up.pattern.offsets[k];
    return ConstRow<OfP>{up.pattern.columns + start, up.values + start,
                         up.pattern.offsets[k + std::size_t{1}] - start};
  };
  const Offset longest = longest_row(host, p.offsets.span());

  Csr<Value> result{r.rows, p.cols, Buffer<Offset>(host, std::size_t{r.rows} + 1),
                    Buffer<Index>(host, 0), Buffer<Value>(host, 0)};
  result.offsets.set(0, 0);
  Index done = 0;
  for (const auto& [rows, fine] : rounds) {
    ap.store().release_before(fine.begin);
    ap.compute(operand_of<OfA>(a), {std::max(done, fine.begin), fine.end}, row_of_p, longest);
    done = fine.end;
    coarse.store().release_before(rows.begin);
    coarse.compute(restriction, rows, ap.store().reader(), p.cols);
    append(coarse.store(), rows, 2 * a.entries(), result);
  }
  return result;
}

template <Index Fine, Index Coarse>
std::optional<Csr<double>> galerkin_in(const Csr<double>& r, const Csr<double>& a,
                                       const Csr<double>& p) {
  return galerkin<1, DenseBlock<Coarse, Fine>, DenseBlock<Fine, Fine>, DenseBlock<Fine, Coarse>,
                  DenseBlock<Coarse, Coarse>>(r, a, p);
}

}  // namespace

}  // namespace cpu

template <class Value>
std::optional<Csr<Value>> galerkin_on_cpu(const Csr<Value>& r, const Csr<Value>& a,
                                          const Csr<Value>& p) {
  return cpu::comes_in_runs(p) ? cpu::galerkin<cpu::run_length, Value, Value, Value, Value>(r, a, p)
                               : cpu::galerkin<1, Value, Value, Value, Value>(r, a, p);
}

template std::optional<Csr<double>> galerkin_on_cpu(const Csr<double>&, const Csr<double>&,
                                                    const Csr<double>&);
template std::optional<Csr<float>> galerkin_on_cpu(const Csr<float>&, const Csr<float>&,
                                                   const Csr<float>&);

}  // namespace yoke::spgemm::detail

namespace yoke::spgemm {

std::optional<Csr<double>> galerkin_of_blocks(const Csr<double>& r, const Csr<double>& a,
                                              const Csr<double>& p, Index fine, Index coarse) {
  const auto holds = [](const Csr<double>& matrix, Offset height, Offset width) {
    return matrix.entries() > 0 && matrix.values.size() == matrix.entries() * height * width;
  };
  if (r.cols != a.rows || a.cols != p.rows || !holds(r, coarse, fine) || !holds(a, fine, fine) ||
      !holds(p, fine, coarse)) {
    return std::nullopt;
  }
  if (fine == 2 && coarse == 3) return detail::cpu::galerkin_in<2, 3>(r, a, p);
  if (fine == 3 && coarse == 3) return detail::cpu::galerkin_in<3, 3>(r, a, p);
  if (fine == 3 && coarse == 6) return detail::cpu::galerkin_in<3, 6>(r, a, p);
  if (fine == 6 && coarse == 6) return detail::cpu::galerkin_in<6, 6>(r, a, p);
  return std::nullopt;
}

}  // namespace yoke::spgemm
