// From another library's weights and matrices to Yoke's own types. Nothing in them is trusted.

#include <cmath>
#include <utility>

#include <yoke/core/detail/batch_sort.hpp>
#include <yoke/core/detail/hash.hpp>
#include <yoke/core/detail/loops.hpp>
#include <yoke/io/arrays/number_view.hpp>
#include <yoke/io/arrays/room.hpp>

#ifndef __CUDACC__
#include <fmt/format.h>
#endif

namespace yoke::io {
namespace detail::sparse_arrays {

using yoke::detail::First;
using yoke::detail::GpuLoops;
using yoke::detail::Indices;

struct ValueFacts {
  First not_finite;
  First not_one;

  YOKE_FN void merge(const ValueFacts& other) {
    not_finite.merge(other.not_finite);
    not_one.merge(other.not_one);
  }
};

struct RowFacts {
  Offset descents = 0;  ///< Columns that are not above the one before them in their row.
  std::uint64_t asymmetry = 0;

  YOKE_FN void merge(const RowFacts& other) {
    descents += other.descents;
    asymmetry += other.asymmetry;
  }
};

template <class Loops>
ValueFacts inspect_values(const Loops& loops, NumberView values) {
  const auto note = [=] YOKE_FN(ValueFacts & facts, Offset i) {
    const double value = values.real(i);
    if (value != 1) facts.not_one.merge({i});
    if (!(value - value == 0)) facts.not_finite.merge({i});  // NOLINT(misc-redundant-expression)
  };
  return loops.template reduce<ValueFacts>(Indices{values.size}, note);
}

template <class Loops>
Buffer<double> as_doubles(const Loops& loops, NumberView values) {
  Buffer<double> doubles(loops.device(), values.size);
  double* const converted = doubles.data();
  loops.for_each(Indices{values.size}, [=] YOKE_FN(Offset i) { converted[i] = values.real(i); });
  return doubles;
}

/// Returns the place of the first that is not below `bound`.
template <class Loops>
Offset copy_indices(const Loops& loops, NumberView given, Index bound, Index* indices) {
  const auto copy = [=] YOKE_FN(First & outside, Offset i) {
    const std::uint64_t index = given.integer(i);
    indices[i] = static_cast<Index>(index);
    if (index >= bound) outside.merge({i});
  };
  return loops.template reduce<First>(Indices{given.size}, copy).place;
}

/// Says whether they ascend from 0 to `entries`.
template <class Loops>
bool copy_offsets(const Loops& loops, NumberView given, Offset entries, Offset* offsets) {
  const auto copy = [=] YOKE_FN(First & wrong, Offset i) {
    const Offset offset = offsets[i] = given.integer(i);
    const bool follows = i == 0 ? offset == 0 : given.integer(i - 1) <= offset;
    if (!follows || (i + 1 == given.size && offset != entries)) wrong.merge({i});
  };
  return loops.template reduce<First>(Indices{given.size}, copy).place == First::none;
}

template <class Loops>
RowFacts inspect_rows(const Loops& loops, const Csr<double>& matrix, bool wants_asymmetry) {
  const Offset* const offsets = matrix.offsets.data();
  const Index* const columns = matrix.columns.data();
  const double* const values = matrix.values.empty() ? nullptr : matrix.values.data();
  const auto note = [=] YOKE_FN(RowFacts & facts, Index row, Offset entry) {
    facts.descents += Offset{entry > offsets[row] && columns[entry - 1] >= columns[entry]};
    if (!wants_asymmetry) return;
    facts.asymmetry +=
        yoke::detail::signed_hash(row, columns[entry], values != nullptr ? values[entry] : 1.0);
  };
  return loops.template reduce<RowFacts>(yoke::detail::entries_in(matrix), note);
}

YOKE_GPU_INSTANCE ValueFacts inspect_values(const GpuLoops&, NumberView);
YOKE_GPU_INSTANCE Buffer<double> as_doubles(const GpuLoops&, NumberView);
YOKE_GPU_INSTANCE Offset copy_indices(const GpuLoops&, NumberView, Index, Index*);
YOKE_GPU_INSTANCE bool copy_offsets(const GpuLoops&, NumberView, Offset, Offset*);
YOKE_GPU_INSTANCE RowFacts inspect_rows(const GpuLoops&, const Csr<double>&, bool);

#ifndef __CUDACC__
using yoke::detail::with_loops;

[[noreturn]] void refuse_matrix(const std::string& cause) {
  throw InputError("the matrix is malformed: " + cause);
}

ValueFacts finite_values(const std::string& name, const ReadableNumbers& values,
                         const Device& device) {
  const ValueFacts facts =
      with_loops(device, [&](const auto& loops) { return inspect_values(loops, values.view()); });
  if (const Offset row = facts.not_finite.place; row != First::none) {
    throw InputError(fmt::format("{}[{}] is {}, but must be finite", name, row, values.shown(row)));
  }
  return facts;
}

Buffer<double> doubles_of(const ReadableNumbers& values, const Device& device) {
  return with_loops(device, [&](const auto& loops) { return as_doubles(loops, values.view()); });
}

/// Empty if all are 1.
Buffer<double> weights_of(const Numbers& given, const Device& device) {
  const ReadableNumbers values(given, device);
  if (finite_values("weights", values, device).not_one.place == First::none) return {device, 0};
  return doubles_of(values, device);
}

Buffer<Index> indices_of(const Numbers& given, Index size, const Device& device) {
  Buffer<Index> indices(device, given.size);
  const ReadableNumbers readable(given, device);
  const Offset outside = with_loops(device, [&](const auto& loops) {
    return copy_indices(loops, readable.view(), size, indices.data());
  });
  if (outside == First::none) return indices;
  refuse_matrix(fmt::format("it has {} rows and columns, but an entry has the index {}", size,
                            readable.shown(outside)));
}

Buffer<Offset> offsets_of(const SparseArrays& matrix, const Device& device) {
  Buffer<Offset> offsets(device, matrix.major.size);
  const ReadableNumbers readable(matrix.major, device);
  const auto copy = [&](const auto& loops) {
    return copy_offsets(loops, readable.view(), matrix.minor.size, offsets.data());
  };
  if (offsets.size() == Offset{matrix.size} + 1 && with_loops(device, copy)) return offsets;
  refuse_matrix(fmt::format("it needs {} offsets that ascend from 0 to {}", Offset{matrix.size} + 1,
                            matrix.minor.size));
}

/// A matrix whose columns may be in any order, as a list.
Coo entries_of(Csr<double> rows) {
  Buffer<Index> row_of = yoke::detail::entry_rows(rows);
  return {rows.rows, rows.cols, std::move(row_of), std::move(rows.columns), std::move(rows.values)};
}

Csr<double> merge_entries(Coo entries, Repeats repeats, const Device& device) {
  Csr<double> rows = compress(std::move(entries), device, {repeats});
  const ReadableNumbers sums(Numbers::of(rows.values), device);
  if (finite_values("weights", sums, device).not_one.place == First::none) rows.values = {};
  return rows;
}

/// Sets `is_symmetric` only if it need not sort.
Csr<double> rows_of(const SparseArrays& matrix, const Device& device, bool* is_symmetric) {
  using enum SparseArrays::Layout;
  const Index size = matrix.size;
  Buffer<Index> minor = indices_of(matrix.minor, size, device);
  Buffer<double> values = weights_of(matrix.values, device);
  if (matrix.layout == coo) {
    return merge_entries(
        {size, size, indices_of(matrix.major, size, device), std::move(minor), std::move(values)},
        matrix.repeats, device);
  }
  Csr<double> rows{size, size, offsets_of(matrix, device), std::move(minor), std::move(values)};
  const RowFacts facts = with_loops(device, [&](const auto& loops) {
    return inspect_rows(loops, rows, is_symmetric != nullptr);
  });
  if (facts.descents == 0) {
    const bool is_own_transpose = is_symmetric != nullptr && facts.asymmetry == 0;
    if (is_own_transpose) *is_symmetric = true;
    return matrix.layout == csr || is_own_transpose ? std::move(rows) : transpose(rows);
  }
  Coo entries = entries_of(std::move(rows));
  if (matrix.layout == csc) std::swap(entries.row_of, entries.column_of);
  return merge_entries(std::move(entries), matrix.repeats, device);
}
#endif

}  // namespace detail::sparse_arrays

#ifndef __CUDACC__
Buffer<double> finite_numbers(const std::string& name, const Numbers& numbers,
                              const Device& device) {
  const std::size_t bytes =
      detail::ReadableNumbers::bytes_to_upload(numbers) + numbers.size * sizeof(double);
  const Device worker = numbers.on_gpu ? device : detail::with_room_for(bytes, device);
  const detail::ReadableNumbers values(numbers, worker);
  detail::sparse_arrays::finite_values(name, values, worker);
  return detail::sparse_arrays::doubles_of(values, worker);
}

Arcs arcs_of_matrix(const SparseArrays& matrix, const Device& device, bool directed) {
  namespace arrays = detail::sparse_arrays;
  const std::size_t entries = matrix.minor.size;
  if (matrix.values.size != entries ||
      (matrix.layout == SparseArrays::Layout::coo && matrix.major.size != entries)) {
    arrays::refuse_matrix("its arrays of indices and values differ in length");
  }
  if (matrix.major.kind == Numbers::Kind::real || matrix.minor.kind == Numbers::Kind::real) {
    arrays::refuse_matrix("its indices are not integers");
  }
  // At worst it is held both as a list and as rows, with room to sort.
  const std::size_t bytes = 32 * entries + 24 * std::size_t{matrix.size};
  const bool must_stay = matrix.major.on_gpu || matrix.minor.on_gpu || matrix.values.on_gpu;
  bool is_symmetric = false;
  Csr<double> rows =
      arrays::rows_of(matrix, must_stay ? device : detail::with_room_for(bytes, device),
                      directed ? nullptr : &is_symmetric);
  if (directed || is_symmetric) return Arcs(std::move(rows));
  return arcs_of_edges(arrays::entries_of(std::move(rows)), device, {.directed = false});
}
#endif

}  // namespace yoke::io
