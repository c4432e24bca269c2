#pragma once

#include <memory>
#include <utility>

#include <yoke/core/csr.hpp>
#include <yoke/spgemm/complex.hpp>

#include "array.hpp"

namespace yoke::python {

/// A Csr whose arrays Python can hold. Its values are doubles or floats, or pairs of doubles if it
/// is complex.
struct PythonMatrix {
  Index rows;
  Index cols;
  Array offsets;
  Array columns;
  Array values;
  bool integers = false;
  bool is_complex = false;

  template <class Value>
  static PythonMatrix within(const std::shared_ptr<SharedMemory>& memory_owner,
                             const Csr<Value>& csr) {
    PythonMatrix matrix{csr.rows, csr.cols, Array::within(memory_owner, csr.offsets),
                        Array::within(memory_owner, csr.columns)};
    if constexpr (std::is_same_v<Value, spgemm::Complex>) {
      matrix.values = {memory_owner, csr.values.data(), 2 * csr.values.size(), nb::dtype<double>()};
      matrix.is_complex = true;
    } else {
      matrix.values = Array::within(memory_owner, csr.values);
    }
    matrix.integers = csr.integers;
    matrix.offsets.on_gpu = matrix.columns.on_gpu = matrix.values.on_gpu =
        csr.offsets.device().is_cuda();
    return matrix;
  }

  template <class Value>
  static PythonMatrix of(ExecutionContext& context, Csr<Value> csr) {
    const auto owner = std::make_shared<Csr<Value>>(std::move(csr));
    return within(std::make_shared<SharedMemory>(context, owner), *owner);
  }

  template <class Value>
  [[nodiscard]] Csr<Value> pattern(const Device& device) const {
    return {rows, cols, offsets.borrow<Offset>(device), columns.borrow<Index>(device),
            Buffer<Value>(device, 0)};
  }

  template <class Value>
  [[nodiscard]] Csr<Value> borrow(const Device& device) const {
    Csr<Value> csr = pattern<Value>(device);
    if constexpr (std::is_same_v<Value, spgemm::Complex>) {
      auto* const pairs = reinterpret_cast<Value*>(values.borrow<double>(device).data());
      csr.values = Buffer<Value>::borrow(device, pairs, values.size / 2);
    } else {
      csr.values = values.borrow<Value>(device);
    }
    csr.integers = integers;
    return csr;
  }

  /// `call(Value())`, for the type of the values, which must be real.
  template <class Call>
  auto with_type(const Call& call) const {
    return values.dtype.bits == 32 ? call(float{}) : call(double{});
  }

  template <class Call>
  auto with_any_type(const Call& call) const {
    return is_complex ? call(spgemm::Complex{}) : with_type(call);
  }
};

/// Binds what is built on products: Galerkin products, Markov clustering, and dense operands.
void bind_spgemm_jobs(nb::module_& module);

}  // namespace yoke::python
