#include <optional>
#include <utility>

#include <fmt/format.h>

#include <yoke/spgemm/backend/short_rows.hpp>
#include <yoke/spgemm/convert.hpp>
#include <yoke/spgemm/driver/problem.hpp>
#include <yoke/spgemm/galerkin.hpp>
#include <yoke/spgemm/multiply.hpp>

namespace yoke::spgemm {
namespace {

/// Returns `a`, so that a constructor can check before it computes.
template <class Value>
const Csr<Value>& checked(const Csr<Value>& a, const Csr<Value>& p, const Csr<Value>* r) {
  if (a.offsets.empty()) throw InputError("A has no offsets; even a matrix of no rows has one");
  const Device& device = a.offsets.device();
  detail::check_matrix(a, "A", device);
  detail::check_matrix(p, "P", device);
  std::optional<MatrixShape> restriction;
  if (r != nullptr) {
    detail::check_matrix(*r, "R", device);
    restriction = {r->rows, r->cols};
  }
  check_galerkin_shapes({a.rows, a.cols}, {p.rows, p.cols}, restriction);
  return a;  // NOLINT(bugprone-return-const-ref-from-parameter): callers pass their own argument.
}

/// Patterns and integers are left to `multiply`, which checks that their sums are exact.
template <class Value>
bool has_reals(const Csr<Value>& matrix) {
  return !matrix.values.empty() && !matrix.integers;
}

template <class Value>
Csr<Value> product(const Csr<Value>& a, const Csr<Value>& b, bool deterministic) {
  const Device& device = a.offsets.device();
#if YOKE_HAS_CUDA
  if (device.is_cuda() && has_reals(a) && has_reals(b)) {
    if (auto c = detail::multiply_short_rows_on_cuda(a, b)) return std::move(*c);
  }
#endif
  return multiply(a, b, {.deterministic = deterministic}).matrix.move_to(device);
}

}  // namespace

void check_galerkin_shapes(MatrixShape a, MatrixShape p, std::optional<MatrixShape> r) {
  const MatrixShape left = r.value_or(MatrixShape{p.cols, p.rows});
  if (left.cols == a.rows && a.cols == p.rows) return;
  throw InputError(fmt::format(
      "the shapes do not match for R A P: R{} is {} by {}, A is {} by {}, and P is {} by {}",
      r ? "" : ", the transpose of P,", left.rows, left.cols, a.rows, a.cols, p.rows, p.cols));
}

template <class Value>
Csr<Value> galerkin(const Csr<Value>& a, const Csr<Value>& p,
                    const GalerkinOptions<Value>& options) {
  const Device& device = checked(a, p, options.r).offsets.device();
  const Csr<Value> by_default = options.r != nullptr ? Csr<Value>() : transposed(p);
  const Csr<Value>& r = options.r != nullptr ? *options.r : by_default;
  if (!device.is_cuda() && has_reals(r) && has_reals(a) && has_reals(p)) {
    if (auto coarse = detail::galerkin_on_cpu(r, a, p)) return std::move(*coarse);
  }
  return product(r, product(a, p, options.deterministic), options.deterministic);
}

template <class Value>
GalerkinPlan<Value>::GalerkinPlan(const Csr<Value>& a, const Csr<Value>& p,
                                  const GalerkinOptions<Value>& options)
    : has_r_(options.r != nullptr),
      right_(checked(a, p, options.r), p, {.deterministic = options.deterministic}),
      coarse_(has_r_ ? *options.r : p, right_.matrix(),
              {.transpose_a = !has_r_, .deterministic = options.deterministic}) {}

template <class Value>
const Csr<Value>& GalerkinPlan<Value>::update(const Csr<Value>& a, const Csr<Value>& p,
                                              const Csr<Value>* r) {
  if (has_r_ != (r != nullptr)) {
    throw InputError(has_r_ ? "the plan was made with an R of its own, so an update needs one"
                            : "the plan was made with the transpose of P for R; leave R out");
  }
  const auto update = [](Plan<Value>& plan, const Csr<Value>& left, const Csr<Value>& right,
                         const char* operands) -> const Csr<Value>& {
    try {
      return plan.update(left, right);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", operands, error.what()));
    }
  };
  const Csr<Value>& ap = update(right_, a, p, "in A P, where B is P");
  return update(coarse_, has_r_ ? *r : p, ap, "in R (A P), where A is R");
}

template Csr<double> galerkin(const Csr<double>&, const Csr<double>&,
                              const GalerkinOptions<double>&);
template Csr<float> galerkin(const Csr<float>&, const Csr<float>&, const GalerkinOptions<float>&);
template class GalerkinPlan<double>;
template class GalerkinPlan<float>;

}  // namespace yoke::spgemm
