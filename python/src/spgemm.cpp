#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <yoke/spgemm/convert.hpp>
#include <yoke/spgemm/download.hpp>
#include <yoke/spgemm/exact_integers.hpp>
#include <yoke/spgemm/multiply.hpp>
#include <yoke/spgemm/plan.hpp>

#include "bindings.hpp"
#include "matrix.hpp"

namespace yoke::python {
namespace {

using spgemm::SemiringInfo;

struct ProductOptions {
  SemiringInfo semiring;
  bool transpose_a;
  bool transpose_b;
  bool complement_mask;
  bool deterministic;
  std::size_t memory;
  bool drop_diagonal = false;
  bool drop_zeros = false;
  double drop_below = 0;
  Index keep_top = 0;
  bool rank_by_value = false;
};

/// Runs `work(a, b, options)` with the library's own types.
template <class Value, class Work>
void with_operands(ExecutionContext& context, nb::handle on_progress, const PythonMatrix& a,
                   const PythonMatrix& b, const PythonMatrix* mask, const ProductOptions& given,
                   const Work& work) {
  const auto run = [&](const ProgressCallback& progress) {
    const Csr<Value> left = a.borrow<Value>(context.device());
    const Csr<Value> right = b.borrow<Value>(context.device());
    const Csr<Value> pattern = mask ? mask->pattern<Value>(context.device()) : Csr<Value>();
    work(left, &a == &b ? left : right,
         spgemm::Options<Value>{
             .semiring = spgemm::Semiring<Value>::named(given.semiring.name),
             .transpose_a = given.transpose_a,
             .transpose_b = given.transpose_b,
             .mask = mask ? &pattern : nullptr,
             .complement_mask = given.complement_mask,
             .drop_diagonal = given.drop_diagonal,
             .drop_zeros = given.drop_zeros,
             .drop_below = given.drop_below,
             .keep_top = given.keep_top,
             .rank_by = given.rank_by_value ? spgemm::RankBy::value : spgemm::RankBy::magnitude,
             .deterministic = given.deterministic,
             .progress = progress});
  };
  context.run(on_progress, run, given.memory);
}

PythonMatrix product_of(ExecutionContext& context, nb::handle on_progress, const PythonMatrix& a,
                        const PythonMatrix& b, const PythonMatrix* mask,
                        const ProductOptions& options, bool to_host) {
  return a.with_any_type([&]<class Value>(Value) {
    Csr<Value> product;
    with_operands<Value>(context, on_progress, a, b, mask, options, [&](const auto&... operands) {
      product = to_host && context.device().is_cuda() ? spgemm::multiply_to_host(operands...).matrix
                                                      : spgemm::multiply(operands...).matrix;
    });
    return PythonMatrix::of(context, std::move(product));
  });
}

/// Calls `sink(first_row, rows)` with a copy of each batch, which it may keep.
void stream_product(ExecutionContext& context, nb::handle on_progress, const PythonMatrix& a,
                    const PythonMatrix& b, const PythonMatrix* mask, const ProductOptions& options,
                    nb::handle sink) {
  a.with_any_type([&]<class Value>(Value) {
    // Copies that the sink keeps are not working memory, and a call that it makes lifts the cap.
    const auto pass_on = [&](Index first_row, const Csr<Value>& rows) {
      MemoryBudget& memory = context.device().memory();
      const std::size_t left = memory.left_under_cap();
      memory.begin_work();
      {
        const Device host = context.device().host();
        Csr<Value> copy{rows.rows,
                        rows.cols,
                        rows.offsets.copy_to(host),
                        rows.columns.copy_to(host),
                        rows.values.copy_to(host),
                        rows.integers};
        const nb::gil_scoped_acquire gil;
        sink(first_row, PythonMatrix::of(context, std::move(copy)));
      }
      if (options.memory > 0) memory.begin_work(std::max<std::size_t>(left, 1));
    };
    with_operands<Value>(context, on_progress, a, b, mask, options,
                         [&](const auto& left, const auto& right, const auto& chosen) {
                           spgemm::multiply_in_batches(left, right, pass_on, chosen);
                         });
  });
}

PythonMatrix transpose_of(const PythonMatrix& matrix, ExecutionContext& context,
                          nb::handle on_progress) {
  return matrix.with_any_type([&]<class Value>(Value) {
    Csr<Value> result;
    context.run(on_progress, [&](const ProgressCallback&) {
      result = spgemm::transposed(matrix.borrow<Value>(matrix.offsets.device()));
    });
    return PythonMatrix::of(context, std::move(result));
  });
}

/// The arrays of `blocks` are those of BlockRows, on the host.
std::optional<PythonMatrix> expanded(const PythonMatrix& blocks, ExecutionContext& context,
                                     nb::handle on_progress, Index height, Index width) {
  return blocks.with_any_type([&]<class Value>(Value) -> std::optional<PythonMatrix> {
    std::optional<Csr<Value>> result;
    context.run(on_progress, [&](const ProgressCallback&) {
      const Device host = context.device().host();
      const Csr<Value> given = blocks.borrow<Value>(host);
      result =
          spgemm::expand_blocks<Value>({given.rows, given.cols, height, width, given.offsets.span(),
                                        given.columns.span(), given.values.span()},
                                       host);
    });
    if (!result) return std::nullopt;
    return PythonMatrix::of(context, std::move(*result));
  });
}

void check(const PythonMatrix& matrix, ExecutionContext& context, nb::handle on_progress) {
  context.run(on_progress, [&](const ProgressCallback&) {
    validate(matrix.pattern<double>(matrix.offsets.device()));
  });
}

template <class Number>
void require_exact_values(const HostVector<Number>& integers, bool single) {
  const std::span<const Number> all(integers.data(), integers.size());
  if (single) return spgemm::require_exact_values<float>(all);
  spgemm::require_exact_values<double>(all);
}

void require_exact_sums(ExecutionContext& context, nb::handle on_progress, const std::string& name,
                        Index rows, Index cols, const Array& row_of, const Array& column_of,
                        const Array& values) {
  const Device host = context.device().host();
  context.run(on_progress, [&](const ProgressCallback&) {
    spgemm::require_exact_sums({rows, cols, row_of.borrow<Index>(host),
                                column_of.borrow<Index>(host), values.borrow<double>(host)},
                               name, host);
  });
}

class PythonPlan {
 public:
  PythonPlan(ExecutionContext& context, nb::handle on_progress, const PythonMatrix& a,
             const PythonMatrix& b, const PythonMatrix* mask, const ProductOptions& options)
      : memory_(options.memory) {
    a.with_type([&]<class Value>(Value) {
      std::shared_ptr<spgemm::Plan<Value>> plan;
      with_operands<Value>(context, on_progress, a, b, mask, options, [&](const auto&... operands) {
        plan = std::make_shared<spgemm::Plan<Value>>(operands...);
      });
      matrix_ = PythonMatrix::within(std::make_shared<SharedMemory>(context, plan), plan->matrix());
      plan_ = plan.get();
    });
  }

  void update(nb::handle on_progress, const PythonMatrix& a, const PythonMatrix& b) {
    const SharedMemory& memory_owner = *matrix_.values.memory_owner;
    const Device& device = memory_owner.context.device();
    const auto run = [&](const ProgressCallback&) {
      if (memory_owner.lent) memory_owner.context.wait_for_other_streams();
      std::visit(
          [&]<class Value>(spgemm::Plan<Value>* plan) {
            const Csr<Value> left = a.borrow<Value>(device);
            const Csr<Value> right = b.borrow<Value>(device);
            matrix_.integers = plan->update(left, &a == &b ? left : right).integers;
          },
          plan_);
    };
    memory_owner.context.run(on_progress, run, memory_);
  }

  [[nodiscard]] PythonMatrix matrix() const { return matrix_; }

 private:
  std::size_t memory_;
  PythonMatrix matrix_{};  ///< Its arrays own the plan.
  std::variant<spgemm::Plan<double>*, spgemm::Plan<float>*> plan_;
};

}  // namespace

void bind_spgemm(nb::module_& module) {
  nb::class_<SemiringInfo>(module, "Semiring")
      .def_ro("name", &SemiringInfo::name)
      .def_ro("needs_exact_values", &SemiringInfo::needs_exact_values)
      .def_ro("keeps_booleans", &SemiringInfo::keeps_booleans);
  module.def("find_semiring", spgemm::find_semiring, "name"_a, nb::rv_policy::copy);
  module.def("semiring_names", [] {
    nb::list names;
    for (const SemiringInfo& info : spgemm::built_in_semirings()) names.append(info.name);
    return names;
  });
  nb::class_<ProductOptions>(module, "ProductOptions")
      .def(nb::init<SemiringInfo, bool, bool, bool, bool, std::size_t>(), "semiring"_a,
           "transpose_a"_a, "transpose_b"_a, "complement_mask"_a, "deterministic"_a, "memory"_a)
      .def_rw("drop_diagonal", &ProductOptions::drop_diagonal)
      .def_rw("drop_zeros", &ProductOptions::drop_zeros)
      .def_rw("drop_below", &ProductOptions::drop_below)
      .def_rw("keep_top", &ProductOptions::keep_top)
      .def_rw("rank_by_value", &ProductOptions::rank_by_value);
  nb::class_<PythonMatrix>(module, "Matrix")
      .def(nb::init<Index, Index, Array, Array, Array, bool>(), "rows"_a, "cols"_a, "offsets"_a,
           "columns"_a, "values"_a, "integers"_a)
      .def_ro("rows", &PythonMatrix::rows)
      .def_ro("cols", &PythonMatrix::cols)
      .def_ro("offsets", &PythonMatrix::offsets)
      .def_ro("columns", &PythonMatrix::columns)
      .def_ro("values", &PythonMatrix::values)
      .def_rw("integers", &PythonMatrix::integers)
      .def_rw("is_complex", &PythonMatrix::is_complex)
      .def_prop_ro("gpu",
                   [](const PythonMatrix& self) { return self.offsets.device().cuda_ordinal(); })
      .def_prop_ro("single", [](const PythonMatrix& self) { return self.values.dtype.bits == 32; })
      .def("transposed", transpose_of, "context"_a, "on_progress"_a)
      .def("expanded", expanded, "context"_a, "on_progress"_a, "height"_a, "width"_a)
      .def("validate", check, "context"_a, "on_progress"_a);
  module.def("require_exact_values", require_exact_values<std::int64_t>, "integers"_a.noconvert(),
             "single"_a);
  module.def("require_exact_values", require_exact_values<std::uint64_t>, "integers"_a.noconvert(),
             "single"_a);
  module.def("require_exact_values", require_exact_values<double>, "integers"_a.noconvert(),
             "single"_a);
  module.def("require_exact_sums", require_exact_sums, "context"_a, "on_progress"_a, "name"_a,
             "rows"_a, "cols"_a, "row_of"_a, "column_of"_a, "values"_a);
  module.def("multiply", product_of, "context"_a, "on_progress"_a, "a"_a, "b"_a, "mask"_a.none(),
             "options"_a, "to_host"_a = false);
  module.def("multiply_in_batches", stream_product, "context"_a, "on_progress"_a, "a"_a, "b"_a,
             "mask"_a.none(), "options"_a, "sink"_a);
  nb::class_<PythonPlan>(module, "Plan")
      .def(nb::init<ExecutionContext&, nb::handle, const PythonMatrix&, const PythonMatrix&,
                    const PythonMatrix*, const ProductOptions&>(),
           "context"_a, "on_progress"_a, "a"_a, "b"_a, "mask"_a.none(), "options"_a)
      .def("update", &PythonPlan::update, "on_progress"_a, "a"_a, "b"_a)
      .def_prop_ro("matrix", &PythonPlan::matrix);
  bind_spgemm_jobs(module);
}

}  // namespace yoke::python
