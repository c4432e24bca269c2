#include "operands.hpp"

#include <string>
#include <system_error>
#include <type_traits>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/io/matrix_file.hpp>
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
Csr<Value> in_precision(Csr<double> matrix, const fs::path& path) try {
  if constexpr (std::is_same_v<Value, float>) {
    return spgemm::to_single(std::move(matrix));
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
      : rows(transposed ? matrix.cols : matrix.rows),
        cols(transposed ? matrix.rows : matrix.cols),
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

}  // namespace

template <class Value>
Operands<Value> load_operands(const SpgemmFlags& flags, const Device& device,
                              const ProgressCallback& progress) {
  const auto load = [&](const fs::path& path, bool with_values) {
    std::vector<std::string> warnings;
    Csr<double> matrix = io::read_matrix(path, device.host(), progress, &warnings);
    for (const std::string& warning : warnings) note(warning);
    if (!with_values) matrix.values = Buffer<double>(device.host(), 0);
    return std::make_shared<const Csr<Value>>(
        in_precision<Value>(std::move(matrix), path).move_to(device));
  };
  const fs::path& b_path = flags.b.empty() ? flags.a : flags.b;

  Operands<Value> operands;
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

template Operands<double> load_operands(const SpgemmFlags&, const Device&, const ProgressCallback&);
template Operands<float> load_operands(const SpgemmFlags&, const Device&, const ProgressCallback&);

}  // namespace yoke::cli
