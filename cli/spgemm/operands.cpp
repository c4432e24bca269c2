#include "operands.hpp"

#include <optional>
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
#include "product.hpp"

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
    return to_single(std::move(matrix));
  } else {
    return matrix;
  }
} catch (const InputError& error) {
  throw InputError(path.string(), error.what());
}

template <class Value>
spgemm::MatrixShape shape_of(const Csr<Value>& matrix) {
  return {matrix.rows, matrix.cols};
}

template <class Value>
spgemm::MatrixShape shape_of(const spgemm::SharedMatrix<Value>& matrix) {
  return {matrix.rows(), matrix.cols()};
}

/// A file, and its shape as it enters the product.
std::string described(const fs::path& path, spgemm::MatrixShape shape, bool transposed) {
  if (transposed) std::swap(shape.rows, shape.cols);
  return fmt::format("{}{} ({} by {})", transposed ? "the transpose of " : "", path.string(),
                     shape.rows, shape.cols);
}

/// The library's check, with the names of the files put before its message.
template <class Matrix>
void check_shapes(const LoadedOperands<Matrix>& operands, const SpgemmFlags& flags) {
  const spgemm::MatrixShape a = shape_of(*operands.a);
  const spgemm::MatrixShape b = shape_of(*operands.b);
  std::optional<spgemm::MatrixShape> mask;
  if (operands.mask) mask = shape_of(*operands.mask);
  try {
    spgemm::check_shapes(a, b, mask, options_of<double>(flags, {}));
  } catch (const InputError& error) {
    throw InputError(fmt::format(
        "cannot multiply {} by {}{}: {}", described(flags.a, a, flags.transpose_a),
        described(flags.b.empty() ? flags.a : flags.b, b, flags.transpose_b),
        mask ? " under the mask " + described(flags.mask, *mask, false) : "", error.what()));
  }
}

template <class File>
File with_warnings_noted(File file) {
  for (const std::string& warning : file.warnings) note(warning);
  return file;
}

/// `read(path, options)` gives a matrix.
template <class Matrix, class Read>
LoadedOperands<Matrix> read_operands(const SpgemmFlags& flags, const ProgressCallback& progress,
                                     Read read) {
  using enum io::MatrixValues;
  const auto load = [&](const fs::path& path, io::MatrixValues values) {
    return std::make_shared<const Matrix>(
        read(path, io::ReadMatrixOptions{progress, values, flags.general}));
  };
  const fs::path& b_path = flags.b.empty() ? flags.a : flags.b;
  const auto values = flags.real || !flags.semiring.needs_exact_values ? real : declared;

  LoadedOperands<Matrix> operands;
  operands.a = load(flags.a, values);
  operands.b = is_same_file(b_path, flags.a) ? operands.a : load(b_path, values);
  if (!flags.mask.empty()) {
    if (is_same_file(flags.mask, flags.a)) operands.mask = operands.a;
    if (is_same_file(flags.mask, b_path)) operands.mask = operands.b;
    if (!operands.mask) operands.mask = load(flags.mask, ignored);
  }
  check_shapes(operands, flags);
  return operands;
}

/// `place(matrix, path)` puts a matrix that is on the host where the product is made.
template <class Matrix, class Place>
LoadedOperands<Matrix> read_tables(const SpgemmFlags& flags, const Device& host,
                                   const ProgressCallback& progress, Place place) {
  using enum io::MatrixValues;
  const auto values = flags.real || !flags.semiring.needs_exact_values ? real : declared;
  io::ReadGraphOptions options = flags.table;
  options.progress = progress;
  const auto read = [&](const fs::path& path, io::MatrixValues which) {
    auto table = std::make_shared<const io::Triples>(path, host, options, which);
    for (const std::string& warning : table->warnings()) note(warning);
    return table;
  };
  const fs::path& b_path = flags.b.empty() ? flags.a : flags.b;
  const auto a = read(flags.a, values);
  const auto b = is_same_file(b_path, flags.a) ? a : read(b_path, values);

  LoadedOperands<Matrix> operands;
  operands.names = std::make_shared<const io::ProductNames>(io::names_of_product(
      *a, *b, host, {flags.transpose_a, flags.transpose_b, flags.drop_diagonal}));
  const auto& [rows, inner, cols] = *operands.names;
  const auto load = [&](const io::Triples& table, const fs::path& path, const io::VertexIds& down,
                        const io::VertexIds& across, bool transposed) {
    return std::make_shared<const Matrix>(
        place(transposed ? table.matrix(across, down) : table.matrix(down, across), path));
  };
  operands.a = load(*a, flags.a, rows, inner, flags.transpose_a);
  operands.b = a == b ? operands.a : load(*b, b_path, inner, cols, flags.transpose_b);
  if (!flags.mask.empty()) {
    const auto mask = is_same_file(flags.mask, flags.a) ? a : read(flags.mask, ignored);
    operands.mask = load(*mask, flags.mask, rows, cols, false);
  }
  return operands;
}

}  // namespace

template <class Value>
LoadedOperands<Csr<Value>> load_operands(const SpgemmFlags& flags, const Device& device,
                                         const ProgressCallback& progress) {
  const auto place = [&](Csr<double> matrix, const fs::path& path) {
    return in_precision<Value>(std::move(matrix), path).move_to(device);
  };
  if (flags.reads_triples()) return read_tables<Csr<Value>>(flags, device.host(), progress, place);
  const auto read = [&](const fs::path& path, const io::ReadMatrixOptions& options) {
    return place(with_warnings_noted(io::read_matrix(path, device.host(), options)).matrix, path);
  };
  return read_operands<Csr<Value>>(flags, progress, read);
}

template <class Value>
LoadedOperands<spgemm::SharedMatrix<Value>> distribute_operands(const SpgemmFlags& flags,
                                                                const Group& group,
                                                                const ProgressCallback& progress) {
  using Matrix = spgemm::SharedMatrix<Value>;
  const auto place = [&](Csr<double> whole, const fs::path& path) {
    return Matrix(group, in_precision<Value>(std::move(whole), path));
  };
  if (flags.reads_triples()) return read_tables<Matrix>(flags, group.host(), progress, place);
  const auto read = [&](const fs::path& path, const io::ReadMatrixOptions& options) {
    if (!group.has_ranks()) {
      return place(with_warnings_noted(io::read_matrix(path, group.host(), options)).matrix, path);
    }
    auto [starts, rows] = with_warnings_noted(io::read_matrix_share(path, group, options)).block;
    return Matrix(group,
                  RowBlock<Value>{std::move(starts), in_precision<Value>(std::move(rows), path)});
  };
  return read_operands<Matrix>(flags, progress, read);
}

template LoadedOperands<Csr<double>> load_operands(const SpgemmFlags&, const Device&,
                                                   const ProgressCallback&);
template LoadedOperands<Csr<float>> load_operands(const SpgemmFlags&, const Device&,
                                                  const ProgressCallback&);
template LoadedOperands<spgemm::SharedMatrix<double>> distribute_operands(const SpgemmFlags&,
                                                                          const Group&,
                                                                          const ProgressCallback&);
template LoadedOperands<spgemm::SharedMatrix<float>> distribute_operands(const SpgemmFlags&,
                                                                         const Group&,
                                                                         const ProgressCallback&);

}  // namespace yoke::cli
