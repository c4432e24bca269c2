#include <algorithm>

#include <fmt/format.h>

#include <yoke/spgemm/backend/term_lists.hpp>
#include <yoke/spgemm/driver/problem.hpp>

namespace yoke::spgemm::detail {
namespace {

/// The device of a product that passes every check.
template <class Value>
Device checked_device(const Csr<Value>& a, const Csr<Value>& b, const Options<Value>& options) {
  if (a.offsets.empty()) throw InputError("A has no offsets; even a matrix of no rows has one");
  const Device& device = a.offsets.device();
  check_matrix(a, "A", device);
  check_matrix(b, "B", device);
  std::optional<MatrixShape> mask;
  if (options.mask != nullptr) {
    check_matrix(*options.mask, "the mask", device);
    mask = {options.mask->rows, options.mask->cols};
  }
  check_options(options, mask.has_value());
  check_shapes({a.rows, a.cols}, {b.rows, b.cols}, mask, options);
  return device;
}

/// The columns that either matrix uses, ascending, on the host.
Buffer<Index> used_columns(const Device& device, CsrPattern a, CsrPattern b) {
  Buffer<Index> used(device.host(), a.entries + b.entries);
  device.backend().copy(used.data(), a.columns, a.entries * sizeof(Index));
  device.backend().copy(used.data() + a.entries, b.columns, b.entries * sizeof(Index));
  std::ranges::sort(used.span());
  used.resize(used.size() - std::ranges::unique(used.span()).size());
  return used;
}

}  // namespace

template <class Value>
void check_matrix(const Csr<Value>& matrix, const char* name, const Device& device) {
  if (matrix.offsets.size() != std::size_t{matrix.rows} + 1) {
    throw InputError(fmt::format("{} has {} rows and needs one more offset than that, not {}", name,
                                 matrix.rows, matrix.offsets.size()));
  }
  if (!matrix.values.empty() && matrix.values.size() != matrix.entries()) {
    throw InputError(fmt::format("{} has {} entries but {} values", name, matrix.entries(),
                                 matrix.values.size()));
  }
  const auto check_place = [&](const auto& array) {
    if (array.empty() || array.device() == device) return;
    throw InputError(
        fmt::format("{} is on another device ({}) than the product ({}); move it there", name,
                    array.device().name(), device.name()));
  };
  check_place(matrix.offsets);
  check_place(matrix.columns);
  check_place(matrix.values);
}

template <class Value>
ProductProblem<Value>::ProductProblem(const Csr<Value>& a, const Csr<Value>& b,
                                      const Options<Value>& options, bool rebindable)
    : device_(checked_device(a, b, options)),
      semiring_(options.semiring),
      kernels_(options.semiring.kernels(device_)),
      deterministic_(options.deterministic) {
  // Transposing B turns its width into offsets, which for hashed ids would be nearly all waste.
  constexpr Offset columns_an_entry = 8;
  if (options.transpose_b && !options.transpose_a &&
      b.cols > columns_an_entry * (a.entries() + b.entries())) {
    const Buffer<Index> used = used_columns(device_, pattern_of(a), pattern_of(b));
    a_.renumber(a, used.span());
    b_.renumber(b, used.span());
  }
  if (options.transpose_a) a_.transpose(a);
  if (options.transpose_b) b_.transpose(b);
  if (options.mask != nullptr) {
    bind_mask(*options.mask);
    masking_ = options.complement_mask ? Masking::complement : Masking::plain;
  }
  bind(a, b);
  if (!rebindable) {
    a_.release_origins();
    b_.release_origins();
  }
}

template <class Value>
ProductProblem<Value>::ProductProblem(const Device& device, const MatrixView<Value>& a,
                                      const MatrixView<Value>& b, std::optional<CsrPattern> mask,
                                      const Options<Value>& options, ValueKind kind,
                                      Index first_row)
    : device_(device),
      semiring_(options.semiring),
      kind_(kind),
      kernels_(options.semiring.kernels(device)),
      deterministic_(options.deterministic),
      mask_(mask.value_or(CsrPattern{})),
      first_row_(first_row) {
  a_.borrow(a, device);
  b_.borrow(b, device);
  if (mask) masking_ = options.complement_mask ? Masking::complement : Masking::plain;
  if constexpr (is_real<Value>) {
    if (kind_ != ValueKind::reals) require_exact_product(*this, scanner_);
  }
}

template <class Value>
void ProductProblem<Value>::bind(const Csr<Value>& a, const Csr<Value>& b) {
  if constexpr (is_real<Value>) {
    if (loses_nan(semiring_)) {
      const Magnitudes left = scanner_.values(a.values.data(), a.values.size());
      refuse_nan(semiring_, left,
                 &a == &b ? left : scanner_.values(b.values.data(), b.values.size()));
    }
  }
  a_.bind(a);
  b_.bind(b);
  if constexpr (is_real<Value>) {
    kind_ =
        std::max(kind_of(!a.values.empty(), a.integers), kind_of(!b.values.empty(), b.integers));
    if (kind_ != ValueKind::reals) require_exact_product(*this, scanner_);
  }
}

template <class Value>
std::unique_ptr<SymbolicPhase> ProductProblem<Value>::symbolic_phase() const {
#if YOKE_HAS_CUDA
  if (device_.is_cuda()) return symbolic_phase_on_cuda(device_, operands());
#endif
  return std::make_unique<cpu::CpuSymbolicPhase>(device_, operands());
}

template <class Value>
void ProductProblem<Value>::numeric(SymbolicPhase& symbolic, RowsOut<Value> out) const {
  kernels_.numeric(symbolic, operand_values(), out, deterministic_);
}

template <class Value>
std::unique_ptr<ReuseData> ProductProblem<Value>::prepare_reuse(const Csr<Value>& product,
                                                                Offset products) const {
  if (masking_ != Masking::none) {
    if (auto lists = list_terms(device_, operands(), pattern_of(product), products)) return lists;
  }
  try {
#if YOKE_HAS_CUDA
    if (device_.is_cuda())
      return build_scatter_map_on_cuda(device_, operands(), pattern_of(product));
#endif
    return cpu::build_scatter_map(device_, operands(), pattern_of(product));
  } catch (const OutOfMemory&) {
    return nullptr;
  }
}

template <class Value>
void ProductProblem<Value>::numeric_reuse(const ReuseData& reuse, Csr<Value>& product) const {
  if (const auto* const lists = dynamic_cast<const TermLists*>(&reuse)) {
    return kernels_.sum_terms(device_, lists->terms(), operand_values(), product.values.data());
  }
  kernels_.numeric_reuse(reuse, operands(), operand_values(), pattern_of(product),
                         product.values.data(), deterministic_);
}

template void check_matrix(const Csr<double>&, const char*, const Device&);
template void check_matrix(const Csr<float>&, const char*, const Device&);
template void check_matrix(const Csr<Complex>&, const char*, const Device&);
template class ProductProblem<double>;
template class ProductProblem<float>;
template class ProductProblem<Complex>;

}  // namespace yoke::spgemm::detail
