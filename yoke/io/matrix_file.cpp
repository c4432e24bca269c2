#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/compression.hpp>
#include <yoke/io/formats/listing.hpp>
#include <yoke/io/matrix_file.hpp>
#include <yoke/io/text/write_blocks.hpp>

namespace yoke::io {
namespace {

detail::Listing list_entries(const std::filesystem::path& path, const Device& host,
                             const ProgressCallback& progress) {
  detail::Bytes bytes(path, host);
  if (detail::is_zip(bytes)) return detail::read_npz(bytes, detail::Shape::any, Weights::keep);
  return detail::read_matrix_market(detail::Text(std::move(bytes), progress), detail::Shape::any,
                                    Weights::keep);
}

Offset count_lower_triangle(const Csr<double>& matrix) {
  const Offset* const starts = matrix.offsets.data();
  const Index* const columns = matrix.columns.data();
  return detail::sum_over(matrix.offsets.device(), matrix.rows, [=](std::size_t row) {
    const Index* const first = columns + starts[row];
    return std::upper_bound(first, columns + starts[row + 1], row) - first;
  });
}

/// Spells the entries from `begin` up to `end`, or those of them in the lower triangle.
void spell_entries(const Csr<double>& matrix, Offset begin, Offset end, bool lower_only,
                   std::string& out) {
  const std::span<const Offset> starts = matrix.offsets.span();
  Offset row = std::upper_bound(starts.begin(), starts.end(), begin) - starts.begin() - 1;
  for (Offset i = begin; i < end; ++i) {
    while (starts[row + 1] <= i) ++row;
    const Offset column = matrix.columns.data()[i];
    if (lower_only && column > row) continue;
    detail::append_number(out, row + 1);
    out += ' ';
    detail::append_number(out, column + 1);
    if (!matrix.values.empty()) {
      out += ' ';
      detail::append_number(out, matrix.values.data()[i]);
    }
    out += '\n';
  }
}

}  // namespace

Csr<double> read_matrix(const std::filesystem::path& path, const Device& host,
                        const ProgressCallback& progress) {
  detail::Listing listing = list_entries(path, host, progress);
  return compress(std::move(listing.entries),
                  {Repeats::sum, listing.sides == detail::Sides::one_way}, host.host());
}

void write_matrix_market(OutputFile& file, const Csr<double>& matrix, Symmetry symmetry) {
  validate(matrix);
  const bool is_symmetric = symmetry == Symmetry::symmetric;
  if (is_symmetric && matrix.rows != matrix.cols) {
    throw InputError("only a square matrix can be written as symmetric");
  }
  const bool is_pattern = matrix.values.empty() && matrix.entries() > 0;
  std::string header = fmt::format("%%MatrixMarket matrix coordinate {} {}\n{} {} {}\n",
                                   is_pattern ? "pattern" : "real",
                                   is_symmetric ? "symmetric" : "general", matrix.rows, matrix.cols,
                                   is_symmetric ? count_lower_triangle(matrix) : matrix.entries());
  const detail::Blocks blocks{matrix.entries()};
  detail::write_blocks(file, std::move(header), blocks.count(), matrix.offsets.device(),
                       [&](std::size_t block, std::string& out) {
                         spell_entries(matrix, blocks.begin(block), blocks.end(block), is_symmetric,
                                       out);
                       });
}

void write_matrix(OutputFile& file, const Csr<double>& matrix, Symmetry symmetry) {
  if (detail::extension_of(file.path()) == ".npz") return write_npz(file, matrix);
  write_matrix_market(file, matrix, symmetry);
}

}  // namespace yoke::io
