#include "task.hpp"

#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include <yoke/io/matrix_file.hpp>
#include <yoke/spgemm/multiply.hpp>
#include <yoke/spgemm/plan.hpp>

#include "../common/terminal.hpp"
#include "operands.hpp"

namespace yoke::cli {
namespace {

template <class Value>
spgemm::Semiring<Value> semiring_named(SemiringName name) {
  using Semiring = spgemm::Semiring<Value>;
  if (name == SemiringName::min_plus) return Semiring::min_plus();
  if (name == SemiringName::max_times) return Semiring::max_times();
  return name == SemiringName::or_and ? Semiring::or_and() : Semiring::plus_times();
}

/// What one run leaves: the whole product, or, if it was streamed, its rows on their way to -o.
template <class Value>
struct Outcome {
  spgemm::Totals totals;
  std::optional<Csr<Value>> whole;
  std::optional<io::MatrixWriter<Value>> writer;
  long double sum = 0;

  /// One value after another, so that neither threads nor batches change the sum's bits.
  void add_to_sum(const Buffer<Value>& values) {
    sum = std::accumulate(values.span().begin(), values.span().end(), sum);
  }
};

template <class Value>
class ProductTask {
 public:
  ProductTask(const SpgemmFlags& flags, Job& job)
      : flags_(flags), job_(job), operands_(job.load([&](const ProgressCallback& progress) {
          return load_operands<Value>(flags, job.device(), progress);
        })) {}

  void run() {
    Outcome<Value> outcome =
        job_.compute([&](const ProgressCallback& progress) { return multiply(progress); });
    if (outcome.whole) fetch(outcome);
    report(outcome);
    if (flags_.reuse) time_reuse();  // Before writing: a run that fails leaves no file.
    if (outcome.writer) outcome.writer->commit();
    if (outcome.whole) io::write_matrix(*job_.output(), *outcome.whole);
  }

 private:
  [[nodiscard]] spgemm::Options<Value> options(const ProgressCallback& progress) const {
    return {.semiring = semiring_named<Value>(flags_.semiring),
            .transpose_a = flags_.transpose_a,
            .transpose_b = flags_.transpose_b,
            .mask = operands_.mask.get(),
            .complement_mask = flags_.complement_mask,
            .drop_zeros = flags_.drop_zeros,
            .drop_below = flags_.drop_below,
            .keep_top = flags_.keep_top,
            .deterministic = flags_.deterministic,
            .progress = progress};
  }

  /// Under a cap the product is always streamed, as gathering it on the host would defeat the cap.
  Outcome<Value> multiply(const ProgressCallback& progress) {
    if (flags_.common.memory != 0) return stream(progress);
    try {
      auto [c, products, batches] = spgemm::multiply(*operands_.a, *operands_.b, options(progress));
      const spgemm::Totals totals{c.rows, c.cols, c.entries(), products, batches};
      return {totals, std::move(c)};
    } catch (const OutOfMemory&) {
      return stream(progress);
    }
  }

  Outcome<Value> stream(const ProgressCallback& progress) {
    Outcome<Value> outcome;
    const auto sink = [&](Index, const Csr<Value>& rows) {
      job_.off_the_clock([&] {
        outcome.add_to_sum(rows.values);
        if (job_.output() == nullptr) return;
        if (!outcome.writer) outcome.writer.emplace(*job_.output(), rows.cols, job_.device());
        outcome.writer->append(rows);
      });
    };
    outcome.totals =
        spgemm::multiply_in_batches(*operands_.a, *operands_.b, sink, options(progress));
    return outcome;
  }

  /// Sums a whole product, and takes it off the device: to the host if it is to be written.
  void fetch(Outcome<Value>& outcome) const {
    const Device host = job_.device().host();
    if (job_.output() != nullptr) {
      outcome.whole = std::move(*outcome.whole).move_to(host);
      outcome.add_to_sum(outcome.whole->values);
    } else {
      outcome.add_to_sum(std::move(outcome.whole->values).move_to(host));
      outcome.whole.reset();
    }
  }

  void report(const Outcome<Value>& outcome) const {
    const spgemm::Totals& totals = outcome.totals;
    const auto sum = static_cast<double>(outcome.sum);
    Report& report = job_.report();
    report.record("rows", std::uint64_t{totals.rows});
    report.record("cols", std::uint64_t{totals.cols});
    report.record("nnz", totals.entries);
    report.record("products", totals.products);
    report.record("sum", sum);
    report.record("batches", std::uint64_t{totals.batches});
    report.say(fmt::format("The product is {} by {}, with {} from {}; their sum is {}.",
                           totals.rows, totals.cols, counted(totals.entries, "entry", "entries"),
                           counted(totals.products, "multiplication"), sum));
    if (totals.batches > 1) report.say(fmt::format("It was made in {} batches.", totals.batches));
    if (!std::isfinite(sum)) warn("the product's values, or their sum, are not finite");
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
  Operands<Value> operands_;
};

}  // namespace

void run_product(const SpgemmFlags& flags, Job& job) {
  if (flags.single_precision) return ProductTask<float>(flags, job).run();
  ProductTask<double>(flags, job).run();
}

}  // namespace yoke::cli
