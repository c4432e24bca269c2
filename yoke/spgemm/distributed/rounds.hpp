#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <yoke/spgemm/distributed/schedule.hpp>
#include <yoke/spgemm/distributed/slice.hpp>
#include <yoke/spgemm/driver/problem.hpp>

namespace yoke::spgemm::detail {

/// What becomes of the rows that a part has made.
enum class OutputPolicy : std::uint8_t { discard, keep, stream };

/// If rows are kept, the free memory divided by this is reserved for the rounds.
inline constexpr std::size_t reserve_divisor = 4;

/// One part's work in a distributed product. In each round the parts fetch what their batches of
/// rows need, and then each multiplies alone. All parts make the same calls, however few rows they
/// have.
template <class Value>
class Rounds {
 public:
  using LocalMultiply = std::function<void(const ProductProblem<Value>&)>;

  /// The shapes have been checked. The arguments must outlive this.
  Rounds(const MatrixPart<Value>& a, const MatrixPart<Value>& b, const MatrixPart<Value>* mask,
         const Options<Value>& options, OutputPolicy policy, Communicator& link);
  Rounds(const Rounds&) = delete;
  Rounds& operator=(const Rounds&) = delete;

  [[nodiscard]] const RowSchedule& schedule() const { return schedule_; }

  /// Computes this part's rows of a round, by calling `step` with up to three problems in row
  /// order.
  void run(std::size_t round, const LocalMultiply& step);

 private:
  /// Consecutive rows of A that need only a window on this part's own rows of B.
  struct Interior {
    RowRange rows;
    RowRange window;
  };

  [[nodiscard]] Buffer<Index> lengths_of_b() const;
  [[nodiscard]] Buffer<Offset> row_weights() const;
  [[nodiscard]] RowSchedule plan(OutputPolicy policy) const;
  [[nodiscard]] LocalRows<Value> local_rows(const MatrixPart<Value>& matrix,
                                            std::vector<RowRange> batches, bool with_values) const;
  [[nodiscard]] int clients_at_once() const;
  [[nodiscard]] Interior interior_of(const LocalRows<Value>& a, RowRange batch) const;

  Communicator& link_;
  const Options<Value>& options_;
  ValueKind kind_;
  std::optional<MatrixPart<Value>> transposed_a_;
  std::optional<MatrixPart<Value>> transposed_b_;
  const MatrixPart<Value>& a_;
  const MatrixPart<Value>& b_;
  const MatrixPart<Value>* mask_;
  Buffer<Index> lengths_;  ///< Of all B's rows.
  std::size_t room_;       ///< For a round, in the part that has least.
  RowSchedule schedule_;
};

}  // namespace yoke::spgemm::detail
