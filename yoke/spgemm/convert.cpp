#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>
#include <utility>
#include <vector>

#include <yoke/spgemm/backend/transpose.hpp>
#include <yoke/spgemm/convert.hpp>
#include <yoke/spgemm/cpu/short_rows.hpp>
#include <yoke/spgemm/driver/problem.hpp>

namespace yoke::spgemm {
namespace {

template <class Value>
void check_sizes(const BlockRows<Value>& blocks) {
  const auto& [rows, cols, height, width, offsets, columns, values] = blocks;
  if (height == 0 || width == 0 || rows % height != 0 || cols % width != 0) {
    throw InputError("the size of a block must divide the size of the matrix");
  }
  if (offsets.size() != std::size_t{rows / height} + 1 || offsets.front() != 0 ||
      offsets.back() != columns.size() || !std::ranges::is_sorted(offsets)) {
    throw InputError("the offsets must ascend from 0 to the number of blocks");
  }
  if (values.size() != columns.size() * height * width) {
    throw InputError("the number of values does not match the number of blocks");
  }
}

/// Sets `order` to the positions of the columns, from the least column to the greatest. Returns
/// false if one repeats.
bool find_order(std::span<const Index> columns, std::vector<Index>& order) {
  order.resize(columns.size());
  std::iota(order.begin(), order.end(), 0);
  const auto column_at = [&](Index i) { return columns[i]; };
  if (!std::ranges::is_sorted(columns)) std::ranges::sort(order, {}, column_at);
  return std::ranges::adjacent_find(order, {}, column_at) == order.end();
}

/// Width is that of the blocks, or 0 if it is not known until the program runs.
template <Offset Width, class Value, class Position>
void expand_row(const BlockRows<Value>& blocks, Index block_row, std::span<const Position> order,
                Csr<Value>& out) {
  const Offset height = blocks.height;
  const Offset width = Width > 0 ? Width : blocks.width;
  const Offset first = blocks.offsets[block_row];
  const Index* const columns = blocks.columns.data() + first;
  if (!order.empty() && (columns[order.back()] + Offset{1}) * width > blocks.cols) {
    throw InputError("a column is out of range");
  }
  Offset place = first * height * width;
  Index* const to_columns = out.columns.data();
  Value* const to_values = out.values.data();
  for (Offset line = 0; line < height; ++line) {
    out.offsets.data()[block_row * height + line] = place;
    const Value* const values = blocks.values.data() + (first * height + line) * width;
    for (const Offset block : order) {
      const Offset column = columns[block] * width;
      for (Offset k = 0; k < width; ++k, ++place) {
        to_columns[place] = static_cast<Index>(column + k);
        to_values[place] = values[block * height * width + k];
      }
    }
  }
}

/// Returns false if a block is listed twice.
template <Offset Width, class Value>
bool expand_rows(const BlockRows<Value>& blocks, detail::RowRange rows, Csr<Value>& out) {
  detail::cpu::ShortSorter sorter;
  std::vector<Index> order;
  for (Index row = rows.begin; row < rows.end; ++row) {
    const auto columns =
        blocks.columns.subspan(blocks.offsets[row], blocks.offsets[row + 1] - blocks.offsets[row]);
    const auto size = static_cast<Index>(columns.size());
    if (columns.size() <= sorter.most) {
      const std::uint8_t* const few = sorter.order_of(columns.data(), size);
      if (few == nullptr) return false;
      expand_row<Width>(blocks, row, std::span(few, size), out);
    } else {
      if (columns.size() != size || !find_order(columns, order)) return false;
      expand_row<0>(blocks, row, std::span<const Index>(order), out);
    }
  }
  return true;
}

}  // namespace

template <class Value>
Csr<Value> transposed(const Csr<Value>& matrix) {
  const Device& device = matrix.offsets.device();
  detail::check_matrix(matrix, "the matrix", device);
  auto [offsets, columns, origins] = detail::transpose_pattern(device, detail::pattern_of(matrix));
  Buffer<Value> values(device, matrix.values.size());
  if (!values.empty()) detail::gather(origins, matrix.values.data(), values.data());
  return {matrix.cols,        matrix.rows,       std::move(offsets),
          std::move(columns), std::move(values), matrix.integers};
}

template <class Value>
std::optional<Csr<Value>> expand_blocks(const BlockRows<Value>& blocks, const Device& host) {
  check_sizes(blocks);
  Csr<Value> matrix{blocks.rows, blocks.cols, Buffer<Offset>(host, std::size_t{blocks.rows} + 1),
                    Buffer<Index>(host, blocks.values.size()),
                    Buffer<Value>(host, blocks.values.size())};
  matrix.offsets.set(blocks.rows, blocks.values.size());
  std::atomic<bool> repeats = false;
  const std::array by_width{expand_rows<0, Value>, expand_rows<1, Value>, expand_rows<2, Value>,
                            expand_rows<3, Value>};
  const auto expand_some = by_width[blocks.width < by_width.size() ? blocks.width : 0];
  const auto expand = [&](detail::RowRange chunk) {
    if (!repeats && !expand_some(blocks, chunk, matrix)) repeats = true;
  };
  detail::cpu::for_each_chunk(host, {0, blocks.rows / blocks.height}, blocks.offsets.data(),
                              expand);
  if (repeats) return std::nullopt;
  return matrix;
}

template Csr<double> transposed(const Csr<double>&);
template Csr<float> transposed(const Csr<float>&);
template Csr<Complex> transposed(const Csr<Complex>&);
template std::optional<Csr<double>> expand_blocks(const BlockRows<double>&, const Device&);
template std::optional<Csr<float>> expand_blocks(const BlockRows<float>&, const Device&);
template std::optional<Csr<Complex>> expand_blocks(const BlockRows<Complex>&, const Device&);

}  // namespace yoke::spgemm
