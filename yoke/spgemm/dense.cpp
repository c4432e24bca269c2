#include <algorithm>

#include <fmt/format.h>

#include <yoke/spgemm/backend/dense.hpp>
#include <yoke/spgemm/cpu/rows.hpp>
#include <yoke/spgemm/dense.hpp>
#include <yoke/spgemm/driver/problem.hpp>

namespace yoke::spgemm {
namespace {

/// Computes `Strip` adjacent values of a row of the result, which stay in registers meanwhile.
template <Offset Strip, class Value>
void sum_strip(const detail::CsrPattern& a, Index row, const Value* a_values, const Value* b,
               Offset width, Value* out) {
  Value sums[Strip]{};
  for (Offset e = a.offsets[row]; e < a.offsets[row + 1]; ++e) {
    const Value* const from = b + a.columns[e] * width;
    for (Offset i = 0; i < Strip; ++i) sums[i] += a_values[e] * from[i];
  }
  std::copy_n(sums, Strip, out);
}

}  // namespace

template <class Value>
Buffer<Value> multiply_dense(const Csr<Value>& a, const Buffer<Value>& b, Index width) {
  if (a.offsets.empty()) throw InputError("A has no offsets; even a matrix of no rows has one");
  const Device& device = a.offsets.device();
  detail::check_matrix(a, "A", device);
  if (b.size() != Offset{a.cols} * width) {
    throw InputError(
        fmt::format("A has {} columns, so B needs {} rows of {} values, but has {} values", a.cols,
                    a.cols, width, b.size()));
  }
  if (!b.empty() && b.device() != device) {
    throw InputError(fmt::format("B is on another device ({}) than A ({}); move it there",
                                 b.device().name(), device.name()));
  }
  Buffer<Value> c(device, Offset{a.rows} * width);
  if (a.entries() == 0 || c.empty()) {
    c.fill(0);
    return c;
  }
  detail::PreparedOperand<Value> left;
  left.bind(a);
  const detail::CsrPattern pattern = left.pattern();
#if YOKE_HAS_CUDA
  if (device.is_cuda()) {
    detail::multiply_dense_on_cuda(device, pattern, {left.values(), b.data()}, width, c.data());
    return c;
  }
#endif
  detail::cpu::for_each_chunk(device, {0, a.rows}, pattern.offsets, [&](detail::RowRange chunk) {
    for (Index row = chunk.begin; row < chunk.end; ++row) {
      Value* const out = c.data() + Offset{row} * width;
      Offset i = 0;
      for (; i + 16 <= width; i += 16)
        sum_strip<16>(pattern, row, left.values(), b.data() + i, width, out + i);
      for (; i + 4 <= width; i += 4)
        sum_strip<4>(pattern, row, left.values(), b.data() + i, width, out + i);
      for (; i < width; ++i)
        sum_strip<1>(pattern, row, left.values(), b.data() + i, width, out + i);
    }
  });
  return c;
}

template Buffer<double> multiply_dense(const Csr<double>&, const Buffer<double>&, Index);
template Buffer<float> multiply_dense(const Csr<float>&, const Buffer<float>&, Index);

}  // namespace yoke::spgemm
