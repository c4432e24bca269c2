#include <string>

#include <fmt/format.h>

#include <yoke/spgemm/options.hpp>

namespace yoke::spgemm {
namespace {

/// A shape as it enters the product.
struct Oriented {
  explicit Oriented(MatrixShape shape, bool transposed = false)
      : rows(transposed ? shape.cols : shape.rows),
        cols(transposed ? shape.rows : shape.cols),
        is_transposed(transposed) {}

  [[nodiscard]] std::string text(const char* name) const {
    return fmt::format("{}{} is {} by {}", name, is_transposed ? " transposed" : "", rows, cols);
  }

  Index rows;
  Index cols;
  bool is_transposed;
};

/// How to mend shapes that do not match, if one transpose would.
std::string advice_on_shapes(const Oriented& a, const Oriented& b) {
  const bool suggests_b = a.cols == b.cols;
  if (!suggests_b && a.rows != b.rows) return "";
  return fmt::format("; they would {0} --transpose-{1} (the option transpose_{1})",
                     (suggests_b ? b : a).is_transposed ? "without" : "with",
                     suggests_b ? 'b' : 'a');
}

}  // namespace

template <class Value>
void check_options(const Options<Value>& options, bool has_mask) {
  if (!has_mask && options.complement_mask) {
    throw InputError(
        "the complement needs a mask, and there is no mask; give one with --mask FILE (the option "
        "mask)");
  }
  if (!detail::is_real<Value> && options.prunes()) {
    throw InputError("complex numbers have no order, so their products cannot be pruned");
  }
  if (!(options.drop_below >= 0)) {
    throw InputError(
        fmt::format("the magnitude to drop below must be 0 or more, not {}", options.drop_below));
  }
}

template <class Value>
void check_plan_options(const Options<Value>& options) {
  if (!options.prunes()) return;
  throw InputError(
      "a plan (--reuse) cannot prune, as its pattern would change with the values; leave out "
      "--drop-diagonal, --drop-zeros, --drop-below and --keep-top");
}

template <class Value>
void check_shapes(MatrixShape a, MatrixShape b, std::optional<MatrixShape> mask,
                  const Options<Value>& options) {
  const Oriented left(a, options.transpose_a);
  const Oriented right(b, options.transpose_b);
  if (left.cols != right.rows) {
    throw InputError(fmt::format(
        "the shapes do not match: {} and {}, so the first has {} columns but the second has {} "
        "rows{}",
        left.text("A"), right.text("B"), left.cols, right.rows, advice_on_shapes(left, right)));
  }
  if (mask && (mask->rows != left.rows || mask->cols != right.cols)) {
    throw InputError(fmt::format("{}, but {}: their shapes must be the same",
                                 Oriented(*mask).text("the mask"),
                                 Oriented({left.rows, right.cols}).text("the product")));
  }
}

template void check_options(const Options<double>&, bool);
template void check_options(const Options<float>&, bool);
template void check_options(const Options<Complex>&, bool);
template void check_plan_options(const Options<double>&);
template void check_plan_options(const Options<float>&);
template void check_shapes(MatrixShape, MatrixShape, std::optional<MatrixShape>,
                           const Options<double>&);
template void check_shapes(MatrixShape, MatrixShape, std::optional<MatrixShape>,
                           const Options<float>&);
template void check_shapes(MatrixShape, MatrixShape, std::optional<MatrixShape>,
                           const Options<Complex>&);

}  // namespace yoke::spgemm
