#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include <yoke/spgemm/backend/fingerprint.hpp>
#include <yoke/spgemm/backend/term_lists.hpp>
#include <yoke/spgemm/driver/batches.hpp>
#include <yoke/spgemm/plan.hpp>

namespace yoke::spgemm {
namespace {

using detail::Fingerprint;
using detail::pattern_of;

void check_pattern(const char* name, const Fingerprint& given, const Fingerprint& planned) {
  if (given == planned) return;
  const auto size_of = [](const Fingerprint& print) {
    return fmt::format("{} by {} with {} entries", print.rows, print.cols, print.entries);
  };
  throw InputError(
      fmt::format("{} has another pattern than the plan was made for: {}; make a new plan", name,
                  size_of(given) == size_of(planned)
                      ? "its entries are in other places"
                      : fmt::format("it is {}, not {}", size_of(given), size_of(planned))));
}

}  // namespace

template <class Value>
class Plan<Value>::State {
 public:
  State(const Csr<Value>& a, const Csr<Value>& b, const Options<Value>& options)
      : problem(a, b, options, /*rebindable=*/true),
        fingerprinter(problem.device()),
        patterns(fingerprinter(pattern_of(a), pattern_of(b))) {
    if (!start_from_mask()) {
      product = detail::BatchedProduct<Value>(problem, options).all_at_once();
      if (product.matrix.entries() > 0) {
        reuse = problem.prepare_reuse(product.matrix, product.products);
      }
    }
    if (options.mask == nullptr) return;
    if (is_recorded()) {
      problem.mask_by(product.matrix);
      return;
    }
    const Csr<Value>& given = *options.mask;
    mask = {given.rows, given.cols, given.offsets.copy_to(problem.device()),
            given.columns.copy_to(problem.device())};
    problem.bind_mask(mask);
  }

  /// Finds the terms of each entry of a sparse mask, and from them the product, so that the scalar
  /// products which the mask excludes are never visited. False if they are too few for that to pay.
  bool start_from_mask() {
    const Device& device = problem.device();
    const detail::OperandPatterns operands = problem.operands();
    if (operands.masking != detail::Masking::plain || operands.a.entries == 0) return false;
    product.products = detail::products_before(device, operands.a, operands.b).get(problem.rows());
    auto lists = detail::list_terms(device, operands, operands.mask, product.products);
    if (!lists) return false;
    Csr<Value>& c = product.matrix;
    c = {.rows = problem.rows(), .cols = problem.cols(), .integers = problem.makes_integers()};
    detail::drop_empty_lists(device, operands.mask, *lists, c.offsets, c.columns);
    c.values = Buffer<Value>(device, c.entries());
    if (c.entries() == 0) return true;
    reuse = std::move(lists);
    problem.numeric_reuse(*reuse, c);
    return true;
  }

  [[nodiscard]] bool is_recorded() const { return reuse || product.matrix.entries() == 0; }

  detail::ProductProblem<Value> problem;
  detail::Fingerprinter fingerprinter;
  std::array<Fingerprint, 2> patterns;
  Product<Value> product;
  std::unique_ptr<detail::ReuseData> reuse;
  Csr<Value> mask;  ///< Kept only if updates must run both phases again.
  std::size_t bytes = 0;
};

template <class Value>
Plan<Value>::Plan(const Csr<Value>& a, const Csr<Value>& b, const Options<Value>& options) {
  check_plan_options(options);
  const std::size_t before = a.offsets.empty() ? 0 : a.offsets.device().memory().held();
  state_ = std::make_unique<State>(a, b, options);
  const Csr<Value>& c = matrix();
  const std::size_t others =
      before + c.offsets.size() * sizeof(Offset) + c.entries() * detail::entry_bytes<Value>;
  state_->bytes = std::max(c.offsets.device().memory().held(), others) - others;
}

template <class Value>
Plan<Value>::Plan(Plan&&) noexcept = default;
template <class Value>
Plan<Value>& Plan<Value>::operator=(Plan&&) noexcept = default;
template <class Value>
Plan<Value>::~Plan() = default;

template <class Value>
const Csr<Value>& Plan<Value>::update(const Csr<Value>& a, const Csr<Value>& b) {
  detail::ProductProblem<Value>& problem = state_->problem;
  Csr<Value>& c = state_->product.matrix;
  const auto is_product = [&](const Csr<Value>& operand) {
    return operand.offsets.data() == c.offsets.data() ||
           (!c.values.empty() && operand.values.data() == c.values.data());
  };
  if (is_product(a) || is_product(b)) {
    throw InputError("a plan's own product cannot be its operand; copy it first");
  }
  detail::check_matrix(a, "A", problem.device());
  detail::check_matrix(b, "B", problem.device());
  const auto given = state_->fingerprinter(pattern_of(a), pattern_of(b));
  check_pattern("A", given[0], state_->patterns[0]);
  check_pattern("B", given[1], state_->patterns[1]);
  problem.bind(a, b);
  c.integers = problem.makes_integers();
  if (c.entries() == 0) return c;
  if (state_->reuse) {
    problem.numeric_reuse(*state_->reuse, c);
  } else {
    detail::BatchedProduct<Value>(problem, {}).recompute(c);
  }
  return c;
}

template <class Value>
const Csr<Value>& Plan<Value>::matrix() const {
  return state_->product.matrix;
}

template <class Value>
Offset Plan<Value>::products() const {
  return state_->product.products;
}

template <class Value>
std::size_t Plan<Value>::bytes() const {
  return state_->bytes;
}

template <class Value>
bool Plan<Value>::is_recorded() const {
  return state_->is_recorded();
}

template class Plan<double>;
template class Plan<float>;

}  // namespace yoke::spgemm
