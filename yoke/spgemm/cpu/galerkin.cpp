#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <yoke/spgemm/backend/magnitudes.hpp>
#include <yoke/spgemm/backend/short_rows.hpp>
#include <yoke/spgemm/cpu/bitmap.hpp>
#include <yoke/spgemm/cpu/row_store.hpp>
#include <yoke/spgemm/cpu/short_rows.hpp>

namespace yoke::spgemm::detail {
namespace cpu {
namespace {

/// Adjacent rows with the same columns, as a node's unknowns have, are computed together.
constexpr Index most_alike = 3;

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

/// Computes rows in a single pass. Each thread has its own. The right operand's entries come in
/// runs of Width, each of which takes one slot.
template <class Value, Index Width>
class alignas(64) OnePassAccumulator {
 public:
  using Writer = RowStore<Value>::Writer;

  OnePassAccumulator(const Device& host, Index cols)
      : slots_(host, cols),
        met_(host, cols),
        sums_(host, std::size_t{cols} * most_alike),
        sorter_(host, cols) {}

  /// `row_of(k)` gives a row of the right operand, which has at most `longest` entries.
  template <bool Sorts, class RowOf>
  void compute(const Csr<Value>& left, RowOf row_of, Offset longest, RowRange rows, Writer& out) {
    const Offset* const starts = left.offsets.data();
    const Index* const all_inners = left.columns.data();
    for (Index row = rows.begin, alike = 1; row < rows.end; row += alike) {
      const std::span inners(all_inners + starts[row], starts[row + 1] - starts[row]);
      const auto is_like_first = [&](Index other) {
        return other < rows.end && !inners.empty() &&
               starts[other + 1] - starts[other] == inners.size() &&
               all_inners[starts[other]] == inners.front() &&
               std::equal(inners.begin(), inners.end(), all_inners + starts[other]);
      };
      for (alike = 1; alike < most_alike && is_like_first(row + alike);) ++alike;
      const Value* const scales = left.values.data() + starts[row];
      // An unsorted row is summed in its final place, if its bound wastes little of a block.
      constexpr Offset small_bound = 4096;
      if (const Offset bound = inners.size() * longest;
          !Sorts && Width == 1 && alike == 1 && bound <= small_bound) {
        const RowView<Value> room = out.room(static_cast<Index>(bound));
        out.add(row, sum<1>(inners, scales, row_of, room.columns, room.values).size);
      } else if (alike == 1) {
        sum_and_write<1, Sorts>(inners, scales, row_of, row, out);
      } else if (alike == 2) {
        sum_and_write<2, Sorts>(inners, scales, row_of, row, out);
      } else {
        sum_and_write<3, Sorts>(inners, scales, row_of, row, out);
      }
    }
  }

 private:
  /// Lists the first column of each run in `met`, and puts its Rows by Width sums in `sums`.
  template <Index Rows, class RowOf>
  [[gnu::always_inline]] ColumnSlots::Row sum(std::span<const Index> inners,
                                              const Value* left_values, RowOf row_of, Index* met,
                                              Value* sums) {
    ColumnSlots::Row slots = slots_.start();
    for (std::size_t e = 0; e < inners.size(); ++e) {
      Value scales[Rows];
      for (Index r = 0; r < Rows; ++r) scales[r] = left_values[r * inners.size() + e];
      const auto& right = row_of(inners[e]);
      const Index* const columns = right.columns;
      const Value* const values = right.values;
      for (std::size_t i = 0, size = right.size; i < size; i += Width) {
        const Index column = columns[i];
        Value terms[Rows * Width];
        for (Index k = 0; k < Rows * Width; ++k)
          terms[k] = scales[k / Width] * values[i + k % Width];
        slots.visit(
            column,
            [&](std::size_t slot) {
              met[slot] = column;
              for (Index k = 0; k < Rows * Width; ++k) sums[slot * Rows * Width + k] = 0 + terms[k];
            },
            [&](std::size_t slot) {
              for (Index k = 0; k < Rows * Width; ++k) sums[slot * Rows * Width + k] += terms[k];
            });
      }
    }
    slots_.finish(slots);
    return slots;
  }

  template <Index Rows, bool Sorts, class RowOf>
  void sum_and_write(std::span<const Index> inners, const Value* left_values, RowOf row_of,
                     Index first_row, Writer& out) {
    const Index* const met = met_.data();
    const Value* const sums = sums_.data();
    const ColumnSlots::Row slots =
        sum<Rows>(inners, left_values, row_of, met_.data(), sums_.data());
    const auto write = [&](auto slot_at) {
      for (Index r = 0; r < Rows; ++r) {
        const RowView<Value> row = out.room(slots.size * Width);
        for (std::size_t i = 0; i < slots.size; ++i) {
          const std::size_t slot = slot_at(i);
          for (Index k = 0; k < Width; ++k) {
            row.columns[i * Width + k] = met[slot] + k;
            row.values[i * Width + k] = sums[(slot * Rows + r) * Width + k];
          }
        }
        out.add(first_row + r, row.size);
      }
    };
    if constexpr (!Sorts) {
      write([](std::size_t i) { return i; });
    } else if (slots.size <= ShortSorter::most) {
      write([order = short_sorter_.order_of(met, slots.size)](std::size_t i) { return order[i]; });
    } else {
      sorted_.resize(slots.size);
      sorter_.sort({met, slots.size}, sorted_.data());
      write([&](std::size_t i) { return slots.marks[sorted_[i]] - slots.first; });
    }
  }

  ColumnSlots slots_;
  Buffer<Index> met_;
  Buffer<Value> sums_;
  std::vector<Index> sorted_;
  Bitmap sorter_;
  ShortSorter short_sorter_;
};

template <class Value>
struct ConstRow {
  const Index* columns;
  const Value* values;
  std::size_t size;
};

template <Index Width, class Value>
Csr<Value> galerkin(const Csr<Value>& r, const Csr<Value>& a, const Csr<Value>& p) {
  const Device& host = a.offsets.device();
  std::vector<std::optional<OnePassAccumulator<Value, Width>>> accumulators(host.threads());
  const Index longest_of_p =
      MagnitudeScanner(host).longest_row({p.offsets.data(), nullptr, p.rows});
  const auto multiply = [&](const Csr<Value>& left, auto row_of, auto sorts, RowStore<Value>& out) {
    // An entry stands for several products, so the chunks are smaller than for_each_chunk's.
    constexpr Offset entries_a_task = 1 << 12;
    const yoke::detail::Blocks blocks{left.rows, entries_a_task * left.rows / left.entries() + 6};
    yoke::detail::for_each_task(host, blocks.count(), [&](std::size_t block) {
      auto& own = accumulators[yoke::detail::worker()];
      if (!own) own.emplace(host, p.cols);
      own->template compute<decltype(sorts)::value>(
          left, row_of, longest_of_p,
          {static_cast<Index>(blocks.begin(block)), static_cast<Index>(blocks.end(block))},
          out.writer());
    });
  };
  RowStore<Value> coarse(host, r.rows);
  {
    const auto row_of_p = [starts = p.offsets.data(), columns = p.columns.data(),
                           values = p.values.data()](Index k) {
      return ConstRow<Value>{columns + starts[k], values + starts[k], starts[k + 1] - starts[k]};
    };
    RowStore<Value> ap(host, a.rows);
    multiply(a, row_of_p, std::false_type{}, ap);
    multiply(
        r, [rows = &ap[0]](Index k) -> const RowView<Value>& { return rows[k]; }, std::true_type{},
        coarse);
  }
  Csr<Value> result = coarse.to_csr(r.rows);
  result.cols = p.cols;
  return result;
}

}  // namespace
}  // namespace cpu

template <class Value>
std::optional<Csr<Value>> galerkin_on_cpu(const Csr<Value>& r, const Csr<Value>& a,
                                          const Csr<Value>& p) {
  const Device& host = a.offsets.device();
  if (p.cols > cpu::ColumnSlots::longest_row ||
      !cpu::suits_cells(host, p.cols, cpu::most_alike * sizeof(Value) + sizeof(Index),
                        a.entries() + p.entries())) {
    return std::nullopt;
  }
  return cpu::comes_in_runs(p) ? cpu::galerkin<cpu::run_length>(r, a, p)
                               : cpu::galerkin<1>(r, a, p);
}

template std::optional<Csr<double>> galerkin_on_cpu(const Csr<double>&, const Csr<double>&,
                                                    const Csr<double>&);
template std::optional<Csr<float>> galerkin_on_cpu(const Csr<float>&, const Csr<float>&,
                                                   const Csr<float>&);

}  // namespace yoke::spgemm::detail
