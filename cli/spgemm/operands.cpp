#include "operands.hpp"

#include <string>
#include <system_error>
#include <type_traits>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/io/matrix_file.hpp>
#include <yoke/io/shares.hpp>
#include <yoke/spgemm/multiply.hpp>

#include "../common/terminal.hpp"

namespace yoke::cli {
namespace {

namespace fs = std::filesystem;

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code missing;
  return one == other || fs::equivalent(one, other, missing);
}

template <class Value>
Csr<Value> as_operand(Csr<double> matrix, const fs::path& path, bool with_values) try {
  if (!with_values) matrix.values = Buffer<double>(matrix.offsets.device(), 0);
  if constexpr (std::is_same_v<Value, float>) {
    return to_single(std::move(matrix));
  } else {
    return matrix;
  }
} catch (const InputError& error) {
  throw InputError(path.string(), error.what());
}

/// A matrix's shape as it enters the product.
struct Shape {
  template <class Value>
  Shape(const Csr<Value>& matrix, const fs::path& path, bool transposed)
      : Shape(matrix.rows, matrix.cols, path, transposed) {}
  template <class Value>
  Shape(const spgemm::SharedMatrix<Value>& matrix, const fs::path& path, bool transposed)
      : Shape(matrix.rows(), matrix.cols(), path, transposed) {}
  Shape(Index height, Index width, const fs::path& path, bool transposed)
      : rows(transposed ? width : height),
        cols(transposed ? height : width),
        words(fmt::format("{}{} ({} by {})", transposed ? "the transpose of " : "", path.string(),
                          rows, cols)) {}

  Index rows;
  Index cols;
  std::string words;
};

void check_factors(const Shape& a, const Shape& b, const SpgemmFlags& flags) {
  if (a.cols == b.rows) return;
  std::string message = fmt::format(
      "cannot multiply {} by {}: the first's {} columns do not match the second's {} rows", a.words,
      b.words, a.cols, b.rows);
  if (a.cols == b.cols || a.rows == b.rows) {
    const bool turn_b = a.cols == b.cols;
    message += fmt::format("; they would {} --transpose-{}",
                           (turn_b ? flags.transpose_b : flags.transpose_a) ? "without" : "with",
                           turn_b ? 'b' : 'a');
  }
  throw InputError(message);
}

void check_mask(const Shape& mask, const Shape& a, const Shape& b) {
  if (mask.rows == a.rows && mask.cols == b.cols) return;
  throw InputError(
      fmt::format("the mask {} must have the shape of the product of {} and {}: {} by {}",
                  mask.words, a.words, b.words, a.rows, b.cols));
}

template <class File>
File with_warnings_noted(File file) {
  for (const std::string& warning : file.warnings) note(warning);
  return file;
}

/// `read(path, with_values)` gives a matrix.
template <class Matrix, class Read>
Operands<Matrix> read_operands(const SpgemmFlags& flags, Read read) {
  const auto load = [&](const fs::path& path, bool with_values) {
    return std::make_shared<const Matrix>(read(path, with_values));
  };
  const fs::path& b_path = flags.b.empty() ? flags.a : flags.b;

  Operands<Matrix> operands;
  operands.a = load(flags.a, true);
  operands.b = is_same_file(b_path, flags.a) ? operands.a : load(b_path, true);
  const Shape a(*operands.a, flags.a, flags.transpose_a);
  const Shape b(*operands.b, b_path, flags.transpose_b);
  check_factors(a, b, flags);
  if (flags.mask.empty()) return operands;

  if (is_same_file(flags.mask, flags.a)) operands.mask = operands.a;
  if (is_same_file(flags.mask, b_path)) operands.mask = operands.b;
  if (!operands.mask) operands.mask = load(flags.mask, false);
  check_mask({*operands.mask, flags.mask, false}, a, b);
  return operands;
}

}  // namespace

template <class Value>
Operands<Csr<Value>> load_operands(const SpgemmFlags& flags, const Device& device,
                                   const ProgressCallback& progress) {
  return read_operands<Csr<Value>>(flags, [&](const fs::path& path, bool with_values) {
    Csr<double> matrix =
        with_warnings_noted(io::read_matrix(path, device.host(), {progress})).matrix;
    return as_operand<Value>(std::move(matrix), path, with_values).move_to(device);
  });
}

template <class Value>
Operands<spgemm::SharedMatrix<Value>> share_operands(const SpgemmFlags& flags, const Group& group,
                                                     const ProgressCallback& progress) {
  using Matrix = spgemm::SharedMatrix<Value>;
  return read_operands<Matrix>(flags, [&](const fs::path& path, bool with_values) {
    if (!group.has_ranks()) {
      Csr<double> whole =
          with_warnings_noted(io::read_matrix(path, group.host(), {progress})).matrix;
      return Matrix(group, as_operand<Value>(std::move(whole), path, with_values));
    }
    auto [starts, rows] = with_warnings_noted(io::read_matrix_share(path, group, {progress})).block;
    return Matrix(group, RowBlock<Value>{std::move(starts),
                                         as_operand<Value>(std::move(rows), path, with_values)});
  });
}

template Operands<Csr<double>> load_operands(const SpgemmFlags&, const Device&,
                                             const ProgressCallback&);
template Operands<Csr<float>> load_operands(const SpgemmFlags&, const Device&,
                                            const ProgressCallback&);
template Operands<spgemm::SharedMatrix<double>> share_operands(const SpgemmFlags&, const Group&,
                                                               const ProgressCallback&);
template Operands<spgemm::SharedMatrix<float>> share_operands(const SpgemmFlags&, const Group&,
                                                              const ProgressCallback&);

}  // namespace yoke::cli
