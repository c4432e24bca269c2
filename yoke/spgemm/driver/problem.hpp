#pragma once

#include <memory>
#include <optional>

#include <yoke/spgemm/driver/operand.hpp>
#include <yoke/spgemm/driver/value_checks.hpp>
#include <yoke/spgemm/options.hpp>

namespace yoke::spgemm::detail {

/// Throws InputError unless a matrix is on `device` and its arrays have sizes that agree.
template <class Value>
void check_matrix(const Csr<Value>& matrix, const char* name, const Device& device);

/// A product whose operands and options have been checked and made ready for the kernels.
template <class Value>
class ProductProblem {
 public:
  /// `rebindable` keeps what `bind` needs.
  ProductProblem(const Csr<Value>& a, const Csr<Value>& b, const Options<Value>& options,
                 bool rebindable = false);
  /// A piece of a larger product whose values are of this `kind`, from its `first_row`. The caller
  /// has made every check except that for exact sums. The transposes and the mask of `options` are
  /// ignored.
  ProductProblem(const Device& device, const MatrixView<Value>& a, const MatrixView<Value>& b,
                 std::optional<CsrPattern> mask, const Options<Value>& options, ValueKind kind,
                 Index first_row = 0);

  /// Switches to other operands with the same patterns, and checks their values.
  void bind(const Csr<Value>& a, const Csr<Value>& b);
  /// Switches to a copy of the mask.
  void bind_mask(const Csr<Value>& mask) { mask_ = pattern_of(mask); }
  /// Takes the product's own pattern for the mask, as it leaves the same entries.
  void mask_by(const Csr<Value>& product) {
    bind_mask(product);
    masking_ = Masking::plain;
  }

  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] Index rows() const { return a_.pattern().rows; }
  [[nodiscard]] Index first_row() const { return first_row_; }
  [[nodiscard]] Index cols() const { return b_.pattern().cols; }
  [[nodiscard]] OperandPatterns operands() const {
    return {a_.pattern(), b_.pattern(), mask_, masking_, !is_real<Value>};
  }
  [[nodiscard]] OperandValues<Value> operand_values() const { return {a_.values(), b_.values()}; }
  [[nodiscard]] const Semiring<Value>& semiring() const { return semiring_; }
  [[nodiscard]] const SemiringKernels<Value>& kernels() const { return kernels_; }
  [[nodiscard]] ValueKind kind() const { return kind_; }
  [[nodiscard]] bool makes_integers() const { return kind_ == ValueKind::integers; }

  [[nodiscard]] std::unique_ptr<SymbolicPhase> symbolic_phase() const;
  void numeric(SymbolicPhase& symbolic, RowsOut<Value> out) const;
  /// Null if there is too little memory.
  [[nodiscard]] std::unique_ptr<ReuseData> prepare_reuse(const Csr<Value>& product,
                                                         Offset products) const;
  void numeric_reuse(const ReuseData& reuse, Csr<Value>& product) const;

 private:
  Device device_;
  Semiring<Value> semiring_;
  MagnitudeScanner scanner_{device_};
  ValueKind kind_ = ValueKind::reals;
  SemiringKernels<Value> kernels_;
  bool deterministic_;
  PreparedOperand<Value> a_;
  PreparedOperand<Value> b_;
  CsrPattern mask_;
  Masking masking_ = Masking::none;
  Index first_row_ = 0;
};

}  // namespace yoke::spgemm::detail
