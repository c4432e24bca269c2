#include <utility>

#include <yoke/core/detail/loops.hpp>
#include <yoke/spgemm/distributed/packing.hpp>
#include <yoke/spgemm/distributed/part.hpp>

namespace yoke::spgemm::detail {
namespace {

template <class T>
Buffer<T> copy_run(const Buffer<T>& from, Offset first, Offset count, const Device& target) {
  if (from.empty()) return {target, 0};
  // NOLINTNEXTLINE(*-const-cast): it is only read.
  return Buffer<T>::borrow(from.device(), const_cast<T*>(from.data()) + first, count)
      .copy_to(target);
}

/// Copies a buffer to `to`, which is in the memory of `target`. Either may be the other's host.
template <class T>
void copy_into(T* to, const Device& target, const Buffer<T>& from) {
  if (from.empty()) return;
  const Device& mover = target.is_cuda() ? target : from.device();
  mover.backend().copy(to, from.data(), from.size() * sizeof(T));
}

}  // namespace

template <class Value>
Csr<Value> copy_rows(const Csr<Value>& matrix, const Buffer<Offset>& offsets, RowRange rows,
                     const Device& target) {
  const Offset first = offsets.get(rows.begin);
  const Offset count = offsets.get(rows.end) - first;
  Buffer<Offset> starts = copy_run(offsets, rows.begin, Offset{rows.size()} + 1, target);
  add_to_each<Offset>(target, {starts.data(), starts.size()}, 0 - first, starts.data());
  return {rows.size(),
          matrix.cols,
          std::move(starts),
          copy_run(matrix.columns, first, count, target),
          copy_run(matrix.values, first, count, target),
          matrix.integers};
}

template <class Value>
Csr<Value> stacked(std::vector<Csr<Value>> pieces, Index cols, const Device& device) {
  if (pieces.size() == 1) return std::move(pieces[0]);
  Index rows = 0;
  Offset entries = 0;
  for (const Csr<Value>& piece : pieces) {
    rows += piece.rows;
    entries += piece.entries();
  }
  const std::size_t bytes = rows * sizeof(Offset) + entries * (sizeof(Index) + sizeof(Value));
  const Device where = bytes <= device.memory().available() / 2 ? device : device.host();
  Csr<Value> whole{rows, cols, {where, Offset{rows} + 1, 0}, {where, entries}, {where, entries}};
  Offset* offsets = whole.offsets.data();
  Offset start = 0;
  for (Csr<Value>& held : pieces) {
    const Csr<Value> piece = std::move(held);
    copy_into(offsets, where, piece.offsets);
    add_to_each<Offset>(where, {offsets, piece.offsets.size()}, start, offsets);
    copy_into(whole.columns.data() + start, where, piece.columns);
    copy_into(whole.values.data() + start, where, piece.values);
    offsets += piece.rows;
    start += piece.entries();
  }
  return whole;
}

template <class Value>
MatrixPart<Value>::MatrixPart(RowBlock<Value> rows, const Device& where, Communicator& link)
    : device(where), block(std::move(rows)), own(rows_of(link.rank())) {
  struct PartTotals {
    Offset entries;
    Offset values;
    Offset integers;
  };
  Csr<Value>& held = block.rows;
  yoke::detail::bring_to(device, held.offsets, held.columns, held.values);
  const auto sizes = link.all_gather(PartTotals{held.entries(), held.values.size(), held.integers});
  for (int rank = 0; const PartTotals size : sizes) {
    all_entries += size.entries;
    largest_part = std::max(largest_part, size.entries + rows_of(rank++).size());
    has_values = has_values || size.values > 0;
    integers = integers || size.integers != 0;
  }
}

template <class Value>
std::vector<RowRange> MatrixPart<Value>::rows_by_part() const {
  std::vector<RowRange> ranges(block.starts.size() - 1);
  for (int rank = 0; RowRange& range : ranges) range = rows_of(rank++);
  return ranges;
}

template struct MatrixPart<double>;
template struct MatrixPart<float>;
template Csr<double> copy_rows(const Csr<double>&, const Buffer<Offset>&, RowRange, const Device&);
template Csr<float> copy_rows(const Csr<float>&, const Buffer<Offset>&, RowRange, const Device&);
template Csr<float> stacked(std::vector<Csr<float>>, Index, const Device&);

}  // namespace yoke::spgemm::detail
