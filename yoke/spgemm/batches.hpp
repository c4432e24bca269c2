#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>

#include <yoke/spgemm/multiply.hpp>
#include <yoke/spgemm/problem.hpp>
#include <yoke/spgemm/prune.hpp>

namespace yoke::spgemm::detail {

template <class Value>
constexpr std::size_t entry_bytes = sizeof(Index) + sizeof(Value);

/// Makes a product's rows in order, within the memory that is left at each moment.
///
/// Rows are counted a strip at a time, and a strip is filled a batch at a time. Either is halved if
/// memory runs out after all, as it may on a GPU that others use too.
template <class Value>
class Batches {
 public:
  /// The problem must outlive this.
  Batches(const Problem<Value>& problem, const Options<Value>& options);

  /// The unpruned product by one count and one fill, or else OutOfMemory.
  Product<Value> all_at_once();

  /// How many entries the unpruned product has.
  Offset count_entries();

  /// Calls `take(first_row, rows)` for each batch. Its offsets are on the host, and its entries on
  /// the device.
  Totals for_each(const std::function<void(Index, Csr<Value>)>& take);

  /// Writes the entries of a product that is on the device and has its offsets.
  void fill_again(Csr<Value>& product);

 private:
  void count_strip(Index first_row, Index max_rows);
  [[nodiscard]] Offset start_of(Index row) const;
  [[nodiscard]] RowRange plan_batch(Index first_row) const;
  Csr<Value> next_batch(Index first_row);
  Csr<Value> fill(RowRange rows);

  const Problem<Value>* problem_;
  std::optional<Pruning<Value>> pruning_;
  ProgressCallback progress_;
  std::unique_ptr<Analysis> analysis_;
  RowRange strip_{};
  Counts counts_;
  Offset products_ = 0;             ///< Of the strips that are finished.
  Buffer<Offset> offsets_on_host_;  ///< A copy of the counts, if they are on a GPU.
};

/// What `multiply` gives for a problem.
template <class Value>
Product<Value> solve(const Problem<Value>& problem, const Options<Value>& options);

}  // namespace yoke::spgemm::detail
