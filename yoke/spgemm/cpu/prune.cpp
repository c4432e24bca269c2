#include <algorithm>
#include <functional>

#include <yoke/spgemm/backend/prune.hpp>
#include <yoke/spgemm/cpu/rows.hpp>

namespace yoke::spgemm::detail {
namespace {

/// Sets a row's cut, and returns how many entries it leaves. `best` is scratch memory.
template <class Value, class EntryPriority = Pruning<Value>::EntryPriority>
Offset cut_row(const Device& host, RowsOut<Value> rows, Index i, Pruning<Value> rule,
               Buffer<EntryPriority>& best, Cut<Value>& cut) {
  const Offset begin = rows.offsets[i] - rows.offsets[0];
  const Offset end = rows.offsets[i + 1] - rows.offsets[0];
  Offset passing = 0;
  for (Offset e = begin; e < end; ++e) passing += rule.priority(rows, i, e) != 0 ? 1 : 0;
  cut = {0, 0};
  if (passing <= rule.keep_top) return passing;
  // A heap of the best so far, with the worst of them on top.
  cpu::reserve_scratch(best, host, rule.keep_top);
  const std::span<EntryPriority> heap = best.span();
  std::ranges::fill(heap, 0);
  for (Offset e = begin; e < end; ++e) {
    const EntryPriority priority = rule.priority(rows, i, e);
    if (priority <= heap.front()) continue;
    std::ranges::pop_heap(heap, std::greater{});
    heap.back() = priority;
    std::ranges::push_heap(heap, std::greater{});
  }
  cut = {heap.front(), static_cast<Index>(std::ranges::count(heap, heap.front()))};
  return rule.keep_top;
}

}  // namespace

template <class Value>
void cut_on_cpu(const Device& device, RowsOut<Value> rows, Pruning<Value> rule, Cut<Value>* cuts,
                Offset* lengths) {
  cpu::for_each_chunk(device, {0, rows.range.size()}, rows.offsets, [&](RowRange chunk) {
    Buffer<typename Pruning<Value>::EntryPriority> best;
    for (Index i = chunk.begin; i < chunk.end; ++i) {
      lengths[i] = cut_row(device, rows, i, rule, best, cuts[i]);
    }
  });
}

template <class Value>
void keep_on_cpu(const Device& device, RowsOut<Value> rows, Pruning<Value> rule,
                 const Cut<Value>* cuts, Csr<Value>& kept) {
  cpu::for_each_chunk(device, {0, rows.range.size()}, rows.offsets, [&](RowRange chunk) {
    for (Index i = chunk.begin; i < chunk.end; ++i) {
      Cut<Value> cut = cuts[i];
      Offset to = kept.offsets.data()[i];
      const Offset end = rows.offsets[i + 1] - rows.offsets[0];
      for (Offset from = rows.offsets[i] - rows.offsets[0]; from < end; ++from) {
        const auto priority = rule.priority(rows, i, from);
        if (priority < cut.priority || (priority == cut.priority && cut.ties == 0)) continue;
        if (priority == cut.priority) --cut.ties;
        kept.columns.data()[to] = rows.columns[from];
        kept.values.data()[to++] = rows.values[from];
      }
    }
  });
}

template void cut_on_cpu(const Device&, RowsOut<double>, Pruning<double>, Cut<double>*, Offset*);
template void cut_on_cpu(const Device&, RowsOut<float>, Pruning<float>, Cut<float>*, Offset*);
template void keep_on_cpu(const Device&, RowsOut<double>, Pruning<double>, const Cut<double>*,
                          Csr<double>&);
template void keep_on_cpu(const Device&, RowsOut<float>, Pruning<float>, const Cut<float>*,
                          Csr<float>&);

}  // namespace yoke::spgemm::detail
