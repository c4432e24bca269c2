#pragma once

#include <span>
#include <vector>

#include <yoke/core/csr.hpp>
#include <yoke/core/detail/selection.hpp>

/// The loops that select, pack and renumber rows, on the CPU or a GPU. Pointers, spans and buffers
/// are in the memory of `device`, and vectors in the host's. A GPU may only have queued the work.
namespace yoke::spgemm::detail {

using yoke::detail::Selection;

/// Room for many threads to fill. On the CPU its pages are touched by all threads now, and not by
/// the one that receives a message in it.
template <class T>
Buffer<T> room_to_fill(const Device& device, std::size_t size) {
  return device.is_cuda() ? Buffer<T>(device, size) : yoke::detail::touched_buffer<T>(device, size);
}

/// Sets `to[i]` to `from[i] + amount`, which wraps, so it can subtract too. They may be one array.
template <class T>
void add_to_each(const Device& device, std::span<const T> from, T amount, T* to);

/// The values at some places.
std::vector<Offset> values_at(const Device& device, const Offset* values,
                              const std::vector<Offset>& places);

Buffer<Index> row_lengths(const Device& device, const Offset* offsets, Index rows);

/// The offsets of a matrix whose row i has the length `lengths[listed[i]]`, or `lengths[i]` if
/// `listed` is null.
Buffer<Offset> offsets_from_lengths(const Device& device, const Index* lengths, const Index* listed,
                                    Offset rows);

/// The rows of B that two runs of A's entries name.
Selection rows_named(const Device& device, Index all_rows, std::span<const Index> some,
                     std::span<const Index> more);

/// Ascending.
Buffer<Index> list_of(const Selection& rows);

/// The place of each column among `rows`. That keeps their order, so a row of A stays sorted, and
/// its products are added in the same order as on one device.
Buffer<Index> places_among(const Selection& rows, std::span<const Index> columns);

/// Where a list of rows passes some row of the whole matrix.
struct ListCut {
  Offset entries;    ///< Of the listed rows before it.
  Index rows;        ///< How many those are.
  Index row_before;  ///< The last of them, if there is any.
  Index row_after;   ///< The next listed row, if there is any.
};

/// A cut at each of `starts`. `list` is that of `rows`, and `offsets` are those of its rows packed.
std::vector<ListCut> cuts_at(const Selection& rows, const Index* list, const Offset* offsets,
                             const std::vector<Index>& starts);

/// Where `pack_rows` writes.
template <class Value>
struct PackedEntries {
  Index* columns;
  Value* values;  ///< Null for a pattern.
  Offset count;
};

/// Copies the listed rows of a matrix side by side, and returns their offsets there. The list calls
/// the matrix's row 0 `first`, and may have repeats.
template <class Value>
Buffer<Offset> pack_rows(const Device& device, const Csr<Value>& matrix, Index first,
                         std::span<const Index> listed, PackedEntries<Value> to);

/// For `stack`, which is `layers` matrices of one shape above each other, the matrix whose row i is
/// their rows i end to end.
template <class Value>
Csr<Value> join_layers(const Device& device, const Csr<Value>& stack, Index layers);

}  // namespace yoke::spgemm::detail
