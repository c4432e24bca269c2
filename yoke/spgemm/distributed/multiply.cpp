#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include <yoke/core/detail/tasks.hpp>
#include <yoke/spgemm/distributed/gather.hpp>
#include <yoke/spgemm/distributed/rounds.hpp>
#include <yoke/spgemm/driver/batches.hpp>
#include <yoke/spgemm/shared.hpp>

namespace yoke::spgemm {
namespace {

using detail::BatchedProduct;
using detail::Communicator;
using detail::OutputPolicy;
using detail::ProductProblem;

/// A product whose arguments have been checked. They must outlive it.
template <class Value>
class DistributedRequest {
 public:
  DistributedRequest(const SharedMatrix<Value>& a, const SharedMatrix<Value>& b,
                     const Options<Value>& options, const SharedMatrix<Value>* mask)
      : a_(a), b_(b), mask_(mask), options_(options), progress_(std::move(options_.progress)) {
    options_.progress = {};
    if (options.mask != nullptr) {
      throw InputError("a shared product's mask is a SharedMatrix; pass it after the options");
    }
    check_group(b, "B");
    std::optional<MatrixShape> mask_shape;
    if (mask != nullptr) {
      check_group(*mask, "the mask");
      mask_shape = {mask->rows(), mask->cols()};
    }
    check_options(options, mask != nullptr);
    check_shapes({a.rows(), a.cols()}, {b.rows(), b.cols()}, mask_shape, options);
  }

  [[nodiscard]] Index rows() const { return options_.transpose_a ? a_.cols() : a_.rows(); }
  [[nodiscard]] Index cols() const { return options_.transpose_b ? b_.rows() : b_.cols(); }
  [[nodiscard]] bool makes_integers() const {
    const int rank = a_.group().first_local();
    return std::max(a_.part(rank).kind(), b_.part(rank).kind()) == detail::ValueKind::integers;
  }
  /// For a part's own steps, which do not report progress.
  [[nodiscard]] const Options<Value>& options() const { return options_; }
  /// Whether this part runs on the caller's thread, and so reports progress and returns the result.
  [[nodiscard]] bool is_callers(const Communicator& link) const {
    return link.rank() == a_.group().first_local();
  }

  /// Runs one part's rounds. `step` computes the rows of a problem, and returns their Totals.
  template <class LocalMultiply, class AfterRound = void (*)()>
  SharedTotals run(
      Communicator& link, OutputPolicy policy, LocalMultiply step,
      AfterRound after_round = [] {}) const {
    const int rank = link.rank();
    Index done = 0;
    const auto report = [&] {
      if (is_callers(link)) yoke::detail::report(progress_, {"rows", done, rows()});
    };
    report();
    if (detail::loses_nan(options_.semiring)) {
      const detail::Magnitudes left = magnitudes_of(a_, link);
      detail::refuse_nan(options_.semiring, left, magnitudes_of(b_, link));
    }
    detail::Rounds<Value> rounds(a_.part(rank), b_.part(rank),
                                 mask_ != nullptr ? &mask_->part(rank) : nullptr, options_, policy,
                                 link);
    Totals own;
    for (std::size_t round = 0; round < rounds.schedule().rounds(); ++round) {
      rounds.run(round, [&](const ProductProblem<Value>& problem) { add(own, step(problem)); });
      after_round();
      for (const detail::RowRange batch : rounds.schedule().batches_of(round)) done += batch.size();
      report();
    }
    SharedTotals totals{{rows(), cols()}};
    for (const Totals& part : link.all_gather(own)) {
      add(totals, part);
      totals.products_by_part.push_back(part.products);
    }
    totals.batches = std::max<std::size_t>(totals.batches, 1);
    return totals;
  }

 private:
  static void add(Totals& sum, const Totals& more) {
    sum.entries += more.entries;
    sum.products += more.products;
    sum.batches += more.batches;
  }

  /// Of the whole matrix, so that a refusal does not depend on how it is divided.
  static detail::Magnitudes magnitudes_of(const SharedMatrix<Value>& matrix, Communicator& link) {
    const Buffer<Value>& own = matrix.part(link.rank()).block.rows.values;
    const auto all =
        link.all_gather(detail::MagnitudeScanner(link.device()).values(own.data(), own.size()));
    return std::accumulate(all.begin(), all.end(), detail::Magnitudes{});
  }

  void check_group(const SharedMatrix<Value>& matrix, const std::string& name) const {
    const Group& group = matrix.group();
    if (group.size() == a_.group().size() &&
        std::ranges::equal(group.devices(), a_.group().devices())) {
      return;
    }
    throw InputError(name + " is shared by another group than A; give both the same");
  }

  const SharedMatrix<Value>& a_;
  const SharedMatrix<Value>& b_;
  const SharedMatrix<Value>* mask_;
  Options<Value> options_;
  ProgressCallback progress_;
};

/// With more digits than a double has, so that the order of the terms seldom shows.
template <class Value>
long double sum_of(const Buffer<Value>& values, const Device& host) {
  if (values.empty()) return 0;
  if (values.device().is_cuda()) return sum_of(values.copy_to(host), host);
  const yoke::detail::Blocks blocks{values.size()};
  std::vector<long double> sums(blocks.count());
  yoke::detail::for_each_task(host, sums.size(), [&](std::size_t block) {
    sums[block] = std::accumulate(values.data() + blocks.begin(block),
                                  values.data() + blocks.end(block), 0.0L);
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0L);
}

double sum_over_parts(long double own, Communicator& link) {
  const std::vector<long double> sums = link.all_gather(own);
  return static_cast<double>(std::accumulate(sums.begin(), sums.end(), 0.0L));
}

/// What a part lacked, if it had no room for its rows.
struct Shortage {
  std::size_t needed = 0;
  std::size_t available = 0;
};

}  // namespace

double SharedTotals::balance() const {
  if (products == 0) return 1;
  const double mean = static_cast<double>(products) / static_cast<double>(products_by_part.size());
  return static_cast<double>(std::ranges::max(products_by_part)) / mean;
}

template <class Value>
SharedProduct<Value> multiply(const SharedMatrix<Value>& a, const SharedMatrix<Value>& b,
                              const Options<Value>& options,
                              const std::type_identity_t<SharedMatrix<Value>>* mask) {
  const DistributedRequest<Value> request(a, b, options, mask);
  const Group& group = a.group();
  SharedProduct<Value> product{.group = group, .integers = request.makes_integers()};
  product.pieces.resize(group.devices().size());
  Shortage worst;
  group.run([&](Communicator& link) {
    std::vector<Csr<Value>>& pieces = product.pieces[group.local_index(link.rank())];
    const MemoryBudget& memory = link.device().memory();
    const MemoryBudget& host_memory = link.device().host().memory();
    const std::size_t available = memory.available();
    const std::size_t reserve =
        std::min(available, host_memory.available()) / detail::reserve_divisor;
    // A part that runs out goes on serving the others, so that all can give up together.
    Shortage shortage;
    const auto keep = [&](const ProductProblem<Value>& problem) -> Totals {
      if (shortage.needed > 0) return {};
      try {
        auto [rows, products, batches] = detail::solve(problem, request.options());
        memory.require(reserve);
        host_memory.require(reserve);
        pieces.push_back(std::move(rows));
        return {.entries = pieces.back().entries(), .products = products, .batches = batches};
      } catch (const OutOfMemory& error) {
        shortage = {error.needed(), available};
        pieces.clear();
        return {};
      }
    };
    SharedTotals totals = request.run(link, OutputPolicy::keep, keep);
    const std::vector<Shortage> shortages = link.all_gather(shortage);
    if (!request.is_callers(link)) return;
    product.totals = std::move(totals);
    worst = std::ranges::max(shortages, {}, &Shortage::needed);
  });
  if (worst.needed > 0) throw NoRoomForProduct("one of the parts", worst.needed, worst.available);
  return product;
}

template <class Value>
SharedTotals multiply_in_batches(const SharedMatrix<Value>& a, const SharedMatrix<Value>& b,
                                 const std::type_identity_t<Sink<Value>>& sink,
                                 const Options<Value>& options,
                                 const std::type_identity_t<SharedMatrix<Value>>* mask) {
  const DistributedRequest<Value> request(a, b, options, mask);
  SharedTotals result;
  a.group().run([&](Communicator& link) {
    detail::RowGatherer<Value> gatherer(sink, request.cols(), request.makes_integers(), link);
    std::vector<Csr<Value>> waiting;
    const auto make = [&](const ProductProblem<Value>& problem) {
      return BatchedProduct<Value>(problem, request.options())
          .for_each([&](Index, Csr<Value> batch) {
            waiting.push_back(std::move(batch).move_to(link.device().host()));
          });
    };
    SharedTotals totals = request.run(link, OutputPolicy::stream, make,
                                      [&] { gatherer.gather(std::exchange(waiting, {})); });
    gatherer.finish();
    if (request.is_callers(link)) result = std::move(totals);
  });
  return result;
}

template <class Value>
SharedSummary summarise(const SharedMatrix<Value>& a, const SharedMatrix<Value>& b,
                        const Options<Value>& options,
                        const std::type_identity_t<SharedMatrix<Value>>* mask) {
  const DistributedRequest<Value> request(a, b, options, mask);
  SharedSummary result;
  a.group().run([&](Communicator& link) {
    long double sum = 0;
    SharedTotals totals =
        request.run(link, OutputPolicy::discard, [&](const ProductProblem<Value>& problem) {
          return BatchedProduct<Value>(problem, request.options())
              .for_each([&](Index, Csr<Value> batch) {
                sum += sum_of(batch.values, link.device().host());
              });
        });
    SharedSummary summary{std::move(totals), sum_over_parts(sum, link)};
    if (request.is_callers(link)) result = std::move(summary);
  });
  return result;
}

template <class Value>
double SharedProduct<Value>::sum() const {
  double result = 0;
  group.run([&](Communicator& link) {
    long double own = 0;
    for (const Csr<Value>& piece : pieces[group.local_index(link.rank())]) {
      own += sum_of(piece.values, link.device().host());
    }
    const double all = sum_over_parts(own, link);
    if (link.rank() == group.first_local()) result = all;
  });
  return result;
}

template <class Value>
void SharedProduct<Value>::for_each_batch(const Sink<Value>& sink) const {
  group.run([&](Communicator& link) {
    detail::RowGatherer<Value> gatherer(sink, totals.cols, integers, link);
    gatherer.gather(pieces[group.local_index(link.rank())]);
    gatherer.finish();
  });
}

template struct SharedProduct<double>;
template struct SharedProduct<float>;
template SharedProduct<double> multiply(const SharedMatrix<double>&, const SharedMatrix<double>&,
                                        const Options<double>&, const SharedMatrix<double>*);
template SharedProduct<float> multiply(const SharedMatrix<float>&, const SharedMatrix<float>&,
                                       const Options<float>&, const SharedMatrix<float>*);
template SharedTotals multiply_in_batches(const SharedMatrix<double>&, const SharedMatrix<double>&,
                                          const Sink<double>&, const Options<double>&,
                                          const SharedMatrix<double>*);
template SharedTotals multiply_in_batches(const SharedMatrix<float>&, const SharedMatrix<float>&,
                                          const Sink<float>&, const Options<float>&,
                                          const SharedMatrix<float>*);
template SharedSummary summarise(const SharedMatrix<double>&, const SharedMatrix<double>&,
                                 const Options<double>&, const SharedMatrix<double>*);
template SharedSummary summarise(const SharedMatrix<float>&, const SharedMatrix<float>&,
                                 const Options<float>&, const SharedMatrix<float>*);

}  // namespace yoke::spgemm
