#pragma once

#include <optional>
#include <utility>

#include <yoke/io/matrix_file.hpp>
#include <yoke/io/triples.hpp>
#include <yoke/spgemm/streaming.hpp>

#include "../common/job.hpp"

namespace yoke::cli {

/// Takes a product's rows, in batches or all at once. It sums them, and keeps them for -o.
template <class Value>
class ProductOutput {
 public:
  /// With `names`, the file is a table of triples.
  ProductOutput(Job& job, const io::ProductNames* names, bool writes)
      : job_(&job), names_(names), writes_(writes) {}

  void append(const Csr<Value>& rows) {
    sum_.add(rows.values);
    if (job_->output() == nullptr || !writes_) return;
    if (names_ != nullptr) {
      if (!table_) table_.emplace(*job_->output(), *names_, job_->device());
      return table_->append(rows);
    }
    if (!writer_) writer_.emplace(*job_->output(), rows.cols, job_->device());
    writer_->append(rows);
  }

  /// Frees the product's memory on a GPU. Unlike batches, it need not wait on disk.
  void take_whole(Csr<Value> product) {
    const Device host = job_->device().host();
    if (job_->output() == nullptr) return sum_.add(std::move(product.values).move_to(host));
    if (names_ != nullptr) return append(std::move(product).move_to(host));
    whole_ = std::move(product).move_to(host);
    sum_.add(whole_->values);
  }

  [[nodiscard]] double sum() const { return sum_.value(); }

  /// Writes the file, if there is one.
  void commit() {
    if (writer_) writer_->commit();
    if (table_) table_->commit();
    if (whole_) io::write_matrix(*job_->output(), *whole_);
  }

 private:
  Job* job_;
  const io::ProductNames* names_;
  bool writes_;
  spgemm::RunningSum sum_;
  std::optional<io::TriplesWriter> table_;
  std::optional<io::MatrixWriter<Value>> writer_;
  std::optional<Csr<Value>> whole_;
};

}  // namespace yoke::cli
