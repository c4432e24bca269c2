#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include <yoke/spgemm/cpu/accumulator.hpp>
#include <yoke/spgemm/cpu/cells.hpp>
#include <yoke/spgemm/cpu/scatter_map.hpp>
#include <yoke/spgemm/cpu/symbolic.hpp>

namespace yoke::spgemm::detail::cpu {

/// The widest dense array that is worth clearing for so many products, still beats hashing in spite
/// of its cache misses, and leaves most of the memory free.
inline std::size_t widest_window(const Device& host, Offset products, std::size_t value_bytes) {
  constexpr std::size_t max_bytes = 16 << 20;
  const std::size_t bytes = std::min(max_bytes, host.memory().available() / (4 * host.threads()));
  return std::bit_floor(std::min<std::size_t>(bytes / value_bytes, 8 * products));
}

template <class Semiring, class Value = Semiring::Value>
void numeric(SymbolicPhase& any_symbolic, OperandValues<Value> operand_values, RowsOut<Value> out,
             bool /*deterministic*/) {
  auto& symbolic = dynamic_cast<CpuSymbolicPhase&>(any_symbolic);
  const Device& host = symbolic.host();
  const Offset* const work = symbolic.work(out.range);
  const std::size_t widest = widest_window(host, work[out.range.size()] - work[0], sizeof(Value));
  std::vector<Accumulator<Semiring>> accumulators;
  accumulators.reserve(host.threads());
  for (int thread = 0; thread < host.threads(); ++thread) {
    accumulators.emplace_back(host, symbolic.operands(), operand_values, widest);
  }
  for_each_chunk(host, out.range, work, [&](RowRange chunk) {
    ColumnFinder& finder = symbolic.finder();
    Accumulator<Semiring>& accumulator = accumulators[yoke::detail::worker()];
    for (Index row = chunk.begin; row < chunk.end; ++row) {
      const Offset* const bounds = out.offsets + (row - out.range.begin);
      if (bounds[0] == bounds[1]) continue;
      const Offset start = bounds[0] - out.offsets[0];
      if (finder.slots() != nullptr && bounds[1] - bounds[0] <= ShortSorter::most) {
        accumulator.compute_short(row, *finder.slots(), out.columns + start, out.values + start);
        continue;
      }
      finder.list(row, out.columns + start);
      accumulator.compute(row, {out.columns + start, bounds[1] - bounds[0]}, out.values + start);
    }
  });
}

template <class Semiring, class Value = Semiring::Value>
void numeric_reuse(const ReuseData& reuse, const OperandPatterns& operands,
                   OperandValues<Value> operand_values, CsrPattern c, Value* values,
                   bool /*deterministic*/) {
  const auto& map = dynamic_cast<const CpuScatterMap&>(reuse);
  const CsrPattern& a = operands.a;
  const CsrPattern& b = operands.b;
  for_each_chunk(map.host, {0, c.rows}, map.starts.data(), [&](RowRange rows) {
    const std::uint16_t* const slots = map.short_slots.data();
    if (slots == nullptr) {
      reuse_rows<Semiring, true>(map, map.long_slots.data(), rows, a, b, operand_values, c, values);
    } else if (map.has_mask) {
      reuse_rows<Semiring, true>(map, slots, rows, a, b, operand_values, c, values);
    } else {
      reuse_rows<Semiring, false>(map, slots, rows, a, b, operand_values, c, values);
    }
  });
}

template <class Semiring, class Value = Semiring::Value>
void sum_terms(const Device& host, TermListView terms, OperandValues<Value> operand_values,
               Value* values) {
  for_each_chunk(host, {0, terms.entries}, terms.starts, [=](RowRange entries) {
    for (Index entry = entries.begin; entry < entries.end; ++entry) {
      Value sum = Semiring::zero();
      for (Offset i = terms.starts[entry]; i < terms.starts[entry + 1]; ++i) {
        sum = Semiring::add(sum, Semiring::multiply(operand_values.a[terms.in_a[i]],
                                                    operand_values.b[terms.in_b[i]]));
      }
      values[entry] = sum;
    }
  });
}

template <class Semiring>
SemiringKernels<typename Semiring::Value> kernels() {
  if constexpr (is_real<typename Semiring::Value>) {
    return {numeric<Semiring>, numeric_reuse<Semiring>, sum_terms<Semiring>, accumulate<Semiring>,
            Cell<Semiring>::empty()};
  } else {
    return {numeric<Semiring>};
  }
}

}  // namespace yoke::spgemm::detail::cpu
