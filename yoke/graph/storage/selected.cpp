#include <algorithm>
#include <bit>
#include <string>
#include <utility>

#include <yoke/core/detail/selection.hpp>
#include <yoke/graph/storage/selected.hpp>

namespace yoke::graph::detail {
namespace selected {

using yoke::detail::Entries;
using yoke::detail::First;
using yoke::detail::GpuLoops;
using yoke::detail::Indices;
using yoke::detail::Ranks;
using yoke::detail::Selection;

/// A group's size above its inverted label, so that the smallest label wins a tie.
struct LargestGroup {
  std::uint64_t word = 0;

  YOKE_FN void merge(const LargestGroup& other) { word = std::max(word, other.word); }
};

/// Some rows of a matrix, as if they stood together.
struct Rows {
  Entries entries;
  const Offset* old_offsets;
  const Vertex* old_rows;  ///< Null if they are all the rows.

  [[nodiscard]] YOKE_FN Offset old_entry(Index row, Offset entry) const {
    return old_rows == nullptr ? entry : old_offsets[old_rows[row]] + entry - entries.offsets[row];
  }
};

template <class Loops>
Selection set_of(const Loops& loops, const Buffer<Vertex>& listed, Vertex count) {
  Buffer<std::uint64_t> bitmap = yoke::detail::empty_bitmap(loops.device(), count);
  std::uint64_t* const words = bitmap.data();
  const Vertex* const vertices = listed.data();
  const auto add = [=] YOKE_FN(First & outside, Offset i) {
    if (vertices[i] >= count) return outside.merge({i});
    yoke::detail::include(words, vertices[i]);
  };
  const Offset outside = loops.template reduce<First>(Indices{listed.size()}, add).place;
  if (outside == First::none) return selection_of(loops, std::move(bitmap));
  throw InputError("there is no vertex " + std::to_string(listed.get(outside)) +
                   ": the graph has " + std::to_string(count) + ", from 0");
}

template <class Loops>
Selection flagged(const Loops& loops, const Buffer<std::uint8_t>& flags) {
  const std::uint8_t* const is_set = flags.data();
  return select_where(loops, flags.size(), [=] YOKE_FN(Offset i) { return is_set[i] != 0; });
}

template <class Loops>
Buffer<Vertex> distinct_vertices(const Loops& loops, const Buffer<Vertex>& listed, Vertex count) {
  return members_of(loops, set_of(loops, listed, count));
}

template <class Loops>
Buffer<Vertex> flagged_vertices(const Loops& loops, const Buffer<std::uint8_t>& flags) {
  return members_of(loops, flagged(loops, flags));
}

/// Sorting counts the labels, as nearly all atomic additions would be to the one largest count.
template <class Loops>
Buffer<Vertex> largest_group(const Loops& loops, const Buffer<Vertex>& all) {
  const Offset count = all.size();
  const Vertex* const labels = all.data();
  Buffer<std::uint64_t> keys(loops.device(), count);
  std::uint64_t* const unsorted = keys.data();
  loops.for_each(Indices{count}, [=] YOKE_FN(Offset v) { unsorted[v] = labels[v]; });
  sort_keys(keys, static_cast<int>(std::bit_width(count)));
  const std::uint64_t* const sorted = keys.data();
  const auto measure = [=] YOKE_FN(LargestGroup & largest, Offset i) {
    if (i > 0 && sorted[i - 1] == sorted[i]) return;
    const Offset size = yoke::detail::first_at_least(sorted, i, count, sorted[i] + 1) - i;
    largest.merge({size << 32 | ~static_cast<Vertex>(sorted[i])});
  };
  const Vertex label =
      ~static_cast<Vertex>(loops.template reduce<LargestGroup>(Indices{count}, measure).word);
  return members_of(
      loops, select_where(loops, count, [=] YOKE_FN(Offset v) { return labels[v] == label; }));
}

/// The flagged entries of some rows. Unless those are all the rows, a column becomes its `rank`.
template <class Loops>
Csr<double> keep_entries(const Loops& loops, const Csr<double>& arcs, Rows rows,
                         const Buffer<std::uint8_t>& flags, Ranks ranks) {
  const Device& device = loops.device();
  const Selection selection = flagged(loops, flags);
  const Index size = rows.entries.rows;
  Csr<double> matrix{size, size, Buffer<Offset>(device, Offset{size} + 1),
                     Buffer<Index>(device, selection.count),
                     Buffer<double>(device, arcs.values.empty() ? 0 : selection.count)};
  const Ranks kept = selection.ranks();
  Offset* const offsets = matrix.offsets.data();
  loops.for_each(Indices{matrix.offsets.size()},
                 [=] YOKE_FN(Offset row) { offsets[row] = kept.rank(rows.entries.offsets[row]); });
  Index* const columns = matrix.columns.data();
  double* const values = matrix.values.data();
  const Index* const old_columns = arcs.columns.data();
  const double* const old_values = arcs.values.data();
  loops.for_each(rows.entries, [=] YOKE_FN(Index row, Offset entry) {
    if (!kept.has(entry)) return;
    const Offset from = rows.old_entry(row, entry);
    const Offset place = kept.rank(entry);
    const Index column = old_columns[from];
    columns[place] = rows.old_rows == nullptr ? column : static_cast<Index>(ranks.rank(column));
    if (values != nullptr) values[place] = old_values[from];
  });
  return matrix;
}

template <class Loops>
Csr<double> induced_matrix(const Loops& loops, const Csr<double>& arcs,
                           const Buffer<Vertex>& vertices) {
  const auto size = static_cast<Index>(vertices.size());
  const Vertex* const old_rows = vertices.data();
  const Offset* const old_offsets = arcs.offsets.data();
  Buffer<Offset> offsets(loops.device(), Offset{size} + 1);
  Offset* const degrees = offsets.data();
  loops.for_each(Indices{offsets.size()}, [=] YOKE_FN(Offset row) {
    degrees[row] = row == size ? 0 : old_offsets[old_rows[row] + 1] - old_offsets[old_rows[row]];
  });
  const Rows rows{{degrees, size, exclusive_sum(offsets)}, old_offsets, old_rows};

  const Selection set = set_of(loops, vertices, arcs.rows);
  const Ranks members = set.ranks();
  Buffer<std::uint8_t> flags(loops.device(), rows.entries.size);
  std::uint8_t* const is_kept = flags.data();
  const Index* const columns = arcs.columns.data();
  loops.for_each(rows.entries, [=] YOKE_FN(Index row, Offset entry) {
    is_kept[entry] = members.has(columns[rows.old_entry(row, entry)]) ? 1 : 0;
  });
  return keep_entries(loops, arcs, rows, flags, members);
}

template <class Loops>
Csr<double> flagged_entries(const Loops& loops, const Csr<double>& arcs,
                            const Buffer<std::uint8_t>& flags) {
  return keep_entries(loops, arcs, {yoke::detail::entries_in(arcs), nullptr, nullptr}, flags, {});
}

template <class Loops>
Csr<double> upper_triangle(const Loops& loops, const Csr<double>& arcs) {
  Buffer<std::uint8_t> flags(loops.device(), arcs.entries());
  std::uint8_t* const is_kept = flags.data();
  const Index* const columns = arcs.columns.data();
  loops.for_each(yoke::detail::entries_in(arcs), [=] YOKE_FN(Index row, Offset entry) {
    is_kept[entry] = row <= columns[entry] ? 1 : 0;
  });
  return flagged_entries(loops, arcs, flags);
}

YOKE_GPU_INSTANCE Buffer<Vertex> distinct_vertices(const GpuLoops&, const Buffer<Vertex>&, Vertex);
YOKE_GPU_INSTANCE Buffer<Vertex> flagged_vertices(const GpuLoops&, const Buffer<std::uint8_t>&);
YOKE_GPU_INSTANCE Buffer<Vertex> largest_group(const GpuLoops&, const Buffer<Vertex>&);
YOKE_GPU_INSTANCE Csr<double> induced_matrix(const GpuLoops&, const Csr<double>&,
                                             const Buffer<Vertex>&);
YOKE_GPU_INSTANCE Csr<double> flagged_entries(const GpuLoops&, const Csr<double>&,
                                              const Buffer<std::uint8_t>&);
YOKE_GPU_INSTANCE Csr<double> upper_triangle(const GpuLoops&, const Csr<double>&);

}  // namespace selected

#ifndef __CUDACC__
using yoke::detail::with_loops;

Buffer<Vertex> distinct_vertices(const Buffer<Vertex>& listed, Vertex count, const Device& device) {
  return with_loops(
      device, [&](const auto& loops) { return selected::distinct_vertices(loops, listed, count); });
}

Buffer<Vertex> flagged_vertices(const Buffer<std::uint8_t>& flags, const Device& device) {
  return with_loops(device,
                    [&](const auto& loops) { return selected::flagged_vertices(loops, flags); });
}

Buffer<Vertex> largest_group(const Buffer<Vertex>& labels, const Device& device) {
  return with_loops(device,
                    [&](const auto& loops) { return selected::largest_group(loops, labels); });
}

Csr<double> induced_matrix(const Csr<double>& arcs, const Buffer<Vertex>& vertices) {
  return with_loops(arcs.offsets.device(), [&](const auto& loops) {
    return selected::induced_matrix(loops, arcs, vertices);
  });
}

Csr<double> flagged_entries(const Csr<double>& arcs, const Buffer<std::uint8_t>& flags) {
  return with_loops(arcs.offsets.device(), [&](const auto& loops) {
    return selected::flagged_entries(loops, arcs, flags);
  });
}

Csr<double> upper_triangle(const Csr<double>& arcs) {
  return with_loops(arcs.offsets.device(),
                    [&](const auto& loops) { return selected::upper_triangle(loops, arcs); });
}
#endif

}  // namespace yoke::graph::detail
