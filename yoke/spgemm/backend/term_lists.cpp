#include <algorithm>
#include <utility>

#include <yoke/spgemm/backend/term_lists.hpp>
#include <yoke/spgemm/backend/transpose.hpp>

namespace yoke::spgemm::detail {
namespace {

void find_kept(const Device& device, const OperandPatterns& operands, CsrPattern c,
               KeptProducts kept) {
#if YOKE_HAS_CUDA
  if (device.is_cuda()) return find_kept_on_cuda(device, operands, c, kept);
#endif
  cpu::find_kept(device, operands, c, kept);
}

}  // namespace

std::unique_ptr<TermLists> list_terms(const Device& device, const OperandPatterns& operands,
                                      CsrPattern c, Offset products) try {
  constexpr Offset bytes_per_slot = 2;
  const Offset a_entries = operands.a.entries;
  if (std::max({a_entries, operands.b.entries, c.entries}) > max_dimension) return nullptr;
  const Offset room = std::min<Offset>(device.memory().available() / 2, products * bytes_per_slot);

  Buffer<Offset> starts(device, a_entries + 1, 0);
  find_kept(device, operands, c, {starts.data(), nullptr, nullptr});
  device.backend().exclusive_sum(starts.data(), starts.size());
  const Offset count = starts.get(a_entries);
  if (count * 2 * sizeof(Index) + c.entries * sizeof(Offset) > room) return nullptr;
  Buffer<Index> in_c(device, count);
  Buffer<Index> in_b(device, count);
  find_kept(device, operands, c, {starts.data(), in_c.data(), in_b.data()});

  // The products are a matrix with a row for each entry of A and a column for each entry of C.
  Transposed by_entry =
      transpose_pattern(device, {starts.data(), in_c.data(), static_cast<Index>(a_entries),
                                 static_cast<Index>(c.entries), count});
  auto lists = std::make_unique<TermLists>();
  lists->starts = std::move(by_entry.offsets);
  lists->in_a = std::move(by_entry.columns);
  lists->in_b = std::move(in_c);
  gather(by_entry.origins, in_b.data(), lists->in_b.data());
  return lists;
} catch (const OutOfMemory&) {
  return nullptr;
}

void drop_empty_lists(const Device& device, CsrPattern mask, TermLists& lists,
                      Buffer<Offset>& offsets, Buffer<Index>& columns) {
  const Offset* const starts = lists.starts.data();
  offsets = offsets_by(device, mask.rows,
                       [&](Offset* lengths) { return KeepListed{mask, starts, lengths}; });
  columns = Buffer<Index>(device, offsets.get(mask.rows));
  Buffer<Offset> kept(device, columns.size() + 1, lists.in_a.size());
  if (!columns.empty()) {
    for_each_row(device, mask.rows,
                 KeepListed{mask, starts, offsets.data(), columns.data(), kept.data()});
  }
  lists.starts = std::move(kept);
}

}  // namespace yoke::spgemm::detail
