#include <algorithm>
#include <optional>
#include <utility>

#include <yoke/spgemm/driver/batches.hpp>
#include <yoke/spgemm/driver/shortage.hpp>
#include <yoke/spgemm/multiply.hpp>

namespace yoke::spgemm {
namespace {

using detail::BatchedProduct;
using detail::entry_bytes;

/// A matrix that is put together from batches. Its offsets stay on the host until the end.
template <class Value>
class Assembly {
 public:
  Assembly(const Device& target, Index rows, Index cols) : target_(target), matrix_{rows, cols} {}

  [[nodiscard]] const Device& target() const { return target_; }
  [[nodiscard]] Offset entries() const { return entries_; }
  [[nodiscard]] Offset capacity() const { return matrix_.entries(); }

  /// Moves the entries so far into arrays of this size.
  void reserve(const Device& target, Offset capacity) {
    target.memory().require(capacity * entry_bytes<Value>);
    target_ = target;
    const auto move = [&]<class T>(Buffer<T>& array) {
      Buffer<T> moved(target, capacity);
      copy(moved.data(), array, entries_);
      array = std::move(moved);
    };
    move(matrix_.values);
    move(matrix_.columns);
  }

  /// There must be room, unless the batch is the whole matrix.
  void append(Csr<Value> batch) {
    if (batch.rows == matrix_.rows && capacity() == 0) {
      entries_ = batch.entries();
      matrix_ = std::move(batch);
      return;
    }
    if (next_row_ == 0) matrix_.offsets = {target_.host(), std::size_t{matrix_.rows} + 1};
    std::ranges::transform(batch.offsets.span(), matrix_.offsets.data() + next_row_,
                           [start = entries_](Offset i) { return start + i; });
    next_row_ += batch.rows;
    matrix_.integers = batch.integers;
    copy(matrix_.columns.data() + entries_, batch.columns, batch.entries());
    copy(matrix_.values.data() + entries_, batch.values, batch.entries());
    entries_ += batch.entries();
  }

  Csr<Value> finish() {
    const bool is_wasteful = entries_ < capacity() / 4 * 3;
    if (is_wasteful && entries_ * entry_bytes<Value> <= target_.memory().available()) {
      reserve(target_, entries_);
    }
    matrix_.columns.resize(entries_);
    matrix_.values.resize(entries_);
    return std::move(matrix_).move_to(target_);
  }

 private:
  template <class T>
  void copy(T* to, const Buffer<T>& from, Offset count) {
    if (count == 0) return;
    const Device& mover = target_.is_cuda() ? target_ : from.device();
    mover.backend().copy(to, from.data(), count * sizeof(T));
  }

  Device target_;
  Csr<Value> matrix_;
  Index next_row_ = 0;
  Offset entries_ = 0;
};

/// Counting twice costs less than holding the product twice, and a refusal comes before the work.
template <class Value>
Product<Value> onto_host(const detail::ProductProblem<Value>& problem,
                         const Options<Value>& options) {
  BatchedProduct<Value> batches(problem, options);
  Assembly<Value> assembly(problem.device().host(), problem.rows(), problem.cols());
  assembly.reserve(assembly.target(), batches.count_entries());
  const Totals totals =
      batches.for_each([&](Index, Csr<Value> batch) { assembly.append(std::move(batch)); });
  return {assembly.finish(), totals.products, totals.batches};
}

/// How many entries to make room for, when the first `done` rows have `so_far`. The other rows are
/// taken to be like them, once there are enough to judge by, so that the arrays seldom move again.
Offset expected_entries(Offset so_far, Index done, Index rows, Offset longest_row) {
  constexpr double most_growth = 16;
  const double share = static_cast<double>(done) / rows;
  const auto guess =
      static_cast<Offset>(static_cast<double>(so_far) * std::min(1.1 / share, most_growth));
  return std::min(guess, so_far + (rows - done) * longest_row);
}

/// The batches go straight into the result, which leaves a GPU if it would crowd them out. Its
/// `size` is guessed, unless that is given.
template <class Value>
Product<Value> pruned(const detail::ProductProblem<Value>& problem, const Options<Value>& options,
                      std::optional<Offset> size) {
  const Offset longest_row = options.keep_top > 0 ? options.keep_top : problem.cols();
  Assembly<Value> assembly(problem.device(), problem.rows(), problem.cols());
  const auto reserve = [&](Offset entries) {
    const Device target = assembly.target();
    const bool crowds = entries * entry_bytes<Value> > target.memory().available() / 3 * 2;
    assembly.reserve(crowds ? target.host() : target, entries);
  };
  if (size) reserve(*size);
  const Totals totals =
      BatchedProduct<Value>(problem, options).for_each([&](Index first_row, Csr<Value> batch) {
        const Offset needed = assembly.entries() + batch.entries();
        if (needed > assembly.capacity() && (size || batch.rows < problem.rows())) {
          reserve(expected_entries(needed, first_row + batch.rows, problem.rows(), longest_row));
        }
        assembly.append(std::move(batch));
      });
  return {assembly.finish(), totals.products, totals.batches};
}

/// If there is no memory for a guess, the entries are counted in a pass of their own.
template <class Value>
Product<Value> pruned(const detail::ProductProblem<Value>& problem, const Options<Value>& options) {
  try {
    return pruned(problem, options, std::nullopt);
  } catch (const OutOfMemory&) {
    const MemoryBudget& memory = problem.device().host().memory();
    const std::size_t available = memory.available();
    Offset entries = 0;
    BatchedProduct<Value>(problem, options).for_each([&](Index, const Csr<Value>& batch) {
      entries += batch.entries();
      if (entries * entry_bytes<Value> > available) memory.require(entries * entry_bytes<Value>);
    });
    return pruned(problem, options, entries);
  }
}

}  // namespace

template <class Value>
Product<Value> detail::solve(const ProductProblem<Value>& problem, const Options<Value>& options) {
  if constexpr (is_real<Value>) {
    if (options.prunes()) return pruned(problem, options);
  }
  try {
    return BatchedProduct<Value>(problem, options).all_at_once();
  } catch (const OutOfMemory&) {
    return onto_host(problem, options);
  }
}

template <class Value>
Product<Value> multiply(const Csr<Value>& a, const Csr<Value>& b, const Options<Value>& options) {
  return detail::solve(detail::ProductProblem<Value>(a, b, options), options);
}

template <class Value>
Totals multiply_in_batches(const Csr<Value>& a, const Csr<Value>& b,
                           const std::type_identity_t<Sink<Value>>& sink,
                           const Options<Value>& options) {
  bool is_in_sink = false;
  try {
    const detail::ProductProblem<Value> problem(a, b, options);
    return BatchedProduct<Value>(problem, options).for_each([&](Index first_row, Csr<Value> batch) {
      is_in_sink = true;
      sink(first_row, std::move(batch).move_to(problem.device().host()));
      is_in_sink = false;
    });
  } catch (const OutOfMemory& error) {
    if (is_in_sink) throw;
    detail::explain_shortage(error, a.offsets.device(),
                             {detail::pattern_of(a), options.transpose_a},
                             {detail::pattern_of(b), options.transpose_b}, sizeof(Value));
  }
}

template Product<double> detail::solve(const ProductProblem<double>&, const Options<double>&);
template Product<float> detail::solve(const ProductProblem<float>&, const Options<float>&);
template Product<Complex> detail::solve(const ProductProblem<Complex>&, const Options<Complex>&);
template Product<double> multiply(const Csr<double>&, const Csr<double>&, const Options<double>&);
template Product<float> multiply(const Csr<float>&, const Csr<float>&, const Options<float>&);
template Product<Complex> multiply(const Csr<Complex>&, const Csr<Complex>&,
                                   const Options<Complex>&);
template Totals multiply_in_batches(const Csr<Complex>&, const Csr<Complex>&, const Sink<Complex>&,
                                    const Options<Complex>&);
template Totals multiply_in_batches(const Csr<double>&, const Csr<double>&, const Sink<double>&,
                                    const Options<double>&);
template Totals multiply_in_batches(const Csr<float>&, const Csr<float>&, const Sink<float>&,
                                    const Options<float>&);

}  // namespace yoke::spgemm
