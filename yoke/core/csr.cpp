#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include <yoke/core/csr.hpp>
#include <yoke/core/detail/batch_sort.hpp>
#include <yoke/core/detail/csr_check.hpp>
#include <yoke/core/detail/integers.hpp>
#include <yoke/core/detail/loops.hpp>
#include <yoke/core/detail/row_sort.hpp>
#include <yoke/core/detail/tasks.hpp>

namespace yoke {
namespace {

using detail::for_each_index;
using detail::sum_over;
using detail::touched_buffer;

void check_shape(Index rows, Index cols, std::size_t entries, std::size_t values) {
  if (std::max(rows, cols) > max_dimension) {
    throw InputError(fmt::format("a matrix can have at most {} rows and columns", max_dimension));
  }
  if (values != 0 && values != entries) {
    throw InputError(fmt::format("a matrix has {} entries but {} values", entries, values));
  }
}

[[noreturn]] void refuse_entry(const Coo& entries, std::size_t i) {
  throw InputError(fmt::format("entry ({}, {}) is outside a matrix of {} by {}",
                               entries.row_of.get(i), entries.column_of.get(i), entries.rows,
                               entries.cols));
}

/// Throws if an entry is out of range, and says whether the entries strictly ascend.
bool check_entries(const Coo& entries, const Device& host) {
  const Index* const row_of = entries.row_of.data();
  const Index* const column_of = entries.column_of.data();
  const auto position = [=](std::size_t i) { return Offset{row_of[i]} << 32 | column_of[i]; };
  const Offset descents = sum_over(host, entries.row_of.size(), [=, &entries](std::size_t i) {
    if (row_of[i] >= entries.rows || column_of[i] >= entries.cols) refuse_entry(entries, i);
    return i > 0 && position(i - 1) >= position(i);
  });
  return descents == 0;
}

/// Entries that are in order already keep their arrays, and need only offsets.
Csr<double> adopt_sorted(Coo entries, const Device& host) {
  const std::span<const Index> row_of = entries.row_of.span();
  Buffer<Offset> offsets(host, std::size_t{entries.rows} + 1);
  Offset* const starts = offsets.data();
  for_each_index(host, row_of.size() + 1, [=, rows = entries.rows](std::size_t i) {
    const std::size_t first = i == 0 ? 0 : std::size_t{row_of[i - 1]} + 1;
    const std::size_t last = i == row_of.size() ? rows : row_of[i];
    for (std::size_t row = first; row <= last; ++row) starts[row] = i;
  });
  Csr<double> matrix{entries.rows, entries.cols, std::move(offsets), std::move(entries.column_of),
                     std::move(entries.values)};
  return std::move(matrix).move_to(host);
}

/// The offsets that sorted rows will have once their repeats are merged.
Buffer<Offset> distinct_offsets(const Csr<double>& sorted, const Device& host) {
  Buffer<Offset> offsets(host, sorted.offsets.size(), 0);
  const Offset* const starts = sorted.offsets.data();
  const Index* const columns = sorted.columns.data();
  for_each_index(host, sorted.rows, [=, sizes = offsets.data()](std::size_t row) {
    Offset size = starts[row + 1] - starts[row];
    for (Offset i = starts[row] + 1; i < starts[row + 1]; ++i) {
      size -= columns[i] == columns[i - 1] ? 1 : 0;
    }
    sizes[row] = size;
  });
  host.backend().exclusive_sum(offsets.data(), offsets.size());
  return offsets;
}

double merged_value(const double* values, Offset begin, Offset end, Repeats repeats) {
  if (values == nullptr || repeats == Repeats::count) return static_cast<double>(end - begin);
  if (repeats == Repeats::min) return *std::min_element(values + begin, values + end);
  if (repeats == Repeats::max) return *std::max_element(values + begin, values + end);
  return std::accumulate(values + begin + 1, values + end, values[begin]);
}

Csr<double> merge_repeats(Csr<double> sorted, Repeats repeats, const Device& host) {
  Buffer<Offset> offsets = distinct_offsets(sorted, host);
  const Offset distinct = offsets.get(sorted.rows);
  if (distinct == sorted.entries()) return sorted;

  const bool has_values =
      !sorted.values.empty() || repeats == Repeats::sum || repeats == Repeats::count;
  Csr<double> merged{sorted.rows, sorted.cols, std::move(offsets),
                     touched_buffer<Index>(host, distinct),
                     touched_buffer<double>(host, has_values ? distinct : 0)};
  const Offset* const starts = sorted.offsets.data();
  const Index* const columns = sorted.columns.data();
  for_each_index(host, sorted.rows, [&](std::size_t row) {
    Offset place = merged.offsets.data()[row];
    for (Offset begin = starts[row], end = begin; begin < starts[row + 1]; begin = end, ++place) {
      while (end < starts[row + 1] && columns[end] == columns[begin]) ++end;
      merged.columns.data()[place] = columns[begin];
      if (has_values) {
        merged.values.data()[place] = merged_value(sorted.values.data(), begin, end, repeats);
      }
    }
  });
  return merged;
}

void validate_row(std::span<const Index> columns, std::size_t row, Index cols) {
  Index descents = 0;
  for (std::size_t i = 1; i < columns.size(); ++i) descents |= columns[i - 1] >= columns[i] ? 1 : 0;
  if (descents != 0) {
    throw InputError(fmt::format("the columns of row {} repeat or do not ascend", row));
  }
  if (!columns.empty() && columns.back() >= cols) {
    throw InputError(fmt::format("row {} has column {}, but the matrix has {} columns", row,
                                 columns.back(), cols));
  }
}

/// Whether `validate_row` would pass each of some rows, whose offsets are among `starts`. It has no
/// loop for each row, which would cost a short one more than its entries do: the columns may fail
/// to ascend only where a row starts, so it counts where they do in two ways.
bool are_sound(std::span<const Offset> starts, std::span<const Index> columns, Index cols) {
  if (starts.front() > starts.back() || starts.back() > columns.size()) return false;
  Offset at_starts = 0;
  for (std::size_t row = 1; row < starts.size(); ++row) {
    const Offset end = starts[row];
    if (end == starts[row - 1]) continue;
    if (end < starts[row - 1] || end > starts.back() || columns[end - 1] >= cols) return false;
    at_starts += end < starts.back() && columns[end - 1] >= columns[end] ? 1 : 0;
  }
  Offset anywhere = 0;
  for (Offset i = starts.front() + 1; i < starts.back(); ++i) {
    anywhere += columns[i - 1] >= columns[i] ? 1 : 0;
  }
  return anywhere == at_starts;
}

void validate_rows(const Buffer<Offset>& offsets, std::span<const Index> columns, Index cols) {
  const std::span<const Offset> starts = offsets.span();
  if (starts.front() != 0 || starts.back() != columns.size()) {
    throw InputError(fmt::format("a matrix's offsets run from {} to {}, but it has {} entries",
                                 starts.front(), starts.back(), columns.size()));
  }
  const detail::Blocks blocks{starts.size() - 1, 1024};
  detail::for_each_task(offsets.device(), blocks.count(), [&](std::size_t block) {
    const std::size_t first = blocks.begin(block);
    if (are_sound(starts.subspan(first, blocks.end(block) - first + 1), columns, cols)) return;
    for (std::size_t row = first; row < blocks.end(block); ++row) {
      if (starts[row] > starts[row + 1] || starts[row + 1] > columns.size()) {
        throw InputError(fmt::format("the offsets of row {} descend or pass the last entry", row));
      }
      validate_row(columns.subspan(starts[row], starts[row + 1] - starts[row]), row, cols);
    }
  });
}

template <class Value>
void validate_any(const Csr<Value>& matrix) {
  const auto& [rows, cols, offsets, columns, values, integers] = matrix;
  check_shape(rows, cols, columns.size(), values.size());
  if (offsets.size() != std::size_t{rows} + 1) {
    throw InputError(fmt::format("a matrix of {} rows needs one more offset than that, not {}",
                                 rows, offsets.size()));
  }
  const Device& device = offsets.device();
  if ((!columns.empty() && columns.device().name() != device.name()) ||
      (!values.empty() && values.device().name() != device.name())) {
    throw InputError("a matrix's arrays are on different devices");
  }
  if (!device.is_cuda()) return validate_rows(offsets, columns.span(), cols);
#if YOKE_HAS_CUDA
  if (detail::is_sound_on_gpu(offsets, columns, cols)) return;
#endif
  // The host finds the fault, and the words for it.
  const Buffer<Index> host_columns = columns.copy_to(device.host());
  validate_rows(offsets.copy_to(device.host()), host_columns.span(), cols);
}

Csr<double> compress_on_cpu(Coo entries, const Device& host, const CompressOptions& options) {
  Csr<double> matrix;
  if (check_entries(entries, host) && !options.mirror) {
    matrix = adopt_sorted(std::move(entries), host);
  } else {
    matrix = detail::sort_into_rows({entries.rows, entries.cols, entries.row_of.span(),
                                     entries.column_of.span(), entries.values.span()},
                                    options.mirror, host);
    entries = {};  // Merging may need the room.
    matrix = merge_repeats(std::move(matrix), options.repeats, host);
  }
  if (options.repeats == Repeats::count && matrix.values.empty()) {
    matrix.values = Buffer<double>(host, matrix.entries(), 1.0);
  }
  return matrix;
}

Csr<double> transpose_on_gpu(const Csr<double>& matrix) {
  const Device& gpu = matrix.offsets.device();
  const Coo turned{matrix.cols, matrix.rows, detail::borrowed(matrix.columns, gpu),
                   detail::entry_rows(matrix), detail::borrowed(matrix.values, gpu)};
  return detail::sort_in_batches(turned, gpu, {{Repeats::min}, /*columns_ascend=*/true});
}

}  // namespace

Csr<double> compress(Coo entries, const Device& device, const CompressOptions& options) {
  check_shape(entries.rows, entries.cols, entries.row_of.size(), entries.values.size());
  if (entries.row_of.size() != entries.column_of.size()) {
    throw InputError("a list of entries needs as many columns as rows");
  }
  if (options.mirror && entries.rows != entries.cols) {
    throw InputError("only a square matrix can be mirrored");
  }
  if (options.repeats == Repeats::count) entries.values = {};

  detail::bring_to(device, entries.row_of, entries.column_of, entries.values);
  if (!device.is_cuda()) return compress_on_cpu(std::move(entries), device, options);
  if (const auto outside = detail::first_outside(entries, device)) refuse_entry(entries, *outside);
  return detail::sort_in_batches(entries, device, {options});
}

Csr<double> transpose(const Csr<double>& matrix) {
  Csr<double> transposed = matrix.offsets.device().is_cuda() ? transpose_on_gpu(matrix)
                                                             : detail::sort_into_columns(matrix);
  transposed.integers = matrix.integers;
  return transposed;
}

Csr<float> to_single(Csr<double> matrix) {
  const std::span<const double> values = std::as_const(matrix.values).span();
  const Device host = matrix.offsets.device().host();
  Buffer<float> singles(host, values.size());
  for_each_index(host, values.size(), [&](std::size_t i) {
    if (matrix.integers) detail::require_exact<float>(values[i]);
    singles.data()[i] = static_cast<float>(values[i]);
    if (std::isinf(singles.data()[i]) && std::isfinite(values[i])) {
      throw InputError(
          fmt::format("the value {} is too large for single precision; use double", values[i]));
    }
  });
  return {matrix.rows,        matrix.cols,    std::move(matrix.offsets), std::move(matrix.columns),
          std::move(singles), matrix.integers};
}

void validate(const Csr<double>& matrix) { validate_any(matrix); }
void validate(const Csr<float>& matrix) { validate_any(matrix); }

}  // namespace yoke
