#pragma once

#include <cstdint>
#include <utility>

#include <yoke/core/buffer.hpp>
#include <yoke/core/types.hpp>

namespace yoke {

/// A sparse matrix by rows, on one device. Each row's columns ascend and do not repeat.
template <class Value>
struct Csr {
  Index rows = 0;
  Index cols = 0;
  Buffer<Offset> offsets;  ///< Row r holds the entries from offsets[r] up to offsets[r + 1].
  Buffer<Index> columns;
  Buffer<Value> values;  ///< Empty if the matrix is only a pattern.
  /// The values stand for integers, so an operation that would round one is refused. Clear this to
  /// treat them as real numbers.
  bool integers = false;

  [[nodiscard]] Offset entries() const { return columns.size(); }

  [[nodiscard]] Csr move_to(const Device& device) && {
    return {rows,
            cols,
            std::move(offsets).move_to(device),
            std::move(columns).move_to(device),
            std::move(values).move_to(device),
            integers};
  }
};

/// A sparse matrix as a list of entries in any order. Entries may repeat.
struct Coo {
  Index rows = 0;
  Index cols = 0;
  Buffer<Index> row_of;
  Buffer<Index> column_of;
  Buffer<double> values;  ///< Empty if the matrix is only a pattern.
};

/// How entries at one position become one. `count` gives even a pattern values, and so does `sum`
/// if a pattern has repeats.
enum class Repeats : std::uint8_t { min, max, sum, count };

struct CompressOptions {
  Repeats repeats = Repeats::sum;
  /// Each entry (i, j) off the diagonal also stands at (j, i).
  bool mirror = false;
};

/// Sorts entries into rows on `device`, wherever they are now. The result is the same on every
/// device, and for any number of threads. Throws InputError if an index is out of range.
Csr<double> compress(Coo entries, const Device& device, const CompressOptions& options = {});

/// The transpose of a matrix, on its device.
Csr<double> transpose(const Csr<double>& matrix);

/// A matrix that is on the CPU, in single precision. Throws InputError if a finite value is too
/// large for it, or if it would round one of a matrix of `integers`.
Csr<float> to_single(Csr<double> matrix);

/// Throws InputError unless a matrix, on any device, keeps all that Csr promises.
void validate(const Csr<double>& matrix);
void validate(const Csr<float>& matrix);

}  // namespace yoke
