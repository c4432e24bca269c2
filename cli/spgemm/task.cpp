#include "task.hpp"

#include <optional>
#include <type_traits>
#include <utility>

#include <fmt/format.h>

#include <yoke/spgemm/plan.hpp>
#include <yoke/spgemm/streaming.hpp>

#include "../common/terminal.hpp"
#include "device.hpp"
#include "operands.hpp"
#include "output.hpp"
#include "product.hpp"

namespace yoke::cli {
namespace {

/// A matrix that is used twice is copied once.
template <class Matrix>
LoadedOperands<Matrix> copied_to(const LoadedOperands<Matrix>& given, const Device& device) {
  const auto copy = [&](const Matrix& matrix) {
    return std::make_shared<const Matrix>(
        Matrix{matrix.rows, matrix.cols, matrix.offsets.copy_to(device),
               matrix.columns.copy_to(device), matrix.values.copy_to(device), matrix.integers});
  };
  LoadedOperands<Matrix> copies{.a = copy(*given.a), .names = given.names};
  copies.b = given.b == given.a ? copies.a : copy(*given.b);
  if (given.mask == given.a || given.mask == given.b) {
    copies.mask = given.mask == given.a ? copies.a : copies.b;
  } else if (given.mask) {
    copies.mask = copy(*given.mask);
  }
  return copies;
}

/// A product on one device, if `Matrix` is a Csr, and otherwise on the job's parts.
template <class Value, class Matrix>
class ProductTask {
 public:
  ProductTask(const SpgemmFlags& flags, Job& job)
      : flags_(flags), job_(job), operands_(job.load([&](const ProgressCallback& progress) {
          return read(flags, job, progress);
        })) {
    if constexpr (!is_distributed) {
      if (flags.chooses_device() && move_to_gpu_if_faster(cost(), flags.common, job)) {
        operands_ =
            job.load([&](const ProgressCallback&) { return copied_to(operands_, job.device()); });
      }
    }
  }

  void run() {
    int runs = 0;
    auto [product, output] = job_.compute([&](const ProgressCallback& progress) {
      // Triples go straight to the file, so only the last run writes.
      ProductOutput<Value> rows(job_, flags_.writes_triples() ? operands_.names.get() : nullptr,
                                runs++ == flags_.common.repeat);
      auto result = multiply(rows, progress);
      return std::pair(std::move(result), std::move(rows));
    });
    if (product.whole) collect(std::move(*product.whole), output, product.sum);
    report_product(product.totals, product.sum.value_or(output.sum()), job_);
    if constexpr (is_distributed) {
      report_parts(product.totals, job_);
    } else if (flags_.reuse) {
      time_reuse();  // Before writing: a run that fails leaves no file.
    }
    output.commit();
  }

 private:
  static constexpr bool is_distributed = !std::is_same_v<Matrix, Csr<Value>>;

  static LoadedOperands<Matrix> read(const SpgemmFlags& flags, const Job& job,
                                     const ProgressCallback& progress) {
    if constexpr (is_distributed) {
      return distribute_operands<Value>(flags, job.group(), progress);
    } else {
      return load_operands<Value>(flags, job.device(), progress);
    }
  }

  [[nodiscard]] spgemm::ProductCost cost() const {
    const auto& [a, b, mask, names] = operands_;
    const Offset most_kept =
        mask && !flags_.complement_mask
            ? mask->entries() + 1
            : Offset{flags_.keep_top} * (flags_.transpose_a ? a->cols : a->rows);
    return spgemm::estimate_product(*a, *b, {flags_.transpose_a, flags_.transpose_b, most_kept});
  }

  /// The same on all ranks, though only the first has the file.
  [[nodiscard]] bool is_written() const { return !flags_.common.output.empty(); }

  [[nodiscard]] spgemm::Options<Value> options(const ProgressCallback& progress) const {
    spgemm::Options<Value> options = options_of<Value>(flags_, progress);
    if constexpr (!is_distributed) options.mask = operands_.mask.get();
    return options;
  }

  auto multiply(ProductOutput<Value>& output, const ProgressCallback& progress) {
    const auto& [a, b, mask, names] = operands_;
    const auto streaming =
        flags_.common.memory != 0 ? spgemm::Streaming::always : spgemm::Streaming::if_too_large;
    spgemm::Sink<Value> sink = [&](Index, const Csr<Value>& rows) {
      job_.off_the_clock([&] { output.append(rows); });
    };
    if constexpr (is_distributed) {
      if (!is_written()) sink = nullptr;  // Then no row needs to leave its part.
      return spgemm::multiply_or_stream(*a, *b, sink, options(progress), streaming, mask.get());
    } else {
      return spgemm::multiply_or_stream(*a, *b, sink, options(progress), streaming);
    }
  }

  /// Hands a product that was held to `output`, or else only sets its `sum`, and frees it.
  template <class Whole>
  void collect(Whole&& held, ProductOutput<Value>& output, std::optional<double>& sum) const {
    auto whole = std::forward<Whole>(held);
    if constexpr (!is_distributed) {
      output.take_whole(std::move(whole));
    } else if (is_written()) {
      whole.for_each_batch([&](Index, const Csr<Value>& rows) { output.append(rows); });
    } else {
      sum = whole.sum();
    }
  }

  void time_reuse() const {
    std::optional<spgemm::Plan<Value>> plan;
    const double seconds =
        job_.time_further([&] { plan.emplace(*operands_.a, *operands_.b, options({})); },
                          [&] { plan->update(*operands_.a, *operands_.b); });
    if (!plan->is_recorded()) warn("the plan has too little memory to save any time");
    job_.report().record("reuse_seconds", seconds);
    job_.report().record("plan_bytes", std::uint64_t{plan->bytes()});
    job_.report().say(fmt::format("With a plan of {}, new values take {}.",
                                  format_bytes(plan->bytes()), format_seconds(seconds)));
  }

  const SpgemmFlags& flags_;
  Job& job_;
  LoadedOperands<Matrix> operands_;
};

template <class Value>
void run_product_in(const SpgemmFlags& flags, Job& job) {
  if (job.group().size() == 1) return ProductTask<Value, Csr<Value>>(flags, job).run();
  if (flags.reuse) {
    throw InputError("--reuse", "a plan works on one device; leave it out, or run a single part");
  }
  ProductTask<Value, spgemm::SharedMatrix<Value>>(flags, job).run();
}

}  // namespace

void run_product(const SpgemmFlags& flags, Job& job) {
  if (flags.single_precision) return run_product_in<float>(flags, job);
  run_product_in<double>(flags, job);
}

}  // namespace yoke::cli
