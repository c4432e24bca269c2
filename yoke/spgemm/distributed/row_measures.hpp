#pragma once

#include <limits>
#include <vector>

#include <yoke/spgemm/backend/interface.hpp>

/// The loops that measure rows of A, so that they can be divided, on the CPU or a GPU. Pointers and
/// buffers are in the memory of `device`, and vectors in the host's.
namespace yoke::spgemm::detail {

/// The weight of the rows of A before each, and after the last. A row weighs 1, plus its entries,
/// its scalar products, and its entries of the mask unless `mask_lengths` is null.
Buffer<Offset> weights_before(const Device& device, CsrPattern a, const Index* b_lengths,
                              const Index* mask_lengths);

/// For each bound, the first place whose value is at least that.
std::vector<Offset> lower_bounds(const Device& device, const Buffer<Offset>& ascending,
                                 const std::vector<Offset>& bounds);

inline constexpr RowRange no_columns{std::numeric_limits<Index>::max(), 0};

/// The rows that one thread takes in `column_spans`.
inline constexpr Index rows_per_span_step = 8;

/// For each block of some `rows` of A, the range from its least column to its greatest, or
/// `no_columns`. The blocks' length is a multiple of `rows_per_span_step`.
std::vector<RowRange> column_spans(const Device& device, CsrPattern a, RowRange rows,
                                   Index block_length);

}  // namespace yoke::spgemm::detail
