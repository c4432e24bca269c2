#pragma once

#include <cstddef>
#include <type_traits>

#include <yoke/core/csr.hpp>
#include <yoke/spgemm/plan.hpp>

/// The Galerkin product R A P, which gives the coarse operator of a multigrid level. The operands
/// are all Csr<double> or all Csr<float>, on one device, and follow the rules of `multiply`.
namespace yoke::spgemm {

template <class Value>
struct GalerkinOptions {
  /// The restriction R. If null, it is the transpose of P.
  const Csr<Value>* r = nullptr;
  /// The same bits on every run on one kind of processor. The CPU always gives them.
  bool deterministic = false;
};

/// Computes R (A P) on the operands' device, where A P and the result must fit. It is faster than
/// two calls of `multiply` where the rows are short, as they are in multigrid.
///
/// ```cpp
/// const yoke::Csr<double> coarse = yoke::spgemm::galerkin(a, p);
/// ```
template <class Value>
Csr<Value> galerkin(const Csr<Value>& a, const Csr<Value>& p,
                    const GalerkinOptions<Value>& options = {});

/// Throws InputError unless R A P exists for these shapes. Without `r`, R is the transpose of P.
void check_galerkin_shapes(MatrixShape a, MatrixShape p, std::optional<MatrixShape> r);

/// Computes R A P repeatedly, for operands whose values change but whose patterns do not. Like a
/// Plan, it keeps no reference to them.
///
/// ```cpp
/// yoke::spgemm::GalerkinPlan<double> plan(a, p);  // plan.matrix() is now the coarse operator.
/// const yoke::Csr<double>& coarse = plan.update(new_a, p);
/// ```
template <class Value>
class GalerkinPlan {
 public:
  GalerkinPlan(const Csr<Value>& a, const Csr<Value>& p,
               const GalerkinOptions<Value>& options = {});

  /// Overwrites the values of `matrix()`, and returns it. Give `r` only if the plan was made with
  /// one. Throws InputError, and leaves the matrix as it was, if an operand has another pattern.
  const Csr<Value>& update(const Csr<Value>& a, const Csr<Value>& p, const Csr<Value>* r = nullptr);

  /// The latest product. Its arrays never move.
  [[nodiscard]] const Csr<Value>& matrix() const { return coarse_.matrix(); }

 private:
  bool has_r_;
  Plan<Value> right_;
  Plan<Value> coarse_;
};

}  // namespace yoke::spgemm
