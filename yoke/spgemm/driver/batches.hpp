#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>

#include <yoke/spgemm/backend/selector.hpp>
#include <yoke/spgemm/driver/problem.hpp>
#include <yoke/spgemm/multiply.hpp>

namespace yoke::spgemm::detail {

template <class Value>
constexpr std::size_t entry_bytes = sizeof(Index) + sizeof(Value);

/// Makes a product's rows in order, within the memory that is left at each moment.
///
/// The symbolic phase runs on a strip of rows at a time, and the numeric phase on a batch of that
/// strip at a time. Either is halved if memory runs out, as it may on a GPU that other programs use
/// too. A product that is pruned to its largest entries is left to a Selector, if there is one that
/// suits it and for as long as that has the memory.
template <class Value>
class BatchedProduct {
 public:
  /// The problem must outlive this.
  BatchedProduct(const ProductProblem<Value>& problem, const Options<Value>& options);

  /// Computes the unpruned product with one symbolic and one numeric phase, or throws OutOfMemory.
  Product<Value> all_at_once();

  /// How many entries the unpruned product has.
  Offset count_entries();

  /// Calls `take(first_row, rows)` for each batch. Its offsets are on the host, and its entries on
  /// the device.
  Totals for_each(const std::function<void(Index, Csr<Value>)>& take);

  /// Writes the entries of a product that is on the device and has its offsets.
  void recompute(Csr<Value>& product);

 private:
  void choose_selector();
  std::optional<Csr<Value>> select(Index first_row);
  [[nodiscard]] std::size_t room() const;
  void count_strip(Index first_row, Index max_rows);
  [[nodiscard]] Offset start_of(Index row) const;
  [[nodiscard]] RowRange plan_batch(Index first_row) const;
  Csr<Value> next_batch(Index first_row);
  Csr<Value> numeric(RowRange rows);

  const ProductProblem<Value>* problem_;
  std::optional<Pruning<Value>> pruning_;
  ProgressCallback progress_;
  Buffer<Offset> work_;  ///< For the selector.
  std::unique_ptr<Selector<Value>> selector_;
  std::unique_ptr<SymbolicPhase> symbolic_;
  RowRange strip_{};
  RowCounts counts_;
  Offset products_ = 0;             ///< Of the strips that are finished.
  Buffer<Offset> offsets_on_host_;  ///< A copy of the counts, if they are on a GPU.
};

/// What `multiply` gives for a problem.
template <class Value>
Product<Value> solve(const ProductProblem<Value>& problem, const Options<Value>& options);

}  // namespace yoke::spgemm::detail
