// Entries become keys, with the row above the column, for a stable radix sort. Keys for all of them
// at once would take four times the memory of the result. So the rows are cut into batches, and
// each batch picks its own entries from the whole list, which costs little beside sorting them.

#include <algorithm>
#include <bit>
#include <limits>
#include <vector>

#include <yoke/core/detail/batch_sort.hpp>
#include <yoke/core/detail/hash.hpp>
#include <yoke/core/detail/selection.hpp>

namespace yoke::detail {
namespace batch_sort {

/// The listed entries. If they are mirrored, slot 2i is entry i and slot 2i + 1 is its image.
struct Slots {
  const Index* row_of;
  const Index* column_of;
  const double* values;
  Offset size;
  unsigned mirror;

  [[nodiscard]] YOKE_FN Index row(Offset slot) const {
    return ((slot & mirror) != 0 ? column_of : row_of)[slot >> mirror];
  }
  [[nodiscard]] YOKE_FN Index column(Offset slot) const {
    return ((slot & mirror) != 0 ? row_of : column_of)[slot >> mirror];
  }
};

struct Batch {
  Index first_row;
  Index end_row;
  int column_bits;
  Buffer<std::uint64_t> keys;
  Buffer<double> values;
};

inline Offset batch_size(const Slots& slots, bool gives_values, const Device& device) {
  constexpr Offset few = Offset{1} << 21;
  if (slots.size <= few / 32) return few;
  const Offset sorting_bytes = slots.values != nullptr ? 32 : 16;
  const Offset result_bytes = slots.size * (gives_values ? 12 : 4);
  // Batches are only about equal, and each also needs a Selection of all the slots.
  const Offset room = std::max(device.memory().available(), slots.size / 4) - slots.size / 4;
  const Offset wanted = std::max(result_bytes / 2 / sorting_bytes, few);
  return std::max(std::min(wanted, room / 2 / sorting_bytes), slots.size / 512 + 1);
}

/// The first row of each batch, and then the number of rows. They come from a sample of the slots.
template <class Loops>
std::vector<Index> cut_rows(const Loops& loops, Slots slots, Index rows, Offset size) {
  constexpr Offset draws_per_batch = 1024;
  const Offset batches = (slots.size + size - 1) / size;
  std::vector<Index> cuts{0};
  if (batches > 1) {
    Buffer<std::uint64_t> sample(loops.device(), batches * draws_per_batch);
    std::uint64_t* const drawn = sample.data();
    loops.for_each(Indices{sample.size()},
                   [=] YOKE_FN(Offset i) { drawn[i] = slots.row(mix(i, 0) % slots.size); });
    sort_keys(sample, static_cast<int>(std::bit_width(rows)));
    const std::vector<std::uint64_t> sorted = sample.to_vector();
    for (Offset batch = 1; batch < batches; ++batch) {
      const auto row = static_cast<Index>(sorted[batch * draws_per_batch]);
      if (row > cuts.back()) cuts.push_back(row);
    }
  }
  cuts.push_back(rows);
  return cuts;
}

/// Lists the entries of the batch's rows, in the order of their slots.
template <class Loops>
void pick(const Loops& loops, Slots slots, Batch& batch) {
  const Index first = batch.first_row;
  const Index rows = batch.end_row - first;
  const int shift = batch.column_bits;
  const Selection own = select_where(loops, slots.size, [=] YOKE_FN(Offset slot) {
    const Index row = slots.row(slot);
    const bool is_image_of_loop = (slot & slots.mirror) != 0 && row == slots.column(slot);
    return row - first < rows && !is_image_of_loop;
  });
  batch.keys = Buffer<std::uint64_t>(loops.device(), own.count);
  batch.values = Buffer<double>(loops.device(), slots.values != nullptr ? own.count : 0);
  std::uint64_t* const keys = batch.keys.data();
  double* const values = batch.values.data();
  for_each_member(loops, own, [=] YOKE_FN(Offset slot, Offset place) {
    keys[place] = std::uint64_t{slots.row(slot) - first} << shift | slots.column(slot);
    if (values != nullptr) values[place] = slots.values[slot >> slots.mirror];
  });
}

YOKE_FN inline double merged(const double* values, Offset begin, Offset end, Repeats repeats) {
  if (values == nullptr) return static_cast<double>(end - begin);
  double result = values[begin];
  for (Offset i = begin + 1; i < end; ++i) {
    if (repeats == Repeats::sum) {
      result += values[i];
    } else if (repeats == Repeats::min ? values[i] < result : values[i] > result) {
      result = values[i];
    }
  }
  return result;
}

/// Merges a sorted batch's repeats, and puts it after the `done` entries of the matrix. Returns how
/// many that added.
template <class Loops>
Offset append(const Loops& loops, const Batch& batch, Repeats repeats, Offset done,
              Csr<double>& matrix) {
  const std::uint64_t* const keys = batch.keys.data();
  const double* const listed = batch.values.data();
  const Offset count = batch.keys.size();
  const int shift = batch.column_bits;
  // One more member ends the last run.
  const Selection runs = select_where(loops, count + 1, [=] YOKE_FN(Offset i) {
    return i == 0 || i == count || keys[i] != keys[i - 1];
  });
  const Ranks starts = runs.ranks();
  Index* const columns = matrix.columns.data();
  double* const values = matrix.values.data();
  loops.for_each(Indices{count}, [=] YOKE_FN(Offset i) {
    if (!starts.has(i)) return;
    const Offset place = done + starts.rank(i);
    columns[place] = static_cast<Index>(keys[i] & ((std::uint64_t{1} << shift) - 1));
    if (values != nullptr) values[place] = merged(listed, i, starts.next(i + 1), repeats);
  });
  Offset* const offsets = matrix.offsets.data() + batch.first_row;
  loops.for_each(Indices{Offset{batch.end_row} - batch.first_row + 1}, [=] YOKE_FN(Offset row) {
    offsets[row] = done + starts.rank(first_at_least(keys, 0, count, row << shift));
  });
  return runs.count - 1;
}

template <class T>
void shrink(Buffer<T>& buffer, Offset size) {
  if (buffer.empty()) return;
  const bool is_wasteful = size < buffer.size() - buffer.size() / 8;
  buffer.resize(size);
  if (is_wasteful && size * sizeof(T) <= buffer.device().memory().available() / 2) {
    buffer = buffer.copy_to(buffer.device());
  }
}

template <class Loops>
Csr<double> sort(const Loops& loops, const Coo& entries, const BatchSortOptions& options) {
  const Device& device = loops.device();
  const auto [repeats, mirror] = options.compress;
  const bool has_values = !entries.values.empty() && repeats != Repeats::count;
  const bool gives_values = has_values || repeats == Repeats::sum || repeats == Repeats::count;
  const Slots slots{entries.row_of.data(), entries.column_of.data(),
                    has_values ? entries.values.data() : nullptr,
                    entries.row_of.size() * (mirror ? 2 : 1), mirror ? 1U : 0U};
  Csr<double> matrix{entries.rows, entries.cols, Buffer<Offset>(device, Offset{entries.rows} + 1),
                     Buffer<Index>(device, slots.size),
                     Buffer<double>(device, gives_values ? slots.size : 0)};
  const std::vector<Index> cuts = cut_rows(
      loops, slots, entries.rows,
      options.batch_entries > 0 ? options.batch_entries : batch_size(slots, gives_values, device));
  const auto column_bits = static_cast<int>(std::bit_width(std::max(entries.cols, 1U) - 1));
  Offset picked = 0;
  Offset done = 0;
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
    Batch batch{cuts[i], cuts[i + 1], column_bits, {}, {}};
    pick(loops, slots, batch);
    const Index last_row = std::max(batch.end_row - batch.first_row, 1U) - 1;
    const int end_bit = column_bits + static_cast<int>(std::bit_width(last_row));
    const int first_bit = options.columns_ascend ? column_bits : 0;
    if (has_values) {
      sort_pairs(batch.keys, batch.values, end_bit, first_bit);
    } else {
      sort_keys(batch.keys, end_bit, first_bit);
    }
    picked += batch.keys.size();
    done += append(loops, batch, repeats, done, matrix);
  }
  if (!has_values && repeats == Repeats::sum && done == picked) matrix.values = {device, 0};
  shrink(matrix.columns, done);
  shrink(matrix.values, done);
  return matrix;
}

template <class Loops>
Offset first_outside(const Loops& loops, const Coo& entries) {
  const Index* const row_of = entries.row_of.data();
  const Index* const column_of = entries.column_of.data();
  const Index rows = entries.rows;
  const Index cols = entries.cols;
  const auto note = [=] YOKE_FN(First & first, Offset i) {
    if (row_of[i] >= rows || column_of[i] >= cols) first.merge({i});
  };
  return loops.template reduce<First>(Indices{entries.row_of.size()}, note).place;
}

template <class Loops>
Buffer<Index> entry_rows(const Loops& loops, const Csr<double>& matrix) {
  Buffer<Index> row_of(loops.device(), matrix.entries());
  Index* const rows = row_of.data();
  loops.for_each(entries_in(matrix), [=] YOKE_FN(Index row, Offset entry) { rows[entry] = row; });
  return row_of;
}

YOKE_GPU_INSTANCE Csr<double> sort(const GpuLoops&, const Coo&, const BatchSortOptions&);
YOKE_GPU_INSTANCE Offset first_outside(const GpuLoops&, const Coo&);
YOKE_GPU_INSTANCE Buffer<Index> entry_rows(const GpuLoops&, const Csr<double>&);

}  // namespace batch_sort

#ifndef __CUDACC__
Csr<double> sort_in_batches(const Coo& entries, const Device& device,
                            const BatchSortOptions& options) {
  return with_loops(device,
                    [&](const auto& loops) { return batch_sort::sort(loops, entries, options); });
}

std::optional<Offset> first_outside(const Coo& entries, const Device& device) {
  const Offset place = with_loops(
      device, [&](const auto& loops) { return batch_sort::first_outside(loops, entries); });
  return place == First::none ? std::nullopt : std::optional(place);
}

Buffer<Index> entry_rows(const Csr<double>& matrix) {
  return with_loops(matrix.offsets.device(),
                    [&](const auto& loops) { return batch_sort::entry_rows(loops, matrix); });
}
#endif

}  // namespace yoke::detail
