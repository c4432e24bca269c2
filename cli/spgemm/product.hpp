#pragma once

#include <numeric>
#include <optional>

#include <yoke/io/matrix_file.hpp>
#include <yoke/spgemm/multiply.hpp>

#include "../common/job.hpp"
#include "flags.hpp"

/// What a product needs, be it made on one device or in parts.
namespace yoke::cli {

/// All but the mask.
template <class Value>
spgemm::Options<Value> options_of(const SpgemmFlags& flags, const ProgressCallback& progress);

/// Takes a product's rows in order: it sums them, and holds them for -o.
template <class Value>
class RowTaker {
 public:
  void take(const Csr<Value>& rows, Job& job) {
    add_to_sum(rows.values);
    if (job.output() == nullptr) return;
    if (!writer_) writer_.emplace(*job.output(), rows.cols, job.device());
    writer_->append(rows);
  }

  /// One value after another, so that neither threads nor batches change the sum's bits.
  void add_to_sum(const Buffer<Value>& values) {
    sum_ = std::accumulate(values.span().begin(), values.span().end(), sum_);
  }

  [[nodiscard]] double sum() const { return static_cast<double>(sum_); }

  /// Writes the rows that were taken, if any were.
  void commit() {
    if (writer_) writer_->commit();
  }

 private:
  std::optional<io::MatrixWriter<Value>> writer_;
  long double sum_ = 0;
};

void report_product(const spgemm::Totals& totals, double sum, Job& job);

}  // namespace yoke::cli
