#pragma once

#include <memory>

#include <yoke/spgemm/backend/row_loop.hpp>

namespace yoke::spgemm::detail {

/// A plan's list of only those products that its mask keeps, so that neither its size nor the time
/// of an update depends on how many the mask rules out.
struct TermLists final : ReuseData {
  [[nodiscard]] TermListView terms() const {
    return {static_cast<Index>(starts.size() - 1), starts.data(), in_a.data(), in_b.data()};
  }

  Buffer<Offset> starts;
  Buffer<Index> in_a;
  Buffer<Index> in_b;
};

/// Lists the terms of `c`, which is the operands' masked product or their plain mask. Returns null
/// if a scatter map of all the `products` would be smaller, or if there is too little memory.
std::unique_ptr<TermLists> list_terms(const Device& device, const OperandPatterns& operands,
                                      CsrPattern c, Offset products);

/// Given the lists for every entry of a mask, takes out those that have no terms, and writes the
/// pattern that is left, which is the masked product's.
void drop_empty_lists(const Device& device, CsrPattern mask, TermLists& lists,
                      Buffer<Offset>& offsets, Buffer<Index>& columns);

/// The row loop of drop_empty_lists. Without `columns`, it only counts into `offsets`.
struct KeepListed {
  CsrPattern mask;
  const Offset* starts;
  Offset* offsets;
  Index* columns = nullptr;
  Offset* kept_starts = nullptr;

  template <class Lanes>
  YOKE_FN void operator()(Index row, Lanes lanes) const {
    const Offset end = mask.offsets[row + 1];
    Offset next = columns != nullptr ? offsets[row] : 0;
    for (Offset first = mask.offsets[row]; first < end; first += Lanes::size) {
      const Offset e = first + lanes.rank();
      const bool stays = e < end && starts[e] < starts[e + 1];
      const Votes staying = lanes.vote(stays);
      if (stays && columns != nullptr) {
        columns[next + staying.before] = mask.columns[e];
        kept_starts[next + staying.before] = starts[e];
      }
      next += staying.all;
    }
    if (columns == nullptr && lanes.rank() == 0) offsets[row] = next;
  }
};

/// For each entry of A, its products that land in C, in the order of their columns.
struct KeptProducts {
  Offset* starts;
  Index* in_c;  ///< If null, the products are only counted, into `starts`.
  Index* in_b;
};

namespace cpu {
void find_kept(const Device& host, const OperandPatterns& operands, CsrPattern c,
               KeptProducts kept);
}
void find_kept_on_cuda(const Device& device, const OperandPatterns& operands, CsrPattern c,
                       KeptProducts kept);

}  // namespace yoke::spgemm::detail
