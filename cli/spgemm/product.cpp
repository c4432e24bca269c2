#include "product.hpp"

#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "../common/terminal.hpp"

namespace yoke::cli {

template <class Value>
spgemm::Options<Value> options_of(const SpgemmFlags& flags, const ProgressCallback& progress) {
  return {.semiring = spgemm::Semiring<Value>::named(flags.semiring.name),
          .transpose_a = flags.transpose_a,
          .transpose_b = flags.transpose_b,
          .complement_mask = flags.complement_mask,
          .drop_diagonal = flags.drop_diagonal,
          .drop_zeros = flags.drop_zeros,
          .drop_below = flags.drop_below,
          .keep_top = flags.keep_top,
          .rank_by = flags.rank_by,
          .deterministic = flags.deterministic,
          .progress = progress};
}

void report_product(const spgemm::Totals& totals, double sum, Job& job) {
  Report& report = job.report();
  report.record("rows", std::uint64_t{totals.rows});
  report.record("cols", std::uint64_t{totals.cols});
  report.record("nnz", totals.entries);
  report.record("products", totals.products);
  report.record("sum", sum);
  report.record("batches", std::uint64_t{totals.batches});
  // The entries of a product of integers are exact, but their sum is a double.
  const bool is_rounded = std::isfinite(sum) && std::abs(sum) >= 0x1p53;
  report.say(fmt::format("The product is {} by {}, with {} from {}; their sum is {}{}.",
                         totals.rows, totals.cols, counted(totals.entries, "entry", "entries"),
                         counted(totals.products, "multiplication"), is_rounded ? "about " : "",
                         sum));
  if (std::cmp_greater(totals.batches, job.group().size()))
    report.say(fmt::format("It was made in {} batches.", totals.batches));
  if (!std::isfinite(sum)) warn("the product's values, or their sum, are not finite");
}

void report_parts(const spgemm::SharedTotals& totals, Job& job) {
  job.report().record("balance", totals.balance());
  Ranking facts{{"products"}};
  for (const Offset products : totals.products_by_part) facts.rows.push_back({products});
  job.describe_parts(std::move(facts));
}

template spgemm::Options<double> options_of(const SpgemmFlags&, const ProgressCallback&);
template spgemm::Options<float> options_of(const SpgemmFlags&, const ProgressCallback&);

}  // namespace yoke::cli
