#include <algorithm>
#include <utility>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/spgemm/driver/operand.hpp>

namespace yoke::spgemm::detail {

template <class Value>
void PreparedOperand<Value>::renumber(const Csr<Value>& matrix, std::span<const Index> kept) {
  const Device& device = matrix.offsets.device();
  Buffer<Index> columns = matrix.columns.copy_to(device.host());
  yoke::detail::for_each_index(device.host(), columns.size(), [&](std::size_t i) {
    Index& column = columns.data()[i];
    column = static_cast<Index>(std::ranges::lower_bound(kept, column) - kept.begin());
  });
  renumbered_ = std::move(columns).move_to(device);
  renumbered_width_ = static_cast<Index>(kept.size());
}

template <class Value>
CsrPattern PreparedOperand<Value>::untransposed(const Csr<Value>& matrix) const {
  CsrPattern pattern = pattern_of(matrix);
  if (renumbered_width_) {
    pattern.columns = renumbered_.data();
    pattern.cols = *renumbered_width_;
  }
  return pattern;
}

template <class Value>
void PreparedOperand<Value>::transpose(const Csr<Value>& matrix) {
  const CsrPattern before = untransposed(matrix);
  transposed_ = transpose_pattern(matrix.offsets.device(), before);
  renumbered_ = {};
  pattern_ = {transposed_.offsets.data(), transposed_.columns.data(), before.cols, before.rows,
              before.entries};
}

template <class Value>
void PreparedOperand<Value>::bind(const Csr<Value>& matrix) {
  if (!is_transposed()) pattern_ = untransposed(matrix);
  const bool has_values = !matrix.values.empty();
  if (has_values && !is_transposed()) {
    values_ = matrix.values.data();
    return;
  }
  if (own_values_.empty()) own_values_ = Buffer<Value>(matrix.offsets.device(), matrix.entries());
  if (has_values) gather(transposed_.origins, matrix.values.data(), own_values_.data());
  if (!has_values && !holds_ones_) own_values_.fill(1);
  holds_ones_ = !has_values;
  values_ = own_values_.data();
}

template <class Value>
void PreparedOperand<Value>::borrow(const MatrixView<Value>& matrix, const Device& device) {
  pattern_ = matrix.pattern;
  if (matrix.values == nullptr) own_values_ = Buffer<Value>(device, pattern_.entries, 1);
  values_ = matrix.values == nullptr ? own_values_.data() : matrix.values;
}

template class PreparedOperand<double>;
template class PreparedOperand<float>;
template class PreparedOperand<Complex>;

}  // namespace yoke::spgemm::detail
