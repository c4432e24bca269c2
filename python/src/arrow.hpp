#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <nanobind/nanobind.h>

#include "context.hpp"

namespace yoke::python {

struct ArrowArray;
struct ArrowSchema;

/// A table or a column that another library has handed over through Arrow's C interface. It is read
/// where it is, and copies of this share it.
class ArrowData {
 public:
  enum class Kind : std::uint8_t { table, text, numbers, times, other };

  /// From the capsule of `__arrow_c_stream__`, which this reads to its end.
  static ArrowData of_stream(const nb::capsule& stream);
  /// From those of `__arrow_c_array__`.
  static ArrowData of_array(const nb::capsule& schema, const nb::capsule& array);

  [[nodiscard]] std::size_t size() const { return starts_.back(); }
  [[nodiscard]] Kind kind() const;
  /// Arrow's code for the type of the values.
  [[nodiscard]] std::string_view format() const;
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] ArrowData column(std::size_t position) const;

  [[nodiscard]] std::optional<std::size_t> first_null() const;
  /// Of a column of text without nulls.
  void read_text(std::size_t first, std::span<std::string_view> texts) const;
  /// The first `count` of a column of text, as Python's strings and None.
  [[nodiscard]] nb::list strings(std::size_t count) const;
  /// The first `count` of a column of numbers, as a NumPy array. Decimals become doubles. So do all
  /// if some are null, which become NaN.
  [[nodiscard]] nb::object numbers(ExecutionContext& context, std::size_t count) const;

 private:
  struct Imported;
  /// Some rows of the column, from `offset` in the array's buffers.
  struct Chunk {
    const ArrowArray* array;
    std::size_t offset;
  };

  explicit ArrowData(std::shared_ptr<const Imported> imported);
  void add(const ArrowArray& array, std::size_t offset, std::size_t length);

  /// Calls `visit(row, array of values, place in its buffers)`. The array is null for a null.
  template <class Visit>
  void for_each_cell(std::size_t first, std::size_t end, Visit visit) const;

  std::shared_ptr<const Imported> imported_;
  const ArrowSchema* schema_;
  std::vector<Chunk> chunks_;
  std::vector<std::size_t> starts_{0};  ///< Each chunk's first row, and then the size.
};

}  // namespace yoke::python
